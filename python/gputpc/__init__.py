"""TPC track reconstruction on CPUs and GPUs. Units: cm, kG, GeV/c, radians, time bins.

    frame = gputpc.Frame("event")
    tracks = gputpc.Tracker(frame.detector, frame.calibration).process(frame[0])
    print(tracks.pt)

The names in `__all__` are public. Modules that start with an underscore are internal.
"""

from . import _core
from ._clusters import NATIVE_CLUSTER, SPACE_POINT, Clusters
from ._core import Error
from ._detector import Calibration, Detector, FieldMap, PadRow, Response
from ._frame import Frame
from ._tracker import Device, Setting, Tracker, devices, settings
from ._tracks import TRACK, Omission, TrackFlag, Tracks

__version__ = _core.version()

__all__ = [
    "NATIVE_CLUSTER",
    "SPACE_POINT",
    "TRACK",
    "Calibration",
    "Clusters",
    "Detector",
    "Device",
    "Error",
    "FieldMap",
    "Frame",
    "Omission",
    "PadRow",
    "Response",
    "Setting",
    "TrackFlag",
    "Tracker",
    "Tracks",
    "devices",
    "settings",
]
