"""Axes, and figures in their bins. Every run gets the same bins, so that runs can be overlaid and reports compared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array
from .estimates import LEAST_FOR_WIDTH, Estimate, count, finite, quantile
from .sample import Sample

Statistic = Callable[[Array], Estimate | None]

MOST_ROW_BINS = 80


@dataclass(frozen=True)
class Axis:
    label: str
    unit: str
    edges: Array
    log: bool = False

    def as_json(self) -> dict[str, Any]:
        return {"label": self.label, "unit": self.unit, "edges": self.edges.tolist(), "log": self.log}


KINEMATICS = {
    "pt": Axis("pT", "GeV/c", np.logspace(-2, 2, 33), log=True),
    "eta": Axis("η", "", np.linspace(-2, 2, 21)),
    "phi": Axis("φ", "rad", np.linspace(0, 2 * np.pi, 37)),
}
MOMENTUM = Axis("p", "GeV/c", np.logspace(-1.5, 1.5, 121), log=True)
PULL_EDGES = np.linspace(-5, 5, 41)


@dataclass(frozen=True)
class Plot:
    key: str
    title: str
    x: Axis
    label: str
    unit: str
    bins: list[Estimate | None]
    style: str = "points"  # or "spectrum", on a logarithmic scale, "pull", with a unit Gaussian, or "level", which need not show 0


def sector_axis(sample: Sample) -> Axis:
    return Axis("sector: side A, then C", "", np.arange(sample.events["sectors"].max() + 1) - 0.5)


def row_axis(sample: Sample, most_bins: int = MOST_ROW_BINS) -> Axis:
    rows = sample.events["rows"].max()
    step = -(-rows // most_bins)
    return Axis("pad row", "", np.arange(0, rows + step, step) - 0.5)


def binned(axis: Axis, x: Array, values: Array, statistic: Statistic) -> list[Estimate | None]:
    bins = np.digitize(x, axis.edges)
    return [statistic(values[bins == index]) for index in range(1, len(axis.edges))]


def spectrum(key: str, title: str, axis: Axis, x: Array, style: str = "points", of: str = "tracks") -> Plot:
    return Plot(key, title, axis, f"{of} per bin", "", binned(axis, x, x, lambda inside: count(len(inside))), style)


def sure_median(values: Array) -> Estimate | None:
    return quantile(values) if len(finite(values)) >= LEAST_FOR_WIDTH else None
