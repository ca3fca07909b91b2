"""Matches an event's tracks with its truth. The result is a few tables, which many events can be pooled into."""

from dataclasses import dataclass, fields

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._frame import Frame
from .._geometry import CURVATURE, arrival_times, full_drift_time, positions, sector_rows_of
from .._results import COVARIANCE_DIAGONAL
from .._tracks import Tracks, packed_hits
from .tables import JUDGED_SHARE_OF_ROWS, Table, cell_table, hit_table, track_table, vertex_table
from .truth import BIRTH_FIELDS, Truth

GOOD_PURITY = 0.9
GOOD_LEAST_HITS = 10
LONG_SHARE_OF_ROWS = 0.46
# Momentum limits are for ALICE's field (kG) and last row (cm), and scale with the product of the two.
REFERENCE_FIELD, REFERENCE_RADIUS = 5.00668, 245.65
CENTRAL_ETA = 0.9
SOFT_PT, LEAST_PT, THROUGH_PT = 0.04, 0.15, 0.25  # GeV/c; above the last a particle leaves the TPC without spiralling
ENTRY_CM = 15
FIRST_HIT_CM = 5
BEAM_WIDTH_CM = 0.005


@dataclass(frozen=True)
class Sample:
    """A table without columns could not be made. NaN stands for a value that an event does not have."""

    events: Table
    tracks: Table
    vertices: Table
    hits: Table  # a sample of those with residuals
    cells: Table  # the rows of each sector
    particles: Table  # needs labels
    fits: Table  # the best tracks of found primaries; needs the particles too

    @staticmethod
    def pooled(samples: list["Sample"]) -> "Sample":
        tables = {field.name: [getattr(sample, field.name) for sample in samples] for field in fields(Sample)}
        return Sample(
            **{kind: {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} for kind, parts in tables.items()}
        )


def sample_event(frame: Frame, clusters: Clusters, truth: Truth | None, tracks: Tracks) -> Sample:
    hits = packed_hits(tracks)[1]
    sector_rows, is_attached = sector_rows_of(frame.detector, clusters), np.zeros(len(clusters), bool)
    is_attached[hits] = True
    events, table = _event_table(frame, clusters, tracks, is_attached), track_table(frame, tracks, sector_rows)
    cells = cell_table(frame, clusters, tracks, sector_rows, is_attached)
    measured = vertex_table(frame, tracks), hit_table(frame, tracks, sector_rows), cells
    if truth is None:
        return Sample(events, table, *measured, {}, {})

    particle, shared = _match(truth, hits, table["hits"])
    table |= {"shared": shared, "good": (shared >= GOOD_PURITY * table["hits"]) & (table["hits"] >= GOOD_LEAST_HITS)}
    particles, best = _particle_table(frame, truth, table, particle)
    if truth.particles is None:
        return Sample(events, table, *measured, particles | _best_kinematics(table, best), {})

    particles |= _true_kinematics(frame, truth.particles, particles)
    through = particles["through"] & (particles["found"] > 0)
    best_tracks = Tracks(tracks.records[best[through]], tracks.hits)
    fits = _fit_table(frame, truth.particles[through], best_tracks) | {"at_first_hit": _at_first_hit(frame, clusters, best_tracks)}
    fits |= _birth_table(frame, truth.particles[through], {name: values[best[through]] for name, values in table.items()})
    return Sample(events, table, *measured, particles, fits)


def _event_table(frame: Frame, clusters: Clusters, tracks: Tracks, is_attached: Array) -> Table:
    detector = frame.detector
    values = {
        "clusters": len(clusters),
        "attached": np.count_nonzero(is_attached),
        "sectors": 2 * detector.sectors_per_side,
        "rows": len(detector.rows),
        "half_length": detector.half_length,
        "has_both_sides": detector.sides == "both",
        "drift_time": full_drift_time(frame),
        "last_arrival": arrival_times(frame, clusters).max(initial=0) if frame.calibration.continuous else 0,
        "has_beam": tracks.beam is not None,
        "has_residuals": tracks.residuals is not None,
    }
    return {name: np.array([value]) for name, value in values.items()}


def _match(truth: Truth, hits: Array, sizes: Array) -> tuple[Array, Array]:
    """For each track, the particle found in most of its clusters, and in how many."""
    particles = len(truth.clusters_left)
    labels, owner = truth.labels[hits], np.repeat(np.arange(len(sizes)), sizes)
    counted = labels >= 0
    counted[:, 1:] &= labels[:, 1:] != labels[:, :1]
    pairs, counts = np.unique((owner[:, None] * particles + labels)[counted], return_counts=True)
    commonest_last = np.argsort(counts, kind="stable")
    track, candidate = np.divmod(pairs[commonest_last], particles)
    particle, shared = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
    particle[track], shared[track] = candidate, counts[commonest_last]
    return particle, shared


def _particle_table(frame: Frame, truth: Truth, tracks: Table, particle: Array) -> tuple[Table, Array]:
    """The table, and each particle's best track, or -1."""
    rows, left = len(frame.detector.rows), truth.clusters_left
    good = np.flatnonzero(tracks["good"])
    longest_last = good[np.argsort(tracks["shared"][good], kind="stable")]
    best = np.full(len(left), -1)
    best[particle[longest_last]] = longest_last
    table = {
        "left": left,
        "one_leg": np.minimum(left, rows),
        "long": left >= LONG_SHARE_OF_ROWS * rows,
        "judged": left >= JUDGED_SHARE_OF_ROWS * rows,
        "found": np.bincount(particle[good], minlength=len(left)),
        "on_best": np.append(tracks["shared"], 0)[best],
    }
    return table, best


def _best_kinematics(tracks: Table, best: Array) -> Table:
    """With labels alone, its best track stands for a found particle."""
    return {name: np.append(tracks[name], np.nan)[best] for name in ("pt", "eta", "phi")}


def _true_kinematics(frame: Frame, particles: Array, table: Table) -> Table:
    calibration, pt = frame.calibration, np.hypot(particles["px"], particles["py"])
    scaled_pt = pt * (REFERENCE_FIELD * REFERENCE_RADIUS / abs(calibration.bz * frame.detector.rows[-1].x) if calibration.bz else 1)
    whole = (particles["time0"] >= 0) & (particles["time0"] + full_drift_time(frame) <= calibration.time_bins) | (not calibration.time_bins)
    long, judged = table["long"] & whole, table["judged"] & whole
    from_vertex, central, stiff = particles["primary"] == 1, np.abs(particles["eta"]) < CENTRAL_ETA, scaled_pt >= LEAST_PT
    primary = long & from_vertex & central & stiff
    return {
        "pt": pt,
        "eta": particles["eta"],
        "phi": np.arctan2(particles["py"], particles["px"]) % (2 * np.pi),
        "long": long,
        "judged": judged,
        "primary": primary,
        "primary_any_pt": long & from_vertex & central,
        "primary_any_eta": long & from_vertex & stiff,
        "secondary": long & ~from_vertex & stiff,
        "secondary_any_pt": long & ~from_vertex,
        "forward": judged & from_vertex & ~central & stiff,
        "soft": judged & (scaled_pt >= SOFT_PT) & ~stiff,
        "through": primary & (scaled_pt >= THROUGH_PT),
    }


def _fit_table(frame: Frame, particles: Array, tracks: Tracks) -> Table:
    true, near = _carried_to_tracks(frame, particles, tracks)
    pt = np.hypot(particles["px"], particles["py"]).astype(float)
    table = {"pt": pt, "p": pt * np.hypot(1, true["tgl"]), "mass": particles["mass"], "near": near, "dEdx": tracks["dEdx"]}
    for name, place in COVARIANCE_DIAGONAL.items():
        table[name] = (tracks[name] - true[name]) * (1 if frame.calibration.bz or name != "qpt" else np.nan)
        table[f"pull_{name}"] = table[name] / np.sqrt(np.maximum(tracks["cov"][:, place], 1e-20))
    table["relative_pt"] = table["qpt"] / np.where(true["qpt"] != 0, true["qpt"], np.nan)
    drift_per_bin = frame.calibration.drift_per_bin if frame.calibration.continuous else np.nan
    table["time0"] = (tracks["time0"] - particles["time0"]) * drift_per_bin
    return table


def _birth_table(frame: Frame, particles: Array, tracks: Table) -> Table:
    """The same tracks at the beam line, against their particles' birth. The distance of a track without a vertex is infinite."""
    has_birth = set(BIRTH_FIELDS) <= set(particles.dtype.names or ())
    z, pt = (particles[name].astype(float) if has_birth else np.full(len(particles), np.nan) for name in BIRTH_FIELDS)
    distance = np.hypot(tracks["vertex_z"] - z, (tracks["vertex_time0"] - particles["time0"]) * frame.calibration.drift_per_bin)
    return {
        "birth_pt": pt,
        "dca": tracks["dca"],
        "pull_dca": tracks["dca"] / np.sqrt(tracks["dca_variance"] + BEAM_WIDTH_CM**2),
        "relative_birth_pt": np.abs(tracks["beam_qpt"]) * pt - 1 if frame.calibration.bz else np.full(len(pt), np.nan),
        "vertex_distance": np.where((tracks["has_vertex"] == 0) & has_birth, np.inf, distance),
    }


def _carried_to_tracks(frame: Frame, particles: Array, tracks: Tracks) -> tuple[Table, Array]:
    """The truth, carried along a helix to each track's plane, and which tracks lie near enough for that."""
    cos, sin = np.cos(tracks["alpha"].astype(float)), np.sin(tracks["alpha"].astype(float))
    pt = np.hypot(particles["px"], particles["py"]).astype(float)
    x, y = cos * particles["x"] + sin * particles["y"], cos * particles["y"] - sin * particles["x"]
    snp, csp = (cos * particles["py"] - sin * particles["px"]) / pt, (cos * particles["px"] + sin * particles["py"]) / pt
    qpt, tgl, dx = particles["charge"] / pt, particles["pz"] / pt, tracks["x"] - x
    snp_there = snp + CURVATURE * frame.calibration.bz * qpt * dx
    near = (np.abs(dx) < ENTRY_CM) & (csp > 0.3) & (np.abs(snp_there) < 0.95)
    slope = (snp + snp_there) / np.where(near, csp + np.sqrt(np.abs(1 - snp_there**2)), 1)
    z = particles["z"] + tgl * dx * np.hypot(1, slope)
    z += np.sign(particles["z"]) * frame.calibration.drift_per_bin * (tracks["time0"] - particles["time0"].astype(float))
    return {"y": y + slope * dx, "z": z, "snp": snp_there, "tgl": tgl, "qpt": qpt}, near


def _at_first_hit(frame: Frame, clusters: Clusters, tracks: Tracks) -> Array:
    offsets, hits = packed_hits(tracks)
    places = positions(frame, clusters, hits)
    innermost = np.minimum.reduceat(np.hypot(places.x, places.y), offsets[:-1])
    return np.abs(np.hypot(tracks["x"], tracks["y"]) - innermost) < FIRST_HIT_CM
