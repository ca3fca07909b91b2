"""`gputpc calibrate` and its folder."""

import json
import shutil

import numpy as np
import pytest
from helpers import refuse, same_tracks, succeed

import gputpc

SMALL = ("sectors=6", "rows=40", "dNdEta=60")


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A folder with a `frame` whose drift is wrong, its `calibration`, and the command's `summary`."""
    folder = tmp_path_factory.mktemp("command")
    succeed("simulate", "uncalibrated", folder / "frame", *SMALL)
    for name in ("labels.npy", "particles.npy", "truth.json"):
        (folder / "frame" / name).unlink(missing_ok=True)
    (folder / "summary").write_text(succeed("calibrate", folder / "frame", "--output", folder / "calibration", "--gpuType", "CPU"))
    return folder


def test_the_folder_and_the_summary_say_what_changed(done):
    stated = json.loads((done / "calibration/calibration.json").read_text())
    assert (stated["format"], stated["madeFor"]) == (1, {"sectorsPerSide": 6, "rows": 40, "halfLength": 200})
    assert (stated["driftPerBin"], stated["timeOffset"]) == (pytest.approx(0.515, rel=1e-3), pytest.approx(8, abs=0.4))
    assert not {"correction", "deadPads"} & stated.keys()
    assert {file.name for file in (done / "calibration").iterdir()} == {"calibration.json", *stated["user"]["files"]}
    offset = next(finding for finding in stated["user"]["findings"] if finding["name"] == "timeOffset")
    assert (offset["status"], offset["before"], offset["after"]) == ("changed", 0, pytest.approx(stated["timeOffset"]))
    changed, rest = (done / "summary").read_text().split("Confirmed")
    assert "0.5227 -> 0.51" in changed
    assert "beamLength" in rest.split("Not determined")[1]


def test_run_takes_the_folder_and_gives_the_tracks_of_the_function(done, tmp_path):
    succeed("run", done / "frame", "--calibration", done / "calibration", "--gpuType", "CPU", "--output", tmp_path)
    found = gputpc.calibrate(done / "frame", backend="CPU")
    tracker = gputpc.Tracker(found.detector, found.calibration, settings=found.settings, backend="CPU")
    assert same_tracks(gputpc.Tracks.read(tmp_path / "frame"), tracker.process(gputpc.Frame(done / "frame")[0]))


def test_only_its_own_files_are_replaced(done, tmp_path):
    output = shutil.copytree(done / "calibration", tmp_path / "calibration")
    (output / "notes.txt").write_text("mine")
    succeed("simulate", "tiny", tmp_path / "good", *SMALL)
    gputpc.calibrate(tmp_path / "good", output, backend="CPU")
    assert "timeOffset" not in json.loads((output / "calibration.json").read_text())
    assert (output / "notes.txt").read_text() == "mine"

    for name in ("correction.npy", "calibration.html", "calibration.json"):
        folder = shutil.copytree(output, tmp_path / name)
        (folder / name).write_text('{"format": 1}')
        with pytest.raises(gputpc.Error, match=f"{name}: gputpc did not write this file"):
            gputpc.calibrate(done / "frame", folder, backend="CPU")
        assert (folder / name).read_text() == '{"format": 1}'


def test_bad_input_is_refused_in_one_line_and_writes_nothing(done, tiny, tmp_path):
    output = tmp_path / "calibration"
    assert "its detector differs" in refuse("calibrate", done / "frame", tiny / "frame", "--output", output)
    assert "nowhere" in refuse("calibrate", tmp_path / "nowhere", "--output", output)
    assert "none.csv" in refuse("calibrate", done / "frame", "--reference", tmp_path / "none.csv", "--output", output)
    assert "not a folder" in refuse("calibrate", done / "frame", "--output", done / "summary")
    scaled = shutil.copytree(done / "frame", tmp_path / "scaled") / "frame.json"
    scaled.write_text(json.dumps(json.loads(scaled.read_text()) | {"correctionScale": 2}))
    assert "scales its correction" in refuse("calibrate", scaled.parent, "--output", output)
    assert not output.exists()


def test_the_progress_bar_names_the_step(done, capsys):
    gputpc.calibrate(done / "frame", backend="CPU", progress=True)
    assert "round 2: Errors" in capsys.readouterr().err


def test_the_page_has_the_curves_of_before_and_after(done):
    page = (done / "calibration/calibration.html").read_text()
    plots = json.loads(page.split('id="data">')[1].split("</script>")[0])
    before, after = next(plot for plot in plots if plot["x"] == "difference in z (cm)")["curves"]
    assert before["x"][np.argmax(before["y"])] == pytest.approx(-2 * (0.015 * 200 + 8 * 0.5227), abs=0.5)
    assert after["x"][np.argmax(after["y"])] == pytest.approx(0, abs=0.5)
