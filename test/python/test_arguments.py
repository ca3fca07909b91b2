"""Bad arguments raise an exception that names the cause, and leave the tracker working."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import same_tracks

import gputpc
from gputpc import Clusters, Error


@pytest.mark.parametrize(
    ("arguments", "exception", "cause"),
    [
        ({"backend": "vulkan"}, Error, "vulkan"),
        ({"backend": 3}, TypeError, "backend"),
        ({"threads": 0}, ValueError, "threads"),
        ({"threads": 1.5}, TypeError, "threads"),
        ({"device": 2**40}, ValueError, "device"),
        ({"memory_limit": -1}, ValueError, "memory_limit"),
        ({"settings": {"dedx": 0}}, Error, "dedx"),
        ({"settings": {"dEdx": 7}}, Error, "dEdx"),
        ({"settings": {"dEdx": "0"}}, TypeError, "dEdx"),
        ({"settings": {"mass": float("nan")}}, Error, "mass"),
        ({"settings": "missing.json"}, Error, "missing.json"),
    ],
)
def test_options(frame, arguments, exception, cause):
    with pytest.raises(exception, match=cause):
        gputpc.Tracker(frame.detector, frame.calibration, **arguments)


@pytest.mark.parametrize(
    ("detector", "calibration", "exception", "cause"),
    [
        ({"half_length": -1}, {}, Error, "halfLength"),
        ({"sectors_per_side": 18.5}, {}, TypeError, "sectors_per_side"),
        ({"sectors_per_side": 2**32 + 18}, {}, TypeError, "sectors_per_side"),
        ({"rows": []}, {}, Error, "rows"),
        ({"field_shape": [[1, 2], [3]]}, {}, TypeError, "field_shape"),
        ({}, {"bz": float("inf")}, Error, "bz"),
        ({}, {"bz": "5"}, TypeError, "bz"),
        ({}, {"continuous": "no"}, TypeError, "continuous"),
        ({}, {"time_bins": -1}, TypeError, "time_bins"),
        ({}, {"correction": np.zeros((36, 152, 3, 3, 3))}, TypeError, "float32"),
        ({}, {"correction": np.zeros((152, 36, 3, 3, 3), np.float32)}, ValueError, r"shape \(36, 152"),
        ({}, {"correction": np.full((36, 152, 3, 3, 3), np.nan, np.float32)}, Error, "shift.*nan"),
        ({}, {"dead_pads": np.zeros((36, 152, 7), np.uint8)}, ValueError, "dead_pads"),
    ],
)
def test_detector_and_calibration(frame, tracker, tracks, detector, calibration, exception, cause):
    with pytest.raises(exception, match=cause):
        tracker.configure(replace(frame.detector, **detector), replace(frame.calibration, **calibration))
    assert same_tracks(tracker.process(frame[0]), tracks)


@pytest.mark.parametrize(
    ("spoil", "exception", "cause"),
    [
        (lambda good: good.records, TypeError, "Clusters"),
        (lambda good: Clusters(good.records), TypeError, "in_row"),
        (lambda good: Clusters(np.zeros((5, 3))), TypeError, "dtype"),
        (lambda good: Clusters(good.records[::2], good.in_row), ValueError, "contiguous"),
        (lambda good: Clusters(good.records, good.in_row.astype(int)), TypeError, "uint32"),
        (lambda good: Clusters(good.records, good.in_row.T.copy()), ValueError, "shape"),
        (lambda good: Clusters(good.records[:-1], good.in_row), Error, "add up"),
        (lambda _: Clusters(np.zeros(33, np.uint8)[1:].view(gputpc.SPACE_POINT)), ValueError, "aligned"),
        (lambda _: Clusters(np.full(8, np.nan, np.float32).view(gputpc.SPACE_POINT)), Error, "point 0"),
        (lambda _: Clusters.from_columns([90, 91], [0, 0], [1]), ValueError, "column z"),
        (lambda _: Clusters.from_columns([90], [np.nan], [1]), ValueError, "column y"),
        (lambda _: Clusters.from_columns([90], None, [1]), TypeError, "column y"),
        (lambda _: Clusters.from_columns(["90"], [0], [1]), TypeError, "column x"),
        (lambda _: Clusters.from_columns([90], [0], [1], row=[2.5]), ValueError, "column row"),
        (lambda _: Clusters.from_columns([90], [0], [1], sector=[2**32]), ValueError, "column sector"),
        (lambda _: Clusters.from_columns([90], [0], [1], sector=[36]), Error, "sector"),
    ],
)
def test_clusters(frame, tracker, tracks, spoil, exception, cause):
    with pytest.raises(exception, match=cause):
        tracker.process(spoil(frame[0]))
    assert same_tracks(tracker.process(frame[0]), tracks)


def test_tracks_to_refit(frame, tracker, tracks):
    with pytest.raises(ValueError, match="beyond"):
        gputpc.Tracks(tracks.records, tracks.hits[:10])
    with pytest.raises(Error, match="cluster"):
        tracker.refit(frame[0], gputpc.Tracks(tracks.records, tracks.hits + len(frame[0])))
    with pytest.raises(TypeError, match="outward"):
        tracker.refit(frame[0], tracks, outward="no")


@pytest.mark.parametrize(
    ("arguments", "exception", "cause"),
    [
        ({"mass": [0.1, 0.2]}, ValueError, "mass must have the shape"),
        ({"mass": "proton"}, TypeError, "mass"),
        ({"mass": -1}, Error, "mass"),
        ({"charge": -1}, Error, "charge"),
        ({"time0": np.inf}, Error, "time0"),
        ({"time0_error": 1}, TypeError, "needs time0"),
        ({"both_ends": 1}, TypeError, "both_ends"),
        ({"collisions": [1.0, 2.0]}, TypeError, "collisions"),
        ({"collisions": {"time0": [1]}}, ValueError, "sigmaTime0"),
        ({"collisions": {"time0": [1], "sigmaTime0": [1], "z": [0]}}, ValueError, "sigmaZ"),
        ({"collisions": {"time0": [1, 2], "sigmaTime0": [1, 1, 1]}}, ValueError, "sigmaTime0"),
        ({"collisions": {"time0": [1], "sigmaTime0": 1}}, Error, "atBeam"),
    ],
)
def test_what_a_refit_assumes(frame, tracker, tracks, arguments, exception, cause):
    with pytest.raises(exception, match=cause):
        tracker.refit(frame[0], tracks, **arguments)


@pytest.mark.parametrize(
    ("target", "exception", "cause"),
    [
        ({}, TypeError, "one target"),
        ({"radius": 5, "point": (0, 0, 0)}, TypeError, "one target"),
        ({"radius": 5, "normal": (0, 0, 1)}, TypeError, "one target"),
        ({"radius": [5, 6]}, ValueError, "radius"),
        ({"radius": -5}, Error, "radius"),
        ({"line": (0, 0, 0)}, ValueError, "line"),
        ({"point": (0, 0, np.nan)}, Error, "point"),
        ({"point": (0, 0, 0), "normal": (0, 0, 0)}, Error, "normal"),
    ],
)
def test_targets(tracker, tracks, target, exception, cause):
    with pytest.raises(exception, match=cause):
        tracker.carry(tracks, **target)


def test_arrays_that_do_not_match_the_tracks(full):
    for spoilt in ({"beam": full.beam[1:]}, {"residuals": full.residuals[1:]}, {"vertices": None}, {"vertices": full.vertices[:0]}):
        with pytest.raises(ValueError, match=next(iter(spoilt))):
            replace(full, **spoilt)


@pytest.mark.parametrize("read", [gputpc.read_collisions, gputpc.Frame, gputpc.Tracks.read, gputpc.Detector.load])
def test_missing_files(read, tmp_path):
    with pytest.raises(Error, match="nowhere"):
        read(tmp_path / "nowhere")
