"""The columns that need no truth. Where a result lacks an array, the columns that come from it are NaN, or have no rows."""

from typing import TypeAlias

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._detector import sectors_and_rows
from .._frame import Frame
from .._geometry import measures_momentum
from .._records import RESIDUAL, VERTEX, Species, TrackFlag
from .._tracks import Tracks, hit_entries

Table: TypeAlias = dict[str, Array]

JUDGED_SHARE_OF_ROWS = 0.2
NEAR_BEAM_CM = 3
LEAST_TRACKS_ON_SIDE = 3
MOST_HITS = 200_000  # of one event, for the residuals' widths
OUTLIER_SIGMAS = 5


def column(records: Array | None, name: str, rows: int, place: int | None = None) -> Array:
    """One field of an array that the result may lack; `place` chooses among a field's values."""
    if records is None:
        return np.full(rows, np.nan, np.float32)
    return (records[name] if place is None else records[name][:, place]).astype(np.float32)


def track_table(frame: Frame, tracks: Tracks, sector_rows: Array) -> Table:
    rows = len(frame.detector.rows)
    momentum = 1 if measures_momentum(frame) else np.nan
    first_sector = sector_rows[tracks.hits[tracks["firstHit"]]] // rows
    table = {
        "pt": tracks.pt * momentum,
        "p": tracks.p * momentum,
        "eta": tracks.eta,
        "phi": tracks.phi,
        "charge": tracks.charge * float(momentum),
        "side": np.where(first_sector < frame.detector.sectors_per_side, np.int8(1), np.int8(-1)),
        "sector": sector_rows[tracks.hits[tracks["firstHit"] + tracks["nHits"] // 2]] // rows,
        "hits": tracks["nHits"].astype(np.int64),
        "judged": tracks["nHits"] >= JUDGED_SHARE_OF_ROWS * rows,
        "kink": tracks["flags"] & TrackFlag.KINK.value != 0,
        "chi2": np.where(tracks["ndf"] > 0, tracks["chi2"] / np.maximum(tracks["ndf"], 1), np.nan),
        "dEdx": np.where(tracks["dEdx"] > 0, tracks["dEdx"], np.nan),
    }
    table |= _identity_columns(tracks) | _beam_columns(tracks)
    return table | {"z_at_trigger": _z_at_trigger(frame, tracks, table)}


def vertex_table(frame: Frame, tracks: Tracks) -> Table:
    vertices = np.zeros(0, VERTEX) if tracks.vertices is None else tracks.vertices
    return {
        "z": vertices["z"].copy(),
        "z_error": np.sqrt(np.abs(vertices["cov"][:, 5])),
        "time0": vertices["time0"] * (1 if frame.calibration.continuous else np.nan),
        "tracks": vertices["nTracks"].astype(np.int64),
        "paired": (vertices["nTracksA"] > 0) & (vertices["nTracksA"] < vertices["nTracks"]),
    }


def hit_table(frame: Frame, tracks: Tracks, sector_rows: Array) -> Table:
    """The residuals of a fair sample of the hits."""
    entries = _measured_entries(tracks)
    if len(entries) > MOST_HITS:
        entries = np.sort(np.random.default_rng(0).choice(entries, MOST_HITS, replace=False))
    residuals = np.zeros(0, RESIDUAL) if tracks.residuals is None else tracks.residuals[entries]
    table = {
        "row": sector_rows[tracks.hits[entries]] % len(frame.detector.rows),
        "drift": 1 - np.abs(residuals["labZ"]) / frame.detector.half_length,
        "shared": residuals["shared"] != 0,
    }
    for name in ("y", "z"):
        table |= {name: residuals[name].copy(), f"pull_{name}": residuals[name] / residuals[f"sigma{name.upper()}"]}
    return table


def cell_table(frame: Frame, clusters: Clusters, tracks: Tracks, sector_rows: Array, is_attached: Array) -> Table:
    """Sums for each row of each sector that has clusters. Residuals are weighted with their inverse variance."""
    sectors, rows = sectors_and_rows(frame.detector)

    def sums(cells: Array, weights: Array | None = None) -> Array:
        return np.bincount(cells, weights, sectors * rows).astype(np.float32)

    attached_cells, charge = sector_rows[is_attached], clusters.records["charge" if clusters.in_row is None else "qTot"][is_attached]
    table = {"clusters": sums(sector_rows), "attached": sums(attached_cells)}
    per_cm = charge / np.tile(np.array([row.height for row in frame.detector.rows], np.float32), sectors)[attached_cells]
    table |= {"charged": sums(attached_cells, charge > 0), "log_charge": sums(attached_cells, np.log(np.where(charge > 0, per_cm, 1)))}
    entries = _measured_entries(tracks)
    hit_cells, residuals = sector_rows[tracks.hits[entries]], np.zeros(0, RESIDUAL) if tracks.residuals is None else tracks.residuals
    for name in ("y", "z"):
        value, sigma = residuals[name][entries], residuals[f"sigma{name.upper()}"][entries]
        weight = (np.abs(value) < OUTLIER_SIGMAS * sigma) / sigma**2
        table |= {name: sums(hit_cells, weight * value), f"weight_{name}": sums(hit_cells, weight)}
    filled = np.flatnonzero(table["clusters"]).astype(np.int32)
    return {"sector": filled // rows, "row": filled % rows} | {name: values[filled] for name, values in table.items()}


def _measured_entries(tracks: Tracks) -> Array:
    """The entries of `hits` that lie on a track and have a residual."""
    if tracks.residuals is None:
        return np.zeros(0, np.int64)
    measured = (tracks.residuals["ok"] != 0) & (tracks.residuals["sigmaY"] > 0) & (tracks.residuals["sigmaZ"] > 0)
    entries = hit_entries(tracks)[1]
    return entries[measured[entries]]


def _identity_columns(tracks: Tracks) -> Table:
    table = {f"expected_{each.name}": column(tracks.extras, "dEdxExpected", len(tracks), each) for each in Species}
    table |= {f"n_sigma_{each.name}": column(tracks.extras, "nSigma", len(tracks), each) for each in (Species.PION, Species.PROTON)}
    is_known = (table["expected_PION"] > 0) & (tracks["dEdx"] > 0)
    return {name: np.where(is_known, values, np.nan) for name, values in table.items()}


def _beam_columns(tracks: Tracks) -> Table:
    def at_beam(name: str, place: int | None = None) -> Array:
        return np.where(column(tracks.beam, "ok", len(tracks)) > 0, column(tracks.beam, name, len(tracks), place), np.nan)

    return {
        "dca": at_beam("dca"),
        "dca_variance": np.maximum(at_beam("cov", 0), 1e-20),
        "beam_z": at_beam("z"),
        "beam_phi": at_beam("phi") % (2 * np.pi),
        "beam_qpt": at_beam("qpt"),
        "has_vertex": np.heaviside(column(tracks.beam, "vertex", len(tracks)), 1),
        "vertex_z": _of_own_vertex(tracks, "z"),
        "vertex_time0": _of_own_vertex(tracks, "time0"),
    }


def _of_own_vertex(tracks: Tracks, name: str) -> Array:
    if tracks.beam is None:
        return np.full(len(tracks), np.nan)
    return np.append(tracks.vertices[name], np.nan)[np.maximum(tracks.beam["vertex"], -1)]


def _z_at_trigger(frame: Frame, tracks: Tracks, table: Table) -> Array:
    """Where tracks pass the beam line if they come at time 0, from the middle between the two sides. A wrong drift parts the sides."""
    z = table["beam_z"] - table["side"] * frame.calibration.drift_per_bin * tracks["time0"]
    near = table["judged"] & (np.abs(table["dca"]) < NEAR_BEAM_CM)
    sides = [z[near & (table["side"] == side)] for side in (1, -1)]
    if frame.calibration.continuous or min(map(len, sides)) < LEAST_TRACKS_ON_SIDE:
        return np.full(len(z), np.nan)
    return np.where(near, z - (np.median(sides[0]) + np.median(sides[1])) / 2, np.nan)
