"""Tracks show a wrong calibration, and stay quiet about a right one."""

import re
from dataclasses import replace

import pytest
from map_helpers import empty_map, simulated

import gputpc


def warnings_of(frame, settings=None, **changes):
    tracker = gputpc.Tracker(frame.detector, replace(frame.calibration, **changes), backend="CPU", settings=settings)
    return " ".join(tracker.process(frame[0]).warnings)


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("event") / "frame", "tiny", "dNdEta=500")


@pytest.fixture(scope="module")
def stream(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("stream") / "frame", "pp", "us=300", "kHz=10", "dNdEta=200", "distortion=1")


def test_good_frames_are_quiet(event, stream):
    assert warnings_of(event) == warnings_of(stream) == ""


def test_a_wrong_drift_velocity(event, stream):
    said = warnings_of(event, drift_per_bin=1.02 * event.calibration.drift_per_bin)
    assert float(re.search(r"the two sides' tracks meet the beam ([\d.]+) cm apart", said)[1]) == pytest.approx(10, abs=0.3)
    assert "the drift velocity or halfLength" in warnings_of(stream, drift_per_bin=1.03 * stream.calibration.drift_per_bin)


def test_a_missing_map(stream):
    assert "space-charge correction" in warnings_of(stream, correction=None)


def test_one_module_that_is_2_mm_off(event):
    moved = empty_map(event)
    moved[3, :63, :, :, 1] = 0.2
    assert "in sector 3 have a kink" in warnings_of(event, correction=moved)


def test_errors_that_are_too_small(event):
    assert "the residuals exceed their errors" in warnings_of(event, {"chargePerElectron": 0.2})
