"""What a calibration says: as text, as the record in its folder, and as one page of before and after."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from plotly.offline import get_plotlyjs

from .._checks import Array
from .._pages import write_page
from .loop import History
from .model import Finding, Profile

HEADINGS = {"changed": "Changed", "confirmed": "Confirmed, and left alone", "undetermined": "Not determined, and left alone"}


def summary(history: History) -> str:
    lines = []
    for status, heading in HEADINGS.items():
        if findings := [finding for findings in history.findings.values() for finding in findings if finding.status == status]:
            lines += [f"{heading}:", *(f"  {finding.name:34} {_in_words(finding)}" for finding in findings)]
    lines.append(f"{'Tracks:':36} {'before':>9} {'after':>9}")
    lines += [f"  {name:34} {before:>9} {after:>9}" for name, before, after in _figures(history)]
    return "\n".join(lines + [f"warning: {doubt}" for doubt in doubts(history)])


def doubts(history: History) -> list[str]:
    unsettled = [f"after {history.rounds} rounds this still moves: {', '.join(history.unsettled)}"] if history.unsettled else []
    return unsettled + history.after.quality.warnings


def record(history: History, sources: list[Path]) -> dict[str, Any]:
    findings = [
        {
            "step": title,
            "status": finding.status,
            **{key: _plain(value) for key, value in asdict(finding).items() if value not in (None, "")},
        }
        for title, findings in history.findings.items()
        for finding in findings
    ]
    figures = {"before": history.before.quality.figures, "after": history.after.quality.figures}
    return {"frames": list(map(str, sources)), "rounds": history.rounds, "warnings": doubts(history), "findings": findings, **figures}


def write_report(file: Path, history: History, title: str) -> None:
    plots: list[dict[str, Any]] = []
    sections = []
    for step, findings in history.findings.items():
        before, after = ({profile.title: profile for profile in view.profiles[step]} for view in (history.before, history.after))
        shown = [profile for profile in (before | after).values() if np.nan_to_num(profile.y).any()]
        sections.append({"title": step, "findings": findings, "plots": [(len(plots) + at, each.title) for at, each in enumerate(shown)]})
        plots += [
            {
                "x": each.x_label,
                "y": each.y_label,
                "ideal": each.ideal,
                "curves": [_curve(view.get(each.title)) for view in (before, after)],
            }
            for each in shown
        ]
    values = {"sections": sections, "figures": _figures(history), "doubts": doubts(history), "rounds": history.rounds, "spell": _spell}
    write_page(file, "calibration.html", get_plotlyjs(), title=title, data=plots, **values)


def _curve(profile: Profile | None) -> dict[str, Any]:
    def listed(values: Array | None) -> list[float | None]:
        return [] if values is None else [_plain(value) for value in np.asarray(values, float).tolist()]

    return {name: listed(getattr(profile, name, None)) for name in ("x", "y", "error")}


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value
    return float(f"{value:.7g}") if math.isfinite(value) else None


def _figures(history: History) -> list[tuple[str, str, str]]:
    before, after = history.before.quality.figures, history.after.quality.figures
    return [(name, _spell(before.get(name), digits=3), _spell(after.get(name), digits=3)) for name in before | after]


def _spell(value: float | None, error: float | None = None, digits: int = 4) -> str:
    """To two digits of its error, if it has one."""
    if value is None:
        return "-"
    if error and math.isfinite(error):
        return f"{value:.{min(max(1 - math.floor(math.log10(error)), 0), 7)}f}"
    return f"{value:,.0f}" if abs(value) >= 10**digits or value == round(value) else f"{value:.{digits}g}"


def _in_words(finding: Finding) -> str:
    if finding.after is None:
        return finding.note
    start = f"{_spell(finding.before)} -> " if finding.status == "changed" and finding.before is not None else ""
    error = f" ± {_spell(finding.error, finding.error)}" if finding.error else ""
    return f"{start}{_spell(finding.after, finding.error)}{error} {finding.unit}".rstrip() + (f"  ({finding.note})" if finding.note else "")
