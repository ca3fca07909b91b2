"""The clusters of tracks as the pads saw them."""

from functools import cached_property

import numpy as np

from .._checks import Array
from .._clusters import Clusters
from .._geometry import FIXED_POINT, TIME_MASK, _points_in_sectors, _row_columns, _side_of_sector
from .._tracks import Tracks, hit_entries
from .model import State


class Hits:
    """Columns with a value for each entry of `tracks.hits` and `tracks.residuals`. Each is worked out when it is first asked for."""

    def __init__(self, state: State, clusters: Clusters, tracks: Tracks) -> None:
        self._detector, self._calibration, self._clusters, self._tracks = state.detector, state.calibration, clusters, tracks
        self.are_native = clusters.in_row is not None

    @cached_property
    def track(self) -> Array:
        """The index of the hit's track."""
        owner = np.zeros(len(self._tracks.hits), np.int32)
        owner[hit_entries(self._tracks)[1]] = np.repeat(np.arange(len(self._tracks)), self._tracks["nHits"])
        return owner

    @cached_property
    def records(self) -> Array:
        """The native cluster or the space point."""
        return self._clusters.records[self._tracks.hits]

    @property
    def sector(self) -> Array:
        return self._on_pads[0]

    @property
    def row(self) -> Array:
        return self._on_pads[1]

    @property
    def pad_share(self) -> Array:
        """0 at the row's first pad and 1 at its last: the place among the pad knots of a correction map."""
        return self._on_pads[2]

    @cached_property
    def side(self) -> Array:
        """+1 on side A, -1 on side C."""
        return _side_of_sector(self._detector, self.sector)

    @cached_property
    def pad(self) -> Array:
        return self.pad_share * np.maximum(_row_columns(self._detector)[2] - 1, 1)[self.row]

    @cached_property
    def time(self) -> Array:
        """In time bins, as recorded. A space point's follows from its z."""
        if self.are_native:
            return (self.records["timeAndFlags"] & TIME_MASK) / FIXED_POINT
        return (self._detector.half_length - self.side * self.records["z"]) / self._calibration.drift_per_bin

    @cached_property
    def drift(self) -> Array:
        """The uncorrected drift length in cm, for the track's time0. Over halfLength, it is the place among a map's drift knots."""
        offset = self._calibration.time_offset if self.are_native else 0
        return (self.time - offset - self._tracks["time0"][self.track]) * self._calibration.drift_per_bin

    @cached_property
    def _on_pads(self) -> tuple[Array, Array, Array]:
        if (in_row := self._clusters.in_row) is None:
            seen = _points_in_sectors(self._detector, self.records)
            return seen.sector, seen.row, seen.pad_share
        sector, row = np.divmod(np.repeat(np.arange(in_row.size, dtype=np.int32), in_row.ravel())[self._tracks.hits], in_row.shape[1])
        return sector, row, self.records["pad"] / FIXED_POINT / np.maximum(_row_columns(self._detector)[2] - 1, 1)[row]
