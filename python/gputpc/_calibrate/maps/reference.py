"""Tracks that other detectors have measured, and the events that they belong to."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ... import _core
from ..._checks import Array, PathLike
from ..._frame import Frame
from ..._records import STATE
from ..._states import States
from ..pieces import Piece

ERRORS = ("sigmaPosition", "sigmaAngle", "sigmaMomentum")
LARGEST = 1e9  # of any value
SOFTEST = 1e-3  # GeV/c in pT
MOST_CHARGE = 10


class Reference:
    """A reference file, read and checked. The column `frame` is needed for several frames, and `event` for a frame of several events."""

    def __init__(self, file: PathLike, frames: Sequence[Frame]) -> None:
        try:
            columns, self._rows_of = _read(Path(file), frames)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
        self._states, self._time0 = _states(columns), columns.get("time0", np.zeros(len(columns["x"])))

    @property
    def radius(self) -> float:
        """Where the median reference is given, in cm from the z axis."""
        return float(np.median(np.hypot(self._states["x"], self._states["y"])))

    def of(self, piece: Piece) -> tuple[States, Array]:
        """The references of a piece, and their time0. In a triggered event that is 0."""
        rows = np.array(self._rows_of.get((piece.frame.folder, piece.event), []), int)
        time0, (first, end) = self._time0[rows] * piece.frame.calibration.continuous, piece.time0_range
        inside = (time0 >= first) & (time0 < end)
        return self._states[rows[inside]], time0[inside]


def _read(file: Path, frames: Sequence[Frame]) -> tuple[dict[str, Array], dict[tuple[Path, int], list[int]]]:
    """The columns, and the rows of each frame's folder and event's index."""
    numbers, lines, events, names = _core.read_reference_tracks(file, any(frame.calibration.continuous for frame in frames))
    owners = _Owners(frames, has_frames=bool(names), has_events=bool(events)) if lines else None
    taken: list[int] = []
    rows_of: dict[tuple[Path, int], list[int]] = {}
    for row, line in enumerate(lines):
        if owners and (owner := owners.of(line, os.fsdecode(names[row]) if names else None, events[row] if events else None)):
            rows_of.setdefault(owner, []).append(len(taken))
            taken.append(row)
    if not taken:
        raise ValueError("it has no tracks of these frames and their events")
    columns = {name: column.view(float)[taken] for name, column in numbers.items()}
    _check(columns, [lines[row] for row in taken])
    return columns, rows_of


class _Owners:
    """Tells the frame and the event of a row. Rows of others than those that are calibrated have none."""

    def __init__(self, frames: Sequence[Frame], *, has_frames: bool, has_events: bool) -> None:
        self._named = {frame.folder.absolute().name: frame for frame in frames}
        self._indices = {frame.folder: {number: index for index, number in enumerate(frame.event_numbers)} for frame in frames}
        self._first_event: int | None = None
        if len(frames) > 1 and not has_frames:
            raise ValueError(f'there are {len(frames)} frames, so it needs a column "frame" with the name of the folder of each track\'s')
        if len(self._named) < len(frames):
            raise ValueError('two frames\' folders have the same name, so the column "frame" cannot tell them apart')
        for frame in frames:
            if len(frame) > 1 and not has_events:
                raise ValueError(f'{frame.folder} has {len(frame)} events, so it needs a column "event" with the number of each track\'s')

    def of(self, line: int, name: str | None, number: int | None) -> tuple[Path, int] | None:
        frame = next(iter(self._named.values())) if name is None else self._named.get(name)
        if frame is None:
            return None
        if number is None:
            if len(frame) > 1:
                raise ValueError(f"line {line}: event is empty, but {frame.folder} has several")
            return frame.folder, 0
        if frame.event_numbers != (None,):
            index = self._indices[frame.folder].get(number)
            return None if index is None else (frame.folder, index)
        # In a continuous frame the column may count collisions. In a triggered one, all but one number would be of other events.
        if not frame.calibration.continuous and name is None:
            if self._first_event not in (None, number):
                raise ValueError(
                    f"line {line}: the file has several events, but {frame.folder} has one without a number; keep only its rows"
                )
            self._first_event = number
        return frame.folder, 0


def _check(columns: dict[str, Array], lines: list[int]) -> None:
    def require(name: str, values: Array, holds: Array, demand: str) -> None:
        if not holds.all():
            raise ValueError(f"line {lines[holds.argmin()]}: {name} is {values[holds.argmin()]:g}, but must be {demand}")

    for name, values in columns.items():
        require(name, values, abs(values) < LARGEST, f"less than {LARGEST:g} in size")
    charge, pt = columns["charge"], np.hypot(columns["px"], columns["py"])
    require("charge", charge, np.isin(abs(charge), 1 + np.arange(MOST_CHARGE)), "a whole number of elementary charges other than 0")
    require("the transverse momentum", pt, pt >= SOFTEST, f"at least {SOFTEST} GeV/c")
    require("sigmaPosition", columns["sigmaPosition"], columns["sigmaPosition"] >= 0, "0 or more")
    for name, unit in {"sigmaAngle": "radians", "sigmaMomentum": "a share of the momentum, not in percent"}.items():
        require(name, columns[name], (columns[name] >= 0) & (columns[name] < 1), f"from 0 to below 1, in {unit}")


def _states(columns: dict[str, Array]) -> States:
    """Each in the frame whose x points along its flight. The errors of position and direction are the same in all directions."""
    flight = columns["px"] + 1j * columns["py"]
    place, tgl = (columns["x"] + 1j * columns["y"]) * abs(flight) / flight, columns["pz"] / abs(flight)
    qpt, secant2 = columns["charge"] / abs(flight), 1 + tgl**2
    position2, angle2, momentum2 = (columns[name] ** 2 for name in ERRORS)
    covariance = np.zeros((5, 5, len(qpt)))
    covariance[np.diag_indices(5)] = (
        position2,
        position2 * secant2,
        angle2 * secant2,
        angle2 * secant2**2,
        qpt**2 * (momentum2 + angle2 * tgl**2),
    )
    covariance[4, 3] = qpt * tgl * angle2 * secant2

    records = np.zeros(len(qpt), STATE)
    records["x"], records["alpha"], records["y"], records["z"] = place.real, np.angle(flight), place.imag, columns["z"]
    records["tgl"], records["qpt"], records["cov"] = tgl, qpt, covariance[np.tril_indices(5)].T
    records["charge"], records["ok"] = abs(columns["charge"]), 1
    return States(records)
