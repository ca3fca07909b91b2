"""The output: fitted tracks and their clusters."""

from collections.abc import Collection
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import Array, PathLike, check_array, check_type
from ._clusters import NATIVE_CLUSTER, Clusters
from ._records import BEAM_TRACK, EXTRAS, RESIDUAL, STATE, TRACK, VERTEX
from ._states import States

if TYPE_CHECKING:
    from ._core import TrackArrays

# Any stands for None, so that a caller who has asked for the array need not prove to a type checker that it is there.
ArrayOrNone: TypeAlias = Array | Any

OPTIONAL_ARRAYS = {"extras": EXTRAS, "beam": BEAM_TRACK, "vertices": VERTEX, "residuals": RESIDUAL}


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
    `omissions` counts the work that was left out, and `warnings` says where the clusters or the tracks contradict the description.

    `extras` and `beam` have a record for each track, `residuals` one for each entry of `hits`, and `beam["vertex"]` counts in
    `vertices`. Each is None where the result lacks it: `beam` and `vertices` need the setting atBeam, `residuals` the setting residuals.
    `found` has the Clusters that were found in digits or pages, in which `hits` then counts. In a result that was read, their `in_row`
    has one line for all sectors. With the setting compress, `compressed` has the bytes of a file that holds the clusters.
    """

    records: Array
    hits: NDArray[np.uint32]
    slice_bins: int = field(default=0, kw_only=True)
    omissions: tuple[Omission, ...] = field(default=(), kw_only=True)
    warnings: tuple[str, ...] = field(default=(), kw_only=True)
    extras: ArrayOrNone = field(default=None, kw_only=True)
    beam: ArrayOrNone = field(default=None, kw_only=True)
    vertices: ArrayOrNone = field(default=None, kw_only=True)
    residuals: ArrayOrNone = field(default=None, kw_only=True)
    found: Any = field(default=None, kw_only=True)
    compressed: ArrayOrNone = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        check_array("records", self.records, TRACK, 1)
        check_array("hits", self.hits, np.uint32, 1)
        if (self["firstHit"].astype(np.int64) + self["nHits"] > len(self.hits)).any():
            raise ValueError(f"a track's firstHit and nHits reach beyond the {len(self.hits)} hits")
        self._check_optional_arrays()

    @staticmethod
    def read(folder: PathLike) -> "Tracks":
        """Reads a result, such as `gputpc run` writes."""
        return read_result(Path(folder))[0]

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
        records = np.ascontiguousarray(self.records[key])
        chosen = replace(self, records=records, extras=_selected(self.extras, key), beam=_selected(self.beam, key))
        return chosen if self.residuals is None else packed(chosen)  # or its residuals would still be those of all tracks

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

    def states(self, *, outer: bool = False) -> States:
        """For `Tracker.carry`: a copy of each track at its first cluster, or at its last, with its fitted mass and charge."""
        check_type("outer", outer, bool)
        return States(_core.states(track_arrays(self), outer).view(STATE))

    def write_parquet(self, file: PathLike, *, vertices: PathLike | None = None) -> None:
        """Writes a row for each track, with lists of its clusters and residuals. `vertices` names a second file, for those."""
        from ._export import write_parquet

        write_parquet(self, file, vertices)

    def write_root(self, file: PathLike, tree: str = "tracks") -> None:
        """Writes a TTree with an entry for each track, with arrays of its clusters and residuals, and the TTree `vertices`."""
        from ._export import write_root

        write_root(self, file, tree)

    def _check_optional_arrays(self) -> None:
        lengths = {"extras": len(self), "beam": len(self), "residuals": len(self.hits)}
        for name, dtype in OPTIONAL_ARRAYS.items():
            if (array := getattr(self, name)) is not None:
                check_array(name, array, dtype, 1)
                if name in lengths and len(array) != lengths[name]:
                    raise ValueError(f"{name} must have {lengths[name]} records, not {len(array)}")
        if (self.beam is None) != (self.vertices is None):
            raise ValueError("beam and vertices must be given together")
        if self.beam is not None and (self.beam["vertex"] >= len(self.vertices)).any():
            raise ValueError(f"a track's vertex lies beyond the {len(self.vertices)} vertices")


def hit_entries(tracks: Tracks) -> tuple[Array, Array]:
    """The len(tracks) + 1 offsets of the tracks' slices if those followed each other, and the entries of `hits` in that order."""
    sizes = tracks["nHits"].astype(np.int64)
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    return offsets, np.repeat(tracks["firstHit"] - offsets[:-1], sizes) + np.arange(offsets[-1])


def packed_hits(tracks: Tracks) -> tuple[Array, Array]:
    """Those offsets, and the tracks' hits one track after another."""
    offsets, entries = hit_entries(tracks)
    return offsets, tracks.hits[entries]


def packed(tracks: Tracks) -> Tracks:
    """The same tracks, with only their own hits and residuals, one track after another. It copies only if that is not so yet."""
    ends = np.cumsum(tracks["nHits"], dtype=np.int64)
    if np.array_equal(np.append(tracks["firstHit"], len(tracks.hits)), np.append(0, ends)):
        return tracks
    offsets, entries = hit_entries(tracks)
    records = tracks.records.copy()
    records["firstHit"] = offsets[:-1]
    return replace(tracks, records=records, hits=tracks.hits[entries], residuals=_selected(tracks.residuals, entries))


def read_result(folder: Path) -> tuple[Tracks, int | None]:
    """The tracks, and how many clusters they were made from if the result says so."""
    arrays, cluster_count = _core.read_result(folder)
    return tracks_from(arrays, [name for name in OPTIONAL_ARRAYS if (folder / f"{name}.npy").exists()]), cluster_count


def notable_omissions(omissions: tuple[Omission, ...], clusters: int) -> list[Omission]:
    """Those that are worth a warning, for an event of so many clusters."""
    return [omission for omission in omissions if _core.is_notable_omission(omission.name, omission.count, clusters)]


def tracks_from(arrays: "TrackArrays", expected: Collection[str], sectors: int = 1) -> Tracks:
    return Tracks(arrays[0].view(TRACK), arrays[1], **further_fields(arrays, expected, sectors))


def further_fields(arrays: "TrackArrays", expected: Collection[str], sectors: int) -> dict[str, Any]:
    """The library gives an absent array as an empty one. Where there are no tracks, only `expected` tells the two apart."""
    records, _, slice_bins, counted, warnings, optional, found, in_row, compressed = arrays
    views = {name: array.view(dtype) for (name, dtype), array in zip(OPTIONAL_ARRAYS.items(), optional, strict=True)}
    present = {name for name, view in views.items() if len(view)} if len(records) else set(expected)
    present = present | {"vertices"} if "beam" in present else present - {"vertices"}
    omissions = tuple(Omission(*fields) for fields in counted)
    more: dict[str, Any] = {name: views[name] for name in present}
    more["found"] = Clusters(found.view(NATIVE_CLUSTER), in_row.reshape(sectors, -1)) if len(in_row) else None
    more["compressed"] = compressed if len(compressed) else None
    return {"slice_bins": slice_bins, "omissions": omissions, "warnings": tuple(warnings), **more}


def track_arrays(tracks: Tracks) -> "TrackArrays":
    optional = [np.zeros(0) if (array := getattr(tracks, name)) is None else array for name in OPTIONAL_ARRAYS]
    counted = list(map(astuple, tracks.omissions))
    found: tuple[Array, Array] = (np.zeros(0, np.uint8), np.zeros(0, np.uint32))
    if tracks.found is not None:
        found = tracks.found.records.view(np.uint8), tracks.found.in_row
    as_bytes = [array.view(np.uint8) for array in optional]
    compressed = np.frombuffer(b"" if tracks.compressed is None else tracks.compressed, np.uint8)
    return tracks.records.view(np.uint8), tracks.hits, tracks.slice_bins, counted, list(tracks.warnings), as_bytes, *found, compressed


def _selected(array: Array | None, key: int | slice | list[int] | Array) -> Array | None:
    return None if array is None else np.ascontiguousarray(array[key])
