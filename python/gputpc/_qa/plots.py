"""The figures in bins. Every run gets the same bins, so that runs can be overlaid and reports compared."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array
from .estimates import LEAST_FOR_WIDTH, Estimate, count, finite, mean, quantile, share, width
from .sample import Sample, Table
from .totals import PULLS, RESOLUTIONS, at_middle_pt, clone_candidates, clone_share

Statistic = Callable[[Array], Estimate | None]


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
    style: str = "points"  # or "spectrum", on a logarithmic scale, or "pull", with a unit Gaussian


def plots(sample: Sample) -> dict[str, list[Plot]]:
    """By the heading of their section."""
    return {
        "Efficiency": list(_efficiency(sample)) if sample.particles else [],
        "Clones and fakes": list(_clones_and_fakes(sample)) if sample.particles else [],
        "Resolution": list(_resolution(sample.fits)) if sample.fits else [],
        "Pulls": list(_pulls(sample.fits)) if sample.fits else [],
        "Tracks": list(_tracks(sample)),
        "Energy loss": list(_energy_loss(sample.tracks)),
    }


def energy_loss_maps(samples: list[Sample]) -> dict[str, Any] | None:
    """Each run's tracks in bins of momentum and dE/dx. The latter's range follows the data, whose charge has any unit."""
    points = [_with_energy_loss(sample.tracks) for sample in samples]
    losses = np.concatenate([loss for _, loss in points])
    if not len(losses):
        return None
    axis = Axis("dE/dx", "charge/cm", np.median(losses) * np.geomspace(0.3, 30, 121), log=True)
    counts = [np.histogram2d(loss, p, [axis.edges, MOMENTUM.edges])[0].astype(int).tolist() for p, loss in points]
    return {"x": MOMENTUM.as_json(), "y": axis.as_json(), "counts": counts}


def _binned(axis: Axis, x: Array, values: Array, statistic: Statistic) -> list[Estimate | None]:
    bins = np.digitize(x, axis.edges)
    return [statistic(values[bins == index]) for index in range(1, len(axis.edges))]


def _spectrum(key: str, title: str, axis: Axis, x: Array, style: str = "points") -> Plot:
    return Plot(key, title, axis, "tracks per bin", "", _binned(axis, x, x, lambda inside: count(len(inside))), style)


def _against(variable: str, name: str, title: str, table: Table, members: Array, values: Array, statistic: Statistic) -> Plot:
    axis = KINEMATICS[variable]
    bins = _binned(axis, table[variable][members], values[members], statistic)
    return Plot(f"{name}_vs_{variable}", title, axis, name.split("_")[-1], "%", bins)


def _cluster_axis(sample: Sample, label: str) -> Axis:
    rows = sample.events["rows"].max()
    return Axis(label, "", np.arange(0, 1.5 * rows + 8, max(rows // 36, 1)) - 0.5)


def _efficiency(sample: Sample) -> Iterator[Plot]:
    particles = sample.particles
    found = particles["found"] > 0
    for group, title in {"primary": "Primaries", "secondary": "Secondaries"}.items() if sample.fits else ():
        for variable in KINEMATICS:
            members = particles.get(f"{group}_any_{variable}", particles[group])
            yield _against(variable, f"{group}_efficiency", title, particles, members, found, share)
    axis, judged = _cluster_axis(sample, "clusters of the particle"), particles["judged"]
    yield Plot(
        "efficiency_vs_clusters", "All particles", axis, "efficiency", "%", _binned(axis, particles["left"][judged], found[judged], share)
    )


def _clones_and_fakes(sample: Sample) -> Iterator[Plot]:
    particles, tracks = sample.particles, sample.tracks
    for variable in KINEMATICS:
        yield _against(variable, "clones", "Clones", particles, clone_candidates(sample), particles["found"], clone_share)
    for variable in KINEMATICS:
        yield _against(variable, "fakes", "Fakes", tracks, tracks["judged"], ~tracks["good"], share)


def _resolution(fits: Table) -> Iterator[Plot]:
    axis, near = KINEMATICS["pt"], fits["near"]
    for column, (key, label, unit, scale) in RESOLUTIONS.items():
        bins = _binned(axis, fits["pt"][near], scale * fits[column][near], width)
        yield Plot(f"{key.split('_')[0]}_resolution_vs_pt", label, axis, "resolution", unit, bins)
    yield Plot("pt_bias_vs_pt", "q/pT", axis, "bias", "%", _binned(axis, fits["pt"][near], 100 * fits["relative_pt"][near], _sure_median))


def _pulls(fits: Table) -> Iterator[Plot]:
    for name, label in PULLS.items():
        yield _spectrum(
            f"pull_{name}", label, Axis("error / reported sigma", "", PULL_EDGES), fits[f"pull_{name}"][at_middle_pt(fits)], "pull"
        )


def _tracks(sample: Sample) -> Iterator[Plot]:
    tracks = sample.tracks
    for variable, axis in KINEMATICS.items():
        yield _spectrum(f"tracks_vs_{variable}", "All tracks", axis, tracks[variable], "spectrum" if axis.log else "points")
    for variable, axis in KINEMATICS.items():
        yield Plot(f"clusters_vs_{variable}", "Clusters per track", axis, "mean", "", _binned(axis, tracks[variable], tracks["hits"], mean))
    yield _spectrum("tracks_vs_clusters", "Clusters per track", _cluster_axis(sample, "clusters"), tracks["hits"], "spectrum")
    yield _spectrum("tracks_vs_chi2", "Quality of the fit", Axis("χ²/ndf", "", np.linspace(0, 5, 51)), tracks["chi2"], "spectrum")


def _energy_loss(tracks: Table) -> Iterator[Plot]:
    axis = Axis(MOMENTUM.label, MOMENTUM.unit, MOMENTUM.edges[::4], log=True)
    yield Plot("dEdx_vs_p", "Median", axis, "dE/dx", "charge/cm", _binned(axis, *_with_energy_loss(tracks), _sure_median))


def _with_energy_loss(tracks: Table) -> tuple[Array, Array]:
    usable = tracks["judged"] & np.isfinite(tracks["p"] * tracks["dEdx"])
    return tracks["p"][usable], tracks["dEdx"][usable]


def _sure_median(values: Array) -> Estimate | None:
    return quantile(values) if len(finite(values)) >= LEAST_FOR_WIDTH else None
