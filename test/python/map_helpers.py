"""Frames with planted faults, and the step that is to find them."""

from dataclasses import replace

import numpy as np
from helpers import succeed

import gputpc
from gputpc._calibrate.maps import Maps
from gputpc._calibrate.model import State
from gputpc._calibrate.pieces import Pieces
from gputpc._calibrate.sample import Sample


def simulated(folder, case, *parameters):
    succeed("simulate", case, folder, *parameters)
    return gputpc.Frame(folder)


def sample_of(frame, *, clusters=None, **calibration):
    """`clusters` replace those of the frame's one event, and `calibration` its values."""
    source, state = Pieces([frame]), State(frame.detector, frame.calibration).with_calibration(**calibration)
    if clusters is not None:
        source.of(state)[:] = [replace(source.of(state)[0], clusters=clusters)]
    return Sample(source, state, backend="CPU")


def fitted(frame, reference=None, **changes):
    """The map, and the findings by name."""
    outcome = Maps(reference, backend="CPU").fit(sample_of(frame, **changes))
    return outcome.state.calibration.correction, {finding.name: finding for finding in outcome.findings}


def tracks_with(frame, correction, clusters=None):
    tracker = gputpc.Tracker(frame.detector, replace(frame.calibration, correction=correction), backend="CPU")
    return tracker.process(frame[0] if clusters is None else clusters)


def empty_map(frame, pad_knots=2, drift_knots=2):
    return np.zeros((2 * frame.detector.sectors_per_side, len(frame.detector.rows), pad_knots, drift_knots, 3), np.float32)
