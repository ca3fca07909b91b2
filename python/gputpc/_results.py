"""Finds the tracks that belong to an event, below a folder that the user names."""

from pathlib import Path

import numpy as np

from . import _core
from ._clusters import Clusters
from ._frame import Frame
from ._tracks import Tracks, tracks_from

COVARIANCE_DIAGONAL = {"y": 0, "z": 2, "snp": 5, "tgl": 9, "qpt": 14}


def result_folders(frame: Frame, index: int, output: Path) -> list[Path]:
    """Where an event's result may lie: as `gputpc run --output` puts it, below the frame's own folder, or right there."""
    number = frame.event_numbers[index]
    event = "" if number is None else str(number)
    return list(dict.fromkeys([output / frame.folder.name / event, output / event, output]))


def find_result(candidates: list[Path]) -> Path | None:
    return next((folder for folder in candidates if (folder / "tracks.npy").exists()), None)


def no_result(folder: Path | str) -> _core.Error:
    return _core.Error(f"{folder}: there is no tracks.npy. TRACKS is a result's folder, or the --output folder of `gputpc run`")


def read_tracks(folder: Path, clusters: Clusters) -> Tracks:
    """Refuses tracks that cannot have come from these clusters, or that no figure could be made of."""
    arrays, cluster_count = _core.read_result(folder)
    tracks = tracks_from(arrays)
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
