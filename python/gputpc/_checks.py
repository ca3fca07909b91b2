"""Checks of the arguments' types and layout. The library checks their values."""

import numbers
import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
PathLike: TypeAlias = str | os.PathLike[str]


def check_type(name: str, value: object, expected: type) -> None:
    if not isinstance(value, expected):
        raise TypeError(f"{name} must be of type {expected.__name__}, not {type(value).__name__}")


def check_array(name: str, array: Array, dtype: DTypeLike, ndim: int) -> None:
    """Refuses what the library could not read where it lies: converting it here would hide a copy."""
    check_type(name, array, np.ndarray)
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"{name} must not be a masked array: drop or fill the masked values")
    if array.dtype != dtype:
        raise TypeError(f"{name} must have the dtype {np.dtype(dtype)}, not {array.dtype}")
    if array.ndim != ndim:
        raise ValueError(f"{name} must have {ndim} dimension(s), not the shape {array.shape}")
    if not array.flags.c_contiguous or array.ctypes.data % min(array.itemsize, 4):
        raise ValueError(f"{name} must be contiguous and aligned: pass {name}.copy()")


def numbers_for(name: str, given: ArrayLike | None, count: int, shape: tuple[int, ...] = ()) -> Array:
    """One value of that shape for all of `count` things, or one for each, as float32 [1 or count, *shape]."""
    values = np.asarray(given)
    if values.dtype.kind not in "iuf" or np.ma.is_masked(given):
        raise TypeError(f"{name} must hold only numbers")
    if values.shape not in (shape, (count, *shape)):
        raise ValueError(f"{name} must have the shape {shape} or {(count, *shape)}, not {values.shape}")
    with np.errstate(over="ignore"):
        return values.astype(np.float32).reshape(-1, *shape)


def whole_number(name: str, value: int | None, *, absent: int, least: int = 0, most: int = 2**31 - 1) -> int:
    if value is None:
        return absent
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer or None, not {type(value).__name__}")
    if not least <= value <= most:
        raise ValueError(f"{name} must lie between {least} and {most}, not at {value}")
    return int(value)
