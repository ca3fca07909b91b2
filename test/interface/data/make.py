"""Writes the binary files beside it with NumPy, as a check on gputpc's own readers and writers. Their values are made up.

result-format-1 stands for results that users have stored, and must never change.
"""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def write_frame(folder):
    native = [("timeAndFlags", "<u4"), ("pad", "<u2"), ("sigmaTime", "u1"), ("sigmaPad", "u1"), ("qMax", "<u2"), ("qTot", "<u2")]
    clusters = np.array([(640, 96, 21, 22, 23, 24), (6400, 128, 31, 32, 33, 34), (4 << 24 | 999 * 64, 5 * 64, 11, 12, 13, 14)], native)
    counts = np.zeros((6, 2), "<u4")
    counts[0, 0], counts[5, 1] = 1, 2
    (folder / "event.0.dump").write_bytes(b"CAv1" + np.array([2, 10, 3], "<u4").tobytes() + clusters.tobytes() + counts.tobytes())
    np.save(folder / "correction.npy", np.arange(216, dtype="<f4").reshape(6, 2, 2, 3, 3) / 64)
    dead = np.zeros((6, 2, 6), "u1")
    dead[4, 1, 5] = 1
    np.save(folder / "dead_pads.npy", dead)


def write_result(folder):
    def floats(names):
        return [(name, "<f4", (15,)) if name.lower().endswith("cov") else (name, "<f4") for name in names.split()]

    inner = floats("x alpha y z snp tgl qpt cov time0 chi2 dEdx")
    outer = floats("outerX outerAlpha outerY outerZ outerSnp outerTgl outerQpt outerCov time0Min time0Max")
    fields = [*inner, ("firstHit", "<u4"), ("nHits", "<u4"), *outer, ("ndf", "<i4"), ("flags", "<u4")]
    tracks = np.add.outer([0, 100], np.arange(53)).astype("<f4").view(fields).ravel()
    tracks["firstHit"], tracks["nHits"], tracks["ndf"], tracks["flags"] = [0, 3], 3, 1, [1, 3]
    np.save(folder / "tracks.npy", tracks)
    np.save(folder / "hits.npy", np.array([0, 1, 2, 7, 8, 9], "<u4"))


def write_digits(folder):
    """Seeds for the fuzzers."""
    folder.mkdir(exist_ok=True)
    np.save(
        folder / "digits.npy",
        np.array([(10, 0, 1, 2, 30.5)], [("time", "<i8"), ("sector", "u1"), ("row", "<i2"), ("pad", "<u2"), ("adc", "<f4")]),
    )
    digit = np.array([(10, 30, 0, 1, 2)], "<i4,<f4,<u2,u1,u1").tobytes()
    sections = [np.array([2, 13, 1, 0], "<u4").tobytes(), digit, bytes(8 * 35), np.array([19, 1, 1, 7], "<u4").tobytes()]
    (folder / "digits.dump").write_bytes(b"".join([b"CAv1", *sections]))


write_digits(HERE / "seeds")
write_frame(HERE / "frame")
write_result(HERE / "result-format-1")
