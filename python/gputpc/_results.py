"""Finds the tracks that belong to an event, below a folder that the user names."""

from pathlib import Path

import numpy as np

from . import _core
from ._clusters import Clusters
from ._frame import Frame
from ._tracks import Tracks, read_result

COVARIANCE_DIAGONAL = {"y": 0, "z": 2, "snp": 5, "tgl": 9, "qpt": 14}


class Output:
    """A result's folder, or the --output folder of `gputpc run`. The latter may have a frame's results under any name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._recorded: dict[str, dict[Path | str, list[Path]]] = {}  # [event's number][frame's folder, or hash of the input]

    def usual_place(self, frame: Frame, index: int) -> Path:
        return self.folder / frame.folder.name / _number(frame, index)

    def find(self, frame: Frame, index: int, content: str, *, is_only_frame: bool = True) -> Path | None:
        """Takes a result with the event's input hash `content` if there is one, else one that is of its frame or named after it."""
        number = _number(frame, index)
        places = 1 if not is_only_frame else 2 if len(frame) > 1 else 3  # a folder must not serve two events
        by_name = [self.usual_place(frame, index), self.folder / number, self.folder][:places]
        named = [folder for folder in by_name if (folder / "tracks.npy").exists()]
        if named and _is_of_input(named[0], content):
            return named[0]
        recorded = self._recorded_results(number)
        of_frame = recorded.get(frame.folder, [])
        same = [folder for folder in of_frame if _is_of_input(folder, content)]
        if not same and is_only_frame:  # the frame may have been moved or copied; in a pool, its copy would count twice
            same = recorded.get(content, [])
        found = same or of_frame or named[:1]
        if len(found) > 1:
            raise _core.Error(f"{found[0]} and {found[1]} are both results of {frame.folder}; name one of them")
        return found[0] if found else None

    def _recorded_results(self, number: str) -> dict[Path | str, list[Path]]:
        if number not in self._recorded:
            results = self._recorded[number] = {}
            for folder in sorted(self.folder.glob("[!.]*")):
                if origin := _core.result_origin(folder / number):
                    frame, content = origin
                    results.setdefault(content, []).append(folder / number)
                    if frame:
                        results.setdefault(frame, []).append(folder / number)
        return self._recorded[number]


def _number(frame: Frame, index: int) -> str:
    number = frame.event_numbers[index]
    return "" if number is None else str(number)


def _is_of_input(result: Path, content: str) -> bool:
    """Arrays without a result.json have to be taken on trust."""
    origin = _core.result_origin(result)
    return origin is None or origin[1] == content


def warnings_about(result: Path, tracks: Tracks, content: str) -> list[str]:
    """Another input is no error, as the same clusters with two calibrations are worth comparing."""
    has_more_input = tracks.vertices is not None and (tracks.vertices["collision"] >= 0).any()  # the hash covers given collisions
    is_known = has_more_input or _is_of_input(result, content)
    doubts = [] if is_known else ["it was made from other clusters, or another description, than the frame has now"]
    return [f"{result}: {doubt}" for doubt in (*doubts, *tracks.warnings, *map(str, tracks.omissions))]


def no_result(folder: Path | str) -> _core.Error:
    return _core.Error(f"{folder}: there is no tracks.npy. TRACKS is a result's folder, or the --output folder of `gputpc run`")


def read_tracks(folder: Path, clusters: Clusters) -> Tracks:
    """Refuses tracks that cannot have come from these clusters, or that no figure could be made of."""
    tracks, cluster_count = read_result(folder)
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
    return tracks
