"""What the display shows of an event, as the page's script wants it."""

import base64
from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._frame import Frame
from .._geometry import CURVATURE, Positions, arrival_times, full_drift_time, measures_momentum, positions
from .._records import VERTEX, Species, TrackFlag
from .._results import COVARIANCE_DIAGONAL
from .._tracks import Tracks, packed_hits
from .outline import corner_radii, outline_along_beam, outline_in_space, z_planes

MOST_CLUSTERS = 4_000_000  # up to 60 MB of HTML
STEPS = 32767  # positions travel as int16
TRACK_FIELDS = ("x", "alpha", *COVARIANCE_DIAGONAL, "time0", "chi2", "ndf", "dEdx", "nHits", "flags")

Window = tuple[float, float]


def make_scene(frame: Frame, clusters: Clusters, tracks: Tracks, window: Window | None) -> dict[str, Any]:
    """Tracks and loose clusters are shuffled, so that the page can draw a fair sample by stopping early."""
    arrival = arrival_times(frame, clusters)
    is_loose = np.ones(len(clusters), bool)
    is_loose[packed_hits(tracks)[1]] = False
    in_window = np.ones(len(tracks), bool)
    if continuous := frame.calibration.continuous:
        window = window or _first_window(frame, arrival, tracks)
        in_window = (tracks["time0"] >= window[0]) & (tracks["time0"] <= window[1])
        is_loose &= (arrival >= window[0]) & (arrival <= window[1] + full_drift_time(frame))

    kept = min(MOST_CLUSTERS / max(int(is_loose.sum() + tracks["nHits"][in_window].sum()), 1), 1)
    chosen, loose = _shuffled(in_window, kept), _shuffled(is_loose, kept)
    shown = replace(tracks, residuals=None)[chosen]
    detector = frame.detector
    outer_radius, planes = corner_radii(detector)[1], z_planes(detector)
    step = 1.5 * max(outer_radius, detector.half_length) / STEPS
    loose_places = positions(frame, clusters, loose, None if continuous else np.zeros(len(loose)))
    if continuous:  # z depends on the collision time, which the page chooses
        loose_places = Positions(loose_places.x, loose_places.y, loose_places.side * step, loose_places.side)
    return {
        "clusters": len(clusters),
        "allTracks": len(tracks),
        "kept": kept,
        "continuous": continuous,
        "window": window or (0, full_drift_time(frame)),
        "timeUnit": "cm" if clusters.in_row is None and frame.calibration.drift_per_bin == 1 else "time bins",
        "driftPerBin": frame.calibration.drift_per_bin,
        "curvature": CURVATURE * frame.calibration.bz,
        "hasMomentum": measures_momentum(frame),
        "halfLength": detector.half_length,
        "zRange": (planes[0], planes[-1]),
        "rows": len(detector.rows),
        "outerRadius": outer_radius,
        "outlineInSpace": outline_in_space(detector).round(3).tolist(),
        "outlineAlongBeam": outline_along_beam(detector).round(3).tolist(),
        "flagNames": {flag.value: flag.name.lower().replace("_", " ") for flag in TrackFlag if flag != TrackFlag.OK},
        "step": step,
        "tracks": {name: _text(column, "<f4") for name, column in _track_columns(shown, chosen).items()},
        "vertices": {name: _text(column, "<f4") for name, column in _vertex_columns(tracks).items()},
        "species": [each.name.lower() for each in Species],
        "hits": _packed(positions(frame, clusters, packed_hits(shown)[1], np.repeat(shown["time0"], shown["nHits"])), step),
        "loose": _packed(loose_places, step),
        "looseArrival": _text(arrival[loose if continuous else []], "<f4"),
    }


def _first_window(frame: Frame, arrival: Array, tracks: Tracks) -> Window:
    """The whole frame or, of a long one, as much as a page holds."""
    drift = full_drift_time(frame)
    start, end = min(tracks["time0"].min(initial=0), 0), max(tracks["time0"].max(initial=1), arrival.max(initial=0) - drift)
    if len(arrival) > MOST_CLUSTERS:
        start = max(start, -drift)
        end = max(np.partition(arrival, MOST_CLUSTERS)[MOST_CLUSTERS] - drift - 1, drift / 5)
    return float(np.floor(start)), float(np.ceil(end))


def _shuffled(members: Array, kept: float) -> Array:
    indices = np.random.default_rng(0).permutation(np.flatnonzero(members))
    return indices[: round(kept * len(indices))]


def _track_columns(tracks: Tracks, indices: Array) -> dict[str, Array]:
    errors = {f"{name}Error": np.sqrt(tracks["cov"][:, place]) for name, place in COVARIANCE_DIAGONAL.items()}
    derived = {"index": indices, "pt": tracks.pt, "p": tracks.p, "eta": tracks.eta, "phi": tracks.phi}
    return {name: tracks[name] for name in TRACK_FIELDS} | errors | derived | _beam_columns(tracks) | _identity_columns(tracks)


def _beam_columns(tracks: Tracks) -> dict[str, Array]:
    if (beam := tracks.beam) is None:
        return {"vertex": np.full(len(tracks), -1)}
    dca = np.where(beam["ok"] != 0, beam["dca"], np.nan)
    return {"vertex": beam["vertex"], "dca": dca, "dcaError": np.sqrt(np.abs(beam["cov"][:, 0]))}


def _identity_columns(tracks: Tracks) -> dict[str, Array]:
    """`species` is the one whose dE/dx lies nearest, or -1."""
    if (extras := tracks.extras) is None:
        return {}
    nearest = np.abs(extras["nSigma"]).argmin(axis=1)
    is_known = (extras["dEdxExpected"][:, 0] > 0) & (tracks["dEdx"] > 0)
    distance = extras["nSigma"][np.arange(len(tracks)), nearest]
    return {"time0Error": extras["time0Error"], "mass": extras["mass"], "species": np.where(is_known, nearest, -1), "nSigma": distance}


def _vertex_columns(tracks: Tracks) -> dict[str, Array]:
    vertices = np.zeros(0, VERTEX) if tracks.vertices is None else tracks.vertices
    return {name: vertices[name] for name in ("x", "y", "z", "time0", "nTracks")} | {"zError": np.sqrt(np.abs(vertices["cov"][:, 5]))}


def _packed(places: Positions, step: float) -> str:
    return _text(np.clip(np.rint(np.stack([places.x, places.y, places.z], axis=1) / step), -STEPS, STEPS), "<i2")


def _text(values: Array, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
