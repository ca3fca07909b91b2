"""Collisions that another detector has measured."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._checks import Array, PathLike, numbers_for, whole_number
from ._records import COLLISION

Collisions: TypeAlias = Mapping[str, ArrayLike] | Array | PathLike

TIME_COLUMNS, Z_COLUMNS = {"time0", "sigmaTime0"}, {"z", "sigmaZ"}


def read_collisions(file: PathLike, *, event: int | None = None) -> Array:
    """A CSV of collisions as a structured array. If it has a column `event`, `event` must say whose rows to take."""
    number = None if event is None else whole_number("event", event, absent=0, least=-(2**63), most=2**63 - 1)
    return _core.load_collisions(Path(file), number).view(COLLISION)


def collision_records(source: Collisions | None) -> Array:
    """From a CSV file, or from its columns as a mapping or a structured array."""
    if source is None:
        return np.zeros(0, COLLISION)
    if isinstance(source, str | os.PathLike):
        return read_collisions(source)
    columns = {name: source[name] for name in source.dtype.names} if isinstance(source, np.ndarray) and source.dtype.names else source
    if not isinstance(columns, Mapping):
        raise TypeError(f"collisions must be a CSV file, a mapping of columns or a structured array, not {type(source).__name__}")
    if set(columns) not in (TIME_COLUMNS, TIME_COLUMNS | Z_COLUMNS):
        raise ValueError(f"collisions must have the columns time0 and sigmaTime0, and perhaps both z and sigmaZ, not {list(columns)}")
    records = np.zeros(np.size(columns["time0"]), COLLISION)
    for name, column in columns.items():
        records[name] = numbers_for(f"the collisions' {name}", column, len(records))
    return records
