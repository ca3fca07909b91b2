"""The figures in two dimensions. Each run gets a picture of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array
from .._records import Species
from .bins import KINEMATICS, MOMENTUM, Axis, row_axis, sector_axis
from .monitors import with_energy_loss
from .sample import Sample
from .tables import Table
from .totals import rows_where

SYMBOLS = dict(zip(Species, ("e", "π", "K", "p", "d", "³He"), strict=True))
COARSE_ETA, COARSE_PHI = Axis("η", "", np.linspace(-1.5, 1.5, 11)), Axis("φ", "rad", KINEMATICS["phi"].edges[::2])
RESIDUAL_ROW_BINS = 20


@dataclass(frozen=True)
class Map:
    key: str
    title: str
    x: Axis
    y: Axis
    unit: str
    values: Array  # [y bin, x bin]; NaN where there is nothing
    centre: float | None = None  # the value of a sound detector, if that is known


def maps(sample: Sample) -> dict[str, list[Map]]:
    """By the heading of their section."""
    return {"Charges and sectors": [_charges(sample), *_of_clusters(sample)], "Residuals": list(_of_residuals(sample))}


def energy_loss_maps(samples: list[Sample]) -> dict[str, Any] | None:
    """Each run's tracks in bins of momentum and dE/dx. The latter's range follows the data, whose charge has any unit."""
    runs = [with_energy_loss(sample.tracks) for sample in samples]
    losses = np.concatenate([tracks["dEdx"] for tracks in runs])
    if not len(losses):
        return None
    axis = Axis("dE/dx", "charge/cm", np.median(losses) * np.geomspace(0.3, 30, 121), log=True)
    counts = [np.histogram2d(tracks["dEdx"], tracks["p"], [axis.edges, MOMENTUM.edges])[0].astype(int).tolist() for tracks in runs]
    return {"x": MOMENTUM.as_json(), "y": axis.as_json(), "counts": counts, "curves": [_expected_curves(tracks) for tracks in runs]}


def _expected_curves(tracks: Table) -> dict[str, dict[str, list[float]]]:
    """A point for each bin of momentum, from what the tracker expects of the tracks in it."""
    known = np.flatnonzero(np.isfinite(tracks["expected_PION"]))
    bins = np.digitize(tracks["p"][known], MOMENTUM.edges)
    groups = [known[bins == index] for index in range(1, len(MOMENTUM.edges)) if index in bins]

    def medians(name: str) -> list[float]:
        return [float(np.median(tracks[name][group])) for group in groups]

    return {symbol: {"p": medians("p"), "dEdx": medians(f"expected_{each.name}")} for each, symbol in SYMBOLS.items() if groups}


def _ratios(x: Axis, y: Axis, places: tuple[Array, Array], parts: Array, wholes: Array) -> Array:
    part, whole = (np.histogram2d(places[1], places[0], [y.edges, x.edges], weights=each.astype(float))[0] for each in (parts, wholes))
    return part / np.where(whole > 0, whole, np.nan)


def _charges(sample: Sample) -> Map:
    tracks = rows_where(sample.tracks, "judged")
    values = _ratios(COARSE_PHI, COARSE_ETA, (tracks["phi"], tracks["eta"]), tracks["charge"] > 0, np.isfinite(tracks["charge"]))
    return Map("positive", "Positive tracks", COARSE_PHI, COARSE_ETA, "%", 100 * values, centre=50)


def _of_clusters(sample: Sample) -> Iterator[Map]:
    cells, x, y = sample.cells, sector_axis(sample), row_axis(sample)
    places = cells["sector"], cells["row"]
    counts = np.histogram2d(cells["row"], cells["sector"], [y.edges, x.edges], weights=cells["clusters"].astype(float))[0]
    rows_in_bin = np.diff(np.minimum(y.edges, sample.events["rows"].max() - 0.5))
    yield Map("clusters", "Clusters per pad row", x, y, "", np.where(counts > 0, counts, np.nan) / rows_in_bin[:, None])
    yield Map("on_tracks", "Clusters on tracks", x, y, "%", 100 * _ratios(x, y, places, cells["attached"], cells["clusters"]))
    charge = np.exp(_ratios(x, y, places, cells["log_charge"], cells["charged"]))
    yield Map("charge", "Charge of clusters on tracks", x, y, "per cm of pad", charge)


def _of_residuals(sample: Sample) -> Iterator[Map]:
    cells, x, y = sample.cells, sector_axis(sample), row_axis(sample, RESIDUAL_ROW_BINS)
    for name in ("y", "z"):
        means = _ratios(x, y, (cells["sector"], cells["row"]), cells[name], cells[f"weight_{name}"])
        yield Map(f"residual_{name}", f"Mean residual in {name}", x, y, "µm", 1e4 * means, centre=0)
