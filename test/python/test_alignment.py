"""Modules that are off are found and put back, and all others are left alone."""

from dataclasses import replace

import numpy as np
import pytest
from map_helpers import empty_map, fitted, sample_of, simulated, tracks_with

import gputpc
from gputpc._calibrate.maps import Maps
from gputpc._calibrate.maps.layout import Layout
from gputpc._calibrate.maps.table import _refined

INNER = slice(0, 63)  # the rows of ALICE's inner modules


@pytest.fixture(scope="module")
def alice(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("alice") / "frame", "tiny", "dNdEta=500")


def shifted_by_pads(frame, sector, rows, cm):
    """The clusters as a module would record them that lies so far clockwise of its place, on side A."""
    clusters = frame[0]
    of_sector, row = np.divmod(np.repeat(np.arange(clusters.in_row.size), clusters.in_row.ravel()), clusters.in_row.shape[1])
    width, pads = np.array([(one.pad_width, one.pads) for one in frame.detector.rows])[row].T
    records = clusters.records.copy()
    moved = records["pad"] + np.rint(64 * cm / width) * ((of_sector == sector) & (row >= rows.start) & (row < rows.stop))
    records["pad"] = np.minimum(moved, 64 * (pads - 1))
    return gputpc.Clusters(records, clusters.in_row)


def kinks_in(tracks, sector):
    inside = (tracks.phi // (np.pi / 9) == sector) & (tracks["z"] > 0) & (tracks.pt > 0.5) & (tracks["nHits"] > 40)
    return np.mean(tracks["flags"][inside] & gputpc.TrackFlag.KINK != 0)


@pytest.mark.parametrize(("name", "starts"), [("alice-run3", [0, 63, 97, 127, 152]), ("sphenix", [0, 16, 32, 48]), ("ild", [0, 220])])
def test_modules_follow_from_the_description(name, starts):
    layout = Layout(gputpc.Detector.load(name))
    assert layout.module_starts.tolist() == starts
    assert set(starts) <= set(layout.band_starts)


def test_a_gap_divides_modules_but_sparse_rows_do_not():
    x = [60 + 5 * row for row in range(10)] + [120 + 5 * row for row in range(10)]
    detector = gputpc.Detector(sectors_per_side=12, half_length=200, rows=[gputpc.PadRow(one, 1.2) for one in x])
    assert Layout(detector).module_starts.tolist() == [0, 10, 20]


def test_a_good_frame_is_left_alone(alice):
    correction, findings = fitted(alice)
    assert correction is None
    assert [(finding.name, finding.status) for finding in findings.values()] == [
        ("Alignment, side A", "confirmed"),
        ("Alignment, side C", "confirmed"),
    ]


def test_an_inner_module_that_is_2_mm_off_is_put_back(alice):
    clusters = shifted_by_pads(alice, 3, INNER, 0.2)
    step, sample = Maps(backend="CPU"), sample_of(alice, clusters=clusters)
    outcome = step.fit(sample)
    correction = outcome.state.calibration.correction
    assert outcome.moved
    assert correction[3, INNER, :, :, 1] == pytest.approx(-0.2, abs=0.025)
    assert np.count_nonzero(abs(correction) > 1e-6) == correction[3, INNER, :, :, 1].size
    (finding,) = (finding for finding in outcome.findings if finding.name == "Sector 3, rows 0 to 62: shift in y")
    assert finding.after == pytest.approx(-2000, abs=3 * finding.error)
    assert finding.error < 150

    assert kinks_in(tracks_with(alice, None, clusters), 3) > 0.4
    assert kinks_in(tracks_with(alice, correction, clusters), 3) < 0.1

    aligned = sample.of(outcome.state)
    before, after = (step.profiles(one)[0].y for one in (sample, aligned))
    assert np.nanmax(before / after) > 2
    assert after == pytest.approx(Maps(backend="CPU").profiles(sample_of(alice))[0].y, rel=0.2)
    again = step.fit(aligned)
    assert again.state is aligned.state
    assert not again.moved


def test_all_inner_modules_off_alike_move_no_others(alice):
    planted = empty_map(alice)
    planted[:, INNER, :, :, 1] = 0.2
    correction, _ = fitted(alice, correction=planted)
    assert np.sqrt(np.mean(correction[:, INNER, :, :, 1] ** 2)) < 0.015
    assert not correction[:, INNER.stop :].any()


def test_a_rotation_is_found_without_a_field(tmp_path):
    frame = simulated(tmp_path / "frame", "nofield", "dNdEta=400")
    layout, planted, angle = Layout(frame.detector), empty_map(frame), 0.006
    knots = layout.knots(-1, 2, 2, 2)
    turned = 1j * angle * (knots.local - layout.x[63:97].mean()) * (knots.module == 1)
    planted[20, ..., :2] = np.column_stack([turned.real, turned.imag]).reshape(-1, 2, 2, 2)
    correction, findings = fitted(frame, correction=planted)
    assert findings["Sector 20, rows 63 to 96: rotation"].after == pytest.approx(-6, abs=1)
    assert abs(correction).max() < 0.2 * abs(planted).max()


def test_arcs_of_space_points(tmp_path):
    frame = simulated(tmp_path / "frame", "compact", "dNdEta=400", "points=1")
    planted = empty_map(frame)
    planted[5, 16:32, :, :, 2], planted[14, :16, :, :, 1] = 0.15, -0.1
    correction, findings = fitted(frame, correction=planted)
    assert findings["Sector 5, rows 16 to 31: shift in z"].after == pytest.approx(-1500, abs=200)
    assert findings["Sector 14, rows 0 to 15: shift in y"].after == pytest.approx(1000, abs=200)
    assert abs(correction).max() < 0.02


def test_a_continuous_frame_keeps_its_own_map(tmp_path):
    frame = simulated(tmp_path / "frame", "streaming")
    own = frame.calibration.correction
    planted = own.copy()
    planted[4, 16:32, :, :, 1] += 0.1
    correction, _ = fitted(frame, correction=planted)
    assert correction == pytest.approx(_refined(own, 2, correction.shape[2] - 1), abs=0.015)


def test_whole_sectors_are_tied_by_the_tracks_that_cross_them(tmp_path):
    frame = simulated(tmp_path / "frame", "generic")
    planted = empty_map(frame)
    planted[3, ..., 1] = 0.2
    assert abs(fitted(frame, correction=planted)[0]).max() < 0.04


def test_the_edges_of_sectors_with_long_pads_move_nothing(tmp_path):
    assert fitted(simulated(tmp_path / "frame", "widepads", "seed=12", "gain=2"))[0] is None


def test_too_few_tracks_change_nothing(alice):
    clusters = alice[0]
    first_sector = replace(clusters, records=clusters.records[: clusters.in_row[0, :50].sum()], in_row=np.zeros_like(clusters.in_row))
    first_sector.in_row[0, :50] = clusters.in_row[0, :50]
    correction, findings = fitted(alice, clusters=first_sector)
    assert correction is None
    assert findings["Alignment, side C"].note == "fewer than 50 long, stiff tracks"
