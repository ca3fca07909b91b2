"""Where the gas ends, from the last clusters of tracks that leave it along the drift.

The end of the gas cuts the streak of the last row. Its cluster lies midway between the streak's start and that end,
so each such track measures the end to twice a hit's error.
"""

from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .._records import TrackFlag
from .collisions import collision_times
from .measurement import Measurement, Table, peak
from .sample import Event
from .tracker_model import cluster_size

SEARCHED = 0.1  # half lengths, to either side of where an end should be
FEWEST_ENDS = 15
WALL_ROWS = 3  # a track that ends so near to the first or the last row has left through a wall
CLEAR_OF_READOUT = 2.5  # time bins: nearer to the frame's start or end, a cluster has lost a part of its charge


@dataclass(frozen=True, eq=False)
class TrackEnds(Table):
    drift: Array  # where the gas ends, if that is what has ended the track
    error: Array
    towards_pads: Array


def track_ends(event: Event) -> TrackEnds:
    tracks, hits, state = event.tracks, event.hits, event.state
    time0 = collision_times(event)
    usable = (tracks["flags"] & TrackFlag.OK != 0) & (tracks["nHits"] >= 10) & np.isfinite(time0)
    # A track that crosses the electrode ends once on each side. `behind` is a hit some way back along it.
    borders = np.flatnonzero((np.diff(hits.track) != 0) | (np.diff(hits.side) != 0))
    first, last = np.append(0, borders + 1), np.append(borders, len(hits.track) - 1)
    first, last = first[last - first >= 5], last[last - first >= 5]
    end, behind = np.concatenate([first, last]), np.concatenate([first + 5, last - 5])
    residuals, row = tracks.residuals[end], hits.row[end]
    chosen = usable[hits.track[end]] & (residuals["ok"] != 0) & (row >= WALL_ROWS) & (row < len(state.detector.rows) - WALL_ROWS)
    end, behind, residuals, row = end[chosen], behind[chosen], residuals[chosen], row[chosen]

    side, track = hits.side[end], hits.track[end]
    drift = (
        state.detector.half_length - side * residuals["labZ"] + (tracks["time0"][track] - time0[track]) * state.calibration.drift_per_bin
    )
    heading = np.sign(side * (tracks.residuals["labZ"][behind] - residuals["labZ"]))  # +1 towards the electrode
    height = np.array([row.height for row in state.detector.rows])[row]
    streak = height * np.abs(residuals["tgl"]) / np.sqrt(1 - np.minimum(residuals["snp"] ** 2, 0.999))
    start = drift + side * residuals["z"] - heading * streak / 2
    size, time = cluster_size(state, native=hits.are_native)[1], hits.time[end]
    # A frame's end, and a continuous one's start, end tracks too. A triggered frame may well start where the gas does.
    is_early = (time < CLEAR_OF_READOUT) & state.calibration.continuous
    is_cut = hits.are_native & (is_early | (time > state.calibration.time_bins - 1 - CLEAR_OF_READOUT))
    return TrackEnds(2 * drift - start, np.hypot(0.35 * size, 0.1 * streak), heading < 0)[~is_cut]


def gas_edge(ends: TrackEnds, expected: float, half_length: float) -> Measurement | None:
    """The peak of the ends near `expected`, if it stands well above the tracks that end for other reasons."""
    ends = ends[np.abs(ends.drift - expected) < SEARCHED * half_length]
    if len(ends) < FEWEST_ENDS:
        return None
    edge, _ = peak(ends.drift, ends.error)
    distance = np.abs(ends.drift - edge.value) / ends.error
    inside = distance < 2
    background = ((distance > 4) & (distance < 14)).sum() * 4 / 10 + 1  # which lies on one side only
    is_clear = inside.sum() >= max(FEWEST_ENDS, background + 5 * np.sqrt(background))
    is_sharp = inside.sum() > 0.5 * (distance < 8).sum()  # where whole clusters were dropped, the ends spread over a streak
    return edge if is_clear and is_sharp else None
