"""Frames on disk, read by the same code as in the program."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from . import _core
from ._calibrations import with_settings_of
from ._checks import Array, PathLike
from ._clusters import NATIVE_CLUSTER, SPACE_POINT, Clusters
from ._detector import Calibration, Detector, calibration_from, detector_from, sectors_and_rows
from ._log import LOGGER
from ._raw import Input, input_arrays, raw_from

# Any stands for Digits and Pages, so that a caller who knows the frame need not prove to a type checker what it holds.
FrameEvent: TypeAlias = Clusters | Any
MARKS = ("frame.json", "settings.dump")  # of a frame's folder


class Frame:
    """A folder with a frame.json, one of O2's dump folders or a compressed file: a sequence of events, each read when it is asked for.

    An event is Clusters, Digits or Pages, as the frame holds it.
    `calibration` names a calibration folder, whose values then replace the frame's. Its settings reach a Tracker with `.calibration`.
    `scales_correction` is true where the frame scales its correction or adds a second one; `.calibration.correction` is their sum.
    `event_numbers` has each event's number, or None for the only event of a frame without numbers.
    `warnings` has doubts about how the files were read. They are logged too.
    """

    def __init__(self, folder: PathLike, *, calibration: PathLike | None = None) -> None:
        self._core = _core.Frame(Path(folder), None if calibration is None else Path(calibration))
        self.folder: Path = self._core.folder()
        self.detector: Detector = detector_from(self._core.detector())
        self.calibration: Calibration = calibration_from(self._core.calibration(), self.detector)
        if calibration is not None:
            self.calibration = with_settings_of(calibration, self.calibration)
        self.scales_correction: bool = self._core.scales_correction()
        self.is_compressed: bool = self._core.is_compressed()
        self.event_numbers: tuple[int | None, ...] = tuple(map(self._core.event_number, range(self._core.event_count())))
        self.warnings: tuple[str, ...] = tuple(self._core.warnings())
        for warning in self.warnings:
            LOGGER.warning("%s: %s", self.folder, warning)

    def __len__(self) -> int:
        return len(self.event_numbers)

    def __getitem__(self, index: int) -> FrameEvent:
        return read_event(self, self._checked(index))[0]

    def read_compressed(self, index: int = 0) -> Array:
        """An event of a compressed file, for `Tracker.decompress`, which may run on a GPU and restores what is left of a damaged one."""
        return self._core.read_compressed(self._checked(index))

    def __iter__(self) -> Iterator[FrameEvent]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        calibration = f", calibration={str(self.calibration.folder)!r}" if self.calibration.folder else ""
        return f"Frame({str(self.folder)!r}{calibration})"

    def _checked(self, index: int) -> int:
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no index {index} among the frame's {len(self)} event(s)")
        return range(len(self))[index]


def read_event(frame: Frame, index: int) -> tuple[Input, Array]:
    """The clusters and, for a CSV with an `event` column, their places among all points of the file. Else the latter is empty."""
    records, in_row, places, raw = frame._core.read(index)
    if raw:
        return raw_from(raw), places
    if not len(in_row):
        return Clusters(records.view(SPACE_POINT)), places
    return Clusters(records.view(NATIVE_CLUSTER), in_row.reshape(sectors_and_rows(frame.detector))), places


def input_hash(frame: Frame, given: Input) -> str:
    """What the result of one of the frame's events records as its `inputHash`."""
    return frame._core.input_hash(input_arrays(given))


def frames_in(source: Path) -> list[Path]:
    """A frame itself, or the frames in a folder of them."""
    is_frame = any((source / mark).exists() for mark in MARKS)
    return ([] if is_frame else sorted({file.parent for mark in MARKS for file in source.glob(f"*/{mark}")})) or [source]
