"""The dtypes of the library's records, and the numbers that have names in them."""

import ast
import enum

import numpy as np

from . import _core


def _dtype(record: str) -> np.dtype[np.void]:
    return np.dtype(ast.literal_eval(_core.record_type(record)))


TRACK = _dtype("track")
EXTRAS = _dtype("track_extras")
BEAM_TRACK = _dtype("beam_track")
VERTEX = _dtype("vertex")
RESIDUAL = _dtype("residual")
COLLISION = _dtype("collision")
HYPOTHESIS = _dtype("hypothesis")
STATE = _dtype("state")
TARGET = _dtype("target")


class TrackFlag(enum.IntEnum):
    """The bits of a track's `flags`."""

    OK = 1
    LOOPER = 2
    CROSSES_ELECTRODE = 4
    KINK = 8


class Species(enum.IntEnum):
    """The columns of `nSigma` and `dEdxExpected`."""

    ELECTRON = 0
    PION = 1
    KAON = 2
    PROTON = 3
    DEUTERON = 4
    HELIUM3 = 5

    @property
    def mass(self) -> float:
        """In GeV/c2."""
        return (0.000510999, 0.139570, 0.493677, 0.938272, 1.875613, 2.808392)[self]
