"""From a detector's description to a report and a picture, as a user goes."""

import dataclasses
import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import same_tracks, succeed

import gputpc
from gputpc._geometry import positions

MANUAL = Path(__file__).parents[2] / "docs/detector.md"
ONE_SIDE = {
    "rowShape": "arc",
    "sectorsPerSide": 1,
    "sides": "C",
    "halfLength": 100,
    "rows": [{"x": 25 + i, "height": 1} for i in range(50)],
}


def totals(folder):
    return json.loads((folder / "qa.json").read_text())["runs"][0]["totals"]


def expect_good_tracks(figures):
    assert figures["primaries"] >= 30
    assert figures["primary_%"] > 93
    assert figures["complete_%"] > 90
    assert figures["fake_%"] < 5
    assert figures["at_first_hit_%"] > 95


@pytest.mark.parametrize(
    "case",
    [
        "tiny detector=alice-run3",
        "tiny detector=sphenix",
        "tiny detector=ild dNdEta=20 jets=10",
        "tiny detector=cepc dNdEta=20 jets=10",
        "tiny detector=one-side.json bz=15 vertexZ=-30",
        "tiny detector=sphenix points=1 distortion=0.3",
        "streaming us=30",
    ],
)
def test_a_design_is_simulated_tracked_judged_and_drawn(tmp_path, case):
    (tmp_path / "one-side.json").write_text(json.dumps(ONE_SIDE))
    name, *parameters = case.split()
    succeed("simulate", name, "frame", *parameters, cwd=tmp_path)
    succeed("run", "frame", "--gpuType", "CPU", "--output", "tracks", cwd=tmp_path)
    succeed("qa", "frame", "tracks", cwd=tmp_path)
    succeed("display", "frame", "tracks", cwd=tmp_path)
    expect_good_tracks(totals(tmp_path))

    frame = gputpc.Frame(tmp_path / "frame")
    tracks = gputpc.Tracker(frame.detector, frame.calibration, backend="CPU").process(frame[0])
    assert same_tracks(tracks, gputpc.Tracks.read(tmp_path / "tracks/frame"))
    assert not tracks.warnings
    drawn = positions(frame, frame[0], tracks.hits[tracks["firstHit"]], tracks["time0"])  # each track starts where its first cluster is
    start = (tracks["x"] + 1j * tracks["y"]) * np.exp(1j * tracks["alpha"])
    assert np.median(np.hypot(np.abs(start - drawn.x - 1j * drawn.y), tracks["z"] - drawn.z)) < 0.2
    assert f'"allTracks":{len(tracks)},' in (tmp_path / "display.html").read_text().replace(" ", "")


def test_the_steps_of_the_manual_give_tracks(tmp_path, monkeypatch):
    def first_block(language):
        return re.search(f"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]

    monkeypatch.chdir(tmp_path)
    Path("describe.py").write_text(first_block("python"))
    runpy.run_path("describe.py")
    for command in first_block("sh").splitlines():
        succeed(*command.split()[1:])
    expect_good_tracks(totals(tmp_path))

    succeed("simulate", "tiny", "points", "detector=my-tpc.json", "bz=15", "points=1")
    points = gputpc.Frame("points")[0].records
    Path("event").mkdir()
    np.savetxt("event/clusters.csv", np.column_stack([points[axis] for axis in "xyz"]), "%.7g", ",", header="x,y,z", comments="")
    Path("event/frame.json").write_text(first_block("json"))
    for truth in ("labels.npy", "particles.npy"):
        Path("points", truth).rename(Path("event", truth))
    succeed("run", "event", "--output", "tracks")
    succeed("qa", "event", "tracks")
    expect_good_tracks(totals(tmp_path))


@pytest.mark.parametrize("name", ["alice-run3", "sphenix", "ild"])
def test_a_correction_moves_the_tracks_of_space_points(name):
    detector = gputpc.Detector.load(name)
    radii = np.array([row.x for row in detector.rows])
    azimuth = np.pi / 18  # the middle of a sector of ALICE's, where its rows lie at these radii too
    points = gputpc.Clusters.from_columns(radii * np.cos(azimuth), radii * np.sin(azimuth), radii / 2)
    plain = gputpc.Calibration(bz=5)
    shifts = np.tile(np.float32([0, 0, 1.5]), (2 * detector.sectors_per_side, len(radii), 2, 2, 1))
    before, after = (
        gputpc.Tracker(detector, calibration, backend="CPU").process(points)
        for calibration in (plain, dataclasses.replace(plain, correction=shifts))
    )
    assert (after["z"] - before["z"]).tolist() == [pytest.approx(1.5, abs=0.01)]
