"""The relative gain of each row of each sector.

A cluster's charge against its own track's dE/dx compares rows. A track's dE/dx against that of a pion compares sectors.
Their sum is explained level by level, as far as it stands above the noise: by rows, by sectors, by modules, and by single rows.
"""

from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .._detector import Detector
from .._geometry import measures_momentum
from .._records import Species
from .crossings import Crossings, crossings_of, long_tracks
from .measurement import CONFIRMED, SIGNIFICANT
from .model import Finding, Outcome, Profile, State
from .sample import Event, Sample
from .tracker_model import UNIFORM_VARIANCE, loss_per_log_path, readout_of

CLUSTERS, FEWEST_CROSSINGS = 8e6, 5000
MODULE_ROWS = 20  # the most rows that are taken to share an amplifier
HIT_REACH, TRACK_REACH = 0.6, 0.12  # a logarithm of charge that lies further from the middle counts as if it lay there
LONGEST_STREAK = 2.5  # pads or time bins
SYSTEMATIC = 0.01  # pads of another size, and the tracks' angles, feign so much
OUTSTANDING = 5  # errors, by which one among thousands counts by itself


@dataclass(frozen=True)
class Means:
    """Huber's robust mean of a logarithm in each cell, by one step from 0."""

    reach: float
    sums: Array  # [count, count within reach, clipped values, their squares; cells]

    def add(self, cell: Array, values: Array) -> None:
        clipped = np.clip(values, -self.reach, self.reach)
        for total, weights in zip(self.sums, (None, np.abs(values) < self.reach, clipped, clipped**2), strict=True):
            total += np.bincount(cell, weights, len(total))

    def estimates(self) -> tuple[Array, Array]:
        """The means, and their inverse variances."""
        count, _, clipped, _ = self.sums
        entries, within, _, squares = np.maximum(self.sums.sum(axis=1), 1e-9)
        slope = max(within / entries, 0.2)
        return clipped / (slope * np.maximum(count, 1)), count * slope**2 * entries / squares


class Gains:
    title = "Gains"

    def __init__(self, given: State) -> None:
        self._given = _log_gains(given)

    def fit(self, sample: Sample) -> Outcome:
        name, before = "rowGain, r.m.s.", 100 * float(self._given.std())
        if (seen := _seen_gains(sample)) is None:
            return Outcome(sample.state, [Finding(name, before, unit="%", note="too few clusters on long tracks have a charge")])
        left, weights, sector_weights = seen
        applied = _log_gains(sample.state)
        change = _explained(applied - self._given + left, weights, sector_weights, _modules(sample.state.detector))
        gains, error = self._given + change, 100 * float(np.sqrt(SYSTEMATIC**2 + 1 / np.median(weights.sum(axis=0))))
        gain = np.clip(np.exp(gains), 0.05, 20).astype(np.float32) if gains.any() else None
        finding = Finding(name, before, 100 * float(gains.std()), error, "%", "" if change.any() else CONFIRMED)
        moved = np.sqrt(np.average((gains - applied) ** 2, weights=weights)) > SYSTEMATIC
        return Outcome(sample.state.with_calibration(row_gain=gain), [finding], bool(moved))

    def profiles(self, sample: Sample) -> list[Profile]:
        if (seen := _seen_gains(sample)) is None:
            return []
        left, weights, sector_weights = seen
        profiles = []
        for label, axis in (("row", 0), ("sector", 1)):
            total = np.where(weights.any(axis=axis), weights.sum(axis=axis), np.nan)
            gain = np.exp((left * weights).sum(axis=axis) / total)
            error = np.sqrt(1 / total + (1 / np.where(sector_weights > 0, sector_weights, np.nan) if label == "sector" else 0))
            profiles.append(Profile(f"Charge by {label}", label, "over the expected one", np.arange(len(gain)), gain, error, 1))
        return profiles


def _log_gains(state: State) -> Array:
    gain = state.calibration.row_gain
    return np.zeros((2 * state.detector.sectors_per_side, len(state.detector.rows))) if gain is None else np.log(gain, dtype=float)


def _seen_gains(sample: Sample) -> tuple[Array, Array, Array] | None:
    """The logarithm of the gain that the state leaves [sectors, rows], its inverse variance, and that of a sector's common part."""
    sectors, rows = _log_gains(sample.state).shape
    hits, middle = Means(HIT_REACH, np.zeros((4, sectors * rows))), None
    track_sectors, track_logs = [], []
    for event in sample.events(CLUSTERS):
        crossings = crossings_of(event)
        crossings = crossings[(crossings.charge > 0) & (event.tracks["dEdx"][crossings.track] > 0) & _is_plain(event, crossings)]
        if not len(crossings):
            continue
        logs = np.log(_charge_per_cm(event, crossings) / event.tracks["dEdx"][crossings.track])
        middle = np.median(logs) if middle is None else middle
        hits.add(crossings.sector * rows + crossings.row, logs - middle)
        sector, log = _against_pions(event)
        track_sectors.append(sector)
        track_logs.append(log)
    if hits.sums[0].sum() < FEWEST_CROSSINGS:
        return None
    within, weights = (values.reshape(sectors, rows) for values in hits.estimates())
    between, sector_weights = _sector_levels(np.concatenate(track_sectors), np.concatenate(track_logs), sectors)
    logs = within + between[:, None]
    return logs - np.average(logs, weights=weights), weights, sector_weights


def _shape(event: Event, crossings: Crossings) -> tuple[Array, Array, Array]:
    """The covariance of the widest cluster that one track leaves: in pads, in time bins, and of both."""
    detector, readout = event.state.detector, readout_of(event.state.detector)
    pads, bins = crossings.length_y / crossings.pad_width, crossings.length_z / crossings.bin_length
    return (
        crossings.drift * (detector.diffusion_t / crossings.pad_width) ** 2 + readout.pad_width2 + UNIFORM_VARIANCE * pads**2,
        crossings.drift * (detector.diffusion_l / crossings.bin_length) ** 2 + readout.time_width2 + UNIFORM_VARIANCE * bins**2,
        UNIFORM_VARIANCE * pads * bins,
    )


def _is_plain(event: Event, crossings: Crossings) -> Array:
    """Overlaps would look like a higher gain of the crowded rows, and streaks that a finder's window cuts like a lower one of long pads."""
    if not event.hits.are_native:
        return np.ones(len(crossings), bool)
    pads2, bins2, _ = _shape(event, crossings)
    is_narrow = (crossings.width_y**2 < pads2 * crossings.pad_width**2) & (crossings.width_z**2 < bins2 * crossings.bin_length**2)
    streak = np.hypot(crossings.length_y / crossings.pad_width, crossings.length_z / crossings.bin_length)
    return is_narrow & ~crossings.is_split & (streak < LONGEST_STREAK)


def _charge_per_cm(event: Event, crossings: Crossings) -> Array:
    """As the tracker's dE/dx takes it: with what the threshold has cut, and for a path of 1 cm."""
    detector, charge = event.state.detector, crossings.charge
    if event.hits.are_native:
        pads2, bins2, both = _shape(event, crossings)
        charge = charge + readout_of(detector).threshold * 2 * np.pi * np.sqrt(np.maximum(pads2 * bins2 - both**2, 0))
    return charge / (crossings.path * np.maximum(1 + loss_per_log_path(detector) * np.log(crossings.path), 0.5))


def _against_pions(event: Event) -> tuple[Array, Array]:
    """The sector of each fast track, and the logarithm of its dE/dx over a pion's."""
    tracks, expected = event.tracks, event.tracks.extras["dEdxExpected"][:, Species.PION]
    chosen = long_tracks(event) & (tracks["dEdx"] > 0)
    if measures_momentum(event.piece.frame):
        chosen &= (expected > 0) & (tracks.p > 2 * Species.PION.mass)
        curve = expected[chosen] / tracks.extras["dEdxOfMip"][chosen]
    else:
        curve = np.ones(chosen.sum())
    return event.hits.sector[(tracks["firstHit"] + tracks["nHits"] // 2)[chosen]], np.log(tracks["dEdx"][chosen] / curve)


def _sector_levels(sector: Array, logs: Array, sectors: int) -> tuple[Array, Array]:
    """Each sector's median is improved by Huber's step. A sector with few tracks stays at the common level, with no weight."""
    levels, means = np.zeros(sectors), Means(TRACK_REACH, np.zeros((4, sectors)))
    known = np.flatnonzero(np.bincount(sector, minlength=sectors) >= 10)
    if not len(known):
        return levels, np.zeros(sectors)
    levels[known] = [np.median(logs[sector == each]) for each in known]
    inside = np.isin(sector, known)
    means.add(sector[inside], (logs - levels[sector])[inside])
    steps, weights = means.estimates()
    return np.where(weights > 0, levels + steps - np.median(levels[known]), 0), weights


def _modules(detector: Detector) -> Array:
    """For each row, the number of its module: a run of rows with equal pads."""
    sizes = [(row.height, row.pad_width) for row in detector.rows]
    runs = np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(sizes, axis=0).any(axis=1)) + 1)
    parts = [part for run in runs for part in np.array_split(run, -(-len(run) // MODULE_ROWS))]
    return np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _explained(logs: Array, weights: Array, sector_weights: Array, modules: Array) -> Array:
    sector, row = np.indices(logs.shape)
    explained, rest = np.zeros(logs.shape), logs
    for level in (row, sector, sector * (modules.max() + 1) + modules[row], sector * logs.shape[1] + row):
        total = np.maximum(np.bincount(level.ravel(), weights.ravel()), 1e-9)
        means, variances = np.bincount(level.ravel(), (weights * rest).ravel()) / total, 1 / total + SYSTEMATIC**2
        if level is sector:
            variances += 1 / np.maximum(sector_weights, 1e-9)
        kept = _above_noise(means, variances)
        # What is dropped of a sector's level is the noise of its tracks, which the finer levels must not pick up.
        explained, rest = explained + kept[level], rest - (means if level is sector else kept)[level]
    return explained


def _above_noise(means: Array, variances: Array) -> Array:
    """Outstanding values stay whole. The others shrink by the share of their spread that is noise, or vanish if all of it may be."""
    chi2 = means**2 / variances
    usual = (chi2 < OUTSTANDING**2) & (variances < 1)
    count = max(usual.sum(), 1)
    excess = chi2[usual].sum() - count
    is_real = excess > max(SIGNIFICANT * np.sqrt(2 * count), 0.5 * count)
    spread2 = excess / (1 / variances[usual]).sum() if is_real else 0
    return np.where(chi2 >= OUTSTANDING**2, means, means * spread2 / (spread2 + variances))
