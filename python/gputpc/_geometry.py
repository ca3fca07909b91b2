"""Where clusters lie."""

from dataclasses import dataclass

import numpy as np

from ._checks import Array
from ._clusters import Clusters
from ._detector import Detector
from ._frame import Frame

CURVATURE = -2.99792458e-4  # 1/cm per kG and per c/GeV
FIXED_POINT = 64  # steps in a native cluster's pad and time bin
TIME_MASK = 0xFFFFFF
LEAST_BENDING_FIELD = 0.05  # kG; in a weaker one the fitted momenta mean nothing


def measures_momentum(frame: Frame) -> bool:
    return abs(frame.calibration.bz) >= LEAST_BENDING_FIELD


def sector_angle(detector: Detector, sector: Array) -> Array:
    step = 2 * np.pi / detector.sectors_per_side
    first = step / 2 if detector.first_sector_angle is None else detector.first_sector_angle
    return first + sector % detector.sectors_per_side * step


def full_drift_time(frame: Frame) -> float:
    return frame.detector.half_length / frame.calibration.drift_per_bin


def arrival_times(frame: Frame, clusters: Clusters) -> Array:
    """When each cluster reached the pads, in time bins after the frame's start."""
    if clusters.in_row is not None:
        return (clusters.records["timeAndFlags"] & TIME_MASK).astype(np.float32) / FIXED_POINT - frame.calibration.time_offset
    drift = frame.detector.half_length - _side_of_points(frame.detector, clusters.records) * clusters.records["z"]
    return np.divide(drift, frame.calibration.drift_per_bin, dtype=np.float32)


@dataclass(frozen=True)
class Positions:
    """In the lab frame. `side` is +1 where the charge drifted to z > 0, else -1."""

    x: Array
    y: Array
    z: Array
    side: Array


def positions(frame: Frame, clusters: Clusters, indices: Array, time0: Array | None = None) -> Positions:
    """Places some clusters for their collision times. Without those it takes 0, and leaves out the correction map."""
    detector, calibration, records = frame.detector, frame.calibration, clusters.records[indices]
    shift = 0 if time0 is None else time0 * calibration.drift_per_bin
    if clusters.in_row is None:
        side = _side_of_points(detector, records)
        return Positions(records["x"], records["y"], records["z"] + side * shift, side)

    rows = len(detector.rows)
    sector, row = np.divmod(np.repeat(np.arange(clusters.in_row.size, dtype=np.int32), clusters.in_row.ravel())[indices], rows)
    row_x, pad_width, pads = np.array([(each.x, each.pad_width, each.pads) for each in detector.rows]).T
    side = _side_of_sector(detector, sector)
    pad = records["pad"] / FIXED_POINT
    drift = ((records["timeAndFlags"] & TIME_MASK) / FIXED_POINT - calibration.time_offset) * calibration.drift_per_bin - shift
    x, y, z = row_x[row], side * (pad - (pads[row] - 1) / 2) * pad_width[row], side * (detector.half_length - drift)
    if time0 is not None and calibration.correction is not None:
        dx, dy, dz = _interpolate(calibration.correction, sector, row, pad / np.maximum(pads[row] - 1, 1), drift / detector.half_length).T
        x, y, z = x + dx, y + dy, z + dz
    alpha = sector_angle(detector, np.arange(2 * detector.sectors_per_side))
    cos, sin = np.cos(alpha)[sector], np.sin(alpha)[sector]
    return Positions(cos * x - sin * y, sin * x + cos * y, z, side)


def _side_of_sector(detector: Detector, sector: Array) -> Array:
    return np.where(sector < detector.sectors_per_side, np.int8(1), np.int8(-1))


def _side_of_points(detector: Detector, points: Array) -> Array:
    return np.where(points["sector"] >= 0, _side_of_sector(detector, points["sector"]), np.where(points["z"] < 0, -1, 1))


def _interpolate(correction: Array, sector: Array, row: Array, pad_share: Array, drift_share: Array) -> Array:
    """Bilinear, which is smooth enough for a picture."""
    shifts = np.zeros((len(sector), 3))
    for pad_knot, pad_weight in _neighbouring_knots(pad_share, correction.shape[2]):
        for drift_knot, drift_weight in _neighbouring_knots(drift_share, correction.shape[3]):
            shifts += (pad_weight * drift_weight)[:, None] * correction[sector, row, pad_knot, drift_knot]
    return shifts


def _neighbouring_knots(share: Array, knots: int) -> list[tuple[Array, Array]]:
    place = np.clip(share, 0, 1) * (knots - 1)
    below = place.astype(np.int32)
    return [(below, 1 - (place - below)), (np.minimum(below + 1, knots - 1), place - below)]
