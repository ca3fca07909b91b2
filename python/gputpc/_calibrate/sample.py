"""The tracks of one state. They are made piece by piece, and only as far as a step reads on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._detector import Calibration
from .._tracker import Tracker
from .._tracks import Tracks
from .hits import Hits
from .model import State
from .pieces import Piece, Pieces

KEPT_CLUSTERS = 4_000_000  # the tracks of so many stay in memory; those of the others are made again for each step


@dataclass(frozen=True, eq=False)
class Event:
    """A piece of the data with its tracks, which have extras, beam, vertices and residuals.

    `tracker` has made them. `fitter` refits faster, as it gives no residuals and leaves the collision times alone.
    """

    piece: Piece
    state: State  # with the field and the length of the piece's own frame
    tracks: Tracks
    tracker: Tracker
    fitter: Tracker

    @property
    def clusters(self) -> Clusters:
        return self.piece.clusters

    @cached_property
    def hits(self) -> Hits:
        return Hits(self.state, self.clusters, self.tracks)

    @cached_property
    def is_whole(self) -> Array:
        """For each track: it was not cut by the ends of a time window, and no other piece counts it."""
        first, end = self.piece.time0_range
        return (self.tracks["time0"] >= first) & (self.tracks["time0"] < end)


class Sample:
    """`options` are those of Tracker that say where it runs."""

    def __init__(self, source: Pieces, state: State, **options: Any) -> None:
        self._source, self.pieces, self.state, self._options = source, source.of(state), state, options
        self._tracker, self._fitter = (
            Tracker(
                state.detector,
                state.calibration,
                settings={**state.settings, "vertexTimes": 0, "atBeam": more, "residuals": more},
                **options,
            )
            for more in (1, 0)
        )
        self._kept: dict[int, Event] = {}
        self._configured: Calibration | None = None

    def of(self, state: State, *, same_tracks: bool = False) -> "Sample":
        """The sample of another state. `same_tracks` keeps those that have been made, for a change too small to matter."""
        other = Sample(self._source, state, **self._options)
        if same_tracks and other.pieces is self.pieces:
            other._kept = {index: replace(event, tracker=other._tracker, fitter=other._fitter) for index, event in self._kept.items()}
        return other

    @property
    def are_native(self) -> bool:
        return self.pieces[0].clusters.in_row is not None

    def events(self, clusters: float = np.inf) -> Iterator[Event]:
        """Events with about so many clusters in all, or all that there are."""
        seen = 0
        for index, piece in enumerate(self.pieces):
            if seen >= clusters:
                return
            state = self._configure(piece)
            event = self._kept.get(index) or Event(piece, state, self._tracker.process(piece.clusters), self._tracker, self._fitter)
            if seen < KEPT_CLUSTERS:
                self._kept[index] = event
            seen += len(piece.clusters)
            yield event

    def _configure(self, piece: Piece) -> State:
        own = piece.frame.calibration
        state = self.state.with_calibration(bz=own.bz, continuous=own.continuous, time_bins=own.time_bins)
        if self._configured is not own:
            for tracker in (self._tracker, self._fitter):
                tracker.configure(state.detector, state.calibration)
            self._configured = own
        return state
