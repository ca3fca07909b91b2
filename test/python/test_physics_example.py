"""The example finds what the simulation put into its frame."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import succeed


def test_it_finds_the_spectrum_and_both_peaks(tmp_path):
    succeed("simulate", "pp", "frame", "us=2500", "kHz=20", "dNdEta=30", cwd=tmp_path)
    command = [sys.executable, Path(__file__).parents[2] / "examples/python/physics.py", "frame"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.splitlines()
    spectrum, k0s, lambdas = ([float(number) for number in re.findall(r"(?<!\w)\d[\d.]*", line)] for line in lines)

    particles = np.load(tmp_path / "frame/particles.npy")
    pt = particles["birthPt"][(particles["primary"] == 1) & (np.abs(particles["eta"]) < 0.8)]
    assert 0.9 < spectrum[1] / len(pt) < 1.35  # secondaries add to them, most at low pT
    assert spectrum[2] == pytest.approx(np.median(pt), rel=0.15)
    assert k0s[0] >= 20 and k0s[1] == pytest.approx(0.4976, abs=0.005)
    assert lambdas[0] >= 10 and lambdas[1] == pytest.approx(1.1157, abs=0.002)
    assert "mass (GeV" in (tmp_path / "physics.html").read_text()
