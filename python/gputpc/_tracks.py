"""The output: fitted tracks and their clusters."""

import ast
import enum
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import Array, PathLike, check_array
from ._files import replacing

if TYPE_CHECKING:
    from ._core import TrackArrays

TRACK: np.dtype[np.void] = np.dtype(ast.literal_eval(_core.track_type()))


class TrackFlag(enum.IntEnum):
    """The bits of a track's `flags`."""

    OK = 1
    LOOPER = 2
    CROSSES_ELECTRODE = 4
    KINK = 8


@dataclass(frozen=True)
class Omission:
    """A place where the tracker bounded its work, and so may have lost tracks."""

    name: str
    meaning: str
    count: int

    def __str__(self) -> str:
        return f"tracks may be lost: {self.name} = {self.count} ({self.meaning})"


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """The arrays of tracks.npy (`records`, of dtype TRACK) and hits.npy (`hits`).

    `tracks["qpt"]` is a column. `tracks[tracks.pt > 1]`, a slice or a list of indices selects tracks.
    `omissions` counts the work that was left out, and `warnings` says where the clusters contradict their description.
    """

    records: Array
    hits: NDArray[np.uint32]
    slice_bins: int = field(default=0, kw_only=True)
    omissions: tuple[Omission, ...] = field(default=(), kw_only=True)
    warnings: tuple[str, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        check_array("records", self.records, TRACK, 1)
        check_array("hits", self.hits, np.uint32, 1)
        if (self["firstHit"].astype(np.int64) + self["nHits"] > len(self.hits)).any():
            raise ValueError(f"a track's firstHit and nHits reach beyond the {len(self.hits)} hits")

    @staticmethod
    def read(folder: PathLike) -> "Tracks":
        """Reads a result, such as `gputpc run` writes."""
        return tracks_from(_core.read_result(Path(folder))[0])

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"<{len(self)} gputpc.Tracks>"

    @overload
    def __getitem__(self, key: str) -> Array: ...
    @overload
    def __getitem__(self, key: int | slice | list[int] | Array) -> "Tracks": ...
    def __getitem__(self, key: str | int | slice | list[int] | Array) -> "Array | Tracks":
        if isinstance(key, str):
            return self.records[key]
        return replace(self, records=np.ascontiguousarray(self.records[key]))

    @property
    def pt(self) -> Array:
        """Transverse momentum in GeV/c, for unit charge; infinite for a straight track."""
        with np.errstate(divide="ignore", over="ignore"):
            return 1 / np.abs(self["qpt"])

    @property
    def p(self) -> Array:
        """Momentum in GeV/c."""
        return self.pt * np.hypot(1, self["tgl"])

    @property
    def eta(self) -> Array:
        """Pseudorapidity."""
        return np.arcsinh(self["tgl"])

    @property
    def phi(self) -> Array:
        """Azimuth of the momentum at the first cluster, from 0 to 2 pi."""
        return (self["alpha"] + np.arcsin(self["snp"])) % (2 * np.pi)

    @property
    def charge(self) -> NDArray[np.int8]:
        """The sign of the charge."""
        return np.sign(self["qpt"]).astype(np.int8)

    def clusters(self, index: int) -> NDArray[np.uint32]:
        """The indices of one track's clusters in the input, in flight order."""
        first = int(self["firstHit"][index])
        return self.hits[first : first + int(self["nHits"][index])]

    def write_parquet(self, file: PathLike) -> None:
        """Writes a row for each track, with the list `clusters` in place of `firstHit`."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        columns = {
            name: pa.FixedSizeListArray.from_arrays(column.ravel(), column.shape[1]) if column.ndim > 1 else column
            for name, column in self._columns().items()
        }
        offsets, hits = packed_hits(self)
        with replacing(file) as partial:
            pq.write_table(pa.table(columns | {"clusters": pa.LargeListArray.from_arrays(offsets, hits)}), partial)

    def write_root(self, file: PathLike, tree: str = "tracks") -> None:
        """Writes a TTree with an entry for each track, with the array `clusters[nHits]` in place of `firstHit`."""
        import awkward as ak
        import uproot

        columns = self._columns()
        sizes = columns.pop("nHits").astype(np.int64)
        types = {name: TRACK[name] for name in columns} | {"clusters": "var * uint32"}
        with replacing(file) as partial, uproot.recreate(partial.open("w+b")) as output:
            branches = output.mktree(tree, types, counter_name=lambda _: "nHits")
            if len(self):
                branches.extend(columns | {"clusters": ak.unflatten(packed_hits(self)[1], sizes)})

    def _columns(self) -> dict[str, Array]:
        return {name: np.ascontiguousarray(self[name]) for name in TRACK.names or () if name != "firstHit"}


def packed_hits(tracks: Tracks) -> tuple[Array, Array]:
    """The tracks' hits one track after another, and the len(tracks) + 1 offsets of their slices, which come first."""
    sizes = tracks["nHits"].astype(np.int64)
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    return offsets, tracks.hits[np.repeat(tracks["firstHit"] - offsets[:-1], sizes) + np.arange(offsets[-1])]


def tracks_from(arrays: "TrackArrays") -> Tracks:
    records, hits, slice_bins, counted, warnings = arrays
    omissions = tuple(Omission(*fields) for fields in counted)
    return Tracks(records.view(TRACK), hits, slice_bins=slice_bins, omissions=omissions, warnings=tuple(warnings))


def track_arrays(tracks: Tracks) -> "TrackArrays":
    return tracks.records.view(np.uint8), tracks.hits, tracks.slice_bins, list(map(astuple, tracks.omissions)), list(tracks.warnings)
