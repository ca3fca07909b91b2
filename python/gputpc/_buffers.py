"""Arrays of other libraries, such as CuPy and PyTorch, by way of DLPack."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import check_array
from ._tracks import ArrayOrNone, Omission

if TYPE_CHECKING:
    from ._core import Stretch, Stretches

# DLPack's kinds of device. Those of GPUs have the back ends that can use them, and the number of their default stream.
HOST_KINDS = {1, 3, 11}
GPU_KINDS = {2: (("CUDA", "HIP"), 1), 10: (("HIP",), 0)}


@dataclass(frozen=True, eq=False)
class DeviceClusters:
    """As Clusters, but `records` is any contiguous array with `__dlpack__`, of any dtype, whose bytes are the records.

    With `in_row`, a NumPy array, they are NATIVE_CLUSTER, and else SPACE_POINT.
    """

    records: Any
    in_row: NDArray[np.uint32] | None = None

    def __post_init__(self) -> None:
        if self.in_row is not None:
            check_array("in_row", self.in_row, np.uint32, 2)


@dataclass(frozen=True, eq=False, kw_only=True)
class Buffers:
    """Contiguous arrays for a result: of NumPy, or of any dtype and library with `__dlpack__`. All lie on the host, or all on the device.

    They get the bytes of `Tracks.records`, `Tracks.hits` and `Tracks.extras`.
    """

    tracks: Any
    hits: Any
    extras: Any = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Filled:
    """How much of the Buffers a result has filled, and all else that Tracks would have. `extras` is None if it had a buffer."""

    n_tracks: int
    n_hits: int
    slice_bins: int
    omissions: tuple[Omission, ...]
    warnings: tuple[str, ...]
    extras: ArrayOrNone = field(default=None, repr=False)
    beam: ArrayOrNone = field(default=None, repr=False)
    vertices: ArrayOrNone = field(default=None, repr=False)
    residuals: ArrayOrNone = field(default=None, repr=False)
    found: Any = field(default=None, repr=False)
    compressed: ArrayOrNone = field(default=None, repr=False)


def stretches(clusters: object, buffers: Buffers | None, stream: int, device: dict[str, Any]) -> "Stretches":
    """Where the arrays lie. Their libraries make `stream` wait for the work that they have queued."""
    given = {} if buffers is None else {name: array for name, array in vars(buffers).items() if array is not None or name != "extras"}
    located = {name: _locate(f"the buffer for {name}", array, stream, device, writable=True) for name, array in given.items()}
    if len({on_device for _, _, on_device in located.values()}) > 1:
        raise ValueError("the buffers must all lie on the host, or all on the device")
    if empty := [name for name, (_, size, _) in located.items() if size == 0]:
        raise ValueError(f"the buffer for {empty[0]} is empty")
    records = _locate("records", clusters.records, stream, device, writable=False) if isinstance(clusters, DeviceClusters) else None
    absent = (0, 0, False)
    return records, located.get("tracks", absent), located.get("extras", absent), located.get("hits", absent), stream


def _locate(name: str, array: Any, stream: int, device: dict[str, Any], *, writable: bool) -> "Stretch":
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"{name} must be an array with __dlpack__, not {type(array).__name__}")
    kind, index = array.__dlpack_device__()
    backends, default_stream = GPU_KINDS.get(kind, ((), 0))
    if kind not in HOST_KINDS and (device["backend"] not in backends or device["index"] != index):
        raise ValueError(f"{name} lies on another device than the tracker's, which is {device['backend']} {device['index']}")
    try:
        if isinstance(array, np.ndarray):  # DLPack has no structured dtypes
            exported = np.frombuffer(array, np.uint8)
        else:
            exported = array.__dlpack__() if kind in HOST_KINDS else array.__dlpack__(stream=stream or default_stream)
        return *(_core.writable_stretch if writable else _core.stretch)(exported), kind not in HOST_KINDS
    except (TypeError, ValueError, BufferError) as error:
        raise ValueError(f"{name} must be contiguous{' and writable' if writable else ''}") from error
