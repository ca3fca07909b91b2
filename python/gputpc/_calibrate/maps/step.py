"""The step of the calibration: it finds tracks and fits until the map stands."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..._checks import Array
from ..model import Finding, Outcome, Profile, State
from ..pieces import Piece
from ..sample import Sample
from .findings import findings_of, profiles_of
from .fit import Correction, Fit, fit_side, rms_on
from .gathering import Batch, Gatherer
from .layout import Layout
from .points import Points
from .reference import Reference
from .table import correction_map

FEW_TRACKS = 4000  # for the rounds that bring the map near
ALL_REFERENCES, ALL_TRACKS = 60_000, 15_000  # for the last round, with a reference and without
LEAST_TRACKS = 50  # on a side
MOST_ROUNDS = 4
FIRST_TOLERANCE = 0.012  # of the detector's size; the matching reaches about four times as far
NEAR = 2.0  # the r.m.s. change of a round, over one cluster's error, after which the tracks are whole and the matches right
MOVED = 0.1  # the same, to be worth another round of the whole calibration
WORST_CHI2 = 20  # per coordinate, of the median track; tracks that fit worse are not the references'


class Maps:
    """Aligns the modules and, with a `reference`, corrects for space charge. `options` are those of Tracker that say where it runs."""

    def __init__(self, reference: Reference | None = None, **options: Any) -> None:
        self.title = "Alignment" if reference is None else "Alignment and space charge"
        self._reference, self._options = reference, options
        self._fitter: _MapFitter | None = None

    def fit(self, sample: Sample) -> Outcome:
        return self._fitter_for(sample).fit(sample.state)

    def profiles(self, sample: Sample) -> list[Profile]:
        return self._fitter_for(sample).profiles(sample.state)

    def _fitter_for(self, sample: Sample) -> "_MapFitter":
        self._fitter = self._fitter or _MapFitter(sample, self._reference, self._options)
        return self._fitter


class _MapFitter:
    def __init__(self, sample: Sample, reference: Reference | None, options: dict[str, Any]) -> None:
        self._pieces, self._reference, self._options = sample.pieces, reference, options
        self._layout, self._own_map = Layout(sample.state.detector), sample.state.calibration.correction
        sides = {"both": (1, -1), "A": (1,), "C": (-1,)}[sample.state.detector.sides]
        self._applied = dict.fromkeys(sides, Correction.none(self._layout))
        self._tolerance = FIRST_TOLERANCE * max(self._layout.outer_radius, sample.state.detector.half_length)
        self._batches: list[Batch] = []
        self._findings: list[Finding] = []
        self._fitted_with: State | None = None
        self._resolution = 0.0

    def fit(self, state: State) -> Outcome:
        if self._fitted_with is None:
            state, change = self._first_fit(state)
        elif self._have_clusters_moved(self._fitted_with, state):
            state, change = self._refit(state)
        else:
            return Outcome(state, self._findings)
        self._fitted_with = state
        return Outcome(state, self._findings, moved=change > MOVED)

    def profiles(self, state: State) -> list[Profile]:
        gatherer = Gatherer(state, self._layout, self._options)
        points = gatherer.points(_first(self._batches or self._found(gatherer, self._pieces), FEW_TRACKS))
        return [] if points is None else profiles_of(self._layout, points, has_reference=self._reference is not None)

    def _first_fit(self, state: State) -> tuple[State, float]:
        """Each round finds the tracks anew, as a better map makes them longer and their matches surer."""
        largest = change = 0.0
        for _ in range(MOST_ROUNDS):
            self._batches = _first(self._found(Gatherer(state, self._layout, self._options), self._pieces), FEW_TRACKS)
            state, change = self._refit(state)
            largest, self._tolerance = max(largest, change), min(self._tolerance, (1 + change / 2) * self._resolution or np.inf)
            if change < NEAR:
                break
        later = self._pieces[self._pieces.index(self._batches[-1].piece) + 1 :] if self._batches else []
        wanted = (ALL_TRACKS if self._reference is None else ALL_REFERENCES) - _count(self._batches)
        if more := _first(self._found(Gatherer(state, self._layout, self._options), later), wanted):
            self._batches += more
            state, change = self._refit(state)
        return state, max(largest, change)

    def _refit(self, state: State) -> tuple[State, float]:
        """The state with a new map, and the r.m.s. change of the residuals over one cluster's error."""
        points, has_reference = Gatherer(state, self._layout, self._options).points(self._batches), self._reference is not None
        fits: dict[int, tuple[Points, Fit] | str] = {}
        change = 0.0
        for side, applied in self._applied.items():
            if points is None or len(own := points[points.side == side]) < LEAST_TRACKS:
                fits[side] = f"fewer than {LEAST_TRACKS} " + ("tracks match a reference" if has_reference else "long, stiff tracks")
                continue
            fit = fit_side(self._layout, own, applied, has_reference=has_reference)
            if has_reference and np.median(fit.chi2) > WORST_CHI2:
                fits[side] = "no smooth map brings the tracks onto the references; check the references' events, time0, charge and units"
                continue
            fits[side], self._resolution = (own, fit), fit.resolution
            self._applied[side] = fit.correction if has_reference else fit.correction.rigid_part()
            probes = own[:: max(len(own) // FEW_TRACKS, 1)]
            change = max(change, rms_on(probes, self._applied[side].seen_in(probes) - applied.seen_in(probes)) / self._resolution)
        self._findings = findings_of(self._layout, fits, self._references_tried())
        return state.with_calibration(correction=self._map()), change

    def _map(self) -> Array | None:
        return correction_map(self._layout, self._own_map, self._applied)

    def _found(self, gatherer: Gatherer, pieces: Iterable[Piece]) -> Iterator[Batch]:
        return (
            gatherer.stiff_tracks(pieces) if self._reference is None else gatherer.matched_tracks(pieces, self._reference, self._tolerance)
        )

    def _references_tried(self) -> int | None:
        return None if self._reference is None else sum(len(self._reference.of(batch.piece)[0]) for batch in self._batches)

    def _have_clusters_moved(self, before: State, now: State) -> bool:
        """Other steps move them along z, with the drift velocity and the time offset."""
        old, new = before.calibration, now.calibration
        at_pads = (old.time_offset - new.time_offset) * new.drift_per_bin
        at_electrode = at_pads + (new.drift_per_bin / old.drift_per_bin - 1) * now.detector.half_length
        return max(abs(at_pads), abs(at_electrode)) > MOVED * self._resolution


def _first(batches: Iterable[Batch], tracks: int) -> list[Batch]:
    """As many as it takes to have so many tracks."""
    taken, source = [], iter(batches)
    while tracks > 0 and (batch := next(source, None)) is not None:
        taken.append(batch)
        tracks -= len(batch.tracks)
    return taken


def _count(batches: Iterable[Batch]) -> int:
    return sum(len(batch.tracks) for batch in batches)
