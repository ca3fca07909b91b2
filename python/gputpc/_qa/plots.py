"""The report's plots, and those of them that judge the tracking."""

from collections.abc import Iterator

import numpy as np

from .._checks import Array
from . import monitors
from .bins import KINEMATICS, PULL_EDGES, Axis, Plot, Statistic, binned, spectrum, sure_median
from .estimates import mean, share, width
from .sample import Sample
from .tables import Table
from .totals import PULLS, RESOLUTIONS, at_middle_pt, clone_candidates, clone_share


def plots(sample: Sample) -> dict[str, list[Plot]]:
    """By the heading of their section."""
    return {
        "Efficiency": list(_efficiency(sample)) if sample.particles else [],
        "Clones and fakes": list(_clones_and_fakes(sample)) if sample.particles else [],
        "Resolution": list(_resolution(sample.fits)) if sample.fits else [],
        "Pulls": list(_pulls(sample.fits)) if sample.fits else [],
        "Tracks": list(_tracks(sample)),
        "Beam line": list(monitors.beam_line(sample)),
        "Vertices": list(monitors.vertices(sample)),
        "Side A against side C": list(monitors.sides(sample)),
        "Charges and sectors": list(monitors.charges_and_sectors(sample)),
        "Kinks": list(monitors.kinks(sample)),
        "Residuals": list(monitors.residuals(sample)),
        "Energy loss": list(monitors.energy_loss(sample)),
    }


def _against(variable: str, name: str, title: str, table: Table, members: Array, values: Array, statistic: Statistic) -> Plot:
    axis = KINEMATICS[variable]
    bins = binned(axis, table[variable][members], values[members], statistic)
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
        "efficiency_vs_clusters", "All particles", axis, "efficiency", "%", binned(axis, particles["left"][judged], found[judged], share)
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
        bins = binned(axis, fits["pt"][near], scale * fits[column][near], width)
        yield Plot(f"{key.split('_')[0]}_resolution_vs_pt", label, axis, "resolution", unit, bins)
    yield Plot("pt_bias_vs_pt", "q/pT", axis, "bias", "%", binned(axis, fits["pt"][near], 100 * fits["relative_pt"][near], sure_median))


def _pulls(fits: Table) -> Iterator[Plot]:
    for name, label in PULLS.items():
        yield spectrum(
            f"pull_{name}", label, Axis("error / reported sigma", "", PULL_EDGES), fits[f"pull_{name}"][at_middle_pt(fits)], "pull"
        )


def _tracks(sample: Sample) -> Iterator[Plot]:
    tracks = sample.tracks
    for variable, axis in KINEMATICS.items():
        yield spectrum(f"tracks_vs_{variable}", "All tracks", axis, tracks[variable], "spectrum" if axis.log else "points")
    for variable, axis in KINEMATICS.items():
        yield Plot(f"clusters_vs_{variable}", "Clusters per track", axis, "mean", "", binned(axis, tracks[variable], tracks["hits"], mean))
    yield spectrum("tracks_vs_clusters", "Clusters per track", _cluster_axis(sample, "clusters"), tracks["hits"], "spectrum")
    yield spectrum("tracks_vs_chi2", "Quality of the fit", Axis("χ²/ndf", "", np.linspace(0, 5, 51)), tracks["chi2"], "spectrum")
