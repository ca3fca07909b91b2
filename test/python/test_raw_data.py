"""Digits and pages: through the tracker, the report and the calibration."""

import json
import shutil

import numpy as np
import pytest
from helpers import refuse, same_tracks, succeed
from scipy.signal import lfilter

import gputpc


def tracker_for(frame, **settings):
    return gputpc.Tracker(frame.detector, frame.calibration, backend="CPU", settings=settings)


def test_digits_pages_and_the_program_give_the_same_clusters_and_tracks(digits, tmp_path):
    succeed("simulate", "tiny", tmp_path / "pages", "pages=4")
    frame, pages = gputpc.Frame(digits / "frame"), gputpc.Frame(tmp_path / "pages")[0]
    tracker, stored, records = tracker_for(frame), gputpc.Tracks.read(digits / "tracks/frame"), frame[0].records
    assert len(stored) > 300
    columns = gputpc.Digits.from_columns(**{name: records[name][::-1].astype(float) for name in records.dtype.names})
    for given in (frame[0], pages, columns):
        tracks = tracker.process(given)
        assert same_tracks(tracks, stored)
        assert tracks.found.records.tobytes() == stored.found.records.tobytes()
    assert same_tracks(tracker.process(stored.found), stored)
    assert np.array_equal(tracker.decode(pages, 7).records, records[records["sector"] == 7])
    assert len(tracker.refit(pages, stored[:10])) == 10

    alone = tracker_for(frame, clustersOnly=1).process(pages)
    assert (len(alone), len(alone.found), alone.found.in_row.shape) == (0, len(stored.found), (36, 152))
    assert "finished earlier" in succeed("run", digits / "frame", "-c", "--output", digits / "tracks", "--resume")


def test_a_broken_page_gets_a_warning(tmp_path, caplog):
    succeed("simulate", "tiny", tmp_path / "frame", "pages=2", "dNdEta=10")
    frame = gputpc.Frame(tmp_path / "frame")
    data = frame[0].data.copy()
    data[3] = 0xFF
    assert len(tracker_for(frame).process(gputpc.Pages(data, frame[0].in_endpoint))) > 30
    assert "brokenPages = 1" in caplog.text


def test_an_array_of_other_types_is_read_and_a_wrong_one_refused(digits, tmp_path):
    folder = shutil.copytree(digits / "frame", tmp_path / "frame")
    records = np.load(folder / "digits.npy")
    other = np.zeros(len(records), [("adc", "f8"), ("more", "U3"), ("pad", "i8"), ("row", "u1"), ("sector", "i1"), ("time", "f4")])
    for name in records.dtype.names:
        other[name] = records[name]
    np.save(folder / "digits.npy", other)
    assert np.array_equal(gputpc.Frame(folder)[0].records, records)
    np.save(folder / "digits.npy", other[["adc", "pad", "row", "time"]])
    assert "no field sector" in refuse("qa", folder, digits / "tracks", "--output", tmp_path / "qa.html")
    with pytest.raises(ValueError, match="the column pad cannot hold -1"):
        gputpc.Digits.from_columns(time=[1], sector=[0], row=[0], pad=[-1], adc=[5])


def test_the_report_labels_the_found_clusters_by_their_digits(digits, tiny, tmp_path):
    def totals(folder):
        succeed("qa", folder / "frame", folder / "tracks", "--output", tmp_path / "qa.html")
        report = json.loads((tmp_path / "qa.json").read_text())
        assert report["truth"] == "particles"
        return report["runs"][0]["totals"]

    from_digits, from_clusters = totals(digits), totals(tiny)
    assert from_digits["primary_%"] == pytest.approx(from_clusters["primary_%"], abs=2)
    assert from_digits["fake_%"] < 2


def with_electronics(source, folder, *, noise, tail, noisy_pad):
    """A copy of a frame whose pulses have a tail, and all of whose cells have noise."""
    frame, random, parts = gputpc.Frame(source), np.random.default_rng(1), []
    pads, records = np.array([row.pads for row in frame.detector.rows]), frame[0].records
    for sector in range(2 * frame.detector.sectors_per_side):
        own = records[records["sector"] == sector]
        image = np.zeros((len(pads), frame.calibration.time_bins, pads.max()), np.float32)
        image[own["row"], own["time"], own["pad"]] = 4 * own["adc"]
        sigma = np.where(np.arange(pads.max()) < pads[:, None], noise, 0)
        sigma[noisy_pad[1:]] *= 4 if sector == noisy_pad[0] else 1
        image = lfilter([1 - tail], [1, -tail], image, axis=1) + sigma[:, None] * random.standard_normal(image.shape, np.float32)
        row, time, pad = np.nonzero(image > 3 * noise)
        parts.append(gputpc.Digits.from_columns(time=time, sector=0 * row + sector, row=row, pad=pad, adc=image[row, time, pad]).records)
    folder.mkdir()
    shutil.copy(source / "frame.json", folder)
    np.save(folder / "digits.npy", np.concatenate(parts))
    return folder


def test_calibration_finds_the_noise_the_tail_and_a_noisy_pad(tmp_path):
    succeed("simulate", "generic", tmp_path / "plain", "sectors=6", "rows=50", "dNdEta=100", "digits=1")
    folder = with_electronics(tmp_path / "plain", tmp_path / "frame", noise=3, tail=0.35, noisy_pad=(2, 30, 17))
    found = gputpc.calibrate(folder, tmp_path / "calibration", backend="CPU")
    assert found.detector.response.noise == pytest.approx(3, rel=0.06)
    assert found.detector.response.tail == pytest.approx(0.35, abs=0.05)
    assert np.argwhere(found.calibration.pad_noise > 5).tolist() == [[2, 30, 17]]

    plain, given, calibrated = (
        gputpc.Frame(tmp_path / "plain"),
        gputpc.Frame(folder),
        gputpc.Frame(folder, calibration=tmp_path / "calibration"),
    )
    expected, before, after = (len(tracker_for(frame, clustersOnly=1).process(frame[0]).found) for frame in (plain, given, calibrated))
    assert before > 1.5 * expected
    assert after == pytest.approx(expected, rel=0.15)


def test_calibration_leaves_plain_electronics_alone(digits):
    found = gputpc.calibrate(digits / "frame", backend="CPU")
    assert (found.detector.response.noise, found.detector.response.tail, found.calibration.pad_noise) == (None, None, None)
    assert {"noise", "tail"} <= {finding.name for finding in found.findings}
