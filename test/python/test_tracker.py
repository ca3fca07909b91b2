import dataclasses
import gc
import json
import logging
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import ROWS, MadeUpEvent, same_tracks, succeed

import gputpc


@pytest.mark.parametrize("case", ["tiny", "continuous"])
def test_gives_the_bytes_and_the_input_hash_of_the_program(case, request, tmp_path):
    folder = request.getfixturevalue(case)
    frame = gputpc.Frame(folder / "frame")
    tracker = gputpc.Tracker(frame.detector, frame.calibration, backend="CPU", threads=3)
    tracks = tracker.process(frame[0])
    tracker.write_result(tmp_path / "result", frame[0], tracks)
    assert len(tracks) > 30
    assert same_tracks(tracks, gputpc.Tracks.read(folder / "tracks/frame"))
    assert same_tracks(tracks, gputpc.Tracks.read(tmp_path / "result"))
    ours, programs = (json.loads((result / "result.json").read_text()) for result in (tmp_path / "result", folder / "tracks/frame"))
    assert ours["inputHash"] == programs["inputHash"]


def test_columns_give_the_momenta_of_their_helices():
    event, detector = MadeUpEvent(), gputpc.Detector.load("alice-run3")
    rows = [gputpc.PadRow(row.x, row.height) for row in detector.rows]
    tracker = gputpc.Tracker(gputpc.Detector(sectors_per_side=18, half_length=250, rows=rows), gputpc.Calibration(bz=5), backend="CPU")
    tracks = tracker.process(gputpc.Clusters.from_columns(*event.points.T))
    tracks = tracks[tracks["nHits"] > 0.8 * ROWS]
    particles = event.particles[[tracks.clusters(track)[0] // ROWS for track in range(len(tracks))]]
    assert len(tracks) >= 98
    assert np.array_equal(tracks.charge, particles["charge"])
    np.testing.assert_allclose(tracks.pt, 1, rtol=0.04)
    np.testing.assert_allclose(tracks.p, np.hypot(1, 0.5), rtol=0.04)
    np.testing.assert_allclose(tracks.eta, particles["eta"], atol=0.01)
    np.testing.assert_allclose(np.exp(1j * tracks.phi), particles["px"] + 1j * particles["py"], atol=0.02)


def test_no_clusters_give_no_tracks(tracker):
    tracks = tracker.process(gputpc.Clusters.from_columns([], [], []))
    assert (len(tracks), len(tracks.hits), len(tracks.pt)) == (0, 0, 0)


def test_arrays_outlive_later_calls_and_their_owners(tiny, tracks):
    frame = gputpc.Frame(tiny / "frame")
    tracker = gputpc.Tracker(frame.detector, frame.calibration, backend="CPU")
    clusters = frame[0]
    qpt, hits, pads = tracker.process(clusters)["qpt"], tracker.process(clusters).hits[5:], clusters.records["pad"]
    expected_pads = pads.copy()
    assert len(tracker.process(gputpc.Clusters.from_columns(*MadeUpEvent().points.T))) > 0
    del frame, tracker, clusters
    gc.collect()
    assert np.array_equal(qpt, tracks["qpt"])
    assert np.array_equal(hits, tracks.hits[5:])
    assert np.array_equal(pads, expected_pads)


def test_clusters_are_read_where_they_lie(frame, tracker, tracks):
    pinned = tracker.empty_pinned(len(frame[0]), gputpc.NATIVE_CLUSTER)
    clusters = gputpc.Clusters(pinned, frame[0].in_row)
    pinned[:] = frame[0].records
    assert same_tracks(tracker.process(clusters), tracks)


def test_tracks_are_views_of_the_trackers_own_memory(frame, tracker):
    """It is used again once Python lets go of it, and no sooner."""
    held = tracker.process(frame[0])
    assert not held.records.flags.owndata and not held.records.flags.writeable
    address = tracker.process(frame[0]).records.ctypes.data
    assert address != held.records.ctypes.data
    assert tracker.process(frame[0]).records.ctypes.data == address


def test_other_threads_run_while_it_works(frame, tracker):
    """With so long a switch interval, the other thread gets a turn only if process() gives up the GIL."""
    call, go, ran = tracker._call(frame[0], None, None, None), threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and ran.set())
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        had_a_turn = any(tracker._core.process(*call.arguments) and ran.is_set() for _ in range(20))
    finally:
        sys.setswitchinterval(interval)
        thread.join()
    assert had_a_turn


def test_threads_may_share_a_tracker_or_have_their_own(frame, tracker, tracks):
    trackers = [tracker, tracker, gputpc.Tracker(frame.detector, frame.calibration, backend="CPU", threads=1)]
    with ThreadPoolExecutor(3) as pool:
        assert all(same_tracks(result, tracks) for result in pool.map(lambda each: each.process(frame[0]), trackers))


@pytest.mark.parametrize("track_par_cov", [False, True])
def test_refit_follows_a_new_field(frame, tracker, tracks, track_par_cov):
    stiff = tracks[(tracks.pt > 0.4) & (tracks["nHits"] > 100)]
    tracker.configure(frame.detector, dataclasses.replace(frame.calibration, bz=1.02 * frame.calibration.bz))
    refitted = tracker.refit(frame[0], stiff, track_par_cov=track_par_cov)
    assert np.median(refitted.pt / stiff.pt) == pytest.approx(1.02, abs=0.003)


def test_settings_come_from_a_mapping_or_a_file(frame, tracks, tmp_path):
    (tmp_path / "settings.json").write_text('{"dEdx": 0}')
    assert gputpc.settings()["dEdx"].default == 1 and tracks["dEdx"].any()
    for settings in ({"dEdx": 0}, tmp_path / "settings.json"):
        tracker = gputpc.Tracker(frame.detector, frame.calibration, backend="CPU", settings=settings)
        assert tracker.settings["dEdx"] == 0
        assert not tracker.process(frame[0])["dEdx"].any()


def test_it_logs_its_choice_and_never_prints(frame, caplog, capfd):
    with caplog.at_level(logging.INFO, "gputpc"):
        device = gputpc.Tracker(frame.detector, frame.calibration).device
    assert device.name in [each.name for each in gputpc.devices()]
    assert device.backend in caplog.text
    assert capfd.readouterr() == ("", "")


def test_a_frame_is_a_sequence_of_events(tmp_path):
    event = MadeUpEvent()
    frame = gputpc.Frame(os.fspath(event.write_frame(tmp_path / "frame", events=3)))
    assert frame.event_numbers == (0, 1, 2)
    assert [len(clusters) for clusters in frame] == [len(event.points)] * 3
    np.testing.assert_allclose(frame[-1].records["z"], event.points[:, 2], atol=1e-3)
    with pytest.raises(IndexError, match="3 event"):
        frame[3]


def test_the_program_and_the_package_are_one_release():
    assert gputpc.__version__ in succeed("--version")
