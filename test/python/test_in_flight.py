"""Several frames at once on one tracker."""

import gc
import time
from dataclasses import replace

import pytest
from helpers import same_tracks

import gputpc


def test_each_frame_keeps_its_arrays_and_its_calibration(frame, tracks):
    tracker = gputpc.Tracker(frame.detector, frame.calibration, backend="CPU", in_flight=2, all_devices=True)
    first = tracker.submit(frame[0])
    tracker.configure(frame.detector, replace(frame.calibration, bz=2 * frame.calibration.bz))
    second, third = tracker.submit(frame[0]), tracker.submit(gputpc.Clusters.from_columns([1e9], [0], [0]))
    gc.collect()
    while not tracker.is_finished(second):
        time.sleep(0.001)
    assert same_tracks(tracker.wait(second), tracker.process(frame[0]))
    with pytest.raises(gputpc.Error):
        tracker.wait(third)
    assert same_tracks(tracker.wait(first), tracks)
    with pytest.raises(ValueError, match="in flight"):
        tracker.wait(first)


def test_tracks_outlive_a_tracker_with_frames_in_flight(frame, tracks):
    tracker = gputpc.Tracker(frame.detector, frame.calibration, backend="CPU")
    tickets = [tracker.submit(frame[0]) for _ in range(4)]
    first = tracker.wait(tickets[0])
    del tracker
    assert same_tracks(first, tracks)
