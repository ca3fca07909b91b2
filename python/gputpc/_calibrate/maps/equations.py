"""The normal equations of a correction's parameters p, with the tracks' own eliminated.

A track's residuals r + G p have the covariance V = D + J C J' + S: D of its clusters, C of its five parameters, and S of its scattering.
Its chi2 is (r + G p)' V^-1 (r + G p), which is what is left once these parameters and the scattering angles are fitted anew for any p.
So this is Millepede's reduction. C is a reference's own covariance, or else so wide that it says nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy import sparse

from ..._checks import Array
from .layout import Layout
from .points import Points
from .shapes import Modules, Splines

BUNDLE = 256  # tracks; neighbours share most of their parameters, so that a bundle's matrix is small and dense
WEDGES = 24  # in azimuth, of which a bundle keeps to one


@dataclass(frozen=True, eq=False)
class Equations:
    """chi2(p) = chi2(0) - 2 vector' p + p' matrix p"""

    matrix: Array
    vector: Array

    def __getitem__(self, chosen: Array | slice) -> "Equations":
        """With the other parameters at 0."""
        return Equations(self.matrix[chosen][:, chosen], self.vector[chosen])


def equations_of(layout: Layout, shapes: Sequence[Modules | Splines], points: Points, residual: Array, weight: Array) -> Equations:
    """For the parameters of all shapes in turn. `weight` is a factor on each track's chi2."""
    size = sum(shape.size for shape in shapes)
    matrix, vector, root = np.zeros((size, size)), np.zeros(size), np.sqrt(weight)
    whitened = points.whitened(residual) * root[:, None]
    for tracks in _bundles(layout, points):
        bundle = points[tracks]
        exists = bundle.exists.ravel()
        blocks = bundle.response[bundle.exists], np.arange(exists.sum()), np.append(0, np.cumsum(exists))
        response, places = sparse.bsr_array(blocks).tocsr(), bundle.places[exists]
        response.eliminate_zeros()
        used, derivatives = _without_empty_columns([response @ shape.design(places) for shape in shapes])
        rows = (bundle.whitening * root[tracks, None, None]) @ derivatives.reshape(len(bundle), -1, len(used))
        rows = rows.reshape(-1, len(used))
        matrix[np.ix_(used, used)] += rows.T @ rows
        vector[used] -= whitened[tracks].ravel() @ rows
    return Equations(matrix, vector)


def _without_empty_columns(parts: Sequence[sparse.csr_array]) -> tuple[Array, Array]:
    """Of the matrices side by side: which columns have entries, and those as a dense matrix."""
    whole = sparse.hstack(parts, format="csr")
    is_used = np.bincount(whole.indices, minlength=whole.shape[1]) > 0
    columns = (np.cumsum(is_used, dtype=np.int32) - 1)[whole.indices]
    return np.flatnonzero(is_used), sparse.csr_array((whole.data, columns, whole.indptr), (whole.shape[0], is_used.sum())).toarray()


def _bundles(layout: Layout, points: Points) -> list[Array]:
    """Tracks of like azimuth and like bend."""
    direction = np.exp(1j * layout.azimuth(points.places)).reshape(points.exists.shape) * points.exists
    middle = direction.sum(axis=1)
    order = np.argsort((direction / middle[:, None]).imag @ np.arange(layout.bands))
    wedge = (np.angle(middle[order]) % (2 * np.pi) * WEDGES / (2 * np.pi)).astype(int)
    wedges = (order[wedge == one] for one in np.unique(wedge))
    return [bundle for tracks in wedges for bundle in np.array_split(tracks, ceil(len(tracks) / BUNDLE))]
