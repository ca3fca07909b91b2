"""Clusters or raw data in, tracks out."""

import numbers
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._buffers import Buffers, DeviceClusters, Filled, stretches
from ._call import Call
from ._checks import Array, PathLike, check_type, numbers_for, whole_number
from ._clusters import NATIVE_CLUSTER, Clusters, Restored
from ._collisions import Collisions, collision_records
from ._detector import Calibration, Detector, SettingValue, check_maps, sectors_and_rows
from ._log import LOGGER, log
from ._raw import DIGIT, Digits, Input, Pages, input_arrays
from ._records import HYPOTHESIS, STATE
from ._states import States, target_records
from ._tracks import Tracks, packed, track_arrays, tracks_from

if TYPE_CHECKING:
    from ._core import ClusterArrays


@dataclass(frozen=True, kw_only=True)
class Device:
    """A processor that a back end can use. `platform` counts only for OpenCL."""

    backend: str
    platform: int
    index: int
    name: str
    memory_bytes: int
    is_gpu: bool


@dataclass(frozen=True, kw_only=True)
class Setting:
    """The declaration of a cut or switch. One whose default is "auto" is derived from the detector, unless it is given a number."""

    name: str
    is_integer: bool
    default: SettingValue
    least: float
    most: float
    unit: str
    help: str


def devices() -> list[Device]:
    """The devices of all back ends that work on this machine."""
    return [Device(**fields) for fields in _core.devices()]


def settings() -> dict[str, Setting]:
    """All settings, by name."""
    return {fields["name"]: Setting(**fields) for fields in _core.settings()}


class Tracker:
    """Reconstructs one frame after another. It releases the GIL while it works, and logs to the logger "gputpc".

    `backend` is "AUTO", "GPU", "CPU", "CUDA", "HIP" or "OCL". `settings` maps names to values, or is a JSON file or a result.
    They win over the calibration's own `settings`.
    `memory_limit` is in bytes on the device. Threads that share a tracker take turns; trackers of their own run side by side.
    `submit` works on `in_flight` frames per device at once and, with `all_devices`, on all GPUs of the back end.
    """

    def __init__(
        self,
        detector: Detector,
        calibration: Calibration,
        *,
        backend: str = "AUTO",
        settings: Mapping[str, SettingValue] | PathLike | None = None,
        device: int | None = None,
        platform: int | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
        in_flight: int | None = None,
        all_devices: bool = False,
    ) -> None:
        check_type("backend", backend, str)
        self._lock = threading.RLock()
        check_type("calibration", calibration, Calibration)
        self._calibration_settings = dict(calibration.settings)
        self._own_settings = dict(settings) if isinstance(settings, Mapping) else {} if settings is None else Path(settings).absolute()
        self._settings = _settings_from(calibration.settings, self._own_settings)
        self._core = _core.Tracker(
            backend,
            whole_number("device", device, absent=-1),
            whole_number("platform", platform, absent=-1),
            whole_number("threads", threads, absent=0, least=1),
            whole_number("memory_limit", memory_limit, absent=0, least=1, most=2**63 - 1),
            self._settings,
            log,
        )
        check_type("all_devices", all_devices, bool)
        self._core.set_concurrency(whole_number("in_flight", in_flight, absent=0, least=1), all_devices)
        self._submitted: dict[int, Call] = {}
        self._device = self._core.device()
        asked = [name for name, setting in {"beam": "atBeam", "residuals": "residuals"}.items() if self._settings.get(setting)]
        self._expected_arrays = {"extras", *asked}
        weakref.finalize(self, _finish, self._core, self._submitted)
        LOGGER.info("running on %s: %s", self.device.backend, self.device.name)
        self.configure(detector=detector, calibration=calibration)

    @property
    def device(self) -> Device:
        """Where the tracker runs."""
        return Device(**self._device)

    @property
    def settings(self) -> dict[str, SettingValue]:
        """The value of every setting."""
        values = ((setting, self._settings.get(name)) for name, setting in settings().items())
        return {setting.name: "auto" if setting.default == "auto" and value == _core.AUTO else value for setting, value in values}

    def configure(self, detector: Detector, calibration: Calibration) -> None:
        """Changes the detector or its calibration for the frames that follow. After an error the earlier ones still hold.

        A tracker's settings are fixed, so it refuses a calibration that brings others.
        """
        check_maps(detector, calibration)
        self._check_settings_of(calibration)
        with self._lock:
            self._core.configure(detector, calibration)
            self._detector, self._calibration = detector, calibration

    def process(self, clusters: Input | DeviceClusters, *, collisions: Collisions | None = None, stream: int | None = None) -> Tracks:
        """Finds and fits the tracks. Their read-only arrays stay valid beyond later calls and the tracker itself.

        In Digits or Pages it first finds the clusters, which become `tracks.found`. With the setting clustersOnly it stops there.
        `collisions` are those that another detector has seen, and need the setting atBeam: a CSV file, or a mapping or a structured
        array with its columns `time0`, `sigmaTime0` and perhaps `z` and `sigmaZ`.
        With arrays on a GPU it begins after the work on `stream`, the address of a CUDA or HIP stream, or else on the default one.
        """
        with self._lock:
            call = self._call(clusters, collisions, None, stream)
            return call.tracks(self._core.process(*call.arguments)[0])

    def process_into(
        self, clusters: Input | DeviceClusters, buffers: Buffers, *, collisions: Collisions | None = None, stream: int | None = None
    ) -> Filled:
        """As `process`, but the result fills the start of the caller's buffers. If one is too small, the error names the sizes."""
        check_type("buffers", buffers, Buffers)
        with self._lock:
            call = self._call(clusters, collisions, buffers, stream)
            return call.filled(self._core.process(*call.arguments))

    def process_batch(self, events: Iterable[Input], *, collisions: Sequence[Collisions | None] | None = None) -> list[Tracks]:
        """Gives for each event what `process` would, and tracks small triggered ones in one launch. If one is refused, all are."""
        given = list(events)
        if collisions is not None and len(collisions) != len(given):
            raise ValueError(f"collisions must have an entry for each of the {len(given)} events, not {len(collisions)}")
        if any(isinstance(event, DeviceClusters) for event in given):
            raise TypeError("the events of a batch must be Clusters, Digits or Pages")
        with self._lock:
            calls = [self._call(event, None if collisions is None else collisions[i], None, None) for i, event in enumerate(given)]
            found = self._core.process_batch([call.arguments[:2] for call in calls])
        return [call.tracks(arrays) for call, arrays in zip(calls, found, strict=True)]

    def submit(
        self,
        clusters: Input | DeviceClusters,
        buffers: Buffers | None = None,
        *,
        collisions: Collisions | None = None,
        stream: int | None = None,
    ) -> int:
        """Queues a frame with the present calibration, and returns its ticket at once. Leave its arrays alone until `wait` returns."""
        if buffers is not None:
            check_type("buffers", buffers, Buffers)
        with self._lock:
            call = self._call(clusters, collisions, buffers, stream)
            ticket = self._core.submit(*call.arguments)
            self._submitted[ticket] = call
        return ticket

    def wait(self, ticket: int) -> Tracks | Any:
        """Gives, or raises, what `process` would have, or with buffers `process_into`. Each ticket serves once, in any order."""
        with self._lock:
            call = self._submitted.pop(self._checked(ticket))
            result = self._core.wait(ticket, call.arguments[2])
        return call.tracks(result[0]) if call.buffers is None else call.filled(result)

    def is_finished(self, ticket: int) -> bool:
        """Whether `wait` would return at once."""
        with self._lock:
            return self._core.is_finished(self._checked(ticket))

    def decode(self, raw: Digits | Pages, sector: int) -> Digits:
        """The digits of one sector, by row, time and pad. It skips broken pages, which `process` counts."""
        if not isinstance(raw, Digits | Pages):
            raise TypeError(f"raw must be of type Digits or Pages, not {type(raw).__name__}")
        with self._lock:
            return Digits(self._core.decode(input_arrays(raw), whole_number("sector", sector, absent=-1)).view(DIGIT))

    def decompress(self, data: bytes | Array) -> Restored:
        """Restores `Tracks.compressed`, `Frame.read_compressed()` or the content of a file of one event. It logs any damage.

        The clusters may be those of another detector than the tracker's. Their `in_row` then has one line for all sectors.
        """
        with self._lock:
            records, in_row, dropped, damage = self._core.decompress(np.frombuffer(data, np.uint8))
            sectors, rows = sectors_and_rows(self._detector)
        for line in damage:
            LOGGER.warning("%s", line)
        clusters = Clusters(records.view(NATIVE_CLUSTER), in_row.reshape(sectors if len(in_row) == sectors * rows else 1, -1))
        return Restored(clusters, dropped, tuple(damage))

    def refit(
        self,
        clusters: Input,
        tracks: Tracks,
        *,
        time0: ArrayLike | None = None,
        time0_error: ArrayLike | None = None,
        mass: ArrayLike | None = None,
        charge: ArrayLike | None = None,
        collisions: Collisions | None = None,
        track_par_cov: bool = False,
        outward: bool = False,
        both_ends: bool = False,
        reset_covariance: bool = True,
    ) -> Tracks:
        """Fits tracks again with the present calibration. A track whose fit fails keeps its values and loses TrackFlag.OK.

        `time0`, `time0_error`, `mass` and `charge` (without its sign) are what the fit assumes: one value for all tracks, or one for
        each. A time0 of NaN, or a mass or charge of 0, leaves that to the fit. A selection of tracks costs only its share of the time.
        `track_par_cov` uses ALICE's general track class in place of the fit's own model. `outward` renews the outer parameters in
        place of the inner ones, and `both_ends` renews both.
        """
        check_type("tracks", tracks, Tracks)
        switches = {"track_par_cov": track_par_cov, "outward": outward, "reset_covariance": reset_covariance, "both_ends": both_ends}
        for name, switch in switches.items():
            check_type(name, switch, bool)
        hypotheses = _hypotheses(len(tracks), time0=time0, time0_error=time0_error, mass=mass, charge=charge).view(np.uint8)
        known = collision_records(collisions).view(np.uint8)
        own = track_arrays(packed(replace(tracks, residuals=None)))
        with self._lock:
            refitted = self._core.refit(self._arrays(clusters), known, own, hypotheses, **switches)
            return tracks_from(refitted, self._expected_arrays, sectors_and_rows(self._detector)[0])

    def carry(
        self,
        tracks: Tracks | States,
        *,
        radius: ArrayLike | None = None,
        point: ArrayLike | None = None,
        normal: ArrayLike | None = None,
        line: ArrayLike | None = None,
    ) -> States:
        """Carries tracks forward or back through the field, the gas and the detector's material. `Tracks` start at their first cluster.

        The target is the cylinder of `radius` about the z axis, the closest approach to `point` (x, y, z) or to the `line` through
        (x, y) along z, or the plane through `point` with `normal`. Each is one for all tracks, or one for each.
        """
        if not isinstance(tracks, Tracks | States):
            raise TypeError(f"tracks must be of type Tracks or States, not {type(tracks).__name__}")
        states = tracks.states() if isinstance(tracks, Tracks) else tracks
        targets = target_records(len(states), radius, point, normal, line)
        with self._lock:
            return States(self._core.carry(states.records.view(np.uint8), targets.view(np.uint8)).view(STATE))

    def write_result(self, folder: PathLike, clusters: Input, tracks: Tracks) -> None:
        """Writes tracks as `gputpc run` does, with a record of this tracker's settings and a hash of their input."""
        check_type("tracks", tracks, Tracks)
        with self._lock:
            self._core.write_result(Path(folder), track_arrays(tracks), self._detector, self._calibration, self._arrays(clusters))

    def empty_pinned(self, size: int, dtype: DTypeLike) -> Array:
        """An uninitialised array in pinned memory, from which clusters reach a GPU several times faster."""
        record = np.dtype(dtype)
        count = whole_number("size", size, absent=0)
        with self._lock:
            return self._core.allocate_pinned(count * record.itemsize).view(record)

    def _checked(self, ticket: int) -> int:
        check_type("ticket", ticket, int)
        if ticket not in self._submitted:
            raise ValueError(f"ticket {ticket} is not one of this tracker's frames in flight")
        return ticket

    def _check_settings_of(self, calibration: Calibration) -> None:
        if calibration.settings == self._calibration_settings:
            return
        wanted = _settings_from(calibration.settings, self._own_settings)
        if others := [name for name in settings() if wanted.get(name) != self._settings.get(name)]:
            raise ValueError(f"this calibration comes with other settings than the tracker has ({', '.join(others)}); make a new Tracker")

    def _check_rows(self, in_row: Array | None) -> None:
        shape = sectors_and_rows(self._detector)
        if in_row is not None and in_row.shape not in (shape, (1, shape[0] * shape[1])):
            raise ValueError(f"in_row must have the detector's shape {shape}, not {in_row.shape}")

    def _arrays(self, clusters: Input) -> "ClusterArrays":
        if not isinstance(clusters, Digits | Pages):
            check_type("clusters", clusters, Clusters)
            self._check_rows(clusters.in_row)
        return input_arrays(clusters)

    def _call(self, clusters: Input | DeviceClusters, collisions: Collisions | None, buffers: Buffers | None, stream: int | None) -> Call:
        if isinstance(clusters, DeviceClusters):
            self._check_rows(clusters.in_row)
            arrays: ClusterArrays = (np.zeros(0, np.uint8), clusters.in_row, None)
        else:
            arrays = self._arrays(clusters)
        places = stretches(clusters, buffers, whole_number("stream", stream, absent=0, most=2**64 - 1), self._device)
        arguments = (arrays, collision_records(collisions).view(np.uint8), places)
        return Call(clusters, buffers, arguments, self._expected_arrays, sectors_and_rows(self._detector)[0])


def _finish(core: _core.Tracker, submitted: dict[int, Call]) -> None:
    """No array may go before its frame has ended."""
    for ticket, call in submitted.items():
        with suppress(_core.Error):
            core.wait(ticket, call.arguments[2])


def _hypotheses(tracks: int, **columns: ArrayLike | None) -> Array:
    """A record for each track, or none if nothing is given."""
    given = {name: numbers_for(name, column, tracks) for name, column in columns.items() if column is not None}
    if "time0_error" in given and "time0" not in given:
        raise TypeError("time0_error needs time0")
    records = np.zeros(tracks if given else 0, HYPOTHESIS)
    records["time0"] = np.nan
    for name, values in given.items():
        records[name.replace("_error", "Error")] = values
    return records


def _settings_from(*sources: Mapping[str, SettingValue] | Path) -> _core.Settings:
    """A later source wins."""
    chosen = _core.Settings()
    for source in sources:
        if isinstance(source, Path):
            chosen.load(source)
            continue
        for name, value in source.items():
            check_type("a setting's name", name, str)
            if value == "auto" and name in settings() and settings()[name].default == "auto":
                chosen.set(name, _core.AUTO)
            else:
                check_type(f"the setting {name}", value, numbers.Real)
                chosen.set(name, float(value))
    return chosen
