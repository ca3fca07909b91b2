"""Calibration folders and scaled corrections, for descriptions that are in memory."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import PathLike, check_array
from ._detector import Calibration, Detector, calibration_from, check_maps, detector_from


def apply_calibration(folder: PathLike, detector: Detector, calibration: Calibration) -> tuple[Detector, Calibration]:
    """Both, with the values of a calibration folder in place of their own. The folder's settings come with the calibration."""
    check_maps(detector, calibration)
    detector_fields, calibration_fields = _core.apply_calibration(Path(folder), detector, calibration)
    return detector_from(detector_fields), with_settings_of(folder, calibration_from(calibration_fields, detector))


def combine_corrections(
    first: NDArray[np.float32], scale: float, second: NDArray[np.float32] | None = None, second_scale: float = 1.0
) -> NDArray[np.float32]:
    """scale * first + second_scale * second, on the finer knots of each axis. The result is read-only."""
    for name, shifts in {"first": first, "second": first if second is None else second}.items():
        check_array(name, shifts, np.float32, 5)
        if shifts.shape[:2] != first.shape[:2] or shifts.shape[4] != 3 or not shifts.size:
            sectors, rows = first.shape[:2]
            raise ValueError(f"{name} must have the shape ({sectors}, {rows}, pad knots, drift knots, 3), not {shifts.shape}")
    combined, *knots = _core.combine_corrections(first, scale, second, second_scale)
    return combined.reshape(*first.shape[:2], *knots, 3)


def with_settings_of(folder: PathLike, calibration: Calibration) -> Calibration:
    """It keeps only the settings that differ from their defaults."""
    file = _core.calibration_file(Path(folder))
    defaults, loaded = _core.Settings(), _core.Settings()
    loaded.load(file)
    names = (setting["name"] for setting in _core.settings())
    changed = {name: loaded.get(name) for name in names if loaded.get(name) != defaults.get(name)}
    return replace(calibration, settings=changed, folder=file.parent.resolve())
