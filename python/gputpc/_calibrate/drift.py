"""The drift velocity and the time offset, from where the data put the two ends of the gas.

pads, at drift 0          the ends of tracks that leave through the end plate
electrode, at halfLength  the two sides' views of a collision, which must agree; the ends of tracks that reach it
"""

from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .collisions import from_beam, side_views, z_at_trigger
from .measurement import CONFIRMED, Measurement, histogram, peak
from .model import Finding, Outcome, Profile, State
from .sample import Event, Sample
from .track_ends import TrackEnds, gas_edge, track_ends
from .tracker_model import cluster_size

CLUSTERS = 3e6
EDGE_SYSTEMATIC = 0.5  # cluster sizes: how well a drawing says where the gas ends
VERTEX_SYSTEMATIC = 0.03  # cluster sizes


@dataclass(frozen=True)
class Planes:
    """Where the pads and the electrode appear, as drift lengths in cm."""

    pads: Measurement | None
    electrode: Measurement | None


class Drift:
    title = "Drift"

    def __init__(self, given: State) -> None:
        self._given = given
        self._length = given.detector.half_length
        self._applied = (0.0, self._length)  # the two planes, as the given state sees them

    def fit(self, sample: Sample) -> Outcome:
        length, size = self._length, cluster_size(sample.state, native=sample.are_native)[1]
        seen = _planes(sample, size)
        pads, electrode = (plane and self._as_given(plane) for plane in (seen.pads, seen.electrode))
        if sample.state.calibration.continuous:
            # Collisions are timed at the electrode, so all that shows is the time of the full drift.
            moves = pads is not None and pads.widened(EDGE_SYSTEMATIC * size).contradicts(0)
            planes = (0.0, length - pads.value if pads and moves else length)
            pads, electrode = None, pads and pads.widened(EDGE_SYSTEMATIC * size)
        else:
            is_wrong = electrode is not None and electrode.contradicts(length)
            # Once the drift is known to be wrong, the given offset is no better than the measured one.
            moves = pads is not None and pads.widened((0.1 if is_wrong else 1) * EDGE_SYSTEMATIC * size).contradicts(0)
            start = pads.value if pads and moves else 0.0
            planes = (start, electrode.value if electrode and (is_wrong or moves) else length + start)
        moved = np.abs(np.subtract(planes, self._applied)).max() > 0.1 * size
        state = self._moved(sample, planes)
        self._applied = planes
        return Outcome(state, self._findings(sample, pads, electrode), bool(moved))

    def profiles(self, sample: Sample) -> list[Profile]:
        size, length = cluster_size(self._given, native=sample.are_native)[1], self._length
        events = list(sample.events(CLUSTERS))
        ends = np.concatenate([ends.drift[ends.towards_pads] for ends in map(track_ends, events)])
        edges = np.linspace(-0.03 * length, 0.03 * length, 61)
        profiles = [histogram("Where tracks end at the pads", "drift (cm)", "tracks", ends, edges)]
        if not sample.state.calibration.continuous:
            gaps = np.concatenate([_gaps_to_other_side(event) for event in events])
            reach = max(0.06 * length, 10 * size)
            profiles.append(
                histogram("Side A against side C at the beam", "difference in z (cm)", "tracks", gaps, np.linspace(-reach, reach, 121))
            )
        return profiles

    def _as_given(self, plane: Measurement) -> Measurement:
        pads, electrode = self._applied
        if self._given.calibration.continuous:
            return Measurement(self._length - electrode * (1 - plane.value / self._length), plane.error)
        return Measurement(pads + plane.value * (electrode - pads) / self._length, plane.error)

    def _moved(self, sample: Sample, planes: tuple[float, float]) -> State:
        state, given, (pads, electrode) = sample.state, self._given.calibration, planes
        if planes == self._applied:
            return state
        if sample.are_native:
            velocity = given.drift_per_bin * self._length / (electrode - pads)
            return state.with_calibration(drift_per_bin=velocity, time_offset=given.time_offset + pads / given.drift_per_bin)
        # Space points have their z already, so the correction moves them.
        detector, correction = state.detector, state.calibration.correction
        if correction is None:
            correction = np.zeros((2 * detector.sectors_per_side, len(detector.rows), 2, 2, 3), np.float32)
        drift = np.linspace(0, self._length, correction.shape[3])
        old, new = ((drift - start) * self._length / (end - start) for start, end in (self._applied, planes))
        correction = correction.copy()
        correction[..., 2] += np.repeat([1, -1], detector.sectors_per_side)[:, None, None, None] * (old - new)
        return state.with_calibration(correction=correction)

    def _findings(self, sample: Sample, pads: Measurement | None, electrode: Measurement | None) -> list[Finding]:
        given, (start, end) = self._given.calibration, self._applied
        if sample.are_native:
            velocity = ("driftPerBin", given.drift_per_bin, "cm")
            offset = ("timeOffset", given.time_offset, "time bins")
        else:
            velocity, offset = ("scale of the drift length", 1.0, ""), ("offset of the drift length", 0.0, "cm")
        per_cm = 1 / velocity[1]
        if given.continuous:
            lacking = "too few tracks of collisions that both sides see leave through the end plates"
            no_offset = "a continuous frame has no trigger to compare with"
        else:
            lacking = "neither a collision on both sides nor enough tracks at the electrode"
            no_offset = "too few tracks leave through the end plates, or the readout starts no earlier than their charge arrives"

        def finding(quantity: tuple[str, float, str], after: float, error: float | None, why_not: str) -> Finding:
            name, before, unit = quantity
            if error is None:
                return Finding(name, before, unit=unit, note=why_not)
            return Finding(name, before, after, error, unit, CONFIRMED if after == before else "")

        relative = electrode and float(np.hypot(electrode.error, pads.error if pads and start else 0)) / self._length
        return [
            finding(velocity, velocity[1] * (self._length / (end - start)), relative and relative * velocity[1], lacking),
            finding(offset, offset[1] + start * per_cm, pads and pads.error * per_cm, no_offset),
        ]


def _planes(sample: Sample, size: float) -> Planes:
    length, parts, gaps = sample.state.detector.half_length, [], []
    for event in sample.events(CLUSTERS):
        parts.append(track_ends(event))
        if not sample.state.calibration.continuous and (views := side_views(event)):
            gaps.append((views[0].value - views[1].value, np.hypot(views[0].error, views[1].error)))
    ends = TrackEnds.joined(parts)
    pads, electrode = gas_edge(ends[ends.towards_pads], 0, length), gas_edge(ends[~ends.towards_pads], length, length)
    electrode = electrode and electrode.widened(EDGE_SYSTEMATIC * size)
    if gaps:
        # A late electrode puts side A's tracks too low, and side C's too high.
        values, errors = np.array(gaps).T
        gap, count = peak(values, np.hypot(errors, VERTEX_SYSTEMATIC * size))
        if 2 * count > len(gaps):
            electrode = Measurement(length - gap.value / 2, gap.error / 2).widened(VERTEX_SYSTEMATIC * size)
    return Planes(pads, electrode)


def _gaps_to_other_side(event: Event) -> Array:
    if not (views := side_views(event)):
        return np.zeros(0)
    chosen = from_beam(event)
    z, side = z_at_trigger(event)[chosen], event.tracks.extras["side"][chosen]
    return np.where(side > 0, z - views[1].value, views[0].value - z)
