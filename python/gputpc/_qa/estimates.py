"""Statistics with their 68% intervals. Each gives None where the sample is too small, and ignores NaN."""

from typing import NamedTuple

import numpy as np

from .._checks import Array

ONE_SIGMA = 0.6827
LEAST_FOR_WIDTH = 20


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def exact(value: int) -> Estimate:
    return Estimate(int(value), int(value), int(value))


def count(entries: int) -> Estimate | None:
    return Estimate(entries, entries - entries**0.5, entries + entries**0.5) if entries else None


def percent(part: float, whole: float) -> Estimate | None:
    """With Wilson's interval, which stays between 0 and 100 and does not vanish there."""
    if not whole:
        return None
    part, whole = float(part), float(whole)
    centre, reach = (part + 0.5) / (whole + 1), (part * (whole - part) / whole + 0.25) ** 0.5 / (whole + 1)
    value = 100 * part / whole
    return Estimate(value, min(100 * (centre - reach), value), max(100 * (centre + reach), value))


def share(chosen: Array) -> Estimate | None:
    return percent(chosen.sum(), len(chosen))


def share_of_known(chosen: Array) -> Estimate | None:
    """`chosen` is 1, 0 or NaN."""
    return share(finite(chosen) > 0)


def difference(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    if first is None or second is None:
        return None
    return _around(first.value - second.value, np.hypot(first.high - first.low, second.high - second.low) / 2)


def percent_of_sums(parts: Array, wholes: Array) -> Estimate | None:
    """For shares of hits, which are lost track by track and not one by one."""
    if not (whole := wholes.sum()):
        return None
    ratio = parts.sum() / whole
    return _around(100 * ratio, 100 * np.linalg.norm(parts - ratio * wholes) / whole)


def mean(values: Array) -> Estimate | None:
    values = finite(values)
    return _around(values.mean(), values.std() / np.sqrt(len(values))) if len(values) else None


def quantile(values: Array, level: float = 0.5) -> Estimate | None:
    values = finite(values)
    return Estimate(*np.quantile(values, _levels(level, len(values))).tolist()) if len(values) else None


def width(values: Array) -> Estimate | None:
    """Half the central 68% interval: a Gaussian's sigma, but blind to tails."""
    values = finite(values)
    if len(values) < LEAST_FOR_WIDTH:
        return None
    covered = _levels(ONE_SIGMA, len(values))
    return Estimate(*((np.quantile(values, 0.5 + covered / 2) - np.quantile(values, 0.5 - covered / 2)) / 2).tolist())


def finite(values: Array) -> Array:
    return values[np.isfinite(values)]


def _levels(level: float, size: int) -> Array:
    """The share of a sample below a true quantile is binomial, whatever the distribution."""
    return np.clip(level + np.array([0, -1, 1]) * (level * (1 - level) / size) ** 0.5, 0, 1)


def _around(value: float, error: float) -> Estimate:
    return Estimate(float(value), float(value - error), float(value + error))
