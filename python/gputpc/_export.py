"""Tracks as ROOT trees and Parquet tables."""

from typing import Any

import numpy as np

from ._checks import Array, PathLike
from ._files import replacing
from ._tracks import Tracks, packed

VERTEX_TREE = "vertices"


def write_parquet(tracks: Tracks, file: PathLike, vertices_file: PathLike | None) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def write(target: PathLike, columns: dict[str, Array], lists: dict[str, Any]) -> None:
        fixed = {
            name: pa.FixedSizeListArray.from_arrays(column.ravel(), column.shape[1]) if column.ndim > 1 else column
            for name, column in columns.items()
        }
        with replacing(target) as partial:
            pq.write_table(pa.table(fixed | lists), partial)

    if vertices_file is not None and tracks.vertices is None:
        raise ValueError("these tracks have no vertices to write: those need the setting atBeam")
    offsets = np.concatenate([[0], np.cumsum(tracks["nHits"], dtype=np.int64)])
    write(file, _by_track(tracks), {name: pa.LargeListArray.from_arrays(offsets, column) for name, column in _by_hit(tracks).items()})
    if vertices_file is not None:
        write(vertices_file, _columns(tracks.vertices), {})


def write_root(tracks: Tracks, file: PathLike, tree: str) -> None:
    import awkward as ak
    import uproot

    def add_tree(output: Any, name: str, columns: dict[str, Array], lists: dict[str, Array]) -> None:
        types: dict[str, object] = {branch: np.dtype((column.dtype, column.shape[1:])) for branch, column in columns.items()}
        types |= {branch: f"var * {column.dtype}" for branch, column in lists.items()}
        branches = output.mktree(name, types, counter_name=lambda _: "nHits")
        if len(columns["x"]):
            branches.extend(columns | {branch: ak.unflatten(column, sizes) for branch, column in lists.items()})

    if tree == VERTEX_TREE and tracks.vertices is not None:
        raise ValueError(f"the tree {VERTEX_TREE!r} is for the vertices: give the tracks' another name")
    by_track = _by_track(tracks)
    sizes = by_track.pop("nHits").astype(np.int64)
    with replacing(file) as partial, uproot.recreate(partial.open("w+b")) as output:
        add_tree(output, tree, by_track, _by_hit(tracks))
        if tracks.vertices is not None:
            add_tree(output, VERTEX_TREE, _columns(tracks.vertices), {})


def _by_track(tracks: Tracks) -> dict[str, Array]:
    columns = _columns(tracks.records) | _columns(tracks.extras) | _columns(tracks.beam, "beam")
    del columns["firstHit"]
    renamed = {"charge": "absCharge", "beamVertex": "vertex"}  # a column `charge` would be taken for the sign
    return {renamed.get(name, name): column for name, column in columns.items()}


def _by_hit(tracks: Tracks) -> dict[str, Array]:
    own = packed(tracks)
    return {"clusters": own.hits} | _columns(own.residuals, "residual")


def _columns(records: Array | None, prefix: str = "") -> dict[str, Array]:
    if records is None:
        return {}
    names = records.dtype.names or ()
    return {prefix + name[0].upper() + name[1:] if prefix else name: np.ascontiguousarray(records[name]) for name in names}
