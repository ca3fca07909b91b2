import copy
import json
import os
import shutil

import numpy as np
import pytest
from helpers import PARTICLES, ROWS, MadeUpEvent, refuse, succeed
from numpy.lib.recfunctions import append_fields

import gputpc
from gputpc._qa import estimates

FINDING = {"clone_%": 100 * 5 / 95, "fake_%": 100 / 96, "complete_%": 100 * 87.5 / 90, "wrong_hits_%": 100 * 0.5 / 91}


@pytest.fixture(scope="module")
def event():
    return MadeUpEvent()


@pytest.fixture
def qa(tmp_path):
    def report(*folders):
        succeed("qa", *folders, cwd=tmp_path)
        return json.loads((tmp_path / "qa.json").read_text())

    return report


def has_totals(report, expected, run=0):
    assert {key: report["runs"][run]["totals"][key] for key in expected} == pytest.approx(expected, rel=1e-3, abs=1e-9)


def filled_bins(report, plot, run=0):
    edges, values = report["plots"][plot]["x"]["edges"], report["plots"][plot]["runs"][run]["value"]
    return [(edges[place], edges[place + 1], value) for place, value in enumerate(values) if value is not None]


def test_figures_of_a_made_up_event(event, qa, tmp_path):
    report = qa(event.write_frame(tmp_path / "frame"), event.write_tracks(tmp_path / "a"), event.write_tracks(tmp_path / "b", slice(45)))
    has_totals(report, FINDING | {"clusters": PARTICLES * ROWS, "tracks": 96, "primaries": 100, "primary_%": 90, "reused_hits_%": 0})
    has_totals(report, {"y_um": 400, "z_um": 600, "snp_mrad": 2, "tgl_mrad": 4, "pt_bias_%": 2, "pt_tail_%": 0, "at_entry_%": 100})
    has_totals(report, {f"pull_{name}": 2 for name in ("y", "z", "snp", "tgl", "qpt")})
    has_totals(report, {"primary_%": 45, "clone_%": 0, "fake_%": 0}, run=1)
    assert report["runs"][0]["intervals"]["primary_%"] == pytest.approx([86.59, 92.61], abs=0.01)
    assert filled_bins(report, "primary_efficiency_vs_eta") == [pytest.approx((0.4, 0.6, 90))]
    assert filled_bins(report, "primary_efficiency_vs_eta", run=1) == [pytest.approx((0.4, 0.6, 45))]
    assert all(value == 100 for low, _, value in filled_bins(report, "primary_efficiency_vs_phi") if 1 < low < 6)
    assert np.sum(report["dEdxMap"]["counts"], axis=(1, 2)).tolist() == [96, 45]


def test_the_limits_on_pt_follow_the_size_of_the_detector(event, qa, tmp_path):
    """In a TPC of half ALICE's size, particles of half the momentum make the same picture."""
    rows = [{"x": row.x / 2, "height": row.height / 2} for row in gputpc.Detector.load("alice-run3").rows]
    small = copy.deepcopy(event)
    small.points /= 2
    frame = small.write_frame(tmp_path / "frame", detector={"sectorsPerSide": 18, "halfLength": 125, "rows": rows})
    for name in ("px", "py", "pz"):
        small.particles[name] *= np.where(np.arange(PARTICLES) < 30, 0.07, 0.08)  # on both sides of 0.15 / 2 GeV/c
    np.save(frame / "particles.npy", small.particles)
    has_totals(qa(frame, small.write_tracks(tmp_path / "tracks")), {"primaries": 70, "primary_%": 100, "soft_%": 100 * 20 / 30})


def test_labels_alone_give_the_finding(event, qa, tmp_path):
    frame = event.write_frame(tmp_path / "frame", truth=())
    np.save(frame / "labels.npy", 2**40 + 1000 * event.labels[:, 0].astype(np.int64))
    report = qa(frame, event.write_tracks(tmp_path / "tracks"))
    has_totals(report, FINDING | {"long_%": 90})
    assert report["truth"] == "labels"
    assert {"efficiency_vs_clusters", "clones_vs_pt", "fakes_vs_phi"} <= report["plots"].keys()
    assert "pull_y" not in report["plots"]


def test_no_truth_gives_the_tracks_own_figures(event, qa, tmp_path):
    report = qa(event.write_frame(tmp_path / "frame", truth=()), event.write_tracks(tmp_path / "tracks"))
    has_totals(report, {"tracks": 96, "on_tracks_%": 91, "hits_per_track": 91 * ROWS / 96})
    assert "fake_%" not in report["runs"][0]["totals"]
    assert sum(value for *_, value in filled_bins(report, "tracks_vs_pt")) == 96


def test_figures_of_made_up_vertices_and_residuals(event, qa, tmp_path):
    frame = event.write_frame(tmp_path / "frame")
    report = qa(frame, event.write_all_arrays(tmp_path / "tracks"))
    has_totals(report, {"vertices": 2, "paired_%": 50, "has_vertex_%": 100 * 87 / 96, "near_dca_um": 1000, "side_A_%": 100})
    has_totals(report, {"hit_y_um": 500, "pull_hit_y": 0.5, "shared_hits_%": 0, "positive_%": 100 * 49 / 96})
    assert report["hints"] == [] and "on_vertex_%" not in report["runs"][0]["totals"]
    assert filled_bins(report, "vertices_vs_z") == [(0, 2, 1), (2, 4, 1)]
    by_sector = np.array(report["maps"]["residual_z"]["runs"][0], float)[2]
    np.testing.assert_allclose(by_sector[2:], [0, 200] + [0] * 14 + [np.nan] * 18)
    assert report["dEdxMap"]["curves"][0]["p"] == {"p": [pytest.approx(1.118, abs=0.03)], "dEdx": [75]}

    np.save(frame / "particles.npy", append_fields(event.particles, ["birthZ", "birthPt"], np.tile([[0.0], [1]], PARTICLES), usemask=False))
    has_totals(qa(frame, "tracks"), {"dca_um": 1000, "pull_dca": 0.1 / np.hypot(0.05, 0.005), "on_vertex_%": 80, "vertex_um": 300})


def test_kinks_and_clusters_are_counted_in_their_sectors(qa, tmp_path):
    event = MadeUpEvent()
    middle = event.points[event.tracks["firstHit"] + event.tracks["nHits"] // 2]
    in_sector = np.arctan2(middle[:, 1], middle[:, 0]) // (np.pi / 9) == 5
    event.tracks["flags"][in_sector] = gputpc.TrackFlag.OK | gputpc.TrackFlag.KINK
    report = qa(event.write_frame(tmp_path / "frame", truth=()), event.write_tracks(tmp_path / "tracks"))
    has_totals(report, {"kink_%": 100 * in_sector.mean()})
    assert [each for each in filled_bins(report, "kinks_vs_sector") if each[2]] == [(4.5, 5.5, 100)]
    np.testing.assert_allclose(np.nansum(np.array(report["maps"]["clusters"]["runs"][0], float), axis=1), PARTICLES)


def test_it_names_the_flags_that_add_plots(tiny, tmp_path):
    summary = succeed("qa", tiny / "frame", tiny / "tracks", cwd=tmp_path)
    for flag in ("--atBeam", "--residuals"):
        assert f"`gputpc run {flag}` adds" in summary and f"`gputpc run {flag}` adds" in (tmp_path / "qa.html").read_text()
    assert "--atBeam" in succeed("display", tiny / "frame", tiny / "tracks", cwd=tmp_path)


@pytest.mark.parametrize("error", [0, 0.02])
def test_a_wrong_drift_velocity_parts_the_sides(qa, tmp_path, error):
    succeed("simulate", "tiny", "frame", f"driftError={error}", cwd=tmp_path)
    succeed("run", "-c", "frame", "--atBeam", "--output", "tracks", cwd=tmp_path)
    assert qa("frame", "tracks")["runs"][0]["totals"]["side_gap_cm"] == pytest.approx(-2 * 250 * error, abs=0.3)


def test_the_programs_vertices_and_residuals_are_good(collisions, qa):
    totals = qa(collisions / "frame", collisions / "tracks")["runs"][0]["totals"]
    assert totals["on_vertex_%"] > 90
    assert abs(totals["birth_pt_bias_%"]) < 0.5
    assert [totals[key] for key in ("pull_dca", "pull_hit_y", "pull_hit_z")] == pytest.approx([1, 1, 1], abs=0.35)


def test_no_tracks_are_an_efficiency_of_zero(event, qa, tmp_path):
    has_totals(qa(event.write_frame(tmp_path / "frame"), event.write_tracks(tmp_path / "tracks", slice(0))), {"tracks": 0, "primary_%": 0})


def test_no_clusters_give_both_pages(qa, tmp_path):
    empty = MadeUpEvent()
    empty.points, empty.labels = empty.points[:0], empty.labels[:0]
    succeed("run", empty.write_frame(tmp_path / "frame"), "-c", "--output", tmp_path / "tracks")
    has_totals(qa("frame", "tracks"), {"clusters": 0, "tracks": 0})
    assert "display.html" in succeed("display", "frame", "tracks", cwd=tmp_path)


def test_events_and_frames_are_pooled(event, qa, tmp_path):
    event.write_frame(tmp_path / "frames/one")
    event.write_frame(tmp_path / "frames/many", events=3)
    event.write_tracks(tmp_path / "tracks/one")
    event.write_tracks(tmp_path / "tracks/many/0")
    event.write_tracks(tmp_path / "tracks/many/2", slice(30))
    report = qa("frames", "tracks")
    has_totals(report, {"primaries": 300, "primary_%": 70})
    assert (report["events"], report["missing"]) == (3, ["tracks/many/1"])
    has_totals(qa("frames/many", "tracks/many"), {"primaries": 200, "primary_%": 60})


def test_an_event_may_have_truth_files_of_its_own(event, qa, tmp_path):
    frame = event.write_frame(tmp_path / "frame", truth=(), events=2)
    for number in (0, 1):
        np.save(frame / f"labels.{number}.npy", event.labels)
        np.save(frame / f"particles.{number}.npy", event.particles)
        event.write_tracks(tmp_path / f"tracks/{number}")
    has_totals(qa("frame", "tracks"), {"primaries": 200, "primary_%": 90})


@pytest.mark.parametrize("case", ["tiny", "continuous"])
def test_the_programs_tracks_are_good(case, request, qa):
    folder = request.getfixturevalue(case)
    totals = qa(folder / "frame", folder / "tracks")["runs"][0]["totals"]
    assert totals["primary_%"] > 85
    assert totals["at_first_hit_%"] > 90


@pytest.mark.parametrize(
    ("file", "spoil", "cause"),
    [
        ("frame/labels.npy", lambda labels: labels[:-1], "15199 rows"),
        ("frame/labels.npy", lambda labels: labels + 1, "particle 100"),
        ("frame/labels.npy", lambda labels: labels.astype(float), "integers"),
        ("frame/labels.npy", lambda labels: labels.astype(object), "plain data"),
        ("frame/particles.npy", lambda particles: particles[["x", "y"]], "field z"),
        ("tracks/hits.npy", lambda hits: hits + 1, "beyond the event"),
        ("tracks/hits.npy", lambda hits: hits[:100], "hits"),
    ],
)
def test_bad_files_are_named(event, tmp_path, file, spoil, cause):
    folders = event.write_frame(tmp_path / "frame"), event.write_tracks(tmp_path / "tracks")
    np.save(tmp_path / file, spoil(np.load(tmp_path / file)))
    message = refuse("qa", *folders, cwd=tmp_path)
    assert cause in message and str((tmp_path / file).parent) in message
    assert not list(tmp_path.glob("qa.*"))


def test_tracks_that_are_not_the_frames_are_refused(tiny, continuous, tmp_path):
    assert "were made from" in refuse("qa", continuous / "frame", tiny / "tracks", cwd=tmp_path)
    assert "no tracks.npy" in refuse("qa", tiny / "frame", tmp_path, cwd=tmp_path)
    assert "nowhere" in refuse("display", "nowhere", cwd=tmp_path)
    assert "no event 4" in refuse("display", tiny / "frame", "--event", 4, cwd=tmp_path)
    assert "continuous" in refuse("display", tiny / "frame", "--time", 0, 9, cwd=tmp_path)


def test_results_are_found_under_whatever_name_run_gave_them(event, qa, tmp_path):
    latin1 = os.fsdecode(b"M\xe4rz")
    event.write_frame(tmp_path / latin1 / "run")
    event.write_frame(tmp_path / "april/run", events=2)
    (tmp_path / "latest").symlink_to(f"{latin1}/run")
    succeed("run", "-c", "latest", "--output", "linked", cwd=tmp_path)
    succeed("run", "-c", f"{latin1}/run", "april/run", "--output", "both", cwd=tmp_path)
    report = qa("latest", "linked", "both")
    assert (report["events"], report["warnings"]) == (1, [])
    assert qa("april/run", "both")["events"] == 2
    assert latin1[:1] in succeed("display", "latest", "both", "--output", f"{latin1}.html", cwd=tmp_path)
    (tmp_path / "april/run").rename(tmp_path / "moved")
    assert qa("moved", "both")["events"] == 2
    shutil.copytree(tmp_path / "linked/latest", tmp_path / "linked/copy")
    assert "both results" in refuse("qa", "latest", "linked", cwd=tmp_path)


def test_a_result_of_another_description_is_marked(tiny, qa, tmp_path):
    description = shutil.copytree(tiny / "frame", tmp_path / "frame") / "frame.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"bz": 2}))
    (warning,) = qa("frame", tiny / "tracks")["warnings"]
    assert "another description" in warning
    assert warning in succeed("display", "frame", tiny / "tracks", cwd=tmp_path)


@pytest.mark.parametrize(("command", "file"), [("qa", "qa.html"), ("qa", "qa.json"), ("display", "display.html")])
def test_only_a_commands_own_files_are_replaced(tiny, tmp_path, command, file):
    arguments = command, tiny / "frame", tiny / "tracks"
    (tmp_path / file).write_text("mine")
    assert file in refuse(*arguments, cwd=tmp_path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
    (tmp_path / file).unlink()
    succeed(*arguments, cwd=tmp_path)
    (tmp_path / file).chmod(0o600)
    succeed(*arguments, cwd=tmp_path)
    assert (tmp_path / file).stat().st_mode & 0o777 == 0o600


def test_the_numbers_never_replace_a_frames_description(tiny, tmp_path):
    frame = shutil.copytree(tiny / "frame", tmp_path / "frame")
    assert "frame.json" in refuse("qa", frame, tiny / "tracks", "--output", frame / "frame.html")
    assert (frame / "frame.json").read_bytes() == (tiny / "frame/frame.json").read_bytes()


@pytest.mark.parametrize(
    ("statistic", "truth"),
    [(estimates.width, 1), (estimates.quantile, 0), (estimates.mean, 0), (lambda values: estimates.share(values > 0), 50)],
)
def test_intervals_hold_the_truth_68_times_in_100(statistic, truth):
    results = [statistic(sample) for sample in np.random.default_rng(1).normal(size=(1000, 1001))]
    assert np.mean([result.low <= truth <= result.high for result in results]) == pytest.approx(0.683, abs=0.04)
