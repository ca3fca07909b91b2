"""What the step says of its map."""

from collections.abc import Mapping

import numpy as np

from ..model import Finding, Profile
from .fit import Correction, Fit
from .layout import Layout
from .points import Points
from .shapes import MOVEMENTS

SIDES = {1: "A", -1: "C"}
MICRONS, MILLIRADIANS = 1e4, 1e3  # per cm and per radian
MOST_NAMED = 6  # movements on a side that get a line of their own
AGREEING_CHI2 = 3  # over that of the median track
CELLS_AROUND, CELLS_IN_DRIFT = 8, 5  # with the bands of rows, the cells in which tracks are looked for
BEFORE_GAS = 0.85  # of the first row's radius; further in, some wall must lie between
LEAST_POINTS = 5  # for a median


def findings_of(layout: Layout, fits: Mapping[int, tuple[Points, Fit] | str], references: int | None) -> list[Finding]:
    """`fits` has each side's, or why there is none. `references` counts those that were tried."""
    findings, agreeing = [], 0
    for side, result in fits.items():
        alignment, space_charge = f"Alignment, side {SIDES[side]}", f"Space charge, side {SIDES[side]}"
        if isinstance(result, str):
            findings += [Finding(name, note=result) for name in ([alignment] if references is None else [alignment, space_charge])]
            continue
        points, fit = result
        agreeing += int(np.count_nonzero(fit.chi2 < AGREEING_CHI2 * np.median(fit.chi2)))
        findings += [_alignment(alignment, layout, points, fit.correction), *_movements(layout, side, fit.correction)]
        if references is not None:
            findings.append(_space_charge(space_charge, layout, points, fit.correction))
        elif fit.correction.distortion is not None:
            findings.append(
                Finding(space_charge, note="the tracks show a distortion that grows with the drift; a reference can correct it")
            )
    if references:
        findings.append(Finding("References with a track", after=100 * agreeing / references, unit="%", note=f"{agreeing} of {references}"))
    return findings


def doubts_about_material(layout: Layout, reference_radius: float) -> list[Finding]:
    if layout.detector.material or reference_radius > BEFORE_GAS * layout.inner_radius:
        return []
    note = "the references start before the gas, but the detector has no `material`; the map takes their energy loss for a distortion"
    return [Finding("Material before the gas", note=note)]


def profiles_of(layout: Layout, points: Points, *, has_reference: bool) -> list[Profile]:
    """For each band of rows, the r.m.s. over the sectors of the median residual."""
    residual = points.residual if has_reference else points.fitted_residual()
    sector = points.sector + layout.sectors * (points.side < 0)[:, None]
    spread = np.full((layout.bands, 2), np.nan)
    for band in range(layout.bands):
        cells = (residual[points.exists[:, band] & (sector[:, band] == one), band] for one in range(2 * layout.sectors))
        if medians := [np.median(cell, axis=0) for cell in cells if len(cell) >= LEAST_POINTS]:
            spread[band] = MICRONS * np.sqrt(np.mean(np.square(medians), axis=0))
    x = np.bincount(layout.band_of_row, layout.x) / np.bincount(layout.band_of_row)
    against = "the references" if has_reference else "their tracks"
    return [
        Profile(f"Clusters against {against}, in {name}", "row's x (cm)", "median in a sector, r.m.s. (µm)", x, values, ideal=0)
        for name, values in zip(("rφ", "z"), spread.T, strict=True)
    ]


def _alignment(name: str, layout: Layout, points: Points, correction: Correction) -> Finding:
    value, error = correction.movements.value.reshape(correction.modules.shape), correction.movements.error
    total = layout.modules * layout.sectors
    if total == 1 and not value.any():
        return Finding(name, note="the side is a single module")
    if not value.any():
        return Finding(name, 0, 0, unit="µm", note=f"none of the {total} modules is significantly off, in {len(points)} tracks")
    note = f"the largest movement; {value.any(axis=1).sum()} of {total} modules are moved, and the weak modes are held fixed"
    return Finding(name, 0, MICRONS * abs(value).max(), MICRONS * error[abs(value).argmax()], "µm", note)


def _movements(layout: Layout, side: int, correction: Correction) -> list[Finding]:
    (value, error), findings = (correction.movements.value, correction.movements.error), []
    for index in np.argsort(-abs(value))[: min(np.count_nonzero(value), MOST_NAMED)]:
        module, movement, sector = np.unravel_index(index, correction.modules.shape)
        first, end = layout.module_starts[module : module + 2]
        is_shift = MOVEMENTS[movement].startswith("shift")
        scale, unit = (MICRONS, "µm") if is_shift else (MILLIRADIANS / correction.modules.lever[module, movement], "mrad")
        name = f"Sector {sector + layout.sectors * (side < 0)}, rows {first} to {end - 1}: {MOVEMENTS[movement]}"
        findings.append(Finding(name, 0, scale * value[index], scale * error[index], unit))
    return findings


def _space_charge(name: str, layout: Layout, points: Points, correction: Correction) -> Finding:
    if (distortion := correction.distortion) is None:
        return Finding(name, 0, 0, unit="µm", note=f"no significant distortion, in {len(points)} tracks")
    probes = points.thinned(1000)
    size = probes.rms(probes.seen(distortion.shifts(probes.places)))
    note = f"r.m.s. on {len(points)} tracks"
    if unseen := _share_without_tracks(layout, points):
        note += f"; {unseen:.0%} of the gas has none, and there the map is only a smooth, bounded continuation"
    return Finding(name, 0, MICRONS * size, MICRONS * distortion.error, "µm", note)


def _share_without_tracks(layout: Layout, points: Points) -> float:
    """By volume."""
    band, places = np.nonzero(points.exists)[1], points.places[points.exists.ravel()]
    is_empty = np.ones((layout.bands, CELLS_AROUND * CELLS_IN_DRIFT), bool)
    is_empty[band, layout.cell_of(places, CELLS_AROUND, CELLS_IN_DRIFT)] = False
    area = np.bincount(layout.band_of_row, layout.x * [row.height for row in layout.detector.rows])
    return float(np.average(is_empty.mean(axis=1), weights=area))
