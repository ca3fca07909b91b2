"""The input before clusters: digits, or the zero-suppressed pages of ALICE's readout."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import Array, check_array, whole_number
from ._clusters import Clusters, fill_column

if TYPE_CHECKING:
    from ._core import ClusterArrays, RawArrays

DIGIT = np.dtype([("time", "<u4"), ("sector", "<u2"), ("row", "<u2"), ("pad", "<u2"), ("adc", "<u2")])
NO_BYTES = np.zeros(0, np.uint8)


@dataclass(frozen=True, eq=False)
class Digits:
    """One event or time frame. `records` has the dtype DIGIT, in any order, with `adc` less the pedestal."""

    records: Array

    def __post_init__(self) -> None:
        check_array("records", self.records, DIGIT, 1)

    def __len__(self) -> int:
        return len(self.records)

    @staticmethod
    def from_columns(*, time: ArrayLike, sector: ArrayLike, row: ArrayLike, pad: ArrayLike, adc: ArrayLike) -> "Digits":
        """Packs the columns of a table. As in a file, `adc` is rounded, and counts as 0 where it is negative."""
        digits = np.zeros(np.size(time), DIGIT)
        for name, column in {"time": time, "sector": sector, "row": row, "pad": pad, "adc": np.floor(np.maximum(adc, 0) + 0.5)}.items():
            fill_column(digits[name], name, column)
        return Digits(digits)


@dataclass(frozen=True, eq=False)
class Pages:
    """One event or time frame of ALICE. `data` is uint8 [pages, 8192], by sector and endpoint, and `in_endpoint` uint32 [36, 20].

    Versions 3 and 4 need `cabling`, the content of O2's tpczslinkmapping.dump. Without `first_orbit`, the frame begins with the orbit
    that most endpoints begin with.
    """

    data: NDArray[np.uint8]
    in_endpoint: NDArray[np.uint32]
    _: KW_ONLY
    cabling: NDArray[np.uint8] | None = None
    first_orbit: int | None = None

    def __post_init__(self) -> None:
        check_array("data", self.data, np.uint8, 2)
        check_array("in_endpoint", self.in_endpoint, np.uint32, 2)
        if self.in_endpoint.shape != (36, 20):
            raise ValueError(f"in_endpoint must have the shape (36, 20), not {self.in_endpoint.shape}")
        if self.cabling is not None:
            check_array("cabling", self.cabling, np.uint8, 1)
        whole_number("first_orbit", self.first_orbit, absent=0, most=2**32 - 1)

    def __len__(self) -> int:
        return len(self.data)


RawData: TypeAlias = Digits | Pages
Input: TypeAlias = Clusters | RawData


def input_arrays(given: Input) -> "ClusterArrays":
    if isinstance(given, Digits):
        return NO_BYTES, None, (given.records.view(np.uint8), NO_BYTES, np.zeros(0, np.uint32), NO_BYTES, None)
    if isinstance(given, Pages):
        cabling = NO_BYTES if given.cabling is None else given.cabling
        return NO_BYTES, None, (NO_BYTES, given.data, given.in_endpoint, cabling, given.first_orbit)
    return given.records.view(np.uint8), given.in_row, None


def raw_from(arrays: "RawArrays") -> RawData:
    digits, pages, in_endpoint, cabling, first_orbit = arrays
    if not len(in_endpoint):
        return Digits(digits.view(DIGIT))
    return Pages(pages.reshape(-1, 8192), in_endpoint.reshape(36, 20), cabling=cabling if len(cabling) else None, first_orbit=first_orbit)
