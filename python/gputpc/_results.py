"""Finds the tracks that belong to an event, below a folder that the user names."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import _core
from ._clusters import Clusters
from ._detector import sectors_and_rows
from ._frame import Frame, input_hash
from ._raw import Input
from ._tracks import Tracks, notable_omissions, read_result

COVARIANCE_DIAGONAL = {"y": 0, "z": 2, "snp": 5, "tgl": 9, "qpt": 14}


class Origin(NamedTuple):
    """What a result records of its input."""

    frame: Path | None
    calibration: Path | None
    input_hash: str


class CalibratedFrames:
    """A frame as each calibration folder makes it."""

    def __init__(self, plain: Frame) -> None:
        self.plain = plain
        self._opened: dict[Path | None, Frame | None] = {None: plain}

    def __getitem__(self, calibration: Path | None) -> Frame | None:
        """None if the folder is gone, or does not suit the frame."""
        if calibration not in self._opened:
            try:
                self._opened[calibration] = Frame(self.plain.folder, calibration=calibration)
            except _core.Error:
                self._opened[calibration] = None
        return self._opened[calibration]


class Event:
    """One event of a frame, which knows the results that were made from it."""

    def __init__(self, frames: CalibratedFrames, index: int, given: Input) -> None:
        self.frames, self.given = frames, given
        number = frames.plain.event_numbers[index]
        self.number = "" if number is None else str(number)
        self._hashes: dict[Frame, str] = {}

    def is_input_of(self, origin: Origin | None) -> bool:
        """Arrays without a result.json have to be taken on trust."""
        if origin is None:
            return True
        frame = self._frame_for(origin)
        if frame not in self._hashes:
            self._hashes[frame] = input_hash(frame, self.given)
        return self._hashes[frame] == origin.input_hash

    def open(self, result: Path) -> tuple[Frame, Clusters, Tracks, list[str]]:
        """The frame with the calibration that made the result, its clusters and tracks, and warnings.

        Another input is no error, as the same clusters with two descriptions are worth comparing.
        """
        (tracks, count), origin = read_result(result), _origin(result)
        clusters = self.given if isinstance(self.given, Clusters) else self._found_clusters(result, tracks)
        _check_tracks(result, tracks, count, clusters)
        doubts = [] if origin is None or self.is_input_of(origin) else [self._doubt_about(origin)]
        omissions = map(str, notable_omissions(tracks.omissions, len(clusters)))
        return self._frame_for(origin), clusters, tracks, [f"{result}: {doubt}" for doubt in (*doubts, *tracks.warnings, *omissions)]

    def _found_clusters(self, result: Path, tracks: Tracks) -> Clusters:
        shape = sectors_and_rows(self.frames.plain.detector)
        if tracks.found is None or tracks.found.in_row.size != shape[0] * shape[1]:
            raise _core.Error(f"{result}: the frame holds raw data, but this result has no clusters.dump for its detector")
        return Clusters(tracks.found.records, tracks.found.in_row.reshape(shape))

    def _frame_for(self, origin: Origin | None) -> Frame:
        return self.frames[origin.calibration if origin else None] or self.frames.plain

    def _doubt_about(self, origin: Origin) -> str:
        if self.frames[origin.calibration] is None:
            return f"its calibration {origin.calibration} is gone or does not suit the frame, so it is shown with the frame's own values"
        source = f"the frame and {origin.calibration} have" if origin.calibration else "the frame has"
        return f"it was made from other clusters, or another description, than {source} now"


class Output:
    """A result's folder, or the --output folder of `gputpc run`. The latter may have a frame's results under any name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._recorded: dict[str, dict[Path | None, dict[Path, Origin]]] = {}  # [event's number][frame's folder][result]

    def usual_place(self, event: Event) -> Path:
        return self.folder / event.frames.plain.folder.name / event.number

    def find(self, event: Event, *, is_only_frame: bool = True) -> Path | None:
        """Takes a result with the event's input hash if there is one, else one that is of its frame or named after it."""
        frame = event.frames.plain
        places = 1 if not is_only_frame else 2 if len(frame) > 1 else 3  # a folder must not serve two events
        by_name = [self.usual_place(event), self.folder / event.number, self.folder][:places]
        named = [folder for folder in by_name if (folder / "tracks.npy").exists()]
        if named and event.is_input_of(_origin(named[0])):
            return named[0]
        recorded = self._recorded_results(event.number)
        of_frame = recorded.get(frame.folder, {})
        same = [folder for folder, origin in of_frame.items() if event.is_input_of(origin)]
        if not same and is_only_frame:  # the frame may have been moved or copied; in a pool, its copy would count twice
            same = sorted(folder for results in recorded.values() for folder, origin in results.items() if event.is_input_of(origin))
        found = same or list(of_frame) or named[:1]
        if len(found) > 1:
            raise _core.Error(f"{found[0]} and {found[1]} are both results of {frame.folder}; name one of them")
        return found[0] if found else None

    def _recorded_results(self, number: str) -> dict[Path | None, dict[Path, Origin]]:
        if number not in self._recorded:
            results = self._recorded[number] = {}
            for folder in sorted(self.folder.glob("[!.]*")):
                if origin := _origin(folder / number):
                    results.setdefault(origin.frame, {})[folder / number] = origin
        return self._recorded[number]


def _origin(result: Path) -> Origin | None:
    fields = _core.result_origin(result)
    return Origin(*fields) if fields else None


def no_result(folder: Path | str) -> _core.Error:
    return _core.Error(f"{folder}: there is no tracks.npy. TRACKS is a result's folder, or the --output folder of `gputpc run`")


def _check_tracks(folder: Path, tracks: Tracks, cluster_count: int | None, clusters: Clusters) -> None:
    """Refuses tracks that cannot have come from these clusters, or that no figure could be made of."""
    faults = {
        f"the tracks were made from {cluster_count} clusters, but the event has {len(clusters)}": cluster_count
        not in (None, len(clusters)),
        f"a hit names a cluster beyond the event's {len(clusters)}": (tracks.hits >= len(clusters)).any(),
        "a track has no hits": (tracks["nHits"] == 0).any(),
        "a track has a negative variance": (tracks["cov"][:, list(COVARIANCE_DIAGONAL.values())] < 0).any(),
        "a track's snp lies beyond 1": (np.abs(tracks["snp"]) > 1).any(),
    }
    for cause, found in faults.items():
        if found:
            raise _core.Error(f"{folder}: {cause}")
