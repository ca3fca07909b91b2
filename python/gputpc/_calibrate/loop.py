"""Takes the steps in turn, each on the tracks of the best state so far, until none of them moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tqdm import tqdm

from .model import Finding, Profile, State, Step
from .quality import Quality, quality_of
from .sample import Sample

USUAL_ROUNDS, MOST_ROUNDS = 3, 8


@dataclass(frozen=True)
class View:
    """How the data look with one state."""

    quality: Quality
    profiles: dict[str, list[Profile]]  # by the step's title


@dataclass(frozen=True)
class History:
    given: State
    state: State
    findings: dict[str, list[Finding]]  # by the step's title
    rounds: int
    unsettled: list[str]  # the steps that still moved in the last round
    before: View
    after: View


def iterate(sample: Sample, steps: Sequence[Step], *, progress: bool | None) -> History:
    """`progress` None shows the bar only on a terminal."""
    given, findings = sample.state, dict[str, list[Finding]]()
    layout = "{desc:46} {bar} {elapsed}"
    with tqdm(
        total=USUAL_ROUNDS * len(steps) + 2, disable=None if progress is None else not progress, leave=False, bar_format=layout
    ) as bar:
        before = _view(sample, steps, bar, "the given state")
        due = set(steps)  # those that have not seen the tracks since the last move
        for rounds in range(1, MOST_ROUNDS + 1):
            bar.total, moving = max(bar.total, rounds * len(steps) + 2), []
            for step in steps:
                bar.set_description_str(f"round {rounds}: {step.title}")
                if step in due:
                    outcome = step.fit(sample)
                    findings[step.title] = _since(findings.get(step.title, []), outcome.findings)
                    due = set(steps) if outcome.moved else due - {step}
                    moving += [step.title] if outcome.moved else []
                    if outcome.state is not sample.state:
                        sample = sample.of(outcome.state, same_tracks=not outcome.moved)
                bar.update()
            if not due:
                break
        after = _view(sample.of(sample.state), steps, bar, "the result")
    return History(given, sample.state, findings, rounds, moving, before, after)


def _view(sample: Sample, steps: Sequence[Step], bar: "tqdm[Any]", label: str) -> View:
    bar.set_description_str(f"looking at {label}")
    view = View(quality_of(sample), {step.title: step.profiles(sample) for step in steps})
    bar.update()
    return view


def _since(earlier: list[Finding], latest: list[Finding]) -> list[Finding]:
    """The latest findings, each with what held before the first."""
    first = {finding.name: finding.before for finding in earlier}
    return [replace(finding, before=first.get(finding.name, finding.before)) for finding in latest]
