"""Finds the tracks that a map is fitted to, and measures them again for each new map."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._checks import Array
from ..._detector import Calibration
from ..._geometry import CURVATURE
from ..._records import TrackFlag
from ..._states import States
from ..._tracker import Tracker
from ..._tracks import Tracks
from ..hits import Hits
from ..model import State
from ..pieces import Piece
from .layout import Layout
from .matching import matched
from .paths import Crossings, Paths
from .points import Points, points_of
from .reference import Reference

LEAST_ROWS = 0.25  # of all, on a track
MOST_TURN = 0.8  # rad from the first row to the last; softer tracks scatter too much to tell of the modules
AT_ONCE = 4000  # tracks; bounds the memory
UNKNOWN = np.diag([5.0, 5.0, 0.1, 0.1, 5.0])[np.tril_indices(5)] ** 2  # a covariance that says nothing
FAULT = 0.001  # of the outer radius: the size of a step in a track that the merging is to bridge


@dataclass(frozen=True, eq=False)
class Batch:
    """Chosen tracks of one piece, with a reference and its time0 for each or for none."""

    piece: Piece
    tracks: Tracks
    references: States | None = None
    time0: Array | None = None


def count_of(batches: Iterable[Batch]) -> int:
    return sum(len(batch.tracks) for batch in batches)


class Gatherer:
    """It has trackers of its own, which keep a track whole where the modules or the space charge bend it."""

    def __init__(self, state: State, layout: Layout, options: Mapping[str, Any]) -> None:
        self._state, self._layout = state, layout
        lenient = {"kinkChi2": 1e6, "kinkChi2WithoutField": 1e6, "mergeErrorPosition": FAULT * layout.outer_radius, "mergeErrorAngle": 0.01}
        self._finder, self._fitter = (
            Tracker(
                state.detector,
                state.calibration,
                settings={**state.settings, **lenient, "vertexTimes": 0, "atBeam": 0, "residuals": wanted},
                **options,
            )
            for wanted in (0, 1)
        )
        self._least_field, self._usual_momentum = (float(self._fitter.settings[name]) for name in ("minField", "momentumWithoutField"))
        self._configured: dict[Tracker, Calibration] = {}

    def stiff_tracks(self, pieces: Iterable[Piece]) -> Iterator[Batch]:
        for piece in pieces:
            tracks, (first, end) = self._long_tracks(piece), piece.time0_range
            bz, depth = piece.frame.calibration.bz, self._layout.outer_radius - self._layout.inner_radius
            is_stiff = abs(CURVATURE * bz * tracks["qpt"]) * depth < MOST_TURN
            yield Batch(piece, tracks[is_stiff & (tracks["time0"] >= first) & (tracks["time0"] < end)])

    def matched_tracks(self, pieces: Iterable[Piece], reference: Reference, tolerance: float) -> Iterator[Batch]:
        for piece in pieces:
            references, time0 = reference.of(piece)
            if len(references):
                tracks = self._long_tracks(piece)
                ours, theirs = matched(self._state, self._layout, self._finder, tracks, references, time0, tolerance)
                references = references[theirs]
                references["mass"][:] = tracks.extras["mass"][ours]
                yield Batch(piece, tracks[ours], references, time0[theirs] if piece.frame.calibration.continuous else None)

    def points(self, batches: Sequence[Batch], most: int) -> Points | None:
        """Of at most so many tracks, taken evenly."""
        parts, share = [], most / max(count_of(batches), most)
        for batch in batches:
            chosen = np.arange(int(share * len(batch.tracks) + 0.5)) / share
            chosen = np.minimum(chosen.astype(int), len(batch.tracks) - 1)
            parts += [self._points(batch, chosen[first : first + AT_ONCE]) for first in range(0, len(chosen), AT_ONCE)]
        return Points.joined(parts) if sum(map(len, parts)) else None

    def _long_tracks(self, piece: Piece) -> Tracks:
        self._configure(self._finder, piece)
        tracks = self._finder.process(piece.clusters)
        tracks = tracks[(tracks["nHits"] >= LEAST_ROWS * len(self._layout.x)) & (tracks["flags"] & TrackFlag.LOOPER == 0)]
        return tracks[Crossings.of(tracks.states()).ok]

    def _points(self, batch: Batch, part: Array) -> Points:
        state, clusters = self._configure(self._fitter, batch.piece), batch.piece.clusters
        tracks = self._fitter.refit(clusters, batch.tracks[part], time0=None if batch.time0 is None else batch.time0[part])
        knows_momentum = batch.references is not None or abs(state.calibration.bz) >= self._least_field
        if batch.references is None:
            starts = tracks.states()
            starts["cov"][:] = UNKNOWN
            if not knows_momentum:
                starts["qpt"][:] = np.hypot(1, starts["tgl"]) / self._usual_momentum
        else:
            starts = batch.references[part]
        paths = Paths(state, self._layout, self._fitter, starts)
        return points_of(self._layout, tracks, Hits(state, clusters, tracks), paths, knows_momentum=knows_momentum)

    def _configure(self, tracker: Tracker, piece: Piece) -> State:
        own = piece.frame.calibration
        state = self._state.with_calibration(bz=own.bz, continuous=own.continuous, time_bins=own.time_bins)
        if self._configured.get(tracker) is not own:
            tracker.configure(state.detector, state.calibration)
            self._configured[tracker] = own
        return state
