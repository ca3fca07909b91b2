"""Writes corrections into a map, on top of the frame's own."""

from collections.abc import Mapping
from math import ceil

import numpy as np

from ..._checks import Array
from .fit import Correction
from .layout import Layout

MOST_KNOTS = 256  # the tracker's limit
PAD_STEPS_AROUND, DRIFT_STEPS = 144, 12  # a line between such knots follows the finest splines to about a thousandth of a distortion


def correction_map(layout: Layout, own: Array | None, corrections: Mapping[int, Correction]) -> Array | None:
    """`corrections` are by side. If they are empty, this is `own` itself."""
    if all(correction.is_empty for correction in corrections.values()):
        return own
    is_smooth = any(correction.distortion is not None for correction in corrections.values())
    is_linear = not is_smooth and layout.detector.row_shape == "straight"
    table = np.zeros((2 * layout.sectors, len(layout.x), 2, 2, 3), np.float32) if own is None else own
    table = _refined(table, 2, 1 if is_linear else ceil(PAD_STEPS_AROUND / layout.sectors))
    table = _refined(table, 3, DRIFT_STEPS if is_smooth else 1)
    for side, correction in corrections.items():
        for sector, of_sector in enumerate(np.split(table, 2)[side < 0]):
            knots = layout.knots(side, sector, *table.shape[2:4])
            outward, anticlockwise, along_z = correction.shifts(knots).T
            across = (outward + 1j * anticlockwise) * np.exp(1j * np.angle(knots.local))
            of_sector += np.column_stack([across.real, across.imag, along_z]).reshape(of_sector.shape)
    return table


def _refined(table: Array, axis: int, steps: int) -> Array:
    """A copy with at least so many steps along an axis. The old knots stay knots, so it says exactly the same."""
    old = table.shape[axis] - 1
    parts = min(ceil(steps / old), (MOST_KNOTS - 1) // old)
    place = np.arange(old * parts + 1) / parts
    weights = np.maximum(1 - abs(place[:, None] - np.arange(old + 1)), 0).astype(np.float32)
    return np.ascontiguousarray(np.moveaxis(np.tensordot(weights, table, (1, axis)), 0, axis))
