"""What an event's tracks say of its collisions, in ways that still work when the drift is wrong."""

import numpy as np

from .._checks import Array
from .crossings import long_tracks
from .measurement import Measurement, peak
from .sample import Event

DCA_VARIANCE, Z_VARIANCE = 0, 2  # in the `cov` of a track at the beam
NEAR_BEAM = 0.04  # inner radii
LEAST_ERROR = 1e-3  # inner radii: for the walls' scattering where they are not described


def reaches_beam(event: Event) -> Array:
    return long_tracks(event) & (event.tracks.beam["ok"] != 0)


def from_beam(event: Event) -> Array:
    return long_tracks(event) & points_at_beam(event)


def points_at_beam(event: Event) -> Array:
    return (event.tracks.beam["ok"] != 0) & (np.abs(event.tracks.beam["dca"]) < NEAR_BEAM * event.state.detector.rows[0].x)


def error_at_beam(event: Event, variance: int) -> Array:
    return np.sqrt(event.tracks.beam["cov"][:, variance] + (LEAST_ERROR * event.state.detector.rows[0].x) ** 2)


def z_at_trigger(event: Event) -> Array:
    """Each track's z at the beam if its time0 were 0. It is the same for all tracks of one collision and side."""
    tracks = event.tracks
    return tracks.beam["z"] - tracks.extras["side"] * tracks["time0"].astype(float) * event.state.calibration.drift_per_bin


def side_views(event: Event) -> tuple[Measurement, Measurement] | None:
    """The z of a triggered event's largest collision, as side A and as side C see it."""
    chosen, z, errors, views = from_beam(event), z_at_trigger(event), error_at_beam(event, Z_VARIANCE), []
    for side in (1, -1):
        own = chosen & (event.tracks.extras["side"] == side)
        if not own.any():
            return None
        view, count = peak(z[own], errors[own])
        if count < 2:
            return None
        views.append(view)
    return views[0], views[1]


def sharp_vertices(event: Event) -> Array:
    """Those that both sides see, so that their z and time are known apart."""
    vertices, (first, end) = event.tracks.vertices, event.piece.time0_range
    on_both_sides = (vertices["nTracksA"] >= 2) & (vertices["nTracks"] >= vertices["nTracksA"] + 2)
    return vertices[on_both_sides & (vertices["time0"] >= first) & (vertices["time0"] < end)]


def collision_times(event: Event) -> Array:
    """Each track's time0 by the sharp vertex that it points at, or NaN. Unlike the tracker's, it may put the track outside the gas."""
    if not event.state.calibration.continuous:
        return np.zeros(len(event.tracks))
    vertices, times = sharp_vertices(event), np.full(len(event.tracks), np.nan)
    z, errors = z_at_trigger(event), error_at_beam(event, Z_VARIANCE)
    for side in (1, -1) if len(vertices) else ():
        own = np.flatnonzero(from_beam(event) & (event.tracks.extras["side"] == side))
        seen = vertices["z"] - side * vertices["time0"].astype(float) * event.state.calibration.drift_per_bin
        order = np.argsort(seen)
        nearest = order[np.searchsorted((seen[order][1:] + seen[order][:-1]) / 2, z[own])]
        times[own] = np.where(np.abs(z[own] - seen[nearest]) < 4 * errors[own], vertices["time0"][nearest], np.nan)
    return times
