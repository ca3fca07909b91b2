"""Gives each cluster that was found in digits the particles of the 3 x 3 digits about its centre."""

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._detector import Detector
from .._geometry import FIXED_POINT, TIME_MASK, sector_rows_of

SECOND_SHARE = 1 / 3  # of a digit's charge, where it names a second particle
LEAST_SECOND = 0.1  # of a cluster's charge, to be named as its second particle


def cluster_labels(detector: Detector, clusters: Clusters, digits: Array, digit_labels: Array) -> Array:
    """[clusters, 2], as labels.npy would hold them."""
    sector, row = np.divmod(sector_rows_of(detector, clusters), len(detector.rows))
    time, pad = (clusters.records["timeAndFlags"] & TIME_MASK), clusters.records["pad"].astype(np.int64)
    centres = _cell(row, (time + FIXED_POINT // 2) // FIXED_POINT, (pad + FIXED_POINT // 2) // FIXED_POINT)
    labels, sector_of_digit = np.full((len(clusters), 2), -1, np.int32), np.ascontiguousarray(digits["sector"])
    for each in np.unique(sector):
        own = np.flatnonzero(sector_of_digit == each)
        if len(own):
            labels[sector == each] = _leaders(*_around(centres[sector == each], digits[own], digit_labels[own]))
    return labels


def _cell(row: Array, time: Array, pad: Array) -> Array:
    return (row.astype(np.int64) << 40) + (time.astype(np.int64) << 16) + pad


def _around(centres: Array, digits: Array, labels: Array) -> tuple[Array, Array]:
    """The particles [18, clusters] of the nine cells, and their charges."""
    cells = _cell(digits["row"], digits["time"], digits["pad"])
    order = np.argsort(cells, kind="stable")
    wanted = centres + (np.add.outer([-1 << 16, 0, 1 << 16], [-1, 0, 1])).reshape(9, 1)
    found = order[np.minimum(np.searchsorted(cells[order], wanted), len(cells) - 1)]
    charge = np.where(cells[found] == wanted, digits["adc"][found], 0)
    first, second = labels[found, 0], labels[found, -1]
    of_second = np.where(second >= 0, SECOND_SHARE * charge, 0)
    return np.concatenate([first, second]), np.concatenate([charge - of_second, of_second])


def _leaders(particles: Array, charges: Array) -> Array:
    totals = np.array([((particles == particle) * charges).sum(axis=0) for particle in particles])
    each, whole = np.arange(particles.shape[1]), charges.sum(axis=0)
    first = particles[totals.argmax(axis=0), each]
    totals[particles == first] = 0
    second = particles[totals.argmax(axis=0), each]
    return np.column_stack([np.where(whole > 0, first, -1), np.where(totals.max(axis=0) > LEAST_SECOND * whole, second, -1)])
