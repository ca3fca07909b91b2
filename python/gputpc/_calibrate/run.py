"""A calibration from start to end."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._checks import PathLike
from .._core import Error
from .._detector import Calibration, Detector, SettingValue
from .._log import LOGGER
from .._tracker import Tracker
from .digits import read_samples
from .folder import check_folder, write_folder
from .inputs import first_state, open_frames
from .model import Finding
from .pieces import Pieces
from .sample import Sample


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibrated:
    """What `calibrate` has found. The first three make a Tracker, and `calibration` has the field and length of the first frame.

    `warnings` says what still looks wrong. Printing it gives the text of the command.
    """

    detector: Detector
    calibration: Calibration
    settings: dict[str, float]
    findings: tuple[Finding, ...]
    warnings: tuple[str, ...]
    summary: str = field(repr=False)

    def __str__(self) -> str:
        return self.summary


def calibrate(
    frames: PathLike | Sequence[PathLike],
    output: PathLike | None = None,
    *,
    reference: PathLike | None = None,
    settings: Mapping[str, SettingValue] | PathLike | None = None,
    backend: str = "AUTO",
    device: int | None = None,
    platform: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Calibrated:
    """Calibrates from the folders of one or more frames, and writes the calibration folder `output` if one is named.

    `reference` is a CSV of tracks that other detectors have measured, for the space charge. `settings` are those to start from.
    `progress` None shows a bar if the standard error is a terminal. The other arguments are those of Tracker.
    """
    # These bring in SciPy and Plotly, which would slow every `import gputpc`.
    from .electronics import Electronics
    from .loop import iterate
    from .maps import Reference
    from .report import doubts, record, summary, write_report
    from .steps import steps_for

    sources = [Path(source) for source in ([frames] if isinstance(frames, str | os.PathLike) else frames)]
    if not sources:
        raise ValueError("frames must name at least one folder")
    if output is not None:
        check_folder(Path(output))
    opened = open_frames(sources)
    references = None if reference is None else Reference(Path(reference), opened)
    options: dict[str, Any] = {"backend": backend, "device": device, "platform": platform, "threads": threads}
    with _quiet_tracker():
        given, pieces = first_state(opened[0], settings), Pieces(opened, **options)
        if not pieces.of(given):
            raise Error(f"{sources[0]}: there are no clusters to calibrate from")
        steps = steps_for(given, references, options)
        if pieces.are_found:
            steps.insert(0, Electronics(given, read_samples(opened, Tracker(given.detector, given.calibration, **options))))
        history = iterate(Sample(pieces, given, **options), steps, progress=progress)

    state = history.state
    if output is not None:
        title = sources[0].resolve().name + (f" and {len(sources) - 1} more" if sources[1:] else "")
        write_folder(Path(output), opened[0], state, record(history, sources), lambda page: write_report(page, history, title))
    return Calibrated(
        detector=state.detector,
        calibration=state.calibration,
        settings=dict(state.settings),
        findings=tuple(finding for findings in history.findings.values() for finding in findings),
        warnings=tuple(doubts(history)),
        summary=summary(history),
    )


@contextmanager
def _quiet_tracker() -> Iterator[None]:
    """The tracker would repeat in each round what the calibration is about to mend. Other threads keep their messages."""
    own = threading.get_ident()

    def is_from_another_thread(message: logging.LogRecord) -> bool:
        return message.thread != own

    LOGGER.addFilter(is_from_another_thread)
    try:
        yield
    finally:
        LOGGER.removeFilter(is_from_another_thread)
