"""Whether tracks should take their times from collisions. That pays where the correction or the field changes much along the beam."""

from dataclasses import replace

import numpy as np

from .._checks import Array
from .._geometry import measures_momentum
from .crossings import long_tracks
from .halves import DIAGONAL, stiff_tracks
from .model import Finding, Outcome, Profile, State
from .sample import Event, Sample
from .tracker_model import setting

CLUSTERS, FEWEST_TRACKS = 1e6, 100
LEAST_GAIN = 0.03  # in the error of pT; less is not worth the second fit


class VertexTimes:
    title = "Collision times"

    def __init__(self, given: State) -> None:
        self._given = setting(given, "vertexTimes")

    def fit(self, sample: Sample) -> Outcome:
        state, frame = sample.state, sample.pieces[0].frame
        depends_on_z = any(each is not None for each in (state.calibration.correction, state.calibration.splines, state.detector.field_map))
        if self._given or not (depends_on_z and frame.calibration.continuous and measures_momentum(frame)):
            return Outcome(state, [])
        ratios = np.concatenate([_variance_ratios(event) for event in sample.events(CLUSTERS)])
        if len(ratios) < FEWEST_TRACKS:
            return Outcome(state, [Finding("vertexTimes", 0, note="too few long and stiff tracks")])
        gain = 1 - np.exp(np.mean(np.log(ratios)) / 2)  # the geometric mean of the errors' ratios
        pays = int(gain > LEAST_GAIN)
        finding = Finding("vertexTimes", 0, pays, note=f"the collisions' times narrow the error of pT by {max(gain, 0):.0%}")
        # The other steps always have the collisions, so their tracks stay.
        return Outcome(state if pays == setting(state, "vertexTimes") else state.with_settings(vertexTimes=pays), [finding])

    def profiles(self, sample: Sample) -> list[Profile]:
        return []


def _variance_ratios(event: Event) -> Array:
    """Of q/pT, with the collisions over without them."""
    timed, alone = replace(event, tracks=event.tracker.process(event.clusters)), event.fitter.process(event.clusters)
    chosen = long_tracks(timed) & stiff_tracks(timed) & timed.is_whole
    return np.asarray(timed.tracks["cov"][chosen, DIAGONAL[-1]] / alone["cov"][chosen, DIAGONAL[-1]])
