"""The input: native clusters or space points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import Array, check_array

NATIVE_CLUSTER = np.dtype(
    [("timeAndFlags", "<u4"), ("pad", "<u2"), ("sigmaTime", "u1"), ("sigmaPad", "u1"), ("qMax", "<u2"), ("qTot", "<u2")]
)
SPACE_POINT = np.dtype(
    [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("sector", "<i4"), ("row", "<i4"), ("charge", "<f4"), ("sigmaY", "<f4"), ("sigmaZ", "<f4")]
)


@dataclass(frozen=True, eq=False)
class Clusters:
    """One event or time frame. The tracker reads these arrays where they lie.

    `records` has the dtype SPACE_POINT, or NATIVE_CLUSTER ordered by sector and row. Only the latter has `in_row`,
    uint32 [sectors, rows], the number of clusters in each row.
    """

    records: Array
    in_row: NDArray[np.uint32] | None = None

    def __post_init__(self) -> None:
        if self.in_row is None and getattr(self.records, "dtype", None) == NATIVE_CLUSTER:
            raise TypeError("native clusters need in_row, the number of clusters in each sector and row")
        check_array("records", self.records, SPACE_POINT if self.in_row is None else NATIVE_CLUSTER, 1)
        if self.in_row is not None:
            check_array("in_row", self.in_row, np.uint32, 2)

    def __len__(self) -> int:
        return len(self.records)

    @staticmethod
    def from_columns(
        x: ArrayLike,
        y: ArrayLike,
        z: ArrayLike,
        *,
        sector: ArrayLike | None = None,
        row: ArrayLike | None = None,
        charge: ArrayLike | None = None,
        sigma_y: ArrayLike | None = None,
        sigma_z: ArrayLike | None = None,
    ) -> "Clusters":
        """Packs the columns of a table, in cm and in the lab frame, into space points. They mean what they do in a CSV."""
        columns = {"x": x, "y": y, "z": z, "sector": sector, "row": row, "charge": charge, "sigmaY": sigma_y, "sigmaZ": sigma_z}
        points = np.zeros(np.size(x), SPACE_POINT)
        points["sector"] = points["row"] = -1
        for name, column in columns.items():
            if column is not None or name in ("x", "y", "z"):
                fill_column(points[name], name, column)
        return Clusters(points)


@dataclass(frozen=True, eq=False)
class Restored:
    """What `Tracker.decompress` gives.

    `dropped` counts the clusters that were left out on purpose when the file was written. `damage` has a line for each lost block.
    """

    clusters: Clusters
    dropped: int
    damage: tuple[str, ...]


def fill_column(field: Array, name: str, column: ArrayLike | None) -> None:
    values = np.asarray(column)
    if values.dtype.kind not in "iuf" or np.ma.is_masked(column):
        raise TypeError(f"the column {name} must hold a number in every place")
    if values.shape != field.shape:
        raise ValueError(f"the column {name} must have the shape {field.shape}, not {values.shape}")
    with np.errstate(invalid="ignore", over="ignore"):
        field[:] = values
    wrong = field != values if field.dtype.kind in "iu" else ~np.isfinite(field)
    if wrong.any():
        raise ValueError(f"the column {name} cannot hold {values[wrong][0]}, at index {wrong.argmax()}")
