"""How smooth the distortion is, as the data tell it.

The splines' parameters are turned into modes: products of a wave in radius, one in azimuth and one in drift. Each mode has a Gaussian
prior about 0, whose variance is a product of one factor for each of these waves. MacKay's iteration finds the factors with the highest
evidence. So the waves that the data show are free, all others are held at 0, and what no track sees follows from what tracks do see.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ..._checks import Array
from .equations import Equations
from .shapes import Splines

ITERATIONS = 8
INERTIA = 0.3  # measured modes; a factor that fewer bear on stays near its start
NEGLIGIBLE = 0.01  # a mode's prior variance over that of its measurement, below which it is held at 0


class Modes:
    """Another basis of the splines' parameters, of their shape. The first wave in drift is the only one that is not 0 at the pads."""

    def __init__(self, splines: Splines) -> None:
        radial, around, drift = splines.counts
        self.shape, self.size = splines.shape, splines.size
        harmonic = (np.arange(around) + 1) // 2
        phase = 2 * np.pi * np.outer(np.arange(around), harmonic) / around
        waves = np.where(np.arange(around) % 2 == 0, np.cos(phase), np.sin(phase + np.pi / 4 * (2 * harmonic == around)))
        growing = np.pad(_waves(drift, first_power=1), ((0, 0), (1, 0)), constant_values=drift**-0.5)
        self._axes = [_waves(radial), waves / np.linalg.norm(waves, axis=0), growing]
        self.direction, self.radial, self.harmonic, self.drift = (
            axis.ravel() for axis in np.meshgrid(np.arange(3), np.arange(radial), harmonic, np.arange(drift), indexing="ij")
        )

    def to_splines(self, amplitudes: Array) -> Array:
        return self._turned(amplitudes, self._axes)

    def equations(self, of_splines: Equations) -> Equations:
        """Any parameters after the splines' stay as they are."""

        def turned(array: Array) -> Array:
            return np.concatenate([self._turned(array[: self.size], [axis.T for axis in self._axes]), array[self.size :]])

        return Equations(turned(turned(of_splines.matrix).T), turned(of_splines.vector))

    def first_guess(self, size: float) -> Array:
        """The variances of a smooth distortion of about that many cm, which grows with the drift."""
        order = (1 + self.radial) * (1 + self.harmonic) * np.where(self.drift == 0, 3, self.drift)
        return size**2 * self.size / 3 / order.astype(float) ** 4

    def _turned(self, array: Array, axes: list[Array]) -> Array:
        turned, before = array, 3
        for axis in axes:
            turned = axis @ turned.reshape(before, len(axis), -1)
            before *= len(axis)
        return turned.reshape(array.shape)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Of parameters with independent Gaussian priors about 0. It is solved in units of their widths, where 1 + S H S = L L'."""

    free: Array  # the indices of those that are not held at 0
    width: Array  # S, of those
    lower: Array  # L
    mean: Array  # of all
    evidence: float  # twice its log, against that of holding all at 0

    @staticmethod
    def of(equations: Equations, variance: Array) -> "Posterior":
        free = np.flatnonzero(variance * equations.matrix.diagonal() > NEGLIGIBLE)
        width, mean = np.sqrt(variance[free]), np.zeros(len(variance))
        matrix = equations.matrix[np.ix_(free, free)] * width * width[:, None]
        matrix[np.diag_indices(len(free))] += 1
        lower = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        mean[free] = width * linalg.cho_solve((lower, True), width * equations.vector[free], check_finite=False)
        return Posterior(free, width, lower, mean, float(mean @ equations.vector - 2 * np.log(lower.diagonal()).sum()))

    def measured(self) -> Array:
        """For each parameter, the share of its prior variance that the data have removed."""
        share = np.zeros(len(self.mean))
        if len(self.free):
            inverse = linalg.lapack.dtrtri(self.lower, lower=1)[0]
            share[self.free] = 1 - np.einsum("ij,ij->j", inverse, inverse)
        return share

    def fluctuations(self, count: int) -> Array:
        """[parameters, count]: random draws of the errors."""
        noise, draws = np.random.default_rng(0).normal(size=(len(self.free), count)), np.zeros((len(self.mean), count))
        draws[self.free] = self.width[:, None] * linalg.solve_triangular(self.lower, noise, lower=True, trans="T", check_finite=False)
        return draws

    def left_for(self, equations: Equations, others: slice) -> Equations:
        """The equations of parameters that were held at 0, if the free ones follow them."""
        coupling = equations.matrix[self.free, others] * self.width[:, None]
        taken = linalg.solve_triangular(self.lower, coupling, lower=True, check_finite=False)
        return Equations(
            equations.matrix[others, others] - taken.T @ taken, equations.vector[others] - equations.matrix[others] @ self.mean
        )


def learnt_variances(equations: Equations, modes: Modes, start: Array, largest: float) -> Array:
    """The modes come first among the parameters. The others keep their variance of `start`.

    `largest` bounds the prior's r.m.s. in each direction, in cm. Else huge shifts along the tracks, which these hardly see, could stand
    in for details that the splines are too coarse for.
    """
    # Around the beam a distortion is mostly even. What is not may have quite another profile.
    profile = (modes.direction * 2 + (modes.harmonic > 0)) * modes.shape[1] + modes.radial
    variance = start.copy()
    of_modes = variance[: modes.size]
    for _ in range(ITERATIONS):
        posterior = Posterior.of(equations, variance)
        found = np.divide(posterior.mean**2, variance, out=np.zeros(len(variance)), where=variance > 0)[: modes.size]
        expected = posterior.measured()[: modes.size]
        for wave in (modes.harmonic, profile, modes.drift):
            factor = ((np.bincount(wave, found) + INERTIA) / (np.bincount(wave, expected) + INERTIA))[wave]
            of_modes *= factor
            found /= factor
        of_modes /= np.maximum(of_modes.reshape(3, -1).mean(axis=1) / largest**2, 1)[modes.direction]
    return variance


def _waves(count: int, first_power: int = 0) -> Array:
    """Orthonormal polynomials on so many points, as columns. With a first power of 1 they are all 0 at the first point."""
    x = np.linspace(0, 1, count)
    return np.linalg.qr(x[:, None] ** first_power * np.polynomial.legendre.legvander(2 * x - 1, count - 1 - first_power))[0]
