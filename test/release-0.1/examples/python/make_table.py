"""Makes a table to try spectrum.py on, with helices from the origin through ALICE's pad rows: python make_table.py points.csv"""

import sys

import numpy as np
from numpy.typing import NDArray

import gputpc

CURVATURE = -2.99792458e-4 * 5.0  # 1/cm for a positive particle of 1 GeV/c in 5 kG
SCATTER = 0.05  # cm


def helix_points(detector: gputpc.Detector, qpt: float, phi: float, tgl: float, random: np.random.Generator) -> NDArray[np.float64]:
    """Where the helix crosses each row, as [rows, 3], from the inside out."""
    row_x = np.array([row.x for row in detector.rows])
    half_curvature, sector_width = CURVATURE * qpt / 2, 2 * np.pi / detector.sectors_per_side
    radius = row_x
    for _ in range(10):  # a row is straight, so its radius depends on where it is crossed
        half_turn = np.arcsin(half_curvature * radius)
        in_sector = (phi + half_turn) % sector_width - sector_width / 2
        radius = row_x / np.cos(in_sector)
    across, along = random.normal(0, SCATTER, (2, len(row_x)))
    sector_angle = phi + half_turn - in_sector
    flat = (row_x + 1j * (radius * np.sin(in_sector) + across)) * np.exp(1j * sector_angle)
    return np.column_stack([flat.real, flat.imag, tgl * half_turn / half_curvature + along])


def main() -> None:
    detector, random, count = gputpc.Detector.load("alice-run3"), np.random.default_rng(1), 300
    pt = 0.25 + random.gamma(2, 0.25, count)
    particles = zip(random.choice([-1, 1], count) / pt, random.uniform(0, 2 * np.pi, count), random.uniform(-0.8, 0.8, count), strict=True)
    points = np.concatenate([helix_points(detector, qpt, phi, tgl, random) for qpt, phi, tgl in particles])
    np.savetxt(sys.argv[1], points, fmt="%.4f", delimiter=",", header="x,y,z", comments="")
    print(f"{count} particles, median pT {np.median(pt):.3f} GeV/c")


if __name__ == "__main__":
    main()
