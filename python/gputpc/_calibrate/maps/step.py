"""The step of the calibration: it finds tracks and fits until the map stands."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..model import Finding, Outcome, Profile, State
from ..pieces import Piece
from ..sample import Sample
from .findings import doubts_about_material, findings_of, profiles_of
from .fit import Correction, Fit, fit_side
from .gathering import Batch, Gatherer, count_of
from .layout import Layout
from .points import Points
from .reference import Reference
from .table import correction_map

FEW_TRACKS = 4000  # for the rough rounds, which bring the map near
ALL_REFERENCES, ALL_TRACKS = 60_000, 15_000  # for the fine ones, with a reference and without
LEAST_TRACKS = 50  # on a side
ROUGH_ROUNDS, FINE_ROUNDS = 4, 2  # at most
WIDEST_TOLERANCE, NARROWEST_TOLERANCE = 0.012, 0.002  # of the detector's size; the matching reaches about four times as far
NEAR = 2.0  # the r.m.s. change of a round, over one cluster's error, after which the tracks are whole and the matches right
MOVED = 0.1  # the same, to be worth another round of the whole calibration
MODULE_MOVED = 0.5  # of one cluster's error; the tracker drops clusters at a step, so that one round finds too little of it
WORST_CHI2 = 20  # per coordinate, of the median track; tracks that fit worse are not the references'


class Maps:
    """Aligns the modules and, with a `reference`, corrects for space charge. `options` are those of Tracker that say where it runs."""

    def __init__(self, reference: Reference | None = None, **options: Any) -> None:
        self._reference, self._has_reference, self._options = reference, reference is not None, options
        self.title = "Alignment and space charge" if self._has_reference else "Alignment"
        self._given: State | None = None  # the first that was seen, with the frame's own map
        self._fitted: State | None = None
        self._applied: dict[int, Correction] = {}  # by side
        self._batches: list[Batch] = []
        self._findings: list[Finding] = []
        self._resolution, self._tolerance = 0.0, WIDEST_TOLERANCE

    def fit(self, sample: Sample) -> Outcome:
        state, self._given = sample.state, self._given or sample.state
        if self._fitted is None:
            state, change = self._first_fit(state, list(sample.pieces))
        elif self._have_clusters_moved(self._fitted, state):
            state, change = self._round(state, is_rough=False)
        else:
            return Outcome(state, self._findings)
        self._fitted = state
        return Outcome(state, self._findings, moved=change > MOVED)

    def profiles(self, sample: Sample) -> list[Profile]:
        self._given = self._given or sample.state
        batches = self._batches or _first(self._found(sample.state, sample.pieces), FEW_TRACKS)
        points = Gatherer(sample.state, self._layout, self._options).points(batches, FEW_TRACKS)
        return [] if points is None else profiles_of(self._layout, points, has_reference=self._has_reference)

    @cached_property
    def _layout(self) -> Layout:
        assert self._given is not None
        return Layout(self._given.detector)

    @property
    def _all_tracks(self) -> int:
        return ALL_REFERENCES if self._has_reference else ALL_TRACKS

    @property
    def _size(self) -> float:
        return max(self._layout.outer_radius, self._layout.detector.half_length)

    def _first_fit(self, state: State, pieces: list[Piece]) -> tuple[State, float]:
        """Each rough round finds its tracks anew, as a better map makes them longer and their matches surer."""
        changes = []
        for _ in range(ROUGH_ROUNDS):
            self._batches = _first(self._found(state, pieces), FEW_TRACKS)
            state, change = self._round(state, is_rough=True)
            changes.append(change)
            if change < NEAR:
                break
            self._tolerance = min(max(change * self._resolution / self._size, NARROWEST_TOLERANCE), WIDEST_TOLERANCE)

        later = pieces[pieces.index(self._batches[-1].piece) + 1 :] if self._batches else []
        self._batches += _first(self._found(state, later), self._all_tracks - count_of(self._batches))
        for _ in range(FINE_ROUNDS if self._has_reference or count_of(self._batches) > FEW_TRACKS else 0):
            state, change = self._round(state, is_rough=False)
            changes.append(change)
            if change < NEAR:
                break
        return state, max(changes)

    def _round(self, state: State, *, is_rough: bool) -> tuple[State, float]:
        """The state with a new map, and the r.m.s. change of the residuals over one cluster's error."""
        assert self._given is not None
        points = Gatherer(state, self._layout, self._options).points(self._batches, FEW_TRACKS if is_rough else self._all_tracks)
        fits: dict[int, tuple[Points, Fit] | str] = {}
        change = 0.0
        for side in {"both": (1, -1), "A": (1,), "C": (-1,)}[state.detector.sides]:
            before = self._applied.pop(side, Correction.none(self._layout))
            if points is None or len(own := points[points.side == side]) < LEAST_TRACKS:
                fits[side] = f"fewer than {LEAST_TRACKS} " + ("tracks match a reference" if self._has_reference else "long, stiff tracks")
                continue
            fit = fit_side(self._layout, own, before, has_reference=self._has_reference, is_rough=is_rough)
            if self._has_reference and np.median(fit.chi2) > WORST_CHI2:
                fits[side] = "no smooth map brings the tracks onto the references; check their events, time0, charge and units"
                continue
            fits[side], self._resolution = (own, fit), fit.resolution
            self._applied[side] = fit.correction if self._has_reference else fit.correction.rigid_part()
            probes = own.thinned(FEW_TRACKS)
            change = max(change, probes.rms(self._applied[side].seen_in(probes) - before.seen_in(probes)) / fit.resolution)
            if fit.correction.movements.differ_from(before.movements, MODULE_MOVED * fit.resolution):
                change = max(change, NEAR)
        self._findings = findings_of(self._layout, fits, self._references_tried())
        self._findings += [] if self._reference is None else doubts_about_material(self._layout, self._reference.radius)
        return state.with_calibration(correction=correction_map(self._layout, self._given.calibration.correction, self._applied)), change

    def _found(self, state: State, pieces: Iterable[Piece]) -> Iterator[Batch]:
        gatherer = Gatherer(state, self._layout, self._options)
        if self._reference is None:
            return gatherer.stiff_tracks(pieces)
        return gatherer.matched_tracks(pieces, self._reference, self._tolerance * self._size)

    def _references_tried(self) -> int | None:
        """Those that were looked for, less the share of the matches that is not fitted."""
        if self._reference is None:
            return None
        tried = sum(len(self._reference.of(batch.piece)[0]) for batch in self._batches)
        return tried * ALL_REFERENCES // max(count_of(self._batches), ALL_REFERENCES)

    def _have_clusters_moved(self, before: State, now: State) -> bool:
        """Other steps move them along z, with the drift velocity and the time offset."""
        old, new = before.calibration, now.calibration
        at_pads = (old.time_offset - new.time_offset) * new.drift_per_bin
        at_electrode = at_pads + (new.drift_per_bin / old.drift_per_bin - 1) * now.detector.half_length
        return max(abs(at_pads), abs(at_electrode)) > MOVED * self._resolution


def _first(batches: Iterator[Batch], tracks: int) -> list[Batch]:
    """As many as it takes to have so many tracks."""
    taken = []
    while tracks > 0 and (batch := next(batches, None)) is not None:
        taken.append(batch)
        tracks -= len(batch.tracks)
    return taken
