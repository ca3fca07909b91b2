"""Where long tracks cross rows: the streak that each leaves, and the cluster that the readout made of it."""

from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .._geometry import WIDTH_STEPS
from .._records import TrackFlag
from .measurement import Table
from .sample import Event, Sample
from .tracker_model import bin_length, pad_widths, setting

SPLIT_OR_SINGLE = 0b1011  # among a native cluster's flags
LEAST_ROWS = 0.4  # the share of all rows that a long track has hits for


@dataclass(frozen=True, eq=False)
class Crossings(Table):
    """Lengths are in cm. A space point has no widths, and a native cluster no errors of its own."""

    track: Array  # its index in its event
    sector: Array
    row: Array
    height: Array
    pad_width: Array
    bin_length: Array
    drift: Array
    drift_error: Array  # from that of the collision's time
    length_y: Array  # of the streak
    length_z: Array
    charge: Array  # over the row's gain
    width_y: Array
    width_z: Array
    is_split: Array
    has_own_errors: Array
    residual_y: Array
    residual_z: Array
    variance_y: Array  # of the residual
    variance_z: Array
    predicted_y: Array  # the variance of what the other hits predict
    predicted_z: Array

    @property
    def path(self) -> Array:
        return np.sqrt(self.height**2 + self.length_y**2 + self.length_z**2)


def long_tracks(event: Event) -> Array:
    """For each track: it is one leg through many rows."""
    tracks = event.tracks
    is_one_leg = tracks["flags"] & (TrackFlag.OK | TrackFlag.LOOPER) == TrackFlag.OK
    return is_one_leg & event.is_whole & (tracks["nHits"] >= max(LEAST_ROWS * len(event.state.detector.rows), 8))


def some_crossings(sample: Sample, most: int) -> Crossings:
    """Up to `most`, from as few clusters as will do."""
    return Crossings.joined([crossings_of(event, most) for event in sample.events(clusters=5 * most)]).thinned(most)


def crossings_of(event: Event, most: int | None = None) -> Crossings:
    """Only clusters that are whole, the only one of their track in their row, and on no other track."""
    detector, hits = event.state.detector, event.hits
    entries = np.flatnonzero(long_tracks(event)[hits.track] & _is_alone(event))
    entries = entries[:: max(len(entries) // most, 1) if most else 1]
    entries = entries[~_is_cut_off(event, entries)]
    records, residuals, sector, row = hits.records[entries], event.tracks.residuals[entries], hits.sector[entries], hits.row[entries]
    height, pad_width = np.array([row.height for row in detector.rows])[row], pad_widths(detector)[row]
    per_bin, none = np.full(len(row), bin_length(event.state, native=hits.are_native)), np.zeros(len(row))
    path_across = height / np.sqrt(1 - np.minimum(residuals["snp"] ** 2, 0.999))
    gain = getattr(event.state.calibration, "row_gain", None)
    return Crossings(
        track=hits.track[entries],
        sector=sector,
        row=row,
        height=height,
        pad_width=pad_width,
        bin_length=per_bin,
        drift=np.clip(detector.half_length - hits.side[entries] * residuals["labZ"], 0, detector.half_length),
        drift_error=event.tracks.extras["time0Error"][hits.track[entries]] * event.state.calibration.drift_per_bin,
        length_y=path_across * residuals["snp"],
        length_z=path_across * residuals["tgl"],
        charge=records["qTot" if hits.are_native else "charge"] / (1.0 if gain is None else gain[sector, row]),
        width_y=records["sigmaPad"] * pad_width / WIDTH_STEPS if hits.are_native else none,
        width_z=records["sigmaTime"] * per_bin / WIDTH_STEPS if hits.are_native else none,
        is_split=records["timeAndFlags"] >> 24 & SPLIT_OR_SINGLE > 0 if hits.are_native else none > 0,
        has_own_errors=none > 0 if hits.are_native else (records["sigmaY"] > 0) | (records["sigmaZ"] > 0),
        residual_y=residuals["y"],
        residual_z=residuals["z"],
        variance_y=residuals["sigmaY"] ** 2,
        variance_z=residuals["sigmaZ"] ** 2,
        predicted_y=np.maximum(residuals["sigmaY"] ** 2 - residuals["clusterSigmaY"] ** 2, 0),
        predicted_z=np.maximum(residuals["sigmaZ"] ** 2 - residuals["clusterSigmaZ"] ** 2, 0),
    )


def _is_alone(event: Event) -> Array:
    hits, residuals = event.hits, event.tracks.residuals
    is_alone = (residuals["ok"] != 0) & (residuals["shared"] == 0)
    are_pieces = (np.diff(hits.row) == 0) & (np.diff(hits.track) == 0)
    is_alone[1:] &= ~are_pieces
    is_alone[:-1] &= ~are_pieces
    return is_alone


def _is_cut_off(event: Event, entries: Array) -> Array:
    """By the row's end or a dead pad."""
    hits, dead = event.hits, event.state.calibration.dead_pads
    pad, sector, row = hits.pad[entries], hits.sector[entries], hits.row[entries]
    pads = np.array([row.pads for row in event.state.detector.rows])[row]
    is_cut_off = (pads > 0) & (np.minimum(pad, pads - 1 - pad) < setting(event.state, "edgePads"))
    if dead is not None:
        for step in (-1, 0, 1):
            is_cut_off |= dead[sector, row, np.clip(np.rint(pad).astype(int) + step, 0, dead.shape[2] - 1)] != 0
    return is_cut_off
