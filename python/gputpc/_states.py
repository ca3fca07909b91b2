"""Tracks at any place, and the places to carry them to."""

import enum
from dataclasses import dataclass
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import Array, check_array, numbers_for
from ._records import STATE, TARGET


class TargetKind(enum.IntEnum):
    RADIUS = 0
    PLANE = 1
    POINT = 2
    LINE = 3


@dataclass(frozen=True, eq=False, repr=False)
class States:
    """Tracks at one place each, as `Tracks.states` and `Tracker.carry` give them.

    `states["cov"]` is a column of `records`, and may be changed. `states[mask]`, a slice or a list of indices selects states.
    """

    records: Array

    def __post_init__(self) -> None:
        check_array("records", self.records, STATE, 1)

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"<{len(self)} gputpc.States>"

    @overload
    def __getitem__(self, key: str) -> Array: ...
    @overload
    def __getitem__(self, key: int | slice | list[int] | Array) -> "States": ...
    def __getitem__(self, key: str | int | slice | list[int] | Array) -> "Array | States":
        return self.records[key] if isinstance(key, str) else States(np.ascontiguousarray(self.records[key]))

    @property
    def ok(self) -> NDArray[np.bool_]:
        """False where a track did not get to its target."""
        return self["ok"] != 0

    @property
    def position(self) -> Array:
        """[states, 3], in cm in the lab frame."""
        across = (self["x"] + 1j * self["y"]) * np.exp(1j * self["alpha"].astype(float))
        return np.column_stack([across.real, across.imag, self["z"]])

    @property
    def momentum(self) -> Array:
        """[states, 3], in GeV/c in the lab frame, for the state's own charge. It is not finite for a straight track."""
        phi = self["alpha"] + np.arcsin(self["snp"].astype(float))
        with np.errstate(divide="ignore", invalid="ignore"):
            pt = np.where(self["charge"] > 0, self["charge"], 1) / np.abs(self["qpt"].astype(float))
            return pt[:, None] * np.column_stack([np.cos(phi), np.sin(phi), self["tgl"]])


def target_records(
    tracks: int, radius: ArrayLike | None, point: ArrayLike | None, normal: ArrayLike | None, line: ArrayLike | None
) -> Array:
    """One record for all tracks, or one for each."""
    if sum(place is not None for place in (radius, point, line)) != 1 or (normal is not None and point is None):
        raise TypeError("name one target: radius, point, line, or point and normal for a plane")
    if radius is not None:
        kind, fields = TargetKind.RADIUS, {"radius": numbers_for("radius", radius, tracks)}
    elif line is not None:
        kind, fields = TargetKind.LINE, {"point": np.pad(numbers_for("line", line, tracks, (2,)), ((0, 0), (0, 1)))}
    else:
        kind, fields = TargetKind.POINT, {"point": numbers_for("point", point, tracks, (3,))}
        if normal is not None:
            kind, fields["normal"] = TargetKind.PLANE, numbers_for("normal", normal, tracks, (3,))
    targets = np.zeros(1 if all(len(values) == 1 for values in fields.values()) else tracks, TARGET)
    targets["kind"] = kind
    for name, values in fields.items():
        targets[name] = values
    return targets
