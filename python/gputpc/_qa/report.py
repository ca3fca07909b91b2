"""Pools the events of each run, and writes the page and its numbers."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from plotly.offline import get_plotlyjs

from .. import _core
from .._clusters import Clusters
from .._core import Error
from .._files import check_replaceable, replacing
from .._frame import Frame, frames_in
from .._pages import PAGE_MARK, write_page
from .._results import CalibratedFrames, Event, Output, no_result
from .bins import Plot
from .estimates import Estimate
from .maps import Map, energy_loss_maps, maps
from .plots import plots
from .sample import Sample, sample_event
from .totals import Total, totals
from .truth import Truth, events_with_truth

Figure = TypeVar("Figure", Total, Plot, Map)

NUMBERS_MARK = rb'^\{"format": 1, "version": "[^"]*", "frame": '
# The flags of `gputpc run` that add to the report: the column that says whether an event had it, and what it adds.
ADDED_BY_FLAG = {
    "--atBeam": ("has_beam", "the beam line, the vertices and the sides' mismatch"),
    "--residuals": ("has_residuals", "the hits' residuals and their maps"),
}


@dataclass
class Pool:
    """The events that every run has a result for."""

    outputs: list[Output]
    samples: list[list[Sample]] = field(default_factory=list)  # [event][run]
    truth: str = "none"
    left_out: list[str] = field(default_factory=list)  # a result that each other event lacks
    warnings: list[str] = field(default_factory=list)

    def add(self, frame: Frame, *, is_only_frame: bool) -> None:
        frames = CalibratedFrames(frame)
        for index, (given, truth_of) in enumerate(events_with_truth(frame)):
            event = Event(frames, index, given)
            found = [output.find(event, is_only_frame=is_only_frame) for output in self.outputs]
            if None in found:
                self.left_out.append(str(self.outputs[found.index(None)].usual_place(event)))
                continue
            self.samples.append([self._sample(event, truth_of, result) for result in found if result])

    def _sample(self, event: Event, truth_of: Callable[[Clusters], Truth] | None, result: Path) -> Sample:
        frame, clusters, tracks, warnings = event.open(result)
        truth = truth_of(clusters) if truth_of else None
        self._note_truth(frame, truth)
        self.warnings += warnings
        return sample_event(frame, clusters, truth, tracks)

    def _note_truth(self, frame: Frame, truth: Truth | None) -> None:
        kind = "none" if truth is None else "labels" if truth.particles is None else "particles"
        if self.samples and kind != self.truth:
            raise Error(f"{frame.folder}: its truth ({kind}) cannot be pooled with that of the events before it ({self.truth})")
        self.truth = kind


def write_report(source: Path, outputs: list[Path], page: Path) -> str:
    """Returns a summary for the terminal."""
    numbers_file = page.with_suffix(".json")
    if numbers_file.name in ("frame.json", "result.json"):
        raise Error(f"{page}: the numbers would go to {numbers_file.name}, a name that frames and results use")
    check_replaceable(page, PAGE_MARK)
    check_replaceable(numbers_file, NUMBERS_MARK)
    pool = _pool(source, outputs)
    runs = [Sample.pooled(list(events)) for events in zip(*pool.samples, strict=True)]
    tables = _side_by_side([totals(run) for run in runs], lambda total: total.estimate)
    all_plots = [plots(run) for run in runs]
    sections = _side_by_side(all_plots, lambda plot: any(plot.bins))
    pictures = _side_by_side([maps(run) for run in runs], lambda picture: np.isfinite(picture.values).any())
    sections = {heading: sections.get(heading, []) for heading in all_plots[0] if heading in sections or heading in pictures}
    hints = _hints(outputs, runs)
    numbers = {
        "format": 1,
        "version": _core.version(),
        "frame": str(source),
        "events": len(pool.samples),
        "missing": pool.left_out,
        "warnings": pool.warnings,
        "hints": hints,
        "truth": pool.truth,
        "runs": [_totals_json(output, [row[run] for rows in tables.values() for row in rows]) for run, output in enumerate(outputs)],
        "plots": {each[0].key: _plot_json(each) for rows in sections.values() for each in rows},
        "maps": {each[0].key: _map_json(each) for rows in pictures.values() for each in rows},
        "dEdxMap": energy_loss_maps(runs),
    }
    title = source.resolve().name
    write_page(page, "qa.html", get_plotlyjs(), title=title, data=numbers, tables=tables, sections=sections, maps=pictures, spell=_spell)
    with replacing(numbers_file) as partial:
        partial.write_text(json.dumps(numbers, allow_nan=False) + "\n")
    return "\n".join([*_summary(pool, tables), *hints, f"wrote {page} and {numbers_file}"])


def _pool(source: Path, outputs: list[Path]) -> Pool:
    members, pool = frames_in(source), Pool([Output(folder) for folder in outputs])
    for folder in members:
        pool.add(Frame(folder), is_only_frame=len(members) < 2)
    if not pool.samples:
        raise no_result(pool.left_out[0])
    return pool


def _hints(outputs: list[Path], runs: list[Sample]) -> list[str]:
    hints = []
    for flag, (has_it, gain) in ADDED_BY_FLAG.items():
        if lacking := [str(output) for output, run in zip(outputs, runs, strict=True) if not run.events[has_it].all()]:
            hints.append(f"{', '.join(lacking)}: `gputpc run {flag}` adds {gain}")
    return hints


def _side_by_side(runs: list[dict[str, list[Figure]]], has_values: Callable[[Figure], object]) -> dict[str, list[tuple[Figure, ...]]]:
    """Under each heading, one tuple of all runs for each figure. What no run has values for is dropped."""
    rows = {heading: [row for row in zip(*(run[heading] for run in runs), strict=True) if any(map(has_values, row))] for heading in runs[0]}
    return {heading: kept for heading, kept in rows.items() if kept}


def _totals_json(output: Path, figures: list[Total]) -> dict[str, Any]:
    return {
        "name": str(output),
        "totals": {total.key: total.estimate and total.estimate.value for total in figures},
        "intervals": {total.key: total.estimate and total.estimate[1:] for total in figures},
    }


def _plot_json(runs: tuple[Plot, ...]) -> dict[str, Any]:
    plot = runs[0]
    curves = [{part: [each and getattr(each, part) for each in run.bins] for part in Estimate._fields} for run in runs]
    return {"x": plot.x.as_json(), "y": {"label": plot.label, "unit": plot.unit}, "runs": curves}


def _map_json(runs: tuple[Map, ...]) -> dict[str, Any]:
    first = runs[0]
    values = [[[float(f"{value:.4g}") if math.isfinite(value) else None for value in row] for row in run.values] for run in runs]
    return {"x": first.x.as_json(), "y": first.y.as_json(), "unit": first.unit, "centre": first.centre, "runs": values}


def _spell(estimate: Estimate | None) -> tuple[str, str]:
    """The value and its error, rounded to two digits of the error."""
    if estimate is None:
        return "-", ""
    error = (estimate.high - estimate.low) / 2
    if not error:
        return f"{estimate.value:,}" if isinstance(estimate.value, int) else f"{estimate.value:.4g}", ""
    digits = min(max(1 - math.floor(math.log10(error)), 0), 3)
    return f"{estimate.value:.{digits}f}", f"± {error:.{digits}f}"


def _summary(pool: Pool, tables: dict[str, list[tuple[Total, ...]]]) -> list[str]:
    lines = [f"{len(pool.samples)} event(s), truth: {pool.truth}"]
    for row in (row for rows in tables.values() for row in rows):
        lines.append(f"{row[0].key:18}" + "".join(f"{' '.join(_spell(total.estimate)):20}" for total in row).rstrip())
    if pool.left_out:
        lines.append(f"left out {len(pool.left_out)} event(s) without a result, such as {pool.left_out[0]}")
    if pool.warnings:
        lines.append(f"{len(pool.warnings)} warning(s), such as {pool.warnings[0]}")
    return lines
