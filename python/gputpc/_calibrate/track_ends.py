"""Where the gas ends, from the last clusters of tracks that leave it along the drift.

The end of the gas cuts the streak of the last row. Its cluster lies midway between the streak's start and that end,
so each such track measures the end to twice a hit's error.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .._records import TrackFlag
from .collisions import collision_times, points_at_beam, z_at_trigger
from .measurement import Measurement, Table, peak, spread
from .sample import Event
from .tracker_model import cluster_size, setting

SEARCHED = 0.1  # half lengths, to either side of where an end should be
FEWEST_ENDS = 15
WALL_ROWS = 3  # a track that ends so near to the first or the last row has left through a wall
ROOM = 0.15  # half lengths: for a collision's z, and for a wrong drift
ROUGH_SYSTEMATIC = 0.001  # half lengths
CLEAR_OF_READOUT = 2.5  # time bins: nearer to the frame's start or end, a cluster has lost a part of its charge


@dataclass(frozen=True, eq=False)
class TrackEnds(Table):
    drift: Array  # where the gas ends, if that is what has ended the track
    error: Array
    towards_pads: Array


def track_ends(event: Event, time0: Array | None = None) -> TrackEnds:
    """`time0` has each track's, or NaN to leave it out. By default it is that of its collision."""
    tracks, hits, state = event.tracks, event.hits, event.state
    time0 = collision_times(event) if time0 is None else time0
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


def rough_pads(events: Iterable[Event]) -> Measurement | None:
    """Where the pads appear if all collisions are taken to lie at beamZ. What their z adds on one side, it takes away on the other."""
    drifts: dict[int, list[Array]] = {1: [], -1: []}
    collisions, length = 0.0, 0.0
    for event in events:
        detector, tracks, beam_z = event.state.detector, event.tracks, setting(event.state, "beamZ")
        length, apparent = detector.half_length, z_at_trigger(event) - beam_z
        for side, found in drifts.items():
            slope, to_pads = side * tracks["tgl"], length - side * beam_z
            must_end_there = (slope * detector.rows[-WALL_ROWS:][0].x > to_pads + ROOM * length) & (
                slope * detector.rows[0].x < to_pads - 2 * ROOM * length
            )
            chosen = must_end_there & (tracks.extras["side"] == side) & event.is_whole & points_at_beam(event)
            ends = track_ends(event, np.where(chosen, -side * apparent / event.state.calibration.drift_per_bin, np.nan))
            found.append(ends.drift[ends.towards_pads & (np.abs(ends.drift) < ROOM * length)])
            # The tracks of one collision and side err alike, and meet the beam within 1% of the length.
            collisions += len(np.unique(np.rint(apparent[chosen] / (0.01 * length))))
    sides = [np.concatenate(found) for found in drifts.values()]
    if min(map(len, sides)) < FEWEST_ENDS:
        return None
    error = 1.25 * np.mean([spread(side) for side in sides]) / np.sqrt(collisions)  # 1.25: of a median
    return Measurement(float(np.mean([np.median(side) for side in sides])), float(error)).widened(ROUGH_SYSTEMATIC * length)
