"""Where tracks would cross the gas, from their state at one point, and how uncertain that is."""

from dataclasses import dataclass

import numpy as np

from ..._checks import Array
from ..._geometry import CURVATURE
from ..._states import States
from ..._tracker import Tracker
from ..model import State
from .layout import Layout

PARAMETERS = ("y", "z", "snp", "tgl", "qpt")
STATIONS = 17  # radii to which the tracker carries a track; between them a cubic holds to a micron
STEEPEST = 1.0  # rad against the radius; a path ends there, as it soon turns back
SCATTERING = 0.0125  # GeV, in Highland's formula, as in the tracker


@dataclass(frozen=True, eq=False)
class Crossings:
    """Of tracks with cylinders about the beam."""

    azimuth: Array
    z: Array
    angle: Array  # of the flight against the radius, anticlockwise
    tgl: Array
    ok: Array

    @staticmethod
    def of(states: States) -> "Crossings":
        alpha = states["alpha"].astype(float)
        azimuth = alpha + np.arctan2(states["y"], states["x"], dtype=float)
        angle = wrapped(alpha + np.arcsin(states["snp"]) - azimuth)
        return Crossings(azimuth, states["z"].astype(float), angle, states["tgl"].astype(float), states.ok & (abs(angle) < STEEPEST))


def station_radii(layout: Layout) -> Array:
    return np.linspace(layout.inner_radius, layout.outer_radius, STATIONS)


def wrapped(angle: Array) -> Array:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def seen_on_cylinder(across: Array, along_z: Array | float, angle: Array, tgl: Array) -> Array:
    """What a shift (outward + i anticlockwise, along z) does to (r phi, z) at a fixed radius, in a new axis after the first two."""
    return np.stack([across.imag - np.tan(angle) * across.real, along_z - tgl / np.cos(angle) * across.real], axis=2)


class Paths:
    """The tracker carries the tracks through the real field and material. A helix is good enough for the errors."""

    def __init__(self, state: State, layout: Layout, tracker: Tracker, states: States) -> None:
        self._bend = CURVATURE * state.calibration.bz  # curvature per q/pT
        self._state, self._layout, self._tracker, self._radii = state, layout, tracker, station_radii(layout)
        # What lies before the gas is then in the covariance.
        self._start_radius = np.maximum(np.hypot(states["x"], states["y"]), layout.inner_radius)
        self.start = tracker.carry(states, radius=self._start_radius)
        stations = [Crossings.of(tracker.carry(self.start, radius=radius)) for radius in self._radii]
        azimuth, z, angle, tgl, ok = (np.column_stack([getattr(one, name) for one in stations]) for name in vars(stations[0]))
        self._stations = Crossings(np.unwrap(azimuth), z, np.where(ok, angle, 0), tgl, ok)

        chord = abs(np.diff(self._radii * np.exp(1j * azimuth)))
        self._path = np.pad(np.cumsum(np.where(ok[:, 1:] & ok[:, :-1], chord, 0), axis=1), ((0, 0), (1, 0)))  # transverse, in cm

    def at(self, track: Array, radius: Array) -> Crossings:
        """Hermite's cubic between two stations."""
        inner, t = self._between(track, radius)
        step, nodes = self._radii[1] - self._radii[0], self._stations

        def cubic(values: Array, slopes: Array) -> Array:
            start, rise, first, last = values.flat[inner], np.diff(values, append=0).flat[inner], slopes.flat[inner], slopes.flat[inner + 1]
            return start + t * (rise + (1 - t) * ((1 - t) * (step * first - rise) - t * (step * last - rise)))

        azimuth, z = cubic(nodes.azimuth, np.tan(nodes.angle) / self._radii), cubic(nodes.z, nodes.tgl / np.cos(nodes.angle))
        ok = nodes.ok.flat[inner] & nodes.ok.flat[inner + 1]
        return Crossings(azimuth, z, np.where(ok, _linear(nodes.angle, inner, t), 0), nodes.tgl.flat[inner], ok)

    def derivatives(self, radius: Array) -> tuple[Array, Array]:
        """Of (r phi, z) at each track's radii, as [tracks, 2 radii, ...]: by the five parameters at the start, and by independent
        kicks in the gas, in units of their r.m.s. size.

        On a helix of curvature k, a change at the start moves the point after the turn u = k s, along + i across the flight, by
            offset: i exp(-iu),    azimuth: (1 - exp(-iu)) / k,    curvature: (u - sin u + i (1 - cos u)) / k^2.
        """
        start, tracks = self.start, np.arange(len(radius))
        at = self.at(tracks[:, None], radius)
        origin = _linear(self._path, *self._between(tracks, self._start_radius))[:, None, None]
        path = _linear(self._path, *self._between(tracks[:, None], radius))[..., None]
        curvature = self._bend * start["qpt"].astype(float)[:, None, None]
        curvature = np.copysign(np.maximum(abs(curvature), 1e-7), curvature)  # 1/cm; straight enough

        def seen(across: Array, along_z: Array | float = 0) -> Array:
            angle = at.angle[..., None]
            moved = seen_on_cylinder(across * np.exp(1j * angle), along_z, angle, at.tgl[..., None])
            return moved.reshape(len(radius), 2 * radius.shape[1], -1)

        def turned(way: Array) -> Array:
            return seen((1 - np.exp(-1j * curvature * way)) / curvature)

        way, heading = path - origin, np.arcsin(start["snp"].astype(float))[:, None, None]
        u, none = curvature * way, np.zeros(way.shape, complex)
        bent = self._bend * (u - np.sin(u) + 1j * (1 - np.cos(u))) / curvature**2
        by_parameter = seen(1j * np.exp(-1j * (u + heading))), seen(none, 1), turned(way) / np.cos(heading), seen(none, way), seen(bent)

        kick_at = (self._path[:, None, 1:] + self._path[:, None, :-1]) / 2
        lever = np.where((kick_at - origin) * (path - kick_at) > 0, path - kick_at, 0)
        secant = np.hypot(1, start["tgl"])[:, None, None]
        kick = self._scattering()[:, None, None] * np.sqrt(np.diff(self._path)[:, None] * secant)
        by_kick = turned(lever) * kick * secant, seen(0j * lever, lever) * kick * secant**2
        return np.concatenate(by_parameter, axis=2), np.concatenate(by_kick, axis=2)

    @property
    def covariance(self) -> Array:
        """[tracks, 5, 5], at the start."""
        row, column = np.tril_indices(len(PARAMETERS))
        matrices = np.zeros((len(self.start), len(PARAMETERS), len(PARAMETERS)))
        matrices[:, row, column] = matrices[:, column, row] = self.start["cov"]
        return matrices

    def moved(self, change: Array) -> "Paths":
        """With that change of the five parameters at the start."""
        records = self.start.records.copy()
        for name, values in zip(PARAMETERS, change.T, strict=True):
            records[name] += values
        records["snp"] = np.clip(records["snp"], -np.sin(STEEPEST), np.sin(STEEPEST))
        return Paths(self._state, self._layout, self._tracker, States(records))

    def _scattering(self) -> Array:
        """The r.m.s. angle in one projection after 1 cm of gas."""
        start = self.start
        over_rigidity = abs(start["qpt"].astype(float)) / np.hypot(1, start["tgl"])
        over_beta = np.hypot(1, start["mass"] * over_rigidity / np.maximum(start["charge"], 1))
        return SCATTERING * over_rigidity * over_beta / np.sqrt(self._state.detector.radiation_length)

    def _between(self, track: Array, radius: Array) -> tuple[Array, Array]:
        """The flat index of the station inside each radius, and the share of the way to the next."""
        place = (radius - self._radii[0]) / (self._radii[1] - self._radii[0])
        station = np.clip(place.astype(int), 0, STATIONS - 2)
        return track * STATIONS + station, place - station


def _linear(values: Array, inner: Array, share: Array) -> Array:
    return (1 - share) * values.flat[inner] + share * values.flat[inner + 1]
