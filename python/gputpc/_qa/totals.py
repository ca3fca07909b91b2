"""The figures of a whole sample. docs/qa.md defines them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._results import COVARIANCE_DIAGONAL
from .estimates import Estimate, difference, exact, finite, mean, percent, percent_of_sums, quantile, share, share_of_known, width
from .sample import Sample
from .tables import NEAR_BEAM_CM, Table

PION_MASS = 0.1396
HIGH_PT = 4
FAR_FROM_BEAM_CM = 10
ON_VERTEX_CM = 0.5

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
        "Beam line and vertices": [*_of_beam(sample), *(_of_births(sample.fits) if sample.fits else ())],
        "Detector": [*_of_balance(sample), *_of_residuals(sample.hits), *_of_identity(sample.tracks)],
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


def rows_where(table: Table, chosen: Array | str) -> Table:
    """`chosen` is a mask, or the name of a column that is one."""
    mask = table[chosen] if isinstance(chosen, str) else chosen
    return {name: values[mask] for name, values in table.items()}


def near_beam(tracks: Table) -> Table:
    return rows_where(tracks, tracks["judged"] & (np.abs(tracks["dca"]) < NEAR_BEAM_CM))


def mip_tracks(tracks: Table) -> Table:
    """Most of them are pions at their least ionisation."""
    return rows_where(tracks, tracks["judged"] & (tracks["p"] > 0.4) & (tracks["p"] < 0.6))


def slow_protons(tracks: Table) -> Table:
    """Where protons stand apart, with the tracks that are nearer to them than to kaons."""
    nearer = tracks["dEdx"] ** 2 > tracks["expected_PROTON"] * tracks["expected_KAON"]
    return rows_where(tracks, tracks["judged"] & (tracks["p"] > 0.3) & (tracks["p"] < 0.7) & nearer)


def _of_tracks(sample: Sample) -> Iterator[Total]:
    events, tracks = sample.events, sample.tracks
    yield Total("clusters", "Clusters", "", exact(events["clusters"].sum()))
    yield Total("tracks", "Tracks", "", exact(len(tracks["hits"])))
    yield Total("hits_per_track", "Clusters per track", "", mean(tracks["hits"]))
    yield Total("chi2_per_ndf", "Median χ²/ndf", "", quantile(tracks["chi2"]))
    yield Total("on_tracks_%", "Clusters on tracks", "%", percent(events["attached"].sum(), events["clusters"].sum()))
    hits = tracks["hits"].sum()
    yield Total("reused_hits_%", "Reused hits", "%", percent(hits - events["attached"].sum(), hits))


def _of_beam(sample: Sample) -> Iterator[Total]:
    tracks, near, vertices = rows_where(sample.tracks, "judged"), near_beam(sample.tracks), sample.vertices
    middle, far = (near["pt"] > 0.5) & (near["pt"] < 2), np.abs(tracks["dca"]) > FAR_FROM_BEAM_CM
    gap = difference(*(quantile(near["z_at_trigger"][near["side"] == side]) for side in (1, -1)))
    yield Total("vertices", "Vertices", "", exact(len(vertices["z"])) if sample.events["has_beam"].any() else None)
    yield Total("paired_%", "Vertices with both sides", "%", share(vertices["paired"]) if sample.events["has_both_sides"].all() else None)
    yield Total("has_vertex_%", "Tracks with a vertex", "%", share_of_known(tracks["has_vertex"]))
    yield Total("far_on_vertex_%", "The same, 10 cm off the beam", "%", share_of_known(tracks["has_vertex"][far]))
    yield Total("near_dca_um", "DCA width, near the beam", "µm", width(1e4 * near["dca"][middle]))
    yield Total("side_gap_cm", "z at the beam, side A less C", "cm", gap)


def _of_births(fits: Table) -> Iterator[Total]:
    pt, distance = fits["birth_pt"], fits["vertex_distance"]
    middle, slow_pions = (pt > 0.5) & (pt < 2), (pt < 0.5) & (np.abs(fits["mass"] - PION_MASS) < 0.01)
    yield Total("dca_um", "DCA width, primaries", "µm", width(1e4 * fits["dca"][middle]))
    yield Total("pull_dca", "Pull width, DCA", "", width(fits["pull_dca"][middle]))
    yield Total("birth_pt_bias_%", "q/pT bias at birth, slow pions", "%", quantile(100 * fits["relative_birth_pt"][slow_pions]))
    yield Total("on_vertex_%", "Primaries on their vertex", "%", share(distance[~np.isnan(distance)] < ON_VERTEX_CM))
    yield Total("vertex_um", "Error of their vertex", "µm", quantile(1e4 * distance, 0.683))


def _of_balance(sample: Sample) -> Iterator[Total]:
    tracks = rows_where(sample.tracks, "judged")
    yield Total("side_A_%", "Tracks on side A", "%", share(tracks["side"] > 0) if sample.events["has_both_sides"].all() else None)
    yield Total("positive_%", "Positive tracks", "%", share_of_known(np.heaviside(tracks["charge"], 0)))
    yield Total("kink_%", "Tracks with a kink", "%", share(tracks["kink"]))


def _of_residuals(hits: Table) -> Iterator[Total]:
    for name in ("y", "z"):
        yield Total(f"hit_{name}_um", f"Residual width, {name}", "µm", width(1e4 * hits[name]))
        yield Total(f"pull_hit_{name}", f"Residual pull width, {name}", "", width(hits[f"pull_{name}"]))
    yield Total("shared_hits_%", "Shared hits", "%", share(hits["shared"]))


def _of_identity(tracks: Table) -> Iterator[Total]:
    mips = mip_tracks(tracks)
    yield Total("n_sigma_pion", "Median nSigma, pions", "", quantile(mips["n_sigma_PION"][mips["dEdx"] < mips["expected_ELECTRON"]]))
    yield Total("n_sigma_proton", "Median nSigma, slow protons", "", quantile(slow_protons(tracks)["n_sigma_PROTON"]))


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
    yield Total("pull_qpt_slow", "Pull width, slow q/pT", "", width(fits["pull_qpt"][fits["near"] & (fits["p"] < 0.8 * fits["mass"])]))


def _of_energy_loss(fits: Table) -> Iterator[Total]:
    p, mass = fits["p"], fits["mass"]
    pions = fits["dEdx"][(np.abs(mass - PION_MASS) < 0.01) & (p > 0.4) & (p < 0.6)]
    typical = np.median(pions) if len(pions) else 0
    relative = 1 / typical if typical > 0 else np.nan
    yield Total("dEdx_%", "dE/dx resolution", "%", width(100 * relative * pions))
    yield Total("dEdx_slow", "dE/dx, slow over pions", "", quantile(relative * fits["dEdx"][(p > 0.6 * mass) & (p < mass)]))
