"""The page that shows the digits of one pad row, with the clusters that were found in them."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from plotly.offline import get_plotlyjs

from .._checks import Array
from .._clusters import Clusters
from .._core import Error
from .._frame import Frame
from .._geometry import FIXED_POINT, TIME_MASK, WIDTH_STEPS
from .._pages import write_page
from .._raw import RawData
from .._tracker import Tracker
from .._tracks import Tracks

MOST_BINS = 2000


def write_row(
    page: Path, frame: Frame, raw: RawData, found: tuple[Clusters, Tracks], place: list[int], times: list[float] | None
) -> list[str]:
    """Returns notes for the terminal."""
    (sector, row), detector, length = place, frame.detector, frame.calibration.time_bins
    if not (0 <= sector < 2 * detector.sectors_per_side and 0 <= row < len(detector.rows)):
        raise Error(f"--row {sector} {row}: the detector has {2 * detector.sectors_per_side} sectors of {len(detector.rows)} rows")
    first, end = (max(math.floor(times[0]), 0), min(math.ceil(times[1]), length)) if times else (0, length)
    end = min(end, first + MOST_BINS)
    if first >= end:
        raise Error(f"--time: the frame has only the time bins 0 to {length}")
    digits = Tracker(detector, frame.calibration, backend="CPU").decode(raw, sector).records
    digits = digits[(digits["row"] == row) & (digits["time"] >= first) & (digits["time"] < end)]
    image = np.zeros((detector.rows[row].pads, end - first), int)
    image[digits["pad"], digits["time"] - first] = digits["adc"]
    notes = [f"This page holds the time bins {first} to {end} of {length} (option --time)."] if end - first < length else []
    data = {"first": first, "adc": image.tolist(), "clusters": _clusters_in_row(*found, sector * len(detector.rows) + row, first, end)}
    title = f"{frame.folder.name}, sector {sector}, row {row}"
    write_page(page, "row.html", get_plotlyjs(), title=title, notes=notes, digits=len(digits), data=data)
    return notes


def _clusters_in_row(clusters: Clusters, tracks: Tracks, sector_row: int, first: int, end: int) -> dict[str, list[Any]]:
    assert clusters.in_row is not None  # they were found in digits
    counts = clusters.in_row.ravel()
    indices = np.arange(counts[sector_row]) + int(counts[:sector_row].sum())
    time = (clusters.records["timeAndFlags"][indices] & TIME_MASK) / FIXED_POINT
    is_shown = (time >= first - 0.5) & (time < end - 0.5)
    records = clusters.records[indices[is_shown]]
    columns: dict[str, Array] = {
        "index": indices[is_shown],
        "time": time[is_shown],
        "pad": records["pad"] / FIXED_POINT,
        "sigmaTime": records["sigmaTime"] / WIDTH_STEPS,
        "sigmaPad": records["sigmaPad"] / WIDTH_STEPS,
        "qTot": records["qTot"],
        "flags": records["timeAndFlags"] >> 24,
        "isOnTrack": np.isin(indices[is_shown], tracks.hits),
    }
    return {name: column.tolist() for name, column in columns.items()}
