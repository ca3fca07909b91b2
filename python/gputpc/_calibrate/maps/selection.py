"""Which modules have moved.

Tracks cannot see some movements, such as a twist that only changes all momenta. Of the explanations that differ by these weak modes,
the one with the fewest and smallest movements is taken. Each parameter has a Gaussian prior about 0, of no width until the data pay
for one: for a single module, or for the like modules of all sectors together. This is sparse Bayesian learning, after Tipping and Faul.
"""

from dataclasses import dataclass

import numpy as np

from ..._checks import Array
from .equations import Equations

PRICE = 20.0  # in chi2, of letting something move: 4.5 sigma, as there are hundreds to choose from
WIDTHS = np.append(0, 2 ** np.arange(0, 12, 0.5))  # that a prior may have, over the floor
LEAST_GAIN = 0.1  # in chi2


@dataclass(frozen=True, eq=False)
class Movements:
    """Both arrays are 0 for a parameter that is left alone."""

    value: Array
    error: Array

    def differ_from(self, other: "Movements", least: float) -> bool:
        """By more than so many cm, and by more than a parameter that just passes or fails the selection would."""
        return bool((abs(self.value - other.value) > least + 4 * np.maximum(self.error, other.error)).any())


def significant_movements(equations: Equations, sectors: int, floor: float, only_singly: Array) -> Movements:
    """The sector is the parameters' last axis. `floor` is what the clusters' own biases may feign of any of them, in cm.

    The parameters in `only_singly` may not move as a family.
    """
    size = len(equations.vector)
    families = [np.arange(size).reshape(-1, members) for members in sorted({1, sectors})]
    families[1:] = [family[~np.isin(family[:, 0], only_singly)] for family in families[1:]]
    variances = [np.zeros(len(family)) for family in families]
    choices = (floor * WIDTHS) ** 2
    equations = _widened(equations, np.arange(size), floor**2)
    for _ in range(4 * size):
        gains = [_gains(equations, family, now, choices) for family, now in zip(families, variances, strict=True)]
        best = int(np.argmax([gain.max() for gain in gains]))
        if gains[best].max() < LEAST_GAIN:
            break
        group, choice = np.unravel_index(gains[best].argmax(), gains[best].shape)
        equations = _widened(equations, families[best][group], choices[choice] - variances[best][group])
        variances[best][group] = choices[choice]
    prior = np.zeros(size)
    for family, now in zip(families, variances, strict=True):
        prior[family] += now[:, None]
    return Movements(prior * equations.vector, np.sqrt(np.maximum(prior - prior**2 * equations.matrix.diagonal(), 0)))


def _widened(equations: Equations, members: Array, variance: float) -> Equations:
    """The equations of a further movement, once these members are free to move with that much more variance (Woodbury's identity)."""
    coupling = equations.matrix[members]
    taken = np.linalg.solve(np.eye(len(members)) + variance * coupling[:, members], variance * coupling).T
    return Equations(equations.matrix - taken @ coupling, equations.vector - taken @ equations.vector[members])


def _gains(equations: Equations, groups: Array, now: Array, choices: Array) -> Array:
    """[groups, choices]: by how much twice the log of the evidence rises with another variance, less the price."""
    strength, axes = np.linalg.eigh(equations.matrix[groups[:, :, None], groups[:, None, :]])
    pull = np.einsum("gij,gi->gj", axes, equations.vector[groups])
    change = (choices - now[:, None])[..., None]
    growth = np.maximum(1 + change * strength[:, None], 1e-12)
    evidence = (change * pull[:, None] ** 2 / growth - np.log(growth)).sum(axis=2)
    return evidence - PRICE * (np.sign(choices) - np.sign(now)[:, None])
