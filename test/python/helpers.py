"""Runs the program, and makes up an event whose figures are known."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from make_table import helix_points

import gputpc
from gputpc._records import BEAM_TRACK, EXTRAS, RESIDUAL, VERTEX

PROGRAM = Path(sys.executable).parent / "gputpc"
ROWS = 152
PARTICLES = 100
SIGMAS = {"y": 0.02, "z": 0.03, "snp": 0.001, "tgl": 0.002, "qpt": 0.01}
PARTICLE = [(name, "f4") for name in ("x", "y", "z", "px", "py", "pz", "mass", "time0", "eta")] + [("charge", "i4"), ("primary", "i4")]


def run(*arguments, cwd=None):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, errors="replace", cwd=cwd, check=False)


def succeed(*arguments, cwd=None):
    result = run(*arguments, cwd=cwd)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refuse(*arguments, cwd=None):
    """Returns the one line that the program fails with."""
    result = run(*arguments, cwd=cwd)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def same_tracks(a, b):
    return a.records.tobytes() == b.records.tobytes() and np.array_equal(a.hits, b.hits)


def particles_of(folder, tracks):
    """The true particle of each track's middle cluster."""
    labels = np.load(folder / "frame/labels.npy")[tracks.hits[tracks["firstHit"] + tracks["nHits"] // 2], 0]
    return np.load(folder / "frame/particles.npy")[labels]


class MadeUpEvent:
    """100 primaries of 1 GeV/c, and tracks as a flawed tracker might give them.

    Particles 0 to 9 have no good track, though one fake mixes 0 and 1. Those of 10 to 14 are split into two halves.
    Every parameter is off by two of its reported sigmas, up and down in turn.
    """

    def __init__(self):
        detector, random = gputpc.Detector.load("alice-run3"), np.random.default_rng(1)
        phi, charge = np.linspace(0, 2 * np.pi, PARTICLES, endpoint=False) + 0.01, np.resize([1, -1], PARTICLES)
        self.points = np.concatenate([helix_points(detector, q, angle, 0.5, random) for q, angle in zip(charge, phi, strict=True)])
        self.labels = np.column_stack([np.repeat(np.arange(PARTICLES), ROWS), np.full(PARTICLES * ROWS, -1)]).astype(np.int32)

        entry = self.points[::ROWS]
        alpha = np.arctan2(entry[:, 1], entry[:, 0])
        direction = 2 * alpha - phi
        self.particles = np.zeros(PARTICLES, PARTICLE)
        columns = [*entry.T, np.cos(direction), np.sin(direction), 0.5, 0.1396, 0, np.arcsinh(0.5), charge, 1]
        for name, column in zip(self.particles.dtype.names, columns, strict=True):
            self.particles[name] = column

        true = {"y": 0, "z": entry[:, 2], "snp": np.sin(direction - alpha), "tgl": 0.5, "qpt": charge}
        records = np.zeros(PARTICLES, gputpc.TRACK)
        for (name, sigma), place in zip(SIGMAS.items(), (0, 2, 5, 9, 14), strict=True):
            records[name], records["cov"][:, place] = true[name] + 2 * sigma * charge, sigma**2
        records["x"], records["alpha"], records["dEdx"], records["flags"] = np.hypot(*entry.T[:2]), alpha, 50, gputpc.TrackFlag.OK
        records["firstHit"], records["nHits"] = ROWS * np.arange(PARTICLES), ROWS
        records["nHits"][10:15] = ROWS // 2
        strays = records[[0, 10, 11, 12, 13, 14]]
        strays["firstHit"] += ROWS // 2
        self.tracks = gputpc.Tracks(np.concatenate([records[10:], strays]), np.arange(PARTICLES * ROWS, dtype=np.uint32))

    def write_frame(self, folder, truth=("labels", "particles"), events=1, detector="alice-run3"):
        """Several events are copies, with their lines interleaved."""
        folder.mkdir(parents=True)
        table = np.column_stack([np.repeat(self.points, events, axis=0), np.resize(np.arange(events), events * len(self.points))])
        names = ["x", "y", "z", "event"][: 3 if events == 1 else 4]
        np.savetxt(folder / "clusters.csv", table[:, : len(names)], fmt="%.7g", delimiter=",", header=",".join(names), comments="")
        (folder / "frame.json").write_text(json.dumps({"format": 1, "clusters": "clusters.csv", "bz": 5, "detector": detector}))
        for name in truth:
            np.save(folder / f"{name}.npy", np.repeat(self.labels, events, axis=0) if name == "labels" else self.particles)
        return folder

    def write_tracks(self, folder, chosen=slice(None)):
        folder.mkdir(parents=True)
        np.save(folder / "tracks.npy", self.tracks.records[chosen])
        np.save(folder / "hits.npy", self.tracks.hits)
        return folder

    def write_all_arrays(self, folder):
        """The tracks miss the beam by 1 mm, or two sigmas, to the side of their charge, and are 1% too soft there.

        Those of the first 82 particles have a vertex that is 0.3 mm off, the next 9 one that is 2 cm off, and the others none.
        Residuals in y are 0.5 mm, or half a sigma, up and down in turn. Those in z are 0.2 mm in sector 3, and else 0.
        """
        count, charge = len(self.tracks), self.tracks.charge
        beam, extras, vertices = np.zeros(count, BEAM_TRACK), np.zeros(count, EXTRAS), np.zeros(2, VERTEX)
        beam["dca"], beam["cov"][:, 0], beam["qpt"], beam["ok"] = 0.1 * charge, 0.05**2, 1.01 * charge, 1
        beam["vertex"] = np.repeat([0, 1, -1], [82, 9, 9])[self.tracks["firstHit"] // ROWS]
        vertices["z"], vertices["nTracks"], vertices["nTracksA"], vertices["collision"] = [0.03, 2], [78, 9], [40, 9], -1
        extras["side"], extras["mass"], extras["charge"], extras["dEdxExpected"] = 1, 0.1396, 1, [70, 50, 55, 75, 180, 300]
        extras["nSigma"] = (50 - extras["dEdxExpected"]) / 4
        residuals = np.zeros(len(self.points), RESIDUAL)
        sector = np.arctan2(self.points[:, 1], self.points[:, 0]) // (np.pi / 9)
        residuals["y"], residuals["z"] = np.resize([0.05, -0.05], len(residuals)), 0.02 * (sector == 3)
        residuals["sigmaY"], residuals["sigmaZ"], residuals["labZ"], residuals["ok"] = 0.1, 0.1, self.points[:, 2], 1
        self.write_tracks(folder)
        for name, array in {"beam": beam, "extras": extras, "vertices": vertices, "residuals": residuals}.items():
            np.save(folder / f"{name}.npy", array)
        return folder
