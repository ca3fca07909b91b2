"""Compressed clusters through the tracker, the frame and a result."""

import numpy as np
import pytest
from helpers import same_tracks

import gputpc


@pytest.fixture
def compressing(frame):
    return gputpc.Tracker(frame.detector, frame.calibration, backend="CPU", settings={"compress": 1})


def in_order(clusters):
    rows = np.repeat(np.arange(clusters.in_row.size), clusters.in_row.ravel())
    return sorted(zip(rows.tolist(), clusters.records.tolist(), strict=True))


def test_the_bytes_are_a_file_that_serves_as_a_frame(frame, compressing, tracker, tracks, tmp_path):
    found = compressing.process(frame[0])
    assert same_tracks(found, tracks)
    assert tracker.process(frame[0]).compressed is None
    assert found.compressed.nbytes < frame[0].records.nbytes / 2
    compressing.write_result(tmp_path / "result", frame[0], found)
    stored = gputpc.Frame(tmp_path / "result/clusters.gtpc")
    assert (stored.is_compressed, frame.is_compressed, stored.detector) == (True, False, frame.detector)
    for data in (found.compressed, bytes(found.compressed), stored.read_compressed()):
        restored = tracker.decompress(data)
        assert (restored.dropped, restored.damage, restored.clusters.in_row.shape) == (0, (), (36, 152))
        assert restored.clusters.records.tobytes() == stored[0].records.tobytes()
    assert in_order(stored[0]) == in_order(frame[0])


def test_damage_is_logged_and_other_bytes_are_refused(frame, compressing, caplog):
    data = compressing.process(frame[0]).compressed.copy()
    data[len(data) // 2] ^= 1
    restored = compressing.decompress(data)
    assert 0.9 < len(restored.clusters) / len(frame[0]) < 1
    assert restored.damage[0] in caplog.text
    with pytest.raises(gputpc.Error, match="no compressed clusters"):
        compressing.decompress(b"text")
    with pytest.raises(gputpc.Error, match="compressed"):
        frame.read_compressed()
