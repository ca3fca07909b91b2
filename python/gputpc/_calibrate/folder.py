"""The calibration folder. It holds what differs from the frames, and lists its own files, which alone may be replaced."""

import hashlib
import json
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from .._core import Error
from .._files import replacing
from .._frame import Frame
from .model import State
from .tracker_model import declared

MAIN_FILE, PAGE = "calibration.json", "calibration.html"
GENERATOR = "gputpc calibrate"
NUMBERS = {"drift_per_bin": "driftPerBin", "time_offset": "timeOffset"}
ARRAYS = {"correction": "correction", "dead_pads": "deadPads", "row_gain": "rowGain", "pad_noise": "noise"}
GAS = {"diffusion_t": "diffusionT", "diffusion_l": "diffusionL"}
RESPONSE = {
    "charge_per_electron": "chargePerElectron",
    "electrons_per_cm": "electronsPerCm",
    "pad_width2": "padWidth2",
    "time_width2": "timeWidth2",
    "dedx_of_mip": "dEdxOfMip",
    "dedx_plateau": "dEdxPlateau",
    "dedx_exponent": "dEdxExponent",
    "noise": "noise",
    "tail": "tail",
}
FILES = (PAGE, *(f"{key}.npy" for key in ARRAYS.values()))


def check_folder(folder: Path) -> None:
    """Refuses one in which a file of the user's has a name that a calibration uses."""
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise Error(f"{folder}: it is not a folder")
    own = _earlier_files(folder)
    for name in (MAIN_FILE, *FILES):
        file = folder / name
        is_own = own is not None and file.is_file() and (name == MAIN_FILE or own.get(name) == _digest(file))
        if file.is_symlink() or (file.exists() and not is_own):
            raise Error(f"{file}: gputpc did not write this file, and will not replace it; choose another --output")


def write_folder(folder: Path, frame: Frame, state: State, record: dict[str, Any], write_page: Callable[[Path], None]) -> None:
    """`record` goes under the key `user`. No file appears before all are complete."""
    check_folder(folder)
    description, files = _description(frame, state), {}
    with ExitStack() as stack:
        main = stack.enter_context(replacing(folder / MAIN_FILE))  # the last to take its place
        for name, key in ARRAYS.items():
            array = getattr(state.calibration, name)
            if array is not None and not np.array_equal(array, getattr(frame.calibration, name)):
                description[key] = f"{key}.npy"
                files[f"{key}.npy"] = stack.enter_context(replacing(folder / f"{key}.npy"))
                with files[f"{key}.npy"].open("wb") as stream:
                    np.save(stream, array)
        files[PAGE] = stack.enter_context(replacing(folder / PAGE))
        write_page(files[PAGE])
        digests = {name: _digest(file) for name, file in files.items()}
        description["user"] = {"generator": GENERATOR, "version": _core.version(), "files": digests, **record}
        main.write_text(json.dumps(description, indent=1, allow_nan=False) + "\n")
    for stale in set(FILES) - files.keys():
        (folder / stale).unlink(missing_ok=True)


def _description(frame: Frame, state: State) -> dict[str, Any]:
    def changed(keys: dict[str, str], given: object, calibrated: object) -> dict[str, Any]:
        return {key: _short(getattr(calibrated, name)) for name, key in keys.items() if getattr(calibrated, name) != getattr(given, name)}

    detector = changed(GAS, frame.detector, state.detector)
    if response := changed(RESPONSE, frame.detector.response, state.detector.response):
        detector["response"] = response
    settings = {name: int(value) if declared(name).is_integer else _short(value) for name, value in sorted(state.settings.items())}
    made_for = {
        "sectorsPerSide": frame.detector.sectors_per_side,
        "rows": len(frame.detector.rows),
        "halfLength": _short(frame.detector.half_length),
    }
    parts = {key: part for key, part in {"detector": detector, "settings": settings}.items() if part}
    return {"format": 1, "madeFor": made_for, **changed(NUMBERS, frame.calibration, state.calibration), **parts}


def _short(value: float) -> float:
    """With the fewest digits that give the tracker the same float32."""
    return float(str(np.float32(value)))


def _earlier_files(folder: Path) -> dict[str, str] | None:
    """The digests by name, if an earlier calibration lies there."""
    try:
        user = json.loads((folder / MAIN_FILE).read_bytes())["user"] if (folder / MAIN_FILE).is_file() else {}
        return dict(user["files"]) if user["generator"] == GENERATOR else None
    except (ValueError, KeyError, TypeError):
        return None


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
