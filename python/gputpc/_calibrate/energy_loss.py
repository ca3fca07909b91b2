"""The scale and the curve of dE/dx, from a mixture of species whose shares are free in each band of momentum.

The tracker's curve is linear in what is fitted:  ln dE/dx = ln dEdxOfMip + exponent ln(Bethe's loss over its minimum),
with one exponent below the minimum, and another above it that gives the plateau.
"""

from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .._geometry import measures_momentum
from .._qa.estimates import quantile
from .._records import Species
from .crossings import long_tracks
from .measurement import Measurement, Table, binned, densest, histogram, verdict
from .model import Finding, Outcome, Profile, State
from .sample import Sample
from .tracker_model import FASTEST, LEAST_IONISING, log_loss, readout_of, setting

CLUSTERS, MOST_TRACKS, FEWEST_TRACKS = 3e6, 20_000, 100
SPECIES = (Species.ELECTRON, Species.PION, Species.KAON, Species.PROTON, Species.DEUTERON)
FIRST_SHARES = (0.05, 0.7, 0.1, 0.1, 0.01, 0.04)  # of those, and of tracks that are none of them
BAND_EDGES = np.geomspace(0.1, 10, 9)  # GeV/c
TAILS = 6  # Student's degrees of freedom
STUDENT_NORM = 0.3827  # the height of that distribution
EXPONENT_PRIOR, LARGEST_EXPONENT_ERROR = 0.4, 0.2
SYSTEMATIC = 0.01  # of dE/dx: tracks of other momenta have other angles, which the readout feels


@dataclass(frozen=True, eq=False)
class Losses(Table):
    momentum: Array  # in the track's middle
    log: Array  # of dE/dx
    variance: Array  # of that
    momentum_variance: Array  # relative
    pion: Array  # the logarithm that the tracker expects of one, or NaN


class EnergyLoss:
    title = "dE/dx"

    def __init__(self, given: State) -> None:
        self._given = given

    def fit(self, sample: Sample) -> Outcome:
        state, losses, given = sample.state, _losses(sample), readout_of(self._given.detector)
        stated = self._given.detector.response
        if len(losses) < FEWEST_TRACKS:
            return Outcome(
                state, [Finding("dEdxOfMip, dEdxExponent, dEdxPlateau", note="too few long tracks have a charge and a momentum")]
            )
        rise = float(log_loss(state.detector, FASTEST))
        first = np.array([given.dedx_exponent, np.log(given.dedx_plateau) / rise])
        _, slow, fast = _fit_curve(state, losses, first, np.full(2, EXPONENT_PRIOR))
        plateau = Measurement(float(np.exp(rise * fast.value)), rise * fast.error * float(np.exp(rise * fast.value)))
        exponent, of_exponent = verdict("dEdxExponent", given.dedx_exponent, _if_known(slow, slow), "too few slow tracks")
        top, of_plateau = verdict("dEdxPlateau", given.dedx_plateau, _if_known(plateau, fast), "too few electrons and fast tracks")
        scale, _, _ = _fit_curve(state, losses, np.array([exponent, np.log(top) / rise]), np.full(2, 1e-6))
        mip = float(np.exp(scale.value))
        state = state.with_response(
            dedx_of_mip=mip,
            dedx_exponent=stated.dedx_exponent if exponent == given.dedx_exponent else exponent,
            dedx_plateau=stated.dedx_plateau if top == given.dedx_plateau else top,
        )
        # The curve decides the masses of slow tracks, which no other step leans on.
        return Outcome(state, [Finding("dEdxOfMip", stated.dedx_of_mip, mip, mip * scale.error, "charge/cm"), of_exponent, of_plateau])

    def profiles(self, sample: Sample) -> list[Profile]:
        losses = _losses(sample)
        losses = losses[np.isfinite(losses.pion)]
        ratio, edges = np.exp(losses.log - losses.pion), np.linspace(-1.2, 1.2, 17)
        near = np.abs(np.log(ratio)) < 0.2
        return [
            histogram("dE/dx against a pion's", "ratio", "tracks", ratio, np.linspace(0.5, 2, 61)),
            binned(
                "dE/dx near a pion's",
                "log₁₀ of p in GeV/c",
                "median ratio",
                np.log10(losses.momentum[near]),
                ratio[near],
                edges,
                quantile,
                1,
            ),
        ]


def _if_known(measured: Measurement, exponent: Measurement) -> Measurement | None:
    return measured if exponent.error < LARGEST_EXPONENT_ERROR and exponent.value > 0.1 else None


def _losses(sample: Sample) -> Losses:
    parts = []
    for event in sample.events(CLUSTERS):
        has_loss = (event.tracks["dEdx"] > 0) & (np.abs(event.tracks["qpt"]) > 1e-3) & measures_momentum(event.piece.frame)
        tracks, extras = (array[long_tracks(event) & has_loss] for array in (event.tracks.records, event.tracks.extras))
        inner, outer = (np.abs(tracks[qpt]) / np.hypot(1, tracks[tgl]) for qpt, tgl in (("qpt", "tgl"), ("outerQpt", "outerTgl")))
        pion = extras["dEdxExpected"][:, Species.PION]
        parts.append(
            Losses(
                momentum=2 / (inner + outer).astype(float),
                log=np.log(tracks["dEdx"], dtype=float),
                variance=(extras["dEdxError"] / tracks["dEdx"]) ** 2 + setting(sample.state, "dEdxSystematic") ** 2,
                momentum_variance=tracks["cov"][:, -1] / tracks["qpt"] ** 2,
                pion=np.log(np.where(pion > 0, pion, np.nan)),
            )
        )
    losses = Losses.joined(parts)
    return losses[losses.momentum_variance < 0.1**2].thinned(MOST_TRACKS)


def _fit_curve(state: State, losses: Losses, exponents: Array, prior: Array) -> list[Measurement]:
    """The logarithm of the scale, and the two exponents, by expectation and maximisation."""
    speed2 = (losses.momentum[:, None] / np.array([species.mass for species in SPECIES])) ** 2
    loss = log_loss(state.detector, speed2)
    steepness = (log_loss(state.detector, 1.1 * speed2) - loss) / np.log(1.1**0.5)
    design = np.stack([np.ones_like(loss), loss * (speed2 < LEAST_IONISING), loss * (speed2 >= LEAST_IONISING)], axis=-1)
    # The readout saturates for the slowest, so the curve is trusted less the higher it runs.
    variance = losses.variance[:, None] + steepness**2 * losses.momentum_variance[:, None] + (0.05 * design[..., 1]) ** 2
    as_pions = losses.log - design[:, SPECIES.index(Species.PION), 1:] @ exponents
    is_fast = losses.momentum > min(2 * Species.PION.mass, np.median(losses.momentum))
    start = np.array([densest(as_pions[is_fast], 0.08), *exponents])
    curve, prior_weight, band = start, np.append(0, prior**-2), np.digitize(losses.momentum, BAND_EDGES)
    shares = np.tile(FIRST_SHARES, (len(BAND_EDGES) + 1, 1))
    for _ in range(50):
        chi2 = (losses.log[:, None] - design @ curve) ** 2 / variance
        density = STUDENT_NORM * (1 + chi2 / TAILS) ** (-(TAILS + 1) / 2) / np.sqrt(variance)
        belongs = shares[band] * np.column_stack([density, np.full(len(losses), 1 / 4)])  # the others spread over a factor of e^4
        belongs /= belongs.sum(axis=1, keepdims=True)
        counts = np.stack([np.bincount(band, column, len(shares)) for column in belongs.T], axis=1) + 5 * np.array(FIRST_SHARES)
        shares = counts / counts.sum(axis=1, keepdims=True)
        weighted = design * (belongs[:, :-1] * (TAILS + 1) / (TAILS + chi2) / variance)[..., None]
        information = np.tensordot(weighted, design, ([0, 1], [0, 1])) + np.diag(prior_weight)
        before, curve = curve, np.linalg.solve(information, losses.log @ weighted.sum(axis=1) + prior_weight * start)
        if np.abs(curve - before).max() < 1e-4:
            break
    scores = np.einsum("tsp,ts->tp", weighted, losses.log[:, None] - design @ curve)
    errors = np.sqrt(np.diag(np.linalg.inv(scores.T @ scores + np.diag(prior_weight))))
    weights = weighted[..., :1] * (design[..., 1:] > 0)
    levers = np.sqrt((weights * design[..., 1:] ** 2).sum(axis=(0, 1)) / np.maximum(weights.sum(axis=(0, 1)), 1e-9))
    errors[1:] = np.hypot(errors[1:], SYSTEMATIC / np.maximum(levers, 1e-3))
    return [Measurement(float(value), float(error)) for value, error in zip(curve, errors, strict=True)]
