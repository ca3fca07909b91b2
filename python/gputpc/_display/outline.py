"""The edges of a detector's gas, as lines in the lab frame. Each function gives [lines, 2 ends, 3] in cm."""

from itertools import pairwise

import numpy as np

from .._checks import Array
from .._detector import Detector
from .._geometry import sector_angle

CHORDS_IN_CIRCLE = 120


def z_planes(detector: Detector) -> list[float]:
    """The pad planes and the electrode, in rising order."""
    length = detector.half_length
    return {"both": [-length, 0, length], "A": [0, length], "C": [-length, 0]}[detector.sides]


def corner_radii(detector: Detector) -> tuple[float, float]:
    """How far from the beam the inner edge of the first row, and the outer edge of the last, meet a sector's border."""
    stretch = 1 if detector.row_shape == "arc" else 1 / float(np.cos(np.pi / detector.sectors_per_side))
    inner, outer = _row_edges(detector)
    return stretch * inner, stretch * outer


def outline_in_space(detector: Detector) -> Array:
    planes, (inner, outer), sectors = z_planes(detector), corner_radii(detector), detector.sectors_per_side
    borders = sector_angle(detector, np.arange(sectors)) - np.pi / sectors
    corners = np.linspace(0, 2 * np.pi, CHORDS_IN_CIRCLE + 1) if detector.row_shape == "arc" else np.append(borders, borders[0])
    rims = [[(r, start, z), (r, end, z)] for r in (inner, outer) for z in planes for start, end in pairwise(corners)]
    spokes = [[(inner, phi, z), (outer, phi, z)] for z in planes if z != 0 and sectors > 1 for phi in borders]
    # Lines along the wall show it even where it has few borders or none.
    seams = borders if sectors >= 3 else borders[0] + np.arange(4) * np.pi / 2
    wall = [[(outer, phi, planes[0]), (outer, phi, planes[-1])] for phi in seams]
    overhang = 0.2 * detector.half_length
    beam = [(0, 0, planes[0] - overhang), (0, 0, planes[-1] + overhang)]
    radius, azimuth, z = np.moveaxis(np.array([*rims, *spokes, *wall, beam]), 2, 0)
    return np.stack([radius * np.cos(azimuth), radius * np.sin(azimuth), z], axis=2)


def outline_along_beam(detector: Detector) -> Array:
    """The cut at x = 0."""
    planes, inner, outer = z_planes(detector), _row_edges(detector)[0], corner_radii(detector)[1]
    along = [[(0, y, planes[0]), (0, y, planes[-1])] for y in (-outer, -inner, 0, inner, outer)]
    across = [[(0, up * inner, z), (0, up * outer, z)] for up in (1, -1) for z in planes]
    return np.array(along + across)


def _row_edges(detector: Detector) -> tuple[float, float]:
    first, last = detector.rows[0], detector.rows[-1]
    return first.x - first.height / 2, last.x + last.height / 2
