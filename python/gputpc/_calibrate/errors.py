"""The errors of clusters. The hits' residuals give the shape of the error model, and the pulls of tracks give its scale.

Hits alone would not do: neighbouring rows share charge, so their errors add up along a track faster than the residuals suggest.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.optimize import lsq_linear

from .._checks import Array
from .._geometry import measures_momentum
from .._qa.estimates import width
from .crossings import Crossings, some_crossings
from .error_model import DIFFUSIONS, ErrorModel, limits_of, terms_of, unit_of, with_terms
from .halves import PARAMETERS, pulls_of_halves
from .measurement import Measurement, binned, histogram, spread
from .model import Finding, Outcome, Profile, State
from .sample import Sample
from .tracker_model import setting

MOST_CROSSINGS, FEWEST_CROSSINGS = 60_000, 2000
MOST_TRACKS, FEWEST_PULLS = 4000, 150
TAILS = 8  # Student's degrees of freedom for the residuals
LOOSE_PRIOR, GAS_PRIOR = 2.0, 0.1  # how far the logarithm of a term, or of a diffusion, is expected from its given value
UNDETERMINED = 0.5  # a term whose logarithm has a larger error
SCALE_LIMITS = (0.5, 10)  # beyond them something else is wrong than the hits' errors
WANTED_PULL = 0.96  # of halves. It leaves room for errors that both halves share, and that their difference cannot show
ANSWER = 2.4  # a pull goes as the variances to the power of -1 over this: scattering has its part in it too
FULL_ROUNDS = 2  # later ones go only a part of the way, as shape and scale would chase each other
SETTLED = 0.05  # the relative change of the variances that is not worth another round
BENDING, ALONG_DRIFT = [0, 2, 4], [1, 3]  # the parameters that the hits' y and z determine

# A close track pulls the clusters of many rows the same way, and the fit follows. So residuals show only a part of these terms.
OVERLAP_TERMS = ("errorExcessWidth", "errorExcessAcross", "errorSplit")
ONLY_BOUNDED, NOT_FELT = "residuals give only a lower limit, which it keeps", "the residuals hardly depend on it"
NO_PULLS = "too few long and stiff tracks in a field to measure their pulls"


class Errors:
    title = "Errors"

    def __init__(self, given: State) -> None:
        self._given = given
        self._rounds = 0
        self._scales = np.full(2, setting(given, "errorTails"))  # the variances that tracks need in y and z, over the residuals' cores

    def fit(self, sample: Sample) -> Outcome:
        native, crossings = sample.are_native, _modelled_crossings(sample)
        if len(crossings) < FEWEST_CROSSINGS:
            return Outcome(sample.state, [Finding("error model", note="too few clusters without errors of their own lie on long tracks")])
        self._rounds += 1
        stride = min(1, FULL_ROUNDS / self._rounds) ** 1.5
        # Without momenta, the pulls tell of the scattering that is assumed.
        pulls = _track_pulls(sample) if measures_momentum(sample.pieces[0].frame) else np.zeros((0, len(PARAMETERS)))
        noise = ANSWER / len(pulls) ** 0.5 if len(pulls) >= FEWEST_PULLS else None
        if noise and self._rounds > 1:  # the first round's pulls are those of another shape
            widths = np.array([_width(pulls[:, group]) for group in (BENDING, ALONG_DRIFT)])
            self._scales = np.clip(self._scales * (widths / WANTED_PULL) ** (stride * ANSWER), *SCALE_LIMITS)

        old_tails, tails = setting(sample.state, "errorTails"), float(np.sqrt(self._scales.prod()))
        given, old = terms_of(self._given, native=native), terms_of(sample.state, native=native)
        model = ErrorModel(sample.state, crossings, native=native)
        fitted = _fit_terms(model, crossings, self._scales / tails, old_tails, given, old)
        terms = {
            name: old[name] + stride * (term.value - old[name])
            for name, term in fitted.items()
            if name not in OVERLAP_TERMS or term.value > given[name]
        }
        findings = [
            Finding(name, given[name], terms[name], fitted[name].error, unit_of(name))
            if name in terms
            else Finding(name, given[name], unit=unit_of(name), note=ONLY_BOUNDED if name in OVERLAP_TERMS else NOT_FELT)
            for name in given
        ]
        findings.append(
            Finding("errorTails", old_tails, tails, tails * noise) if noise else Finding("errorTails", old_tails, note=NO_PULLS)
        )
        change = np.log(tails * model(given | terms) / (old_tails * model(old)))
        moved = self._rounds == 1 or np.sqrt(np.mean(change**2, axis=1)).max() > max(SETTLED, noise or 0)
        renewed = {name: value for name, value in (given | terms).items() if value != old[name]}
        return Outcome(with_terms(sample.state, renewed | ({"errorTails": tails} if noise else {})), findings, bool(moved))

    def profiles(self, sample: Sample) -> list[Profile]:
        pulls, crossings = _track_pulls(sample), _modelled_crossings(sample)
        profiles = [
            histogram(f"Halves of tracks: {name}", "difference / error", "comparisons", column, np.linspace(-5, 5, 41))
            for name, column in zip(PARAMETERS, pulls.T, strict=True)
        ]
        for label, residual, variance, length in (
            ("y", crossings.residual_y, crossings.variance_y, crossings.length_y),
            ("z", crossings.residual_z, crossings.variance_z, crossings.length_z),
        ):
            pull, title = residual / np.sqrt(variance), f"Residuals in {label} against the"
            drifts, slopes = np.linspace(0, sample.state.detector.half_length, 13), np.linspace(0, 2, 11)
            slope = np.abs(length) / crossings.height
            profiles.append(binned(f"{title} drift", "drift (cm)", "width / error", crossings.drift, pull, drifts, width, None))
            profiles.append(binned(f"{title} slope", f"|d{label}/dx|", "width / error", slope, pull, slopes, width, None))
        return profiles


def track_pull_widths(sample: Sample) -> dict[str, float]:
    pulls = _track_pulls(sample)
    columns = zip(PARAMETERS, pulls.T, strict=True)
    return {name: _width(column) for name, column in columns if np.isfinite(column).sum() >= FEWEST_PULLS}


def _track_pulls(sample: Sample) -> Array:
    parts, left = [], MOST_TRACKS
    for event in sample.events(clusters=3e6):
        parts.append(pulls_of_halves(event, left))
        left -= len(parts[-1]) // 3
        if left < MOST_TRACKS // 4:
            break
    return np.concatenate(parts)


def _width(pulls: Array) -> float:
    return spread(pulls[np.isfinite(pulls)])


def _modelled_crossings(sample: Sample) -> Crossings:
    crossings = some_crossings(sample, MOST_CROSSINGS)
    return crossings[~crossings.has_own_errors]


def _fit_terms(
    model: ErrorModel, crossings: Crossings, scales: Array, tails: float, given: Mapping[str, float], start: Mapping[str, float]
) -> dict[str, Measurement]:
    """The terms that the residuals determine, once their squares are multiplied by `scales`. The others stay as given."""
    squares = np.stack([crossings.residual_y, crossings.residual_z]).astype(float) ** 2 * scales[:, None]
    predicted = np.stack([crossings.predicted_y, crossings.predicted_z]) / tails
    free = list(given)
    while free:
        limits = np.log([limits_of(name) for name in free])
        centre, first = (np.log([np.clip(terms[name], *limits_of(name)) for name in free]) for terms in (given, start))
        prior = np.array([GAS_PRIOR if name in DIFFUSIONS else LOOSE_PRIOR for name in free])

        def log_variances(logs: Array, names: list[str] = free) -> Array:
            return np.log(model({**given, **dict(zip(names, np.exp(logs), strict=True))}) + predicted).ravel()

        logs, errors = _likeliest(log_variances, squares.ravel(), first, centre, prior, limits)
        # A term that the fit drives towards 0 has a large relative error, and yet its given value is wrong.
        is_determined = (errors < UNDETERMINED) | (np.abs(logs - centre) > 2 * errors)
        if is_determined.all():
            return {
                name: Measurement(float(value), float(value * error)) for name, value, error in zip(free, np.exp(logs), errors, strict=True)
            }
        free = [name for name, stays in zip(free, is_determined, strict=True) if stays]
    return {}


def _likeliest(
    log_variances: Callable[[Array], Array], squares: Array, first: Array, centre: Array, prior: Array, limits: Array
) -> tuple[Array, Array]:
    """Fits Student's distribution to the residuals, by Fisher's scoring. Gives the parameters and their errors."""

    def cost(logs: Array) -> float:
        v = log_variances(logs)
        return 0.5 * float(np.sum(v + (TAILS + 1) * np.log1p(squares * np.exp(-v) / TAILS)) + np.sum(((logs - centre) / prior) ** 2))

    logs, step = first, 1e-4
    for _ in range(30):
        v = log_variances(logs)
        jacobian = np.stack([(log_variances(logs + step * along) - v) / step for along in np.eye(len(logs))])
        chi2 = squares * np.exp(-v)
        gradient = 0.5 * jacobian @ (1 - (TAILS + 1) * chi2 / (TAILS + chi2)) + (logs - centre) / prior**2
        information = 0.5 * TAILS / (TAILS + 3) * jacobian @ jacobian.T + np.diag(prior**-2)
        # The best step within the limits, and of no more than a factor e.
        root, reach = np.linalg.cholesky(information), np.clip(limits.T - logs, -1, 1)
        move = lsq_linear(root.T, -np.linalg.solve(root, gradient), bounds=reach, method="bvls").x
        now = cost(logs)
        while (gain := now - cost(logs + move)) < 0 and np.abs(move).max() > step:
            move /= 2
        logs = logs + move
        if gain < 0.1:
            break
    return logs, np.sqrt(np.diag(np.linalg.inv(information)))
