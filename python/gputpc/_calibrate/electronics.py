"""The noise and the tail of the pulse, for the cluster finder. They come from the digits alone, so one round is enough."""

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

from .._checks import Array
from .digits import LEVELS, PULSE_REACH, Samples
from .measurement import CONFIRMED, Measurement, verdict
from .model import Finding, Outcome, Profile, State
from .sample import Sample
from .tracker_model import readout_of

FEWEST_SAMPLES, FEWEST_PULSES = 100, 200
USEFUL_RATE = 2e-3  # of quiet cells: a level that fewer exceed is soon dominated by single electrons
NOISE_SYSTEMATIC = 0.04  # relative: noise is not quite Gaussian
NOISY_FACTOR = 10  # a noisy pad fires so much more often than the others
TAIL_SYSTEMATIC = 0.02  # a plain shaper is not quite symmetric either
LONGEST_TAIL = 0.9


class Electronics:
    title = "Noise and pulse"

    def __init__(self, given: State, samples: Samples) -> None:
        self._samples = samples
        stated = readout_of(given.detector)
        rates = _rates_from_each_level(samples)
        noise, of_noise = verdict(
            "noise", stated.noise, _noise(rates, samples), "the threshold hides it, or the pads are never quiet", "ADC"
        )
        _, of_tail = verdict("tail", stated.tail, _tail(samples.pulses), "too few pulses stand high above the threshold")
        self._response = {finding.name: finding.after for finding in (of_noise, of_tail) if finding.status == "changed"}
        known = given.calibration.pad_noise
        usual = np.full(samples.quiet_cells.shape, noise, np.float32) if known is None else known
        own = _noise_of_noisy_pads(samples, rates, usual)
        noisy = int(np.count_nonzero(own > usual))
        self._maps = {"pad_noise": np.maximum(own, usual)} if noisy else {}
        self._findings = [of_noise, Finding("noisy pads", 0, noisy, note="they get higher thresholds" if noisy else CONFIRMED), of_tail]

    def fit(self, sample: Sample) -> Outcome:
        response, maps, self._response, self._maps = self._response, self._maps, {}, {}
        if not response and not maps:
            return Outcome(sample.state, self._findings)
        return Outcome(sample.state.with_response(**response).with_calibration(**maps), self._findings, moved=True)

    def profiles(self, sample: Sample) -> list[Profile]:
        if len(self._samples.pulses) < FEWEST_PULSES:
            return []
        pulse = _without_tail(np.median(self._samples.pulses, axis=0), readout_of(sample.state.detector).tail)
        bins = np.arange(len(pulse)) + 1.0 - PULSE_REACH
        return [Profile("A pulse as the cluster finder sees it", "time bins from its peak", "over its peak", bins, pulse / pulse.max())]


def _rates_from_each_level(samples: Samples) -> Array:
    """The share of the quiet cells whose sample reaches each level, without the rows that hold a noisy pad."""
    per_pad = samples.lone_samples / np.maximum(samples.quiet_cells, 1)
    highest = per_pad.max(axis=2)
    is_usual = highest <= NOISY_FACTOR * np.median(highest[samples.quiet_cells.any(axis=2)]) if highest.any() else highest == 0
    counts = samples.lone_by_level[is_usual].sum(axis=0)
    return np.cumsum(counts[::-1])[::-1] / max(samples.quiet_cells[is_usual].sum(), 1)


def _lowest_level(rates: Array) -> int:
    return max(int(np.count_nonzero(rates == rates[0])) - 1, 1)


def _noise(rates: Array, samples: Samples) -> Measurement | None:
    """Gaussian noise reaches the level a with the probability Q((a - 1/2) / noise). A threshold may cut the lowest level in two."""
    lowest = _lowest_level(rates)
    level = max(lowest + 1, int(np.count_nonzero(rates >= USEFUL_RATE)) - 1)
    if level >= LEVELS - 1 or rates[level] * samples.quiet_cells.sum() < FEWEST_SAMPLES or rates[level] >= 0.5:
        return None
    noise = (level - 0.5) / norm.isf(rates[level])
    # Single electrons leave lone samples too, but their spectrum is far flatter.
    lower = max(lowest, level - round(noise) - (noise < 0.5))
    expected = norm.sf((lower - 0.5) / noise) / rates[level]
    return Measurement(noise, NOISE_SYSTEMATIC * noise) if rates[lower] / rates[level] > np.sqrt(expected) else None


def _noise_of_noisy_pads(samples: Samples, rates: Array, usual: Array) -> Array:
    """From how often each fires by itself; 0 for the other pads."""
    edge = _lowest_level(rates) - 0.5
    expected = samples.quiet_cells * np.maximum(rates[0], norm.sf(edge / np.maximum(usual, 1e-3)))
    is_noisy = samples.lone_samples > np.minimum(NOISY_FACTOR * expected, expected + 0.2 * samples.quiet_cells) + 5 * np.sqrt(expected) + 10
    rate = np.clip(samples.lone_samples / np.maximum(samples.quiet_cells, 1), 1e-9, 0.45)
    return np.where(is_noisy, edge / norm.isf(rate), 0).astype(np.float32)


def _without_tail(pulse: Array, tail: float) -> Array:
    """Where the threshold has cut the tail off, nothing is left to take away."""
    return np.maximum(pulse[1:] - tail * pulse[:-1], 0)


def _tail(pulses: Array) -> Measurement | None:
    """The one that leaves the median pulse without skew. Diffusion, streaks and overlaps have none."""
    if len(pulses) < FEWEST_PULSES:
        return None
    halves = [_tail_of(np.median(half, axis=0)) for half in (pulses[::2], pulses[1::2])]
    return Measurement(float(np.mean(halves)), abs(halves[0] - halves[1]) / 2).widened(TAIL_SYSTEMATIC)


def _tail_of(pulse: Array) -> float:
    def skew(tail: float) -> float:
        charges = _without_tail(pulse, tail)
        bins = np.arange(len(charges))
        return float(np.average((bins - np.average(bins, weights=charges)) ** 3, weights=charges))

    return 0.0 if skew(0) <= 0 else LONGEST_TAIL if skew(LONGEST_TAIL) >= 0 else float(brentq(skew, 0, LONGEST_TAIL))
