"""TPC track reconstruction on CPUs and GPUs. Units: cm, kG, GeV/c, radians, time bins.

    frame = gputpc.Frame("event")
    tracks = gputpc.Tracker(frame.detector, frame.calibration).process(frame[0])
    print(tracks.pt)

The names in `__all__` are public. Modules that start with an underscore are internal.
"""

from . import _core
from ._buffers import Buffers, DeviceClusters, Filled
from ._calibrate.model import Finding
from ._calibrate.run import Calibrated, calibrate
from ._calibrations import apply_calibration, combine_corrections
from ._clusters import NATIVE_CLUSTER, SPACE_POINT, Clusters, Restored
from ._collisions import read_collisions
from ._core import Error
from ._detector import Calibration, Detector, FieldMap, MaterialLayer, PadRow, Response
from ._frame import Frame
from ._raw import DIGIT, Digits, Pages
from ._records import EXTRAS, TRACK, Species, TrackFlag
from ._states import States
from ._tracker import Device, Setting, Tracker, devices, settings
from ._tracks import Omission, Tracks

__version__ = _core.version()

__all__ = [
    "DIGIT",
    "EXTRAS",
    "NATIVE_CLUSTER",
    "SPACE_POINT",
    "TRACK",
    "Buffers",
    "Calibrated",
    "Calibration",
    "Clusters",
    "Detector",
    "Device",
    "DeviceClusters",
    "Digits",
    "Error",
    "FieldMap",
    "Filled",
    "Finding",
    "Frame",
    "MaterialLayer",
    "Omission",
    "PadRow",
    "Pages",
    "Response",
    "Restored",
    "Setting",
    "Species",
    "States",
    "TrackFlag",
    "Tracker",
    "Tracks",
    "apply_calibration",
    "calibrate",
    "combine_corrections",
    "devices",
    "read_collisions",
    "settings",
]
