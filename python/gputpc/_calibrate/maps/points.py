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

    def fitted_residual(self) -> Array:
        """Against the track that fits the points best:  D V^-1 r,  where D is their own variance."""
        return self.variance * np.einsum("tij,ti->tj", self.whitening, self.whitened(self.residual)).reshape(self.residual.shape)

    def whitened(self, residual: Array) -> Array:
        return np.einsum("tij,tj->ti", self.whitening, residual.reshape(len(self), -1))


def points_of(layout: Layout, tracks: Tracks, hits: Hits, paths: Paths) -> Points:
    """`tracks` have residuals, from which only the clusters' corrected places and own errors count."""
    fitted, shape = tracks.residuals, (len(tracks), layout.bands)
    lab = fitted["labX"].astype(float) + 1j * fitted["labY"]
    radius, expected = abs(lab), paths.at(hits.track, abs(lab))
    point = hits.track.astype(np.int64) * layout.bands + layout.band_of_row[hits.row]

    # A track counts on one side, and a point in one sector.
    side = np.where(np.bincount(hits.track, hits.side, len(tracks)) >= 0, 1, -1)
    sector = np.zeros(shape, np.int32)
    sector.flat[point] = hits.sector
    used = (
        (fitted["ok"] != 0) & (fitted["shared"] == 0) & expected.ok & (hits.side == side[hits.track]) & (hits.sector == sector.flat[point])
    )
    used &= (fitted["y"] / fitted["sigmaY"]) ** 2 + (fitted["z"] / fitted["sigmaZ"]) ** 2 < STRAY_CHI2

    def total(values: Array) -> Array:
        return np.bincount(point, values, sector.size).reshape(shape)

    # One weight serves both coordinates, so that they are means at the same place.
    error_y = fitted["clusterSigmaY"] * np.sqrt(1 - fitted["snp"] ** 2) / np.cos(expected.angle)
    weight = used / (error_y * fitted["clusterSigmaZ"])
    exists = total(weight) > 0
    weight /= np.where(exists, total(weight), 1).flat[point]

    local = layout.on_row(hits.row, hits.side * (hits.pad_share - 0.5))
    mean_radius = np.where(exists, total(weight * radius), layout.inner_radius)
    residual = [total(weight * radius * wrapped(np.angle(lab) - expected.azimuth)), total(weight * (fitted["labZ"] - expected.z))]
    variance = np.stack([total((weight * error) ** 2) for error in (error_y, fitted["clusterSigmaZ"])], axis=2)
    variance[~exists] = ABSENT

    crossing = paths.at(np.arange(len(tracks))[:, None], mean_radius)
    response = seen_on_cylinder(np.array([[[1, 1j, 0]]]), np.array([0, 0, 1]), crossing.angle[..., None], crossing.tgl[..., None])
    covariance = paths.covariance(mean_radius) + variance.reshape(len(tracks), -1, 1) * np.eye(2 * layout.bands)
    points = Points(
        side=side,
        exists=exists,
        sector=sector % layout.sectors,
        module=np.broadcast_to(layout.module_of_row[layout.band_starts[:-1]], shape),
        local=np.where(exists, total(weight * local.real) + 1j * total(weight * local.imag), layout.inner_radius),
        depth=total(weight * hits.drift) / layout.detector.half_length,
        residual=np.stack(residual, axis=2),
        variance=variance,
        response=response * exists[..., None, None],
        cluster_error=total(weight * error_y),
        whitening=np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32),
    )
    return points[exists.sum(axis=1) >= min(LEAST_BANDS, layout.bands)]
