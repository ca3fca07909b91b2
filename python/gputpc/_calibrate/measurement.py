"""Robust estimates with their errors, and the rule for when one replaces a given value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from .._checks import Array
from .._qa.estimates import LEAST_FOR_WIDTH, Estimate
from .model import Finding, Profile

SIGNIFICANT = 3  # errors
CONFIRMED = "agrees with the data"


@dataclass(frozen=True)
class Measurement:
    value: float
    error: float

    def widened(self, systematic: float) -> "Measurement":
        return Measurement(self.value, float(np.hypot(self.error, systematic)))

    def contradicts(self, given: float) -> bool:
        return abs(self.value - given) > SIGNIFICANT * self.error


def verdict(name: str, given: float, measured: Measurement | None, lacking: str, unit: str = "") -> tuple[float, Finding]:
    """The value to use. A given one stands until the data contradict it, as it may be known better than they can tell."""
    if measured is None:
        return given, Finding(name, given, unit=unit, note=lacking)
    if measured.contradicts(given):
        return measured.value, Finding(name, given, measured.value, measured.error, unit)
    return given, Finding(name, given, given, measured.error, unit, f"{CONFIRMED}, which give {measured.value:.4g}")


@dataclass(frozen=True, eq=False)
class Table:
    """A base for dataclasses of equally long columns."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def thinned(self, most: int) -> Self:
        return self[:: max(-(-len(self) // most), 1)]


def spread(values: Array) -> float:
    """Half the central 68% interval: a Gaussian's sigma, but blind to tails."""
    low, high = np.quantile(values, [0.15865, 0.84135])
    return float(high - low) / 2


def densest(values: Array, reach: float) -> float:
    """The value that has the most others within `reach`."""
    ordered = np.sort(values)
    return float(ordered[np.argmax(np.searchsorted(ordered, ordered + reach, "right") - np.searchsorted(ordered, ordered - reach))])


def peak(values: Array, errors: Array) -> tuple[Measurement, int]:
    """The centre of the highest peak above any background, and how many values it holds. It is Tukey's weighted mean."""
    reach = 4 * errors
    centre = densest(values, 2 * float(np.median(errors)))
    for _ in range(20):
        weights = np.maximum(1 - ((values - centre) / reach) ** 2, 0) ** 2 / errors**2
        centre = float(np.average(values, weights=weights))
    scatter = np.linalg.norm(weights * (values - centre)) / weights.sum()
    return Measurement(centre, 1.3 * float(max(scatter, weights.sum() ** -0.5))), int(
        np.count_nonzero(weights)
    )  # 1.3: for its moving window


def binned(
    title: str,
    x_label: str,
    y_label: str,
    x: Array,
    y: Array,
    edges: Array,
    statistic: Callable[[Array], Estimate | None],
    ideal: float | None,
) -> Profile:
    bins = np.digitize(x, edges)
    members = (y[bins == index] for index in range(1, len(edges)))
    estimates = [statistic(inside) if len(inside) >= LEAST_FOR_WIDTH else None for inside in members]
    value, low, high = np.array([estimate or (np.nan,) * 3 for estimate in estimates]).T
    return Profile(title, x_label, y_label, (edges[1:] + edges[:-1]) / 2, value, (high - low) / 2, ideal)


def histogram(title: str, x_label: str, y_label: str, values: Array, edges: Array) -> Profile:
    counts = np.histogram(values, edges)[0]
    return Profile(title, x_label, y_label, (edges[1:] + edges[:-1]) / 2, counts.astype(float), np.sqrt(counts))
