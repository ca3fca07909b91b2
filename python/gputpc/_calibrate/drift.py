"""The drift velocity and the time offset, from where the data put the two ends of the gas.

pads, at drift 0          the ends of tracks that leave through the end plate
electrode, at halfLength  the two sides' views of a collision, which must agree; the ends of tracks that reach it
"""

import numpy as np

from .._checks import Array
from .collisions import from_beam, side_views, z_at_trigger
from .measurement import CONFIRMED, Measurement, histogram, peak
from .model import Finding, Outcome, Profile, State
from .sample import Event, Sample
from .track_ends import TrackEnds, gas_edge, rough_pads, track_ends
from .tracker_model import cluster_size, readout_of

CLUSTERS = 3e6
EDGE_SYSTEMATIC = 0.5  # cluster sizes: how well a drawing says where the gas ends
VERTEX_SYSTEMATIC = 0.03  # cluster sizes
SETTLED = 0.1  # cluster sizes
CUT_PULSE = 0.75  # r.m.s. widths of a pulse: nearer to the frame's start, the last clusters are cut and look late
GATE_RATIO = 0.1  # a wrong offset moves the electrode by more than this share of its own size, unless a wrong velocity hides it


class Drift:
    title = "Drift"

    def __init__(self, given: State) -> None:
        self._given = given
        self._length = given.detector.half_length
        self._applied = (0.0, self._length)  # the two planes, as the given state sees them

    def fit(self, sample: Sample) -> Outcome:
        size = cluster_size(sample.state, native=sample.are_native)[1]
        pads, electrode = (plane and self._as_given(plane) for plane in _planes(sample, size))
        if sample.state.calibration.continuous:
            # Collisions are timed at the electrode, so what shows at the pads is the time of the full drift.
            electrode = pads and Measurement(self._length - pads.value, pads.error).widened(EDGE_SYSTEMATIC * size)
            pads = None
        elif pads and self._may_be_readout(sample, pads, electrode, size):
            pads = None
        planes = self._choose(pads, electrode, size)
        moved = np.abs(np.subtract(planes, self._applied)).max() > SETTLED * size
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
            reach = max(0.1 * length, 10 * size)
            profiles.append(
                histogram("Side A against side C at the beam", "difference in z (cm)", "tracks", gaps, np.linspace(-reach, reach, 121))
            )
        return profiles

    def _as_given(self, plane: Measurement) -> Measurement:
        pads, electrode = self._applied
        if self._given.calibration.continuous:
            return Measurement(self._length - electrode * (1 - plane.value / self._length), plane.error)
        return Measurement(pads + plane.value * (electrode - pads) / self._length, plane.error)

    def _may_be_readout(self, sample: Sample, pads: Measurement, electrode: Measurement | None, size: float) -> bool:
        """Whether tracks may end where the readout begins, and not where the gas does."""
        given, pulse = self._given.calibration, readout_of(sample.state.detector).time_width2 ** 0.5
        is_at_frame_start = sample.are_native and given.time_offset + pads.value / given.drift_per_bin < CUT_PULSE * pulse
        # A gate that opens late ends tracks inside the gas, but leaves the electrode where it is.
        is_like_gate = pads.value > max(abs(electrode.value - self._length) / GATE_RATIO if electrode else 0, size)
        return is_like_gate or (is_at_frame_start and pads.value > -EDGE_SYSTEMATIC * size)

    def _choose(self, pads: Measurement | None, electrode: Measurement | None, size: float) -> tuple[float, float]:
        is_wrong = electrode is not None and electrode.contradicts(self._length)
        # Once the drift is known to be wrong, the given offset is hardly better than the measured one.
        has_offset = pads is not None and pads.widened((0.1 if is_wrong else 1) * EDGE_SYSTEMATIC * size).contradicts(0)
        start = pads.value if pads and has_offset else 0.0
        return start, electrode.value if electrode and (is_wrong or has_offset) else self._length + start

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
            lacking = "too few tracks from the beam leave through both end plates"
            no_offset = "a continuous frame has no trigger to compare with"
        else:
            lacking = "neither a collision on both sides nor enough tracks at the electrode"
            no_offset = "no sharp end of the drift shows: few tracks get there, or the readout starts too late"

        def finding(quantity: tuple[str, float, str], after: float, error: float | None, why_not: str) -> Finding:
            name, before, unit = quantity
            if error is None:
                return Finding(name, before, unit=unit, note=why_not)
            return Finding(name, before, after, error, unit, CONFIRMED if after == before else "")

        error = (
            None
            if electrode is None
            else velocity[1] * float(np.hypot(electrode.error, pads.error if pads and start else 0)) / self._length
        )
        return [
            finding(velocity, velocity[1] * (self._length / (end - start)), error, lacking),
            finding(offset, offset[1] + start * per_cm, None if pads is None else pads.error * per_cm, no_offset),
        ]


def _planes(sample: Sample, size: float) -> tuple[Measurement | None, Measurement | None]:
    """Where the pads and the electrode appear, as drift lengths in cm."""
    length, parts, gaps = sample.state.detector.half_length, [], []
    for event in sample.events(CLUSTERS):
        parts.append(track_ends(event))
        if not sample.state.calibration.continuous and (views := side_views(event)):
            gaps.append((views[0].value - views[1].value, np.hypot(views[0].error, views[1].error)))
    ends = TrackEnds.joined(parts)
    pads, electrode = gas_edge(ends[ends.towards_pads], 0, length), gas_edge(ends[~ends.towards_pads], length, length)
    if pads is None and sample.state.calibration.continuous:
        pads = rough_pads(sample.events(CLUSTERS))
    electrode = electrode and electrode.widened(EDGE_SYSTEMATIC * size)
    if gaps:
        # A late electrode puts side A's tracks too low, and side C's too high.
        values, errors = np.array(gaps).T
        gap, count = peak(values, np.hypot(errors, VERTEX_SYSTEMATIC * size))
        if 2 * count > len(gaps):
            electrode = Measurement(length - gap.value / 2, gap.error / 2).widened(VERTEX_SYSTEMATIC * size)
    return pads, electrode


def _gaps_to_other_side(event: Event) -> Array:
    if not (views := side_views(event)):
        return np.zeros(0)
    chosen = from_beam(event)
    z, side = z_at_trigger(event)[chosen], event.tracks.extras["side"][chosen]
    return np.where(side > 0, z - views[1].value, views[0].value - z)
