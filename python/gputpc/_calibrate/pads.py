"""Dead and hot pads, from how many clusters each has. Both enter the map of dead pads, which tracks then pass unharmed."""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from .._checks import Array
from .._clusters import Clusters
from .._detector import Detector
from .._geometry import FIXED_POINT, _points_in_sectors, arrival_times, full_drift_time, sector_rows_of
from .measurement import CONFIRMED
from .model import Finding, Outcome, Profile, State
from .sample import Sample

BLOCK_PADS = 8  # the usual occupancy is the median of such blocks
HOLE_ROWS, HOLE_PADS = (1, 3, 5, 9), (1, 3, 5, 9, 17, 33)  # the sizes of the holes that are sought
MISSING_CLUSTERS = 30  # a hole must lack so many independent ones: by chance that is e^-30, but tracks come in bunches
PARTS = 3  # of the time. An electron that spirals along the drift fills one pad in two parts at most, and a hot pad does in all
HOT_FACTOR = 5


class Pads:
    title = "Pads"

    def __init__(self, given: State) -> None:
        self._given = given.calibration.dead_pads
        self._findings: list[Finding] = []

    def fit(self, sample: Sample) -> Outcome:
        if self._findings:  # tracks have no part in it, so one round is enough
            return Outcome(sample.state, self._findings)
        pads = np.array([row.pads for row in sample.state.detector.rows])
        if not pads.all():
            self._findings = [Finding("dead and hot pads", note="the detector's rows state no pads")]
            return Outcome(sample.state, self._findings)
        parts = _occupancy(sample)
        counts, exists = parts.sum(axis=0), np.arange(pads.max()) < pads[:, None]
        known = np.zeros(counts.shape, bool) if self._given is None else self._given != 0
        usual = _usual_occupancy(sample.state.detector, counts, exists)
        dead, hot = _holes(counts, usual, exists) & ~known, _hot(parts, usual) & ~known
        self._findings = [_about_dead(known, dead, usual[usual > 0]), _about_hot(hot, can_tell=bool(parts.any(axis=(1, 2, 3)).all()))]
        if not (dead | hot).any():
            return Outcome(sample.state, self._findings)
        return Outcome(sample.state.with_calibration(dead_pads=(known | dead | hot).astype(np.uint8)), self._findings, moved=True)

    def profiles(self, sample: Sample) -> list[Profile]:
        dead = sample.state.calibration.dead_pads
        if dead is None:
            return []
        return [Profile("Pads that are marked as dead", "sector", "pads", np.arange(len(dead)), np.count_nonzero(dead, axis=(1, 2)) * 1.0)]


def _occupancy(sample: Sample) -> Array:
    """[PARTS, sectors, rows, pads]. Events, and a long frame's drift times, go to the parts in turn."""
    detector = sample.state.detector
    shape = (PARTS, 2 * detector.sectors_per_side, len(detector.rows), max(row.pads for row in detector.rows))
    counts = np.zeros(np.prod(shape), np.int32)
    for index, piece in enumerate(sample.pieces):
        cell = sector_rows_of(detector, piece.clusters) * np.int64(shape[3]) + _pads_of(detector, piece.clusters)
        part = np.full(len(cell), index % PARTS)
        if piece.frame.calibration.continuous:
            times, (first, end) = arrival_times(piece.frame, piece.clusters), piece.time0_range
            own = (times >= first) & (times < end)
            cell, part = cell[own], (times[own] // full_drift_time(piece.frame)).astype(np.int64) % PARTS
        np.add.at(counts, part * (counts.size // PARTS) + cell, np.int32(1))
    return counts.reshape(shape)


def _pads_of(detector: Detector, clusters: Clusters) -> Array:
    last = np.array([row.pads - 1 for row in detector.rows])
    if clusters.in_row is not None:
        return np.minimum((clusters.records["pad"].astype(np.int32) + FIXED_POINT // 2) // FIXED_POINT, last.max())
    seen = _points_in_sectors(detector, clusters.records)
    return np.rint(np.clip(seen.pad_share, 0, 1) * last[seen.row]).astype(np.int32)


def _usual_occupancy(detector: Detector, counts: Array, exists: Array) -> Array:
    """Each row's, lowered in sectors that have less in all their rows, as a few jets or muons leave them."""
    blocks = counts.shape[2] // BLOCK_PADS
    in_use = np.repeat([detector.sides != "C", detector.sides != "A"], detector.sectors_per_side)
    means = counts[in_use, :, : blocks * BLOCK_PADS].reshape(in_use.sum(), len(exists), blocks, BLOCK_PADS).mean(axis=3)
    whole_blocks = exists.sum(axis=1) // BLOCK_PADS
    of_row = np.array([np.median(means[:, row, :whole]) if whole else 0 for row, whole in enumerate(whole_blocks)])
    relative = counts.sum(axis=2) / np.maximum(of_row * exists.sum(axis=1), 1e-9)
    of_sector = np.clip(np.quantile(relative, 0.75, axis=1), 0.3, 1) * in_use
    return of_sector[:, None, None] * of_row[:, None] * exists


def _holes(counts: Array, usual: Array, exists: Array) -> Array:
    """The pads in empty rectangles that should have had many clusters. One track crosses all of their rows, so those count less."""
    # A finder may put no centre on a row's outermost pads, so they cannot be a hole by themselves.
    inner = minimum_filter(exists, (1, 5), mode="constant")
    is_empty, dead = (counts <= 0.03 * usual) & (usual > 0), np.zeros(counts.shape, bool)
    for rows in HOLE_ROWS:
        for pads in HOLE_PADS:
            size = (1, rows, pads)
            is_hole = minimum_filter(is_empty, size, mode="constant") & inner & (usual * pads * rows**0.5 > MISSING_CLUSTERS)
            dead |= maximum_filter(is_hole, size, mode="constant")
    return dead


def _hot(parts: Array, usual: Array) -> Array:
    """Those far above their row's occupancy in every part."""
    shares = parts.sum(axis=(1, 2, 3)) / max(parts.sum(), 1)
    expected = shares[:, None, None, None] * usual.max(axis=0)
    return (parts > HOT_FACTOR * expected + 5 * np.sqrt(expected) + 10).all(axis=0)


def _about_dead(known: Array, dead: Array, usual: Array) -> Finding:
    before, per_pad = int(known.sum()), float(np.median(usual)) if len(usual) else 0.0
    if not dead.any() and per_pad * HOLE_PADS[-1] * HOLE_ROWS[-1] ** 0.5 <= MISSING_CLUSTERS:
        return Finding("dead pads", before, note="too few clusters per pad to tell a hole from chance")
    width = int(np.ceil(MISSING_CLUSTERS / max(per_pad, 1e-9)))
    reach = "single pads show" if width == 1 else f"in one row, a hole shows from about {width} pads on"
    return Finding("dead pads", before, before + int(dead.sum()), note=reach if dead.any() else f"{CONFIRMED}; {reach}")


def _about_hot(hot: Array, *, can_tell: bool) -> Finding:
    if not can_tell:
        return Finding("hot pads", note=f"it takes {PARTS} events or drift times to tell one from a spiralling electron")
    return Finding("hot pads", 0, int(hot.sum()), note="marked as dead" if hot.any() else CONFIRMED)
