"""The pulls of tracks, without truth. The two halves of a track are fitted apart, and compared where they meet.

    o--o--o--o--o--o-->|<--o--o--o--o--o--o          pull = (inner - outer) / sqrt(inner variance + outer variance)

Unlike a hit's residual, this feels errors that neighbouring rows share, and the tails.
"""

from dataclasses import replace

import numpy as np

from .._checks import Array
from .._geometry import CURVATURE, measures_momentum
from .._records import TrackFlag
from .crossings import long_tracks
from .sample import Event

PARAMETERS = ("y", "z", "snp", "tgl", "qpt")
DIAGONAL = [0, 2, 5, 9, 14]  # their variances in `cov`
LEAST_RADIUS = 1.3  # of a stiff track, in outer radii. A softer one's errors come from scattering more than from its hits
CUTS = (1 / 3, 1 / 2, 2 / 3)  # of the track's hits. Each cut gives nearly independent pulls


def stiff_tracks(event: Event) -> Array:
    curvature = np.abs(CURVATURE * event.state.calibration.bz * event.tracks["qpt"])
    return curvature * LEAST_RADIUS * event.state.detector.rows[-1].x < 1


def pulls_of_halves(event: Event, most_tracks: int) -> Array:
    """[comparisons, PARAMETERS]. The pull of qpt is NaN without a field."""
    on_one_side = event.tracks["flags"] & TrackFlag.CROSSES_ELECTRODE == 0
    chosen = np.flatnonzero(long_tracks(event) & stiff_tracks(event) & on_one_side)
    chosen = chosen[:: max(len(chosen) // most_tracks, 1)]
    if not len(chosen):
        return np.zeros((0, len(PARAMETERS)))
    pulls = np.concatenate([_pulls_at(event, chosen, share) for share in CUTS])
    if not measures_momentum(event.piece.frame):
        pulls[:, -1] = np.nan
    return pulls


def _pulls_at(event: Event, chosen: Array, share: float) -> Array:
    tracks, count = event.tracks, len(chosen)
    # The other tracks come along unfitted, so that the fit still knows which hits are shared.
    order = np.concatenate([chosen, chosen, np.setdiff1d(np.arange(len(tracks)), chosen)])
    parts, extras = tracks.records[order], tracks.extras[order]
    inner, outer = slice(0, count), slice(count, 2 * count)
    parts["nHits"][inner] = np.rint(share * parts["nHits"][inner])
    parts["firstHit"][outer] += parts["nHits"][inner]
    parts["nHits"][outer] -= parts["nHits"][inner]
    parts["flags"][2 * count :] = 0
    cut = replace(tracks, records=parts, extras=extras, beam=None, vertices=None, residuals=None)
    fitted = event.fitter.refit(
        event.clusters, cut, time0=parts["time0"], time0_error=0, mass=extras["mass"], charge=extras["charge"], both_ends=True
    )

    second = fitted.states()[outer]
    normal = np.column_stack([np.cos(second["alpha"]), np.sin(second["alpha"]), np.zeros(count)])
    first = event.fitter.carry(fitted.states(outer=True)[inner], point=normal * second["x"][:, None], normal=normal)
    ok = first.ok & second.ok & (np.cos(first["alpha"] - second["alpha"]) > 1 - 1e-6)
    differences = np.column_stack([first[name] - second[name] for name in PARAMETERS])
    return differences[ok] / np.sqrt((first["cov"] + second["cov"])[ok][:, DIAGONAL])
