"""The plots that show a detector's state without truth: the beam line, vertices, sides, charges, kinks, residuals and dE/dx."""

from collections.abc import Iterator

import numpy as np

from .bins import KINEMATICS, MOMENTUM, PULL_EDGES, Axis, Plot, binned, row_axis, sector_axis, spectrum, sure_median
from .estimates import share, share_of_known, width
from .sample import Sample
from .tables import NEAR_BEAM_CM, Table
from .totals import mip_tracks, near_beam, rows_where, slow_protons

MEASURED_Z_CM = 1
SIDES = {"A": 1, "C": -1}
COARSE_PHI = Axis("φ at the beam", "rad", np.linspace(0, 2 * np.pi, 19))


def beam_line(sample: Sample) -> Iterator[Plot]:
    tracks, near, pt = rows_where(sample.tracks, "judged"), near_beam(sample.tracks), KINEMATICS["pt"]
    dca = Axis("DCA", "cm", np.linspace(-NEAR_BEAM_CM, NEAR_BEAM_CM, 61))
    yield spectrum("tracks_vs_dca", "Distance from the beam line", dca, tracks["dca"], "spectrum")
    yield Plot("dca_width_vs_pt", "DCA", pt, "width", "cm", binned(pt, near["pt"], near["dca"], width))
    yield spectrum("pull_dca", "DCA over its error", Axis("DCA / sigma", "", PULL_EDGES), near["dca"] / near["dca_variance"] ** 0.5, "pull")
    dz = near["beam_z"] - near["vertex_z"]
    yield Plot("dz_width_vs_pt", "z against the track's vertex", pt, "width", "cm", binned(pt, near["pt"], dz, width))
    yield Plot("has_vertex_vs_pt", "Tracks with a vertex", pt, "share", "%", binned(pt, tracks["pt"], tracks["has_vertex"], share_of_known))


def vertices(sample: Sample) -> Iterator[Plot]:
    table, events = sample.vertices, sample.events
    table = table | {"z": np.where(table["z_error"] < MEASURED_Z_CM, table["z"], np.nan)}  # the others lie at the beam's assumed centre
    reach = events["half_length"].max() / 5
    axes = {
        "z": ("Along the beam, if known to 1 cm", Axis("z", "cm", np.linspace(-reach, reach, 51))),
        "time0": ("In time", Axis("time0", "time bins", np.linspace(-events["drift_time"].max(), events["last_arrival"].max(), 61))),
        "tracks": ("Their tracks", Axis("tracks", "", np.unique(np.geomspace(1, 1e4, 25).round()) - 0.5, log=True)),
        "z_error": ("Their errors", Axis("error of z", "cm", np.logspace(-3.5, 1.5, 31), log=True)),
    }
    for name, (title, axis) in axes.items():
        yield spectrum(f"vertices_vs_{name}", title, axis, table[name], of="vertices")


def sides(sample: Sample) -> Iterator[Plot]:
    if not sample.events["has_both_sides"].all():
        return
    tracks, near = rows_where(sample.tracks, "judged"), near_beam(sample.tracks)
    z = Axis("z from the middle of the sides", "cm", np.linspace(-10, 10, 81))
    for name, side in SIDES.items():
        yield spectrum(f"tracks_vs_z_{name}", f"At the beam line, side {name}", z, near["z_at_trigger"][near["side"] == side], "spectrum")
    for name, side in SIDES.items():
        own = near["side"] == side
        bins = binned(COARSE_PHI, near["beam_phi"][own], near["dca"][own], sure_median)
        yield Plot(f"dca_vs_phi_{name}", f"DCA, side {name}", COARSE_PHI, "median", "cm", bins)
    for variable in ("pt", "phi"):
        axis = KINEMATICS[variable]
        bins = binned(axis, tracks[variable], tracks["side"] > 0, share)
        yield Plot(f"side_A_vs_{variable}", "Tracks on side A", axis, "share", "%", bins)


def charges_and_sectors(sample: Sample) -> Iterator[Plot]:
    tracks, sectors = rows_where(sample.tracks, "judged"), sector_axis(sample)
    for variable, axis in {"pt": KINEMATICS["pt"], "eta": KINEMATICS["eta"], "sector": sectors}.items():
        bins = binned(axis, tracks[variable], np.heaviside(tracks["charge"], 0), share_of_known)
        yield Plot(f"positive_vs_{variable}", "Positive tracks", axis, "share", "%", bins)
    yield spectrum("tracks_vs_sector", "Tracks", sectors, tracks["sector"])


def kinks(sample: Sample) -> Iterator[Plot]:
    tracks = rows_where(sample.tracks, "judged")
    for variable, axis in {"pt": KINEMATICS["pt"], "eta": KINEMATICS["eta"], "sector": sector_axis(sample)}.items():
        yield Plot(f"kinks_vs_{variable}", "Tracks with a kink", axis, "kinks", "%", binned(axis, tracks[variable], tracks["kink"], share))


def residuals(sample: Sample) -> Iterator[Plot]:
    hits = sample.hits
    axes = {"row": row_axis(sample, 40), "drift": Axis("drift over its full length", "", np.linspace(0, 1, 21))}
    for name in ("y", "z"):
        yield spectrum(f"pull_hit_{name}", name, Axis("residual / sigma", "", PULL_EDGES), hits[f"pull_{name}"], "pull", of="hits")
        for variable, axis in axes.items():
            bins = binned(axis, hits[variable], 1e4 * hits[name], width)
            yield Plot(f"residual_{name}_vs_{variable}", name, axis, "width", "µm", bins)


def energy_loss(sample: Sample) -> Iterator[Plot]:
    tracks, mips = with_energy_loss(sample.tracks), mip_tracks(sample.tracks)
    axis = Axis(MOMENTUM.label, MOMENTUM.unit, MOMENTUM.edges[::4], log=True)
    yield Plot("dEdx_vs_p", "Median", axis, "dE/dx", "charge/cm", binned(axis, tracks["p"], tracks["dEdx"], sure_median))
    for variable, axis in {"eta": KINEMATICS["eta"], "sector": sector_axis(sample)}.items():
        bins = binned(axis, mips[variable], mips["dEdx"], sure_median)
        yield Plot(f"mip_vs_{variable}", "Median at the pions' minimum", axis, "dE/dx", "charge/cm", bins, "level")
    sigmas = Axis("nSigma", "", PULL_EDGES)
    yield spectrum("n_sigma_pion", "Against a pion, at its minimum", sigmas, mips["n_sigma_PION"], "pull")
    yield spectrum("n_sigma_proton", "Against a proton, at 0.3 to 0.7 GeV/c", sigmas, slow_protons(sample.tracks)["n_sigma_PROTON"], "pull")


def with_energy_loss(tracks: Table) -> Table:
    return rows_where(tracks, tracks["judged"] & np.isfinite(tracks["p"] * tracks["dEdx"]))
