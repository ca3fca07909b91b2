"""Where the beam runs, and how its collisions spread along it."""

import numpy as np
from scipy.optimize import least_squares

from .._checks import Array
from .._qa.estimates import quantile
from .collisions import DCA_VARIANCE, LEAST_ERROR, error_at_beam, reaches_beam, sharp_vertices, side_views
from .measurement import Measurement, binned, spread, verdict
from .model import Outcome, Profile, State
from .sample import Sample
from .tracker_model import declared, setting

TRACK_CLUSTERS, COLLISION_CLUSTERS = 2e6, 10e6
FEWEST_TRACKS, FEWEST_COLLISIONS = 50, 10
ACROSS_SYSTEMATIC = 1e-4  # inner radii: what the field and the alignment leave uncertain


class Beam:
    title = "Beam"

    def __init__(self, given: State) -> None:
        self._given = given

    def fit(self, sample: Sample) -> Outcome:
        state, findings, moved = sample.state, [], False
        measured = dict(zip(("beamX", "beamY", "beamZ", "beamLength"), (*_across(sample), *_along(sample)), strict=True))
        for name, measurement in measured.items():
            is_across = name in ("beamX", "beamY")
            lacking = "too few tracks come from one line" if is_across else f"fewer than {FEWEST_COLLISIONS} collisions show their z"
            value, finding = verdict(name, setting(self._given, name), measurement, lacking, "cm")
            findings.append(finding)
            if value != setting(state, name):
                moved |= measurement is not None and abs(value - setting(state, name)) > measurement.error
                state = state.with_settings(**{name: float(np.clip(value, declared(name).least, declared(name).most))})
        return Outcome(state, findings, moved)

    def profiles(self, sample: Sample) -> list[Profile]:
        phi, dca, _ = _approaches(sample)
        near = np.abs(dca) < 0.1 * sample.state.detector.rows[0].x
        edges = np.linspace(-np.pi, np.pi, 19)
        return [binned("Distance from the beam", "φ (rad)", "median (cm)", phi[near], dca[near], edges, quantile, 0)]


def _approaches(sample: Sample) -> Array:
    """The azimuth, the signed distance from the beam and its error, of each track."""
    parts = [
        np.stack([event.tracks.beam["phi"], event.tracks.beam["dca"], error_at_beam(event, DCA_VARIANCE)])[:, reaches_beam(event)]
        for event in sample.events(TRACK_CLUSTERS)
    ]
    return np.concatenate(parts, axis=1).astype(float)


def _across(sample: Sample) -> tuple[Measurement | None, Measurement | None]:
    """A beam that is off by (dx, dy) gives  dca = dy cos(phi) - dx sin(phi)."""
    (phi, dca, errors), radius = _approaches(sample), sample.state.detector.rows[0].x
    if len(dca) < FEWEST_TRACKS:
        return None, None
    left, shift = np.column_stack([-np.sin(phi), np.cos(phi)]), np.zeros(2)
    for reach in (0.1 * radius, 0.01 * radius, LEAST_ERROR * radius):  # closing in on the tracks from the beam
        widths = np.hypot(errors, reach)
        shift = least_squares(lambda at, widths=widths: (left @ at - dca) / widths, shift, loss="cauchy", f_scale=2).x
    pulls = (left @ shift - dca) / widths
    near = np.abs(pulls) < 10
    weighted = left[near] / widths[near, None]
    if near.sum() < max(FEWEST_TRACKS, 0.2 * len(dca)) or np.linalg.cond(weighted) > 100:
        return None, None
    error = 1.2 * spread(pulls[near]) * np.sqrt(np.diag(np.linalg.inv(weighted.T @ weighted)))
    x, y = (
        Measurement(setting(sample.state, name) + float(shift[axis]), float(error[axis])).widened(ACROSS_SYSTEMATIC * radius)
        for axis, name in enumerate(("beamX", "beamY"))
    )
    return x, y


def _along(sample: Sample) -> tuple[Measurement | None, Measurement | None]:
    places: list[float] = []
    for event in sample.events(COLLISION_CLUSTERS if len(sample.pieces) > 1 else 1):
        vertices = event.tracks.vertices
        if event.state.calibration.continuous:
            places.extend(sharp_vertices(event)["z"])
        elif views := side_views(event):
            places.append((views[0].value + views[1].value) / 2)
        elif event.state.detector.sides != "both" and len(vertices):
            places.append(vertices["z"][vertices["nTracks"].argmax()])
        if len(places) > 1000:
            break
    if len(places) < FEWEST_COLLISIONS:
        return None, None
    z = np.array(places, float)
    z = z[np.abs(z - np.median(z)) <= 4 * spread(z)]  # the others pair two collisions
    length = float(z.std(ddof=1))
    # A continuous frame's vertices are paired in view of the beam that is assumed, and so lean towards it.
    systematic = 0.05 * length if sample.state.calibration.continuous else 0
    centre, reach = Measurement(float(z.mean()), length / len(z) ** 0.5), max(length, setting(sample.state, "beamLength"))
    return centre.widened(systematic), Measurement(length, reach / (2 * len(z)) ** 0.5).widened(systematic)
