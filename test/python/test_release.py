"""The Python examples and the files of release 0.1.0 keep working."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import succeed

import gputpc

RELEASE = Path(__file__).parents[1] / "release-0.1"


def test_its_examples_find_the_spectrum_that_went_in(tmp_path):
    def count_and_median(script):
        command = [sys.executable, RELEASE / "examples/python" / script, "points.csv"]
        words = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
        return int(words[0]), float(words[-2])

    made, found = count_and_median("make_table.py"), count_and_median("spectrum.py")
    np.testing.assert_allclose(found, made, rtol=0.03)


@pytest.mark.parametrize("name", ["triggered", "continuous"])
def test_its_results_are_read_and_judged(name, tmp_path):
    frame, result = RELEASE / "files" / name, RELEASE / "files/results" / name
    tracks = gputpc.Tracks.read(result)
    assert len(tracks) == json.loads((result / "result.json").read_text())["tracks"]
    np.testing.assert_array_equal(tracks["qpt"], np.load(result / "tracks.npy")["qpt"])
    np.testing.assert_array_equal(tracks.hits, np.load(result / "hits.npy"))
    assert tracks.extras is None and tracks[:3].beam is None
    np.testing.assert_array_equal(tracks.states()["qpt"], tracks["qpt"])

    succeed("qa", frame, result, "--output", tmp_path / "qa.html")
    assert "efficiency" in (tmp_path / "qa.html").read_text().lower()
