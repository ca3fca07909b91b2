"""The figures of a whole sample. docs/qa.md defines them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._results import COVARIANCE_DIAGONAL
from .estimates import Estimate, exact, finite, mean, percent, percent_of_sums, quantile, share, width
from .sample import Sample, Table

PION_MASS = 0.1396
HIGH_PT = 4

# A column of the fits: its name in a total's key, its label, the unit shown, and how many of those make one of the column's.
RESOLUTIONS = {
    "y": ("y_um", "y", "µm", 1e4),
    "z": ("z_um", "z", "µm", 1e4),
    "snp": ("snp_mrad", "sin φ", "mrad", 1e3),
    "tgl": ("tgl_mrad", "tan λ", "mrad", 1e3),
    "relative_pt": ("pt_%", "pT", "%", 100),
}
PULLS = dict(zip(COVARIANCE_DIAGONAL, ("y", "z", "sin φ", "tan λ", "q/pT"), strict=True))


class Total(NamedTuple):
    key: str
    label: str
    unit: str
    estimate: Estimate | None


def totals(sample: Sample) -> dict[str, list[Total]]:
    """By the heading of their table."""
    return {
        "Tracks": [*_of_tracks(sample), *(_of_hits(sample) if sample.particles else ())],
        "Finding": list(_of_finding(sample)) if sample.particles else [],
        "Resolution": list(_of_resolution(sample.fits)) if sample.fits else [],
        "Pulls and dE/dx": [*_of_pulls(sample.fits), *_of_energy_loss(sample.fits)] if sample.fits else [],
    }


def clone_share(found: Array) -> Estimate | None:
    """`found` counts each particle's good tracks."""
    return percent(found.sum() - np.count_nonzero(found), found.sum())


def clone_candidates(sample: Sample) -> Array:
    return sample.particles["through" if sample.fits else "long"]


def at_middle_pt(fits: Table) -> Array:
    return fits["near"] & (fits["pt"] > 0.5) & (fits["pt"] < 2)


def _of_tracks(sample: Sample) -> Iterator[Total]:
    events, tracks = sample.events, sample.tracks
    yield Total("clusters", "Clusters", "", exact(events["clusters"].sum()))
    yield Total("tracks", "Tracks", "", exact(len(tracks["hits"])))
    yield Total("hits_per_track", "Clusters per track", "", mean(tracks["hits"]))
    yield Total("chi2_per_ndf", "Median χ²/ndf", "", quantile(tracks["chi2"]))
    yield Total("on_tracks_%", "Clusters on tracks", "%", percent(events["attached"].sum(), events["clusters"].sum()))
    hits = tracks["hits"].sum()
    yield Total("reused_hits_%", "Reused hits", "%", percent(hits - events["attached"].sum(), hits))


def _of_hits(sample: Sample) -> Iterator[Total]:
    hits = sample.tracks["hits"]
    yield Total("wrong_hits_%", "Wrong hits", "%", percent_of_sums(hits - sample.tracks["shared"], hits))


def _of_finding(sample: Sample) -> Iterator[Total]:
    particles, tracks = sample.particles, sample.tracks
    found = particles["found"] > 0

    def completeness(members: Array, whole: str) -> Estimate | None:
        wholes = particles[whole][members & found]
        return percent_of_sums(np.minimum(particles["on_best"][members & found], wholes), wholes)

    groups = {"long": "long particles"}
    if sample.fits:
        groups = {"primary": "primaries", "secondary": "secondaries", "forward": "forward primaries", "soft": "soft particles"}
        yield Total("primaries", "Findable primaries", "", exact(particles["primary"].sum()))
    for group, label in groups.items():
        yield Total(f"{group}_%", f"Efficiency, {label}", "%", share(found[particles[group]]))
    yield Total("clone_%", "Clones", "%", clone_share(particles["found"][clone_candidates(sample)]))
    yield Total("fake_%", "Fakes", "%", share(~tracks["good"][tracks["judged"]]))
    yield Total("complete_%", "Completeness", "%", completeness(clone_candidates(sample), "left" if sample.fits else "one_leg"))
    if sample.fits:
        yield Total("other_complete_%", "Completeness, others", "%", completeness(particles["secondary"] | particles["forward"], "one_leg"))


def _of_resolution(fits: Table) -> Iterator[Total]:
    middle = at_middle_pt(fits)
    for column, (key, label, unit, scale) in RESOLUTIONS.items():
        yield Total(key, label, unit, width(scale * fits[column][middle]))
    relative = finite(100 * fits["relative_pt"][middle])
    yield Total("pt_bias_%", "q/pT bias", "%", quantile(relative))
    yield Total("pt_tail_%", "pT off by over 5%", "%", share(np.abs(relative) > 5))
    yield Total("high_qpt_per_TeV", "q/pT above 4 GeV/c", "c/TeV", width(1e3 * fits["qpt"][fits["near"] & (fits["pt"] > HIGH_PT)]))
    yield Total("time0_cm", "time0, as a drift length", "cm", quantile(np.abs(fits["time0"]), 0.683))
    yield Total("at_entry_%", "Starts at the particle's entry", "%", share(fits["near"]))
    yield Total("at_first_hit_%", "Starts at its first hit", "%", share(fits["at_first_hit"]))


def _of_pulls(fits: Table) -> Iterator[Total]:
    for name, label in PULLS.items():
        yield Total(f"pull_{name}", f"Pull width, {label}", "", width(fits[f"pull_{name}"][at_middle_pt(fits)]))


def _of_energy_loss(fits: Table) -> Iterator[Total]:
    p, mass = fits["p"], fits["mass"]
    pions = fits["dEdx"][(np.abs(mass - PION_MASS) < 0.01) & (p > 0.4) & (p < 0.6)]
    typical = np.median(pions) if len(pions) else 0
    relative = 1 / typical if typical > 0 else np.nan
    yield Total("dEdx_%", "dE/dx resolution", "%", width(100 * relative * pions))
    yield Total("dEdx_slow", "dE/dx, slow over pions", "", quantile(relative * fits["dEdx"][(p > 0.6 * mass) & (p < mass)]))
