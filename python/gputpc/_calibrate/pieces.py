"""Cuts the data into pieces of a handy size: whole events, and time windows of a long continuous frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._core import Error
from .._frame import Frame
from .._geometry import arrival_times, full_drift_time
from .._raw import RawData
from .._tracker import Tracker
from .model import State
from .tracker_model import cluster_size, readout_of

MOST_CLUSTERS = 100_000_000  # no step gains from more
PIECE_CLUSTERS = 3_000_000
SAME_FINDER = 0.03  # the relative change of the response that is not worth finding the clusters again
LEAST_WINDOW = 3  # full drift times, of which each window shares one with the next


@dataclass(frozen=True, eq=False)
class Piece:
    """A window's clusters keep their times. It holds all of those whose collision lies in `time0_range`."""

    frame: Frame
    event: int  # its index in the frame
    clusters: Clusters
    time0_range: tuple[float, float] = (-np.inf, np.inf)


class Pieces:
    """Those of the events that have clusters, until MOST_CLUSTERS are in memory. `options` say where the cluster finder runs."""

    def __init__(self, frames: Sequence[Frame], **options: Any) -> None:
        self._frames, self._options = frames, options
        self._pieces: list[Piece] = []
        self._found_with: State | None = None  # only for raw data

    @property
    def are_found(self) -> bool:
        return self._found_with is not None

    def of(self, state: State) -> list[Piece]:
        """The clusters of raw data depend on the state."""
        if not self._pieces or (self._found_with and not _finds_the_same(self._found_with, state)):
            self._pieces = []
            left = MOST_CLUSTERS
            for frame, index in ((each, index) for each in self._frames for index in range(len(each))):
                if left > 0:
                    left -= self._add(frame, index, state)
        return self._pieces

    def _add(self, frame: Frame, index: int, state: State) -> int:
        given = frame[index]
        if self._pieces and isinstance(given, Clusters) == self.are_found:
            raise Error(f"{frame.folder}: raw data and another program's clusters have other errors; calibrate them apart")
        clusters = given if isinstance(given, Clusters) else self._find(frame, given, state)
        if len(clusters):
            if self._pieces and (clusters.in_row is None) != (self._pieces[0].clusters.in_row is None):
                raise Error(f"{frame.folder}: native clusters and space points have other errors; calibrate them apart")
            self._pieces += _windows(frame, index, clusters)
        return len(clusters)

    def _find(self, frame: Frame, raw: RawData, state: State) -> Clusters:
        if state is not self._found_with:
            self._finder = Tracker(state.detector, state.calibration, settings={**state.settings, "clustersOnly": 1}, **self._options)
            self._found_with = state
        self._finder.configure(state.detector, state.with_calibration(time_bins=frame.calibration.time_bins).calibration)
        found = self._finder.process(raw).found
        return Clusters(found.records.copy(), found.in_row.copy())  # out of pinned memory


def _finds_the_same(first: State, second: State) -> bool:
    def response(state: State) -> Array:
        readout = readout_of(state.detector)
        return np.array([*cluster_size(state, native=True), readout.charge_per_electron**0.25, readout.noise, 1 - readout.tail])

    have_the_same_pads = all(getattr(first.calibration, name) is getattr(second.calibration, name) for name in ("dead_pads", "pad_noise"))
    return have_the_same_pads and np.allclose(response(first), response(second), rtol=SAME_FINDER)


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
