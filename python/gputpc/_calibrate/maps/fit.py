"""Fits the correction of one side: the modules' movements and a smooth distortion together, so that neither feigns the other."""

from dataclasses import dataclass

import numpy as np

from ..._checks import Array
from .equations import Equations, equations_of
from .layout import Layout, Places
from .points import Points
from .selection import Movements, significant_movements
from .shapes import Modules, Splines
from .spectrum import Modes, Posterior, learnt_variances

# From so many tracks on: the splines in radius, azimuth and drift.
LATTICES = {0: (7, 8, 4), 400: (9, 16, 5), 4000: (11, 24, 5)}
LARGE_DISTORTION = 0.004  # of the outer radius; only where the search for its size starts
BIAS_OF_CLUSTERS = 0.03  # of one cluster's error: a mean residual that proves nothing, whatever the number of tracks
LEAST_EVIDENCE = 100.0  # twice its log, for a distortion; the spectrum's many factors find up to half of that in noise
LEAST_DISTORTION = 0.1  # r.m.s., of one cluster's error
OVERSHOOT = 1.25  # the most that the map may reach where there are no tracks, over its largest value on them
LEAST_SIGMAS = 2  # its r.m.s. over that of its error
MOST_HIDDEN = 1.5  # the r.m.s. shift in any direction that is expected at most, over the r.m.s. residual
TAILS = 4  # the degrees of freedom of Student's distribution, which the tracks' residuals are taken to have
MOST_REWEIGHTINGS = 4
SETTLED = 1.0  # the r.m.s. change of the residuals, over one cluster's error, below which the tracks' weights stand
DRAWS, PROBES = 16, 2000  # of the errors, and the tracks on which they are looked at


@dataclass(frozen=True, eq=False)
class Distortion:
    splines: Splines
    parameters: Array
    limit: Array  # cm, in each direction
    error: float  # cm: r.m.s. of what it adds to the residuals

    def shifts(self, places: Places) -> Array:
        return np.clip(self.splines.shifts(places, self.parameters), -self.limit, self.limit)


@dataclass(frozen=True, eq=False)
class Correction:
    """What is added to the frame's own map on one side."""

    modules: Modules
    movements: Movements
    distortion: Distortion | None = None

    @staticmethod
    def none(layout: Layout) -> "Correction":
        modules = Modules(layout)
        return Correction(modules, Movements(np.zeros(modules.size), np.zeros(modules.size)))

    @property
    def is_empty(self) -> bool:
        return self.distortion is None and not self.movements.value.any()

    def rigid_part(self) -> "Correction":
        return Correction(self.modules, self.movements)

    def shifts(self, places: Places) -> Array:
        """[places, 3]: outward, anticlockwise and along z."""
        rigid = self.modules.shifts(places, self.movements.value) if self.movements.value.any() else np.zeros((len(places), 3))
        return rigid if self.distortion is None else rigid + self.distortion.shifts(places)

    def seen_in(self, points: Points) -> Array:
        """What it adds to their residuals."""
        block = 2000  # tracks; bounds the memory
        parts = (points[first : first + block] for first in range(0, len(points), block))
        return np.concatenate([part.seen(self.shifts(part.places)) for part in parts])


@dataclass(frozen=True, eq=False)
class Fit:
    correction: Correction
    chi2: Array  # of each track with it, per coordinate
    resolution: float  # cm: the error of a typical cluster


def fit_side(layout: Layout, points: Points, applied: Correction, *, has_reference: bool, is_rough: bool) -> Fit:
    """`points` were made with `applied`. The whole correction is fitted anew, so that no weak mode creeps in over the rounds.

    Without a reference the distortion is held at 0 on the pad plane, where the modules alone act.
    """
    tracks = len(points) if has_reference and not is_rough else 0
    splines = Splines(layout, LATTICES[max(least for least in LATTICES if least <= tracks)])
    modes, uncorrected, residual = Modes(splines), points.residual - applied.seen_in(points), points.residual
    large = LARGE_DISTORTION * layout.outer_radius
    largest = MOST_HIDDEN * points.rms(uncorrected) if has_reference else large  # a track's own fit hides most of a distortion
    guess = modes.first_guess(large) * (has_reference | (modes.drift > 0))
    coordinates = np.maximum(2 * points.exists.sum(axis=1) - (0 if has_reference else 5), 1)
    stated_error = float(np.median(points.cluster_error[points.exists]))

    for _ in range(MOST_REWEIGHTINGS):
        # Wrong matches and decays lose their weight, and errors that are wrong by a common factor do no harm.
        chi2 = points.chi2(residual)
        typical = float(np.median(chi2 / coordinates))
        weight, resolution = (TAILS + coordinates) / (TAILS * typical + chi2), stated_error * min(typical, 1) ** 0.5
        equations = modes.equations(equations_of(layout, [splines, applied.modules], points, uncorrected, weight))
        correction = _Problem(points, applied.modules, splines, modes, guess, largest, resolution).solved(equations)
        residual, before = uncorrected + correction.seen_in(points), residual
        if points.rms(residual - before) < SETTLED * resolution:
            break
    return Fit(correction, points.chi2(residual) / coordinates, resolution)


@dataclass(frozen=True, eq=False)
class _Problem:
    points: Points
    modules: Modules
    splines: Splines
    modes: Modes
    guess: Array  # of the modes' variances
    largest: float  # cm: the r.m.s. that the distortion is expected to have at most
    resolution: float

    def solved(self, equations: Equations) -> Correction:
        """The spectrum is learnt with all modules loose, and these are chosen with the distortion as loose as that spectrum says."""
        smooth, rigid = slice(self.modes.size), slice(self.modes.size, None)
        variance = learnt_variances(
            equations, self.modes, np.append(self.guess, np.full(self.modules.size, self.resolution**2)), self.largest
        )
        variance[rigid] = 0
        for_modules = Posterior.of(equations, variance).left_for(equations, rigid)
        movements = significant_movements(
            for_modules, self.modules.shape[-1], BIAS_OF_CLUSTERS * self.resolution, self.modules.like_edge_effects()
        )
        left = Equations(equations.matrix[smooth, smooth], equations.vector[smooth] - equations.matrix[smooth, rigid] @ movements.value)
        return Correction(self.modules, movements, self._significant(Posterior.of(left, variance[smooth])))

    def _significant(self, posterior: Posterior) -> Distortion | None:
        if posterior.evidence < LEAST_EVIDENCE:
            return None
        parameters, probes = self.modes.to_splines(posterior.mean), self.points.thinned(PROBES)
        shifts = self.splines.shifts(probes.places, parameters)
        draws = self.splines.shifts(probes.places, self.modes.to_splines(posterior.fluctuations(DRAWS)))
        error = float(np.sqrt(np.mean([probes.rms(probes.seen(draws[..., draw])) ** 2 for draw in range(DRAWS)])))
        if probes.rms(probes.seen(shifts)) < max(LEAST_DISTORTION * self.resolution, LEAST_SIGMAS * error):
            return None
        return Distortion(self.splines, parameters, OVERSHOOT * abs(shifts[probes.exists.ravel()]).max(axis=0), error)
