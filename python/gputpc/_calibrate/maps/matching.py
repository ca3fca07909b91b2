"""Finds the track of each reference, by the track's two ends. A distortion moves those no further than it moves any cluster."""

import numpy as np
from scipy.spatial import KDTree

from ..._checks import Array
from ..._states import States
from ..._tracker import Tracker
from ..._tracks import Tracks
from ..model import State
from .layout import Layout
from .paths import Crossings, station_radii, wrapped

CANDIDATES = 12  # references that are looked at for each track
MOST_CHI2 = 30  # of five differences
STEEPEST_DISTORTION = 4  # its slope, over its size per distance from the first row to the last
LOWER_Y, LOWER_Z, LOWER_SNP = 0, 2, 5  # the variances' places in a covariance's lower triangle


def matched(
    state: State, layout: Layout, tracker: Tracker, tracks: Tracks, references: States, time0: Array, tolerance: float
) -> tuple[Array, Array]:
    """The indices of tracks and of their references: the pairs in which each is the other's best.

    `time0` is the references', and `tolerance` the r.m.s. size of what is still uncorrected, in cm.
    """
    radii, drift_per_bin = station_radii(layout), state.calibration.drift_per_bin
    carried = [tracker.carry(references, radius=radii[0])]
    for radius in radii[1:]:
        carried.append(tracker.carry(carried[-1], radius=radius))
    on_stations = np.column_stack([states.records for states in carried])

    def at_station(end: States) -> tuple[Array, States]:
        station = abs(np.hypot(end["x"], end["y"])[:, None] - radii).argmin(axis=1)
        return station, tracker.carry(end, radius=radii[station])

    (first_station, first), (last_station, last) = at_station(tracks.states()), at_station(tracks.states(outer=True))
    side = tracks.extras["side"]
    track, reference = _neighbours(first, first_station, side, tracks["time0"] * drift_per_bin, on_stations, time0 * drift_per_bin)

    later = side[track] * (time0[reference] - tracks["time0"][track]) * drift_per_bin
    chi2 = np.zeros(len(track))
    for station, end in ((last_station[track], last[track]), (first_station[track], first[track])):
        other = States(on_stations[reference, station])
        ours, theirs, variance = Crossings.of(end), Crossings.of(other), (end["cov"] + other["cov"]).T
        across = radii[station] * wrapped(ours.azimuth - theirs.azimuth)
        chi2 += across**2 / (variance[LOWER_Y] + tolerance**2)
        chi2 += (ours.z + later - theirs.z) ** 2 / (variance[LOWER_Z] + tolerance**2)
        chi2[~(ours.ok & theirs.ok)] = np.inf
    chi2 += (ours.angle - theirs.angle) ** 2 / (variance[LOWER_SNP] + (STEEPEST_DISTORTION * tolerance / (radii[-1] - radii[0])) ** 2)

    order = np.argsort(chi2)[: np.count_nonzero(chi2 < MOST_CHI2)]
    of_tracks, of_references = (order[np.unique(index[order], return_index=True)[1]] for index in (track, reference))
    best = np.intersect1d(of_tracks, of_references)
    return track[best], reference[best]


def _neighbours(ends: States, station: Array, side: Array, delay: Array, references: Array, their_delay: Array) -> tuple[Array, Array]:
    """Pairs of a track and a reference whose charge would arrive at nearly the same pad and time. The delays are time0 in cm of drift."""
    pairs = [np.zeros((2, 0), int)]
    for one_station, one_side in np.unique(np.column_stack([station, side]), axis=0):
        tracks = np.flatnonzero((station == one_station) & (side == one_side) & ends.ok)
        there = np.flatnonzero(references["ok"][:, one_station])
        if len(tracks) and len(there):
            ours = ends[tracks].position - np.outer(one_side * delay[tracks], [0, 0, 1])
            theirs = States(references[there, one_station]).position - np.outer(one_side * their_delay[there], [0, 0, 1])
            count = min(CANDIDATES, len(there))
            pairs.append(np.stack([np.repeat(tracks, count), there[np.ravel(KDTree(theirs).query(ours, count)[1])]]))
    track, reference = np.concatenate(pairs, axis=1)
    return track, reference
