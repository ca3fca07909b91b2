"""How one side of a detector is divided: into modules that move as a whole, and into the bands of rows that the fit averages over."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..._checks import Array
from ..._detector import Detector
from ..._geometry import sector_angle

LEAST_ROWS_OF_MODULE = 4
PAD_SIZE_STEP = 0.1  # a smaller relative change of the pads only adapts them to the sector's width
BANDS = 16  # about so many on a side
BANDS_OF_MODULE = 3  # at least; a module's shift and its rotation take two


@dataclass(frozen=True, eq=False)
class Places:
    """Points in the gas as the pads see them, before any correction."""

    sector: Array  # within the side
    module: Array  # within the sector, from the inside out
    local: Array  # x + iy in the sector's frame, in cm
    depth: Array  # the drift over halfLength

    def __len__(self) -> int:
        return len(self.sector)

    def __getitem__(self, key: Array | slice) -> "Places":
        return Places(self.sector[key], self.module[key], self.local[key], self.depth[key])


class Layout:
    """`module_starts` and `band_starts` have the first row of each, and then the number of rows."""

    def __init__(self, detector: Detector) -> None:
        self.detector, self.sectors = detector, detector.sectors_per_side
        self.x, height, pad_width, pads = np.array([(row.x, row.height, row.pad_width, row.pads) for row in detector.rows]).T
        self.module_starts = _module_starts(self.x, height, pad_width)
        self.band_starts = _band_starts(self.x, self.module_starts)
        self.modules, self.bands = len(self.module_starts) - 1, len(self.band_starts) - 1
        self.module_of_row = np.repeat(np.arange(self.modules), np.diff(self.module_starts))
        self.band_of_row = np.repeat(np.arange(self.bands), np.diff(self.band_starts))

        self._is_arc, half_angle = detector.row_shape == "arc", np.pi / self.sectors
        whole_row = 2 * self.x * (half_angle if self._is_arc else np.tan(half_angle))
        self._span = np.where(pads > 0, np.maximum(pads - 1, 1) * pad_width, whole_row)
        self.inner_radius, self.outer_radius = float(self.x[0]), float(abs(self.on_row(np.arange(len(self.x)), 0.5)).max())

    def on_row(self, row: Array, across: Array | float) -> Array:
        """x + iy in the sector's frame. `across` runs anticlockwise, from -1/2 at one end of the row to 1/2 at the other."""
        x, along = self.x[row], across * self._span[row]
        return x * np.exp(1j * along / x) if self._is_arc else x + 1j * along

    def azimuth(self, places: Places) -> Array:
        """In the lab frame, from 0 to 2 pi."""
        return (sector_angle(self.detector, places.sector) + np.angle(places.local)) % (2 * np.pi)

    def cell_of(self, places: Places, around: int, in_drift: int) -> Array:
        """Its number among so many even cells in azimuth times so many in drift."""
        wedge = (self.azimuth(places) / (2 * np.pi) * around).astype(int) % around
        return wedge * in_drift + np.clip(places.depth * in_drift, 0, in_drift - 1).astype(int)

    def knots(self, side: int, sector: int, pad_knots: int, drift_knots: int) -> Places:
        """The knots of a correction map in one sector, in the map's order."""
        axes = np.arange(len(self.x)), np.linspace(-0.5, 0.5, pad_knots), np.linspace(0, 1, drift_knots)
        row, across, depth = (axis.ravel() for axis in np.meshgrid(*axes, indexing="ij"))
        return Places(np.full(len(row), sector), self.module_of_row[row.astype(int)], self.on_row(row, side * across), depth)


def denser_at_ends(share: Array) -> Array:
    """Maps 0 to 1 on itself, with steps half as long at the ends: any field cage's distortions are steepest at its walls."""
    return share - np.sin(2 * np.pi * share) / (4 * np.pi)


def _module_starts(x: Array, height: Array, pad_width: Array) -> Array:
    """A module begins where the pads change their size, or after a gap that is wider than those beside it."""
    gap = np.diff(x) - (height[1:] + height[:-1]) / 2
    beside = np.pad(gap, 1)
    is_border = gap - np.maximum(beside[:-2], beside[2:]) > np.minimum(height[1:], height[:-1]) / 2
    for size in (height, pad_width):
        is_border |= abs(np.diff(size)) > PAD_SIZE_STEP * size[:-1]
    starts = [0]
    for row in np.flatnonzero(is_border) + 1:
        if min(row - starts[-1], len(x) - row) >= LEAST_ROWS_OF_MODULE:
            starts.append(int(row))
    return np.array([*starts, len(x)])


def _band_starts(x: Array, module_starts: Array) -> Array:
    """No band reaches into two modules."""
    shares = np.linspace(0, 1, 100)
    in_bands = np.interp(x, x[0] + (x[-1] - x[0]) * denser_at_ends(shares), BANDS * shares)
    starts = [module_starts]
    for first, end in pairwise(module_starts):
        low, high = in_bands[first], in_bands[end - 1]
        starts.append(np.searchsorted(in_bands, np.linspace(low, high, max(round(high - low), BANDS_OF_MODULE), endpoint=False)))
    return np.unique(np.concatenate(starts))
