"""Cuts the data into pieces of a handy size: whole events, and time windows of a long continuous frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._core import Error
from .._frame import Frame
from .._geometry import arrival_times, full_drift_time

MOST_CLUSTERS = 100_000_000  # no step gains from more
PIECE_CLUSTERS = 3_000_000
LEAST_WINDOW = 3  # full drift times, of which each window shares one with the next


@dataclass(frozen=True, eq=False)
class Piece:
    """A window's clusters keep their times. It holds all of those whose collision lies in `time0_range`."""

    frame: Frame
    event: int  # its index in the frame
    clusters: Clusters
    time0_range: tuple[float, float] = (-np.inf, np.inf)


def pieces_of(frames: Sequence[Frame]) -> list[Piece]:
    """Those of the events that have clusters, until MOST_CLUSTERS are in memory."""
    pieces: list[Piece] = []
    left = MOST_CLUSTERS
    for frame, index in ((each, index) for each in frames for index in range(len(each))):
        if left <= 0:
            break
        if len(clusters := frame[index]):
            if pieces and (clusters.in_row is None) != (pieces[0].clusters.in_row is None):
                raise Error(f"{frame.folder}: native clusters and space points have other errors; calibrate them apart")
            pieces += _windows(frame, index, clusters)
            left -= len(clusters)
    return pieces


def _windows(frame: Frame, index: int, clusters: Clusters) -> Iterator[Piece]:
    if not frame.calibration.continuous or len(clusters) < 2 * PIECE_CLUSTERS:
        yield Piece(frame, index, clusters)
        return
    times, drift = arrival_times(frame, clusters), full_drift_time(frame)
    first, last = float(times.min()), float(times.max())
    count = max(min(len(clusters) // PIECE_CLUSTERS, int((last - first) / (LEAST_WINDOW * drift))), 1)
    borders = [-np.inf, *np.linspace(first, last - drift, count + 1)[1:-1], np.inf]
    margin = 0.05 * drift  # for a drift velocity or a time offset that is off
    for start, end in pairwise(borders):
        yield Piece(frame, index, selected(clusters, (times >= start - margin) & (times < end + drift + margin)), (start, end))


def selected(clusters: Clusters, keep: Array) -> Clusters:
    if clusters.in_row is None:
        return Clusters(clusters.records[keep])
    indices = np.flatnonzero(keep)
    in_row = np.diff(np.searchsorted(indices, np.cumsum(clusters.in_row)), prepend=0)
    return Clusters(clusters.records[indices], in_row.astype(np.uint32).reshape(clusters.in_row.shape))
