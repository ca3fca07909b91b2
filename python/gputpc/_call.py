"""One frame on its way through the library."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._buffers import Buffers, DeviceClusters, Filled
from ._clusters import NATIVE_CLUSTER, SPACE_POINT
from ._log import LOGGER
from ._raw import Input
from ._tracks import Tracks, further_fields, notable_omissions, tracks_from

if TYPE_CHECKING:
    from ._core import ClusterArrays, Records, Result, Stretches, TrackArrays


@dataclass(frozen=True)
class Call:
    """It keeps all that the library reads or writes alive, and knows how to present the result."""

    clusters: Input | DeviceClusters
    buffers: Buffers | None
    arguments: "tuple[ClusterArrays, Records, Stretches]"
    expected_arrays: set[str]
    sectors: int

    def tracks(self, arrays: "TrackArrays") -> Tracks:
        tracks = tracks_from(arrays, self.expected_arrays, self.sectors)
        self._report(tracks)
        return tracks

    def filled(self, result: "Result") -> Filled:
        arrays, n_tracks, n_hits = result
        expected = self.expected_arrays - ({"extras"} if self.buffers and self.buffers.extras is not None else set())
        filled = Filled(n_tracks=n_tracks, n_hits=n_hits, **further_fields(arrays, expected, self.sectors))
        self._report(filled)
        return filled

    def _report(self, result: Tracks | Filled) -> None:
        for omission in notable_omissions(result.omissions, self._count() if result.found is None else len(result.found)):
            LOGGER.warning("%s", omission)

    def _count(self) -> int:
        if not isinstance(self.clusters, DeviceClusters):
            return len(self.clusters)
        _, size, _ = self.arguments[2][0] or (0, 0, False)
        return size // (SPACE_POINT if self.clusters.in_row is None else NATIVE_CLUSTER).itemsize
