"""Diffusion and the width of a point charge, from how wide clusters are:

width^2 = diffusion^2 drift + response (pad or time bin)^2 + streak^2 / 12
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from .._checks import Array
from .._qa.estimates import Estimate
from .crossings import Crossings, some_crossings
from .measurement import CONFIRMED, Measurement, binned, spread, verdict
from .model import Finding, Outcome, Profile, State
from .sample import Sample
from .tracker_model import UNIFORM_VARIANCE, cluster_size, readout_of

MOST_CROSSINGS, FEWEST_CROSSINGS = 200_000, 1000
# The tracker takes any width beyond the expected one for another track's charge, so the response is the lone clusters' upper end.
# That lies so many spreads above their median. The spread is that of the narrow side, which overlaps do not reach.
UPPER_END = 1.5
AS_GOOD = (1, 4)  # a given response between these does as well
SETTLED = 0.01  # the relative change of a cluster's size that is not worth another round
KNOWN_DRIFT = 0.07  # half lengths: the largest error of a drift length that tells of diffusion
WIDTH_SYSTEMATIC = 0.12  # of a squared width: thresholds and a finder's window cut a cluster's tails


@dataclass(frozen=True)
class Direction:
    """Along the row or along the drift."""

    label: str
    diffusion: str  # in Detector
    response: str  # in Response
    diffusion_key: str
    response_key: str
    unit: str

    def columns(self, crossings: Crossings) -> tuple[Array, Array, Array]:
        """The squares of the cluster's width, of its streak's width, and of a pad or time bin."""
        if self.label == "y":
            return crossings.width_y**2, UNIFORM_VARIANCE * crossings.length_y**2, crossings.pad_width**2
        return crossings.width_z**2, UNIFORM_VARIANCE * crossings.length_z**2, crossings.bin_length**2


DIRECTIONS = (
    Direction("y", "diffusion_t", "pad_width2", "diffusionT", "padWidth2", "pads²"),
    Direction("z", "diffusion_l", "time_width2", "diffusionL", "timeWidth2", "time bins²"),
)


class Widths:
    title = "Cluster widths"

    def __init__(self, given: State) -> None:
        self._given = given

    def fit(self, sample: Sample) -> Outcome:
        if not sample.are_native:
            return Outcome(sample.state, [Finding("padWidth2, timeWidth2", note="space points have no widths")])
        state, findings = sample.state, []
        crossings = some_crossings(sample, MOST_CROSSINGS)
        for direction in DIRECTIONS:
            lone = _short_and_lone(crossings, direction)
            timed = lone[lone.drift_error < KNOWN_DRIFT * state.detector.half_length]
            measured = _diffusion(timed, direction) if len(timed) >= FEWEST_CROSSINGS else None
            given = getattr(self._given.detector, direction.diffusion)
            diffusion, finding = verdict(direction.diffusion_key, given, measured, "the widths show no growth with a known drift", "cm/√cm")
            stated = getattr(readout_of(self._given.detector), direction.response)
            if len(lone) < FEWEST_CROSSINGS:
                response = Finding(direction.response_key, stated, unit=direction.unit, note="too few clusters on long tracks have a width")
            else:
                response = _response(lone, direction, diffusion, stated)
            findings += [finding, response]
            after = response.after if response.status == "changed" else getattr(self._given.detector.response, direction.response)
            state = state.with_detector(**{direction.diffusion: diffusion}).with_response(**{direction.response: after})
        change = np.divide(cluster_size(state, native=True), cluster_size(sample.state, native=True)) - 1
        return Outcome(state, findings, bool(np.abs(change).max() > SETTLED))

    def profiles(self, sample: Sample) -> list[Profile]:
        if not sample.are_native:
            return []
        detector, crossings, profiles = sample.state.detector, some_crossings(sample, MOST_CROSSINGS), []
        for direction in DIRECTIONS:
            lone = _short_and_lone(crossings, direction)
            width2, streak2, unit2 = direction.columns(lone)
            expected = getattr(detector, direction.diffusion) ** 2 * lone.drift + streak2
            ratio = np.sqrt(width2 / (expected + getattr(readout_of(detector), direction.response) * unit2))
            title, edges = f"The widest lone clusters in {direction.label}", np.linspace(0, detector.half_length, 13)
            profiles.append(binned(title, "drift (cm)", "over the expected one", lone.drift, ratio, edges, _upper_end, 1))
        return profiles


def _upper_end(values: Array, spreads: float = UPPER_END) -> Estimate:
    low, median = np.quantile(values, [0.15865, 0.5]).tolist()
    value, error = median + spreads * (median - low), 2 * spreads * (median - low) / len(values) ** 0.5
    return Estimate(value, value - error, value + error)


def _short_and_lone(crossings: Crossings, direction: Direction) -> Crossings:
    """A long streak's width tells little of diffusion, and a finder's window cuts it."""
    width2, streak2, _ = direction.columns(crossings)
    usable = ~crossings.is_split & (width2 > 0)
    return crossings[usable & (streak2 <= np.median(streak2[usable]))] if usable.any() else crossings[usable]


def _diffusion(lone: Crossings, direction: Direction) -> Measurement | None:
    """From the larger charges, whose tails lie above the threshold.

    Each size of pad has a response of its own. The streak's factor is free too, as steep tracks have the shorter drifts.
    """
    large = lone[lone.charge / lone.path >= np.median(lone.charge / lone.path)].thinned(20_000)
    width2, streak2, unit2 = direction.columns(large)
    _, kind = np.unique(np.round(np.log(unit2), 1), return_inverse=True)
    design = np.column_stack([large.drift, streak2, np.eye(kind.max() + 1)[kind]])
    first = np.linalg.lstsq(design, width2, rcond=None)[0]
    scale = spread(design @ first - width2)
    if not scale or np.linalg.matrix_rank(design) < design.shape[1]:
        return None
    line = least_squares(lambda p: design @ p - width2, first, lambda _: design, loss="soft_l1", f_scale=scale, x_scale="jac")
    slope, error = line.x[0], 1.2 * scale * np.sqrt(np.linalg.inv(design.T @ design)[0, 0])
    if slope < 5 * error:
        return None
    error = np.hypot(error, WIDTH_SYSTEMATIC * np.median(width2) / np.quantile(large.drift, 0.95))
    return Measurement(float(np.sqrt(slope)), float(error / (2 * np.sqrt(slope))))


def _response(lone: Crossings, direction: Direction, diffusion: float, given: float) -> Finding:
    width2, streak2, unit2 = direction.columns(lone)
    rest = (width2 - streak2 - diffusion**2 * lone.drift) / unit2
    least, most = (_upper_end(rest, spreads).value for spreads in AS_GOOD)
    if least <= given <= most:
        note = f"{CONFIRMED}, which allow {max(least, 0):.2f} to {most:.2f}"
        return Finding(direction.response_key, given, given, unit=direction.unit, note=note)
    found = _upper_end(rest)
    return Finding(direction.response_key, given, max(found.value, 0.0), found.high - found.value, direction.unit)
