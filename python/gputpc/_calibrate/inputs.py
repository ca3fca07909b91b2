"""The frames to calibrate from, and the state that they start with."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from .._checks import PathLike
from .._core import Error
from .._detector import SettingValue
from .._frame import Frame, frames_in
from .._tracker import Tracker
from .model import State
from .tracker_model import RESPONSE_SETTINGS, declared

OWN_OF_A_FRAME = ("bz", "time_bins")
NOT_CALIBRATION = ("atBeam", "residuals", "clustersOnly")  # they choose the output


def open_frames(sources: Sequence[Path]) -> list[Frame]:
    """Each source is a frame, or a folder of frames. One calibration must suit them all."""
    frames = [Frame(folder) for source in sources for folder in frames_in(source)]
    if scaled := next((frame for frame in frames if frame.scales_correction), None):
        raise Error(f"{scaled.folder}: it scales its correction or adds a second one, which would be done to the fitted map again")
    for frame in frames[1:]:
        if differing := _first_difference(frames[0], frame):
            raise Error(f"{frame.folder}: its {differing} differs from that of {frames[0].folder}; calibrate them apart")
    return frames


def first_state(frame: Frame, settings: Mapping[str, SettingValue] | PathLike | None) -> State:
    chosen = Tracker(frame.detector, frame.calibration, backend="CPU", settings=settings, threads=1).settings
    numbers = {name: value for name, value in chosen.items() if value != "auto" and name not in NOT_CALIBRATION}
    changed = {name: float(value) for name, value in numbers.items() if not _is_default(name, float(value))}
    response = {RESPONSE_SETTINGS[name]: changed.pop(name) for name in RESPONSE_SETTINGS.keys() & changed}
    return State(replace(frame.detector, response=replace(frame.detector.response, **response)), frame.calibration, changed)


def _is_default(name: str, value: float) -> bool:
    default = declared(name).default
    return default != "auto" and np.float32(default) == np.float32(value)


def _first_difference(first: Frame, other: Frame) -> str | None:
    if first.detector != other.detector:
        return "detector"
    for field in fields(first.calibration):
        if field.name not in OWN_OF_A_FRAME and not np.array_equal(*(getattr(frame.calibration, field.name) for frame in (first, other))):
            return field.name.replace("_", " ")
    return None
