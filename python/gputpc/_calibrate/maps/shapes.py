"""The shapes that a correction may take on one side. Each is linear in its parameters, which are in cm.

`design(places)` has a column for each parameter, and three rows for each place: its shift outward, anticlockwise and along z.
"""

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline

from ..._checks import Array
from .layout import Layout, Places, denser_at_ends

MOVEMENTS = ("shift in x", "shift in y", "shift in z", "rotation", "tilt along x", "tilt along y")
DEGREE = 3


class Modules:
    """Each module moves as a rigid body. The parameters are [module, movement, sector]: the r.m.s. way that the pads go."""

    def __init__(self, layout: Layout) -> None:
        self.shape = (layout.modules, len(MOVEMENTS), layout.sectors)
        self.size = int(np.prod(self.shape))
        pads = layout.knots(1, 0, pad_knots=16, drift_knots=1)
        outlines = [pads.local[pads.module == module] for module in range(layout.modules)]
        self._centre = np.array([outline.mean() for outline in outlines])
        # [module, movement] in cm, by which a parameter is divided to give radians
        self.lever = np.array([(1, 1, 1, outline.std(), outline.real.std(), outline.imag.std()) for outline in outlines])

    def like_edge_effects(self) -> Array:
        """The parameters whose common movement the clusters may feign: those at a sector's edges lose charge, and are pulled inward.

        Where a sector is one module, only tracks across these edges see its shift in x.
        """
        modules, _, sectors = self.shape
        return MOVEMENTS.index("shift in x") * sectors + np.arange(sectors if modules == 1 else 0)

    def design(self, places: Places) -> sparse.csr_array:
        arm, one, zero = places.local - self._centre[places.module], np.ones(len(places)), np.zeros(len(places))
        across = np.stack([one, 1j * one, zero, 1j * arm, zero, zero], axis=1) * np.exp(-1j * np.angle(places.local))[:, None]
        along_z = np.stack([zero, zero, one, zero, arm.real, arm.imag], axis=1)
        values = np.stack([across.real, across.imag, along_z], axis=1) / self.lever[places.module, None]
        columns = np.ravel_multi_index((places.module[:, None], np.arange(len(MOVEMENTS)), places.sector[:, None]), self.shape)
        return _rows(values, columns[:, None], self.size)

    def shifts(self, places: Places, parameters: Array) -> Array:
        return (self.design(places) @ parameters).reshape(-1, 3)


class Splines:
    """Cubic B-splines. The parameters are [direction, radius, azimuth, drift], and `counts` has the last three sizes."""

    def __init__(self, layout: Layout, counts: tuple[int, int, int]) -> None:
        self._layout, self.counts = layout, counts
        self.shape = (3, *counts)
        self.size = int(np.prod(self.shape))

    def design(self, places: Places) -> sparse.csr_array:
        values, columns = self._terms(places)
        return _rows(values[:, None], columns[:, None] + self.size // 3 * np.arange(3)[:, None], self.size)

    def shifts(self, places: Places, parameters: Array) -> Array:
        """[places, 3], and a last axis more if `parameters` has two."""
        by_direction = np.moveaxis(parameters.reshape(3, self.size // 3, -1), 0, 1).reshape(self.size // 3, -1)
        return (_rows(*self._terms(places), self.size // 3) @ by_direction).reshape(len(places), 3, *parameters.shape[1:])

    def _terms(self, places: Places) -> tuple[Array, Array]:
        """The values and the numbers of the 64 splines that reach each place."""
        layout, (radial, around, drift) = self._layout, self.counts
        outward = (abs(places.local) - layout.inner_radius) / (layout.outer_radius - layout.inner_radius)
        r, i = _splines_at(outward, np.pad(denser_at_ends(np.linspace(0, 1, radial - DEGREE + 1)), DEGREE, "edge"))
        phi, j = _splines_at(layout.azimuth(places) / (2 * np.pi), np.arange(-DEGREE, around + DEGREE + 1) / around)
        d, k = _splines_at(places.depth, np.pad(np.linspace(0, 1, drift - DEGREE + 1), DEGREE, "edge"))
        values = (r[:, :, None] * phi[:, None, :])[..., None] * d[:, None, None, :]
        columns = ((i[:, :, None] * around + j[:, None, :] % around) * drift)[..., None] + k[:, None, None, :]
        return values.reshape(len(places), -1), columns.reshape(len(places), -1)


def _splines_at(share: Array, knots: Array) -> tuple[Array, Array]:
    """The values and the numbers of the four splines at each share. They stay constant beyond 0 and 1, as a map does."""
    matrix = BSpline.design_matrix(np.clip(share, 0, 1), knots, DEGREE, extrapolate=True)
    return matrix.data.reshape(-1, DEGREE + 1), matrix.indices.reshape(-1, DEGREE + 1)


def _rows(values: Array, columns: Array, width: int) -> sparse.csr_array:
    """A matrix with the last axis as the entries of one row."""
    values, columns = np.broadcast_arrays(values, columns)
    starts = np.arange(0, values.size + 1, values.shape[-1], dtype=np.int32)
    return sparse.csr_array((values.ravel(), columns.ravel().astype(np.int32, copy=False), starts), shape=(len(starts) - 1, width))
