"""What the tracker doubts or leaves out reaches the caller, the log and the result."""

import dataclasses
import json

import gputpc


def test_a_contradiction_is_logged_and_recorded(frame, tracker, tmp_path, caplog):
    tracker.configure(frame.detector, dataclasses.replace(frame.calibration, time_offset=10000))
    tracks = tracker.process(frame[0])
    (warning,) = tracks.warnings
    assert "timeOffset" in warning
    assert ("WARNING", warning) in [(record.levelname, record.message) for record in caplog.records]
    tracker.write_result(tmp_path, frame[0], tracks)
    assert gputpc.Tracks.read(tmp_path).warnings == (warning,)


def test_omissions_stay_with_the_tracks(frame, tracker, tracks, tmp_path):
    omissions = (gputpc.Omission("crowdedSearches", "searches were cut short", 12),)
    chosen = dataclasses.replace(tracks, omissions=omissions)[:10]
    tracker.write_result(tmp_path, frame[0], tracker.refit(frame[0], chosen))
    assert gputpc.Tracks.read(tmp_path).omissions == omissions


def test_a_doubtful_column_is_logged(tmp_path, caplog):
    (tmp_path / "frame.json").write_text(json.dumps({"format": 1, "clusters": "points.csv", "bz": 5, "detector": "alice-run3"}))
    (tmp_path / "points.csv").write_text("x,y,z,run\n100,10,5,1\n100,10,6,2\n")
    (warning,) = gputpc.Frame(tmp_path).warnings
    assert '"run"' in warning and warning in caplog.text
