"""Where clusters lie."""

from dataclasses import dataclass

import numpy as np

from ._checks import Array
from ._clusters import Clusters
from ._detector import Detector
from ._frame import Frame

CURVATURE = -2.99792458e-4  # 1/cm per kG and per c/GeV
FIXED_POINT = 64  # steps in a native cluster's pad and time bin
WIDTH_STEPS = 32  # likewise, in its widths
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


def sector_rows_of(detector: Detector, clusters: Clusters) -> Array:
    """For each cluster, its sector times the number of rows, plus its row."""
    if clusters.in_row is not None:
        return np.repeat(np.arange(clusters.in_row.size, dtype=np.int32), clusters.in_row.ravel())
    seen = _points_in_sectors(detector, clusters.records)
    return (seen.sector * len(detector.rows) + seen.row).astype(np.int32)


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
    maps = [(calibration.correction, _interpolate), (calibration.splines, _evaluate_splines)] if time0 is not None else []
    corrections = [(values, evaluate) for values, evaluate in maps if values is not None]
    if clusters.in_row is not None:
        seen = _native_in_sectors(frame, records, sector_rows_of(detector, clusters)[indices])
    elif corrections:
        seen = _points_in_sectors(detector, records)
    else:
        side = _side_of_points(detector, records)
        return Positions(records["x"], records["y"], records["z"] + side * shift, side)

    side, drift = _side_of_sector(detector, seen.sector), seen.drift - shift
    place, z = seen.place, side * (detector.half_length - drift)
    for values, evaluate in corrections:
        dx, dy, dz = evaluate(values, seen.sector, seen.row, seen.pad_share, drift / detector.half_length).T
        place, z = place + dx + 1j * dy, z + dz
    place = place * _sector_axes(detector)[seen.sector]
    return Positions(place.real, place.imag, z, side)


@dataclass(frozen=True)
class _InSectors:
    """Clusters as the pads saw them."""

    sector: Array
    row: Array
    place: Array  # x + iy in the sector's frame
    pad_share: Array  # 0 at the row's first pad and 1 at its last
    drift: Array  # cm, for a collision at time 0


def _native_in_sectors(frame: Frame, records: Array, sector_rows: Array) -> _InSectors:
    detector, calibration = frame.detector, frame.calibration
    sector, row = np.divmod(sector_rows, len(detector.rows))
    row_x, pad_width, pads = _row_columns(detector)[:, row]
    pad = records["pad"] / FIXED_POINT
    along = _side_of_sector(detector, sector) * (pad - (pads - 1) / 2) * pad_width
    place = row_x * np.exp(1j * along / row_x) if detector.row_shape == "arc" else row_x + 1j * along
    drift = ((records["timeAndFlags"] & TIME_MASK) / FIXED_POINT - calibration.time_offset) * calibration.drift_per_bin
    return _InSectors(sector, row, place, pad / np.maximum(pads - 1, 1), drift)


def _points_in_sectors(detector: Detector, points: Array) -> _InSectors:
    """A point without a sector or a row goes to the nearest, as in the tracker."""
    axes, side, half_angle = _sector_axes(detector), _side_of_points(detector, points), np.pi / detector.sectors_per_side
    in_lab = points["x"] + 1j * points["y"].astype(float)
    nearest = np.rint(np.angle(in_lab / axes[0]) / (2 * half_angle)).astype(np.int32) % detector.sectors_per_side
    sector = np.where(points["sector"] >= 0, points["sector"], nearest + (side < 0) * detector.sectors_per_side)
    place, is_arc, columns = in_lab / axes[sector], detector.row_shape == "arc", _row_columns(detector)
    between_rows = (columns[0, 1:] + columns[0, :-1]) / 2
    row = np.where(points["row"] >= 0, points["row"], np.searchsorted(between_rows, np.abs(place) if is_arc else place.real))
    row_x, pad_width, pads = columns[:, row]
    along = row_x * np.angle(place) if is_arc else place.imag
    span = np.where(pads > 0, np.maximum(pads - 1, 1) * pad_width, 2 * row_x * (half_angle if is_arc else np.tan(half_angle)))
    return _InSectors(sector, row, place, 0.5 + side * along / span, detector.half_length - side * points["z"])


def _row_columns(detector: Detector) -> Array:
    return np.array([(row.x, row.pad_width, row.pads) for row in detector.rows]).T


def _sector_axes(detector: Detector) -> Array:
    """The direction of each sector's x axis in the lab frame, as x + iy."""
    return np.exp(1j * sector_angle(detector, np.arange(2 * detector.sectors_per_side)))


def _side_of_sector(detector: Detector, sector: Array) -> Array:
    return np.where(sector < detector.sectors_per_side, np.int8(1), np.int8(-1))


def _side_of_points(detector: Detector, points: Array) -> Array:
    by_default = {"A": 1, "C": -1}.get(detector.sides) or np.where(points["z"] < 0, -1, 1)
    return np.where(points["sector"] >= 0, _side_of_sector(detector, points["sector"]), by_default)


def _interpolate(correction: Array, sector: Array, row: Array, pad_share: Array, drift_share: Array) -> Array:
    """Linear between the knots, and constant beyond them."""
    shifts = np.zeros((len(sector), 3))
    for pad_knot, pad_weight in _neighbouring_knots(pad_share, correction.shape[2]):
        for drift_knot, drift_weight in _neighbouring_knots(drift_share, correction.shape[3]):
            shifts += (pad_weight * drift_weight)[:, None] * correction[sector, row, pad_knot, drift_knot]
    return shifts


def _neighbouring_knots(share: Array, knots: int) -> list[tuple[Array, Array]]:
    place = np.clip(share, 0, 1) * (knots - 1)
    below = place.astype(np.int32)
    return [(below, 1 - (place - below)), (np.minimum(below + 1, knots - 1), place - below)]


def _evaluate_splines(splines: Array, sector: Array, row: Array, pad_share: Array, drift_share: Array) -> Array:
    """Bicubic between the knots, and constant beyond them."""
    shifts = np.zeros((len(sector), 3))
    for pad_knot, pad_weights in _hermite_weights(splines[sector, row, :, 0, 0, 3], pad_share):
        for drift_knot, drift_weights in _hermite_weights(splines[sector, row, 0, :, 1, 3], drift_share):
            terms = splines[sector, row, pad_knot, drift_knot, :, :3].reshape(-1, 2, 2, 3)
            shifts += np.einsum("pi,di,ipdx->ix", pad_weights, drift_weights, terms)
    return shifts


def _hermite_weights(places: Array, share: Array) -> list[tuple[Array, Array]]:
    """The knots before and after each share, with the weights of their value and their slope."""
    share, each = np.clip(share, 0, 1), np.arange(len(share))
    before = (places[:, 1:-1] <= share[:, None]).sum(axis=1)
    length = places[each, before + 1] - places[each, before]
    t = (share - places[each, before]) / length
    rise = t * t * (3 - 2 * t)
    return [(before, np.array([1 - rise, length * t * (1 - t) ** 2])), (before + 1, np.array([rise, length * t * t * (t - 1)]))]
