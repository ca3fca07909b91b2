"""Tracks boiled down to one point per band of rows: its distance from the expected path, and the covariance of all of a track's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._checks import Array
from ..._tracks import Tracks
from ..hits import Hits
from .layout import Layout, Places
from .paths import Paths, seen_on_cylinder, wrapped

LEAST_BANDS = 4
ABSENT = 1e8  # cm2: the variance of a point that a track lacks
SCATTERING_FACTORS = 4.0 ** np.arange(5)  # on its variance
STRAY_CHI2 = 16  # of a cluster against its own track, beyond which it is not used


@dataclass(frozen=True, eq=False)
class Points:
    """The arrays are [tracks, bands, ...] but for `side` and `whitening`. A point has two coordinates, r phi and z."""

    side: Array  # of each track: +1 or -1
    exists: Array
    sector: Array
    module: Array
    local: Array
    depth: Array
    residual: Array  # [2] in cm: the corrected clusters less the path
    variance: Array  # [2] in cm2: the clusters' own part of its errors
    response: Array  # [2, 3]: the change of that with a shift outward, anticlockwise and along z
    cluster_error: Array  # cm: of one cluster along the row
    whitening: Array  # [tracks, 2 bands, 2 bands]: turns a track's residuals into independent ones of variance 1

    def __len__(self) -> int:
        return len(self.side)

    def __getitem__(self, tracks: Array | slice) -> "Points":
        return Points(*(array[tracks] for array in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Points"]) -> "Points":
        return Points(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def places(self) -> Places:
        """Flat, with those that do not exist."""
        return Places(self.sector.ravel(), self.module.ravel(), self.local.ravel(), self.depth.ravel())

    def seen(self, shifts: Array) -> Array:
        """What shifts of `places` add to `residual`."""
        return np.einsum("tbcd,tbd->tbc", self.response, shifts.reshape(len(self), -1, 3))

    def thinned(self, tracks: int) -> "Points":
        """About so many, or all."""
        return self[:: max(len(self) // tracks, 1)]

    def rms(self, residual: Array) -> float:
        """Of the length of such residuals."""
        return float(np.sqrt((residual[self.exists] ** 2).sum(axis=1).mean()))

    def fitted_residual(self) -> Array:
        """Against the track that fits the points best:  D V^-1 r,  where D is their own variance."""
        return self.variance * np.einsum("tij,ti->tj", self.whitening, self.whitened(self.residual)).reshape(self.residual.shape)

    def chi2(self, residual: Array) -> Array:
        return (self.whitened(residual) ** 2).sum(axis=1)

    def whitened(self, residual: Array) -> Array:
        return np.einsum("tij,tj->ti", self.whitening, residual.reshape(len(self), -1))


def points_of(layout: Layout, tracks: Tracks, hits: Hits, paths: Paths, *, knows_momentum: bool) -> Points:
    """`tracks` have residuals, from which the clusters' corrected places and own errors are taken."""
    means = _Means(layout, tracks, hits, paths)
    each, flat = np.arange(len(tracks))[:, None], means.residual.reshape(len(tracks), -1, 1)

    # Whatever is derived from a noisy path, or from the points' own noisy z, is correlated with the residuals, and pulls the map along
    # its weak modes. So slopes, depths and errors are those of the path that fits best, whose errors are independent of them.
    by_parameter, covariance = _covariance(paths, means, knows_momentum)
    best = paths.moved((paths.covariance @ by_parameter.swapaxes(1, 2) @ np.linalg.solve(covariance, flat))[..., 0])
    crossing = best.at(each, means.radius)
    z_beyond = means.residual[..., 1] + paths.at(each, means.radius).z - crossing.z
    response = seen_on_cylinder(np.array([[[1, 1j, 0]]]), np.array([0, 0, 1]), crossing.angle[..., None], crossing.tgl[..., None])

    points = Points(
        side=means.side,
        exists=means.exists,
        sector=means.sector % layout.sectors,
        module=np.broadcast_to(layout.module_of_row[layout.band_starts[:-1]], means.exists.shape),
        local=means.local,
        depth=(means.drift + means.side[:, None] * z_beyond) / layout.detector.half_length,
        residual=means.residual,
        variance=means.variance,
        response=response * means.exists[..., None, None],
        cluster_error=means.cluster_error,
        whitening=np.linalg.inv(np.linalg.cholesky(_covariance(best, means, knows_momentum)[1])).astype(np.float32),
    )
    return points[(means.exists.sum(axis=1) >= min(LEAST_BANDS, layout.bands)) & (crossing.ok | ~means.exists).all(axis=1)]


class _Means:
    """Over the clusters of each track and band. A track counts on one side, and a point in one sector."""

    def __init__(self, layout: Layout, tracks: Tracks, hits: Hits, paths: Paths) -> None:
        fitted, shape = tracks.residuals, (len(tracks), layout.bands)
        lab = fitted["labX"].astype(float) + 1j * fitted["labY"]
        radius = abs(lab)
        expected = paths.at(hits.track, radius)
        point = hits.track.astype(np.int64) * layout.bands + layout.band_of_row[hits.row]

        self.side = np.where(np.bincount(hits.track, hits.side, len(tracks)) >= 0, 1, -1)
        self.sector = np.zeros(shape, np.int32)
        self.sector.flat[point] = hits.sector
        used = (hits.side == self.side[hits.track]) & (hits.sector == self.sector.flat[point])
        used &= (fitted["ok"] != 0) & (fitted["shared"] == 0) & expected.ok
        used &= (fitted["y"] / fitted["sigmaY"]) ** 2 + (fitted["z"] / fitted["sigmaZ"]) ** 2 < STRAY_CHI2

        def total(values: Array) -> Array:
            return np.bincount(point, values, self.sector.size).reshape(shape)

        # One weight serves both coordinates, so that they are means at the same place.
        error_y, error_z = fitted["clusterSigmaY"] * np.sqrt(1 - fitted["snp"] ** 2) / np.cos(expected.angle), fitted["clusterSigmaZ"]
        weight = used / (error_y * error_z)
        self.exists = total(weight) > 0
        weight /= np.where(self.exists, total(weight), 1).flat[point]

        local = layout.on_row(hits.row, hits.side * (hits.pad_share - 0.5))
        self.local = np.where(self.exists, total(weight * local.real) + 1j * total(weight * local.imag), layout.inner_radius)
        self.radius = np.where(self.exists, total(weight * radius), layout.inner_radius)
        self.drift, self.cluster_error = total(weight * hits.drift), total(weight * error_y)
        residuals = radius * wrapped(np.angle(lab) - expected.azimuth), fitted["labZ"] - expected.z
        self.residual = np.stack([total(weight * residual) for residual in residuals], axis=2)
        self.variance = np.stack([total((weight * error) ** 2) for error in (error_y, error_z)], axis=2)
        self.variance[~self.exists] = ABSENT


def _covariance(paths: Paths, means: _Means, knows_momentum: bool) -> tuple[Array, Array]:
    """The points' derivatives J by the path's parameters, and the covariance  D + J C J' + S  of clusters, path and scattering."""
    by_parameter, by_kick = paths.derivatives(means.radius)
    tracks, size = by_kick.shape[:2]
    unscattered = means.variance.reshape(tracks, size, 1) * np.eye(size) + by_parameter @ paths.covariance @ by_parameter.swapaxes(1, 2)
    scattering = by_kick @ by_kick.swapaxes(1, 2)
    if not knows_momentum:  # then each track's own scattering tells it
        costs = [_minus_log_likelihood(unscattered + factor * scattering, means.residual) for factor in SCATTERING_FACTORS]
        scattering *= SCATTERING_FACTORS[np.argmin(costs, axis=0), None, None]
    return by_parameter, unscattered + scattering


def _minus_log_likelihood(covariance: Array, residual: Array) -> Array:
    flat = residual.reshape(len(residual), -1, 1)
    return (flat * np.linalg.solve(covariance, flat)).sum(axis=(1, 2)) + np.linalg.slogdet(covariance)[1]
