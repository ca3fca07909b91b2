"""Reads an event and its tracks, and writes the display."""

import math
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from .._clusters import Clusters
from .._core import Error
from .._files import check_replaceable
from .._frame import Frame, read_event
from .._pages import PAGE_MARK, write_page
from .._records import TRACK
from .._results import CalibratedFrames, Event, Output, no_result
from .._tracker import Tracker
from .._tracks import Tracks
from .row import write_row
from .scene import make_scene

DECK_GL = "pydeck/nbextension/static/index.js"


def write_display(
    source: Path, output: Path | None, page: Path, number: int | None, times: list[float] | None, row: list[int] | None
) -> str:
    """Returns a summary for the terminal."""
    check_replaceable(page, PAGE_MARK)
    frame = Frame(source)
    if times and not row and not frame.calibration.continuous:
        raise Error(f"{source}: --time needs a continuous frame, and this one is triggered")
    if times and not -math.inf < times[0] < times[1] < math.inf:
        raise Error(f"--time {times[0]:g} {times[1]:g}: FROM must lie before TO, and both be finite")
    index = _event_index(frame, number)
    given, _ = read_event(frame, index)
    event = Event(CalibratedFrames(frame), index, given)
    if row:
        if isinstance(given, Clusters):
            raise Error(f"{source}: --row shows digits, and this frame holds clusters")
        frame, clusters, tracks, notes = _open_result(event, output)
        return "\n".join([*notes, *write_row(page, frame, given, (clusters, tracks), row, times), f"wrote {page}"])
    frame, clusters, tracks, notes = _open_result(event, output)
    scene = make_scene(frame, clusters, tracks, (times[0], times[1]) if times else None)

    if scene["continuous"]:
        notes.append("This page holds the collision times {:g} to {:g} (option --time).".format(*scene["window"]))
    if scene["kept"] < 1:
        notes.append(f"A page holds only a random {math.floor(100 * scene['kept'])}% of these tracks and clusters.")
    if output is not None and tracks.vertices is None:
        notes.append("`gputpc run --atBeam` adds the vertices, and draws tracks to them.")
    if len(frame) > 1:
        notes.append(f"Event {frame.event_numbers[index]}, one of {len(frame)} (option --event).")
    library = Path(str(distribution("pydeck").locate_file(DECK_GL))).read_text(encoding="utf-8")
    write_page(page, "display.html", library, title=frame.folder.name, frame=frame, notes=notes, data=scene)
    return "\n".join([*notes, f"wrote {page}"])


def _event_index(frame: Frame, number: int | None) -> int:
    numbers = frame.event_numbers
    if number is None:
        return 0
    if number not in numbers:
        known = "it has no numbered events" if numbers[0] is None else f"its numbers run from {numbers[0]} to {numbers[-1]}"
        raise Error(f"{frame.folder}: there is no event {number}; {known}")
    return numbers.index(number)


def _open_result(event: Event, folder: Path | None) -> tuple[Frame, Clusters, Tracks, list[str]]:
    if folder is None:
        frame, clusters = event.frames.plain, event.given
        if not isinstance(clusters, Clusters):
            clusters = Tracker(frame.detector, frame.calibration, settings={"clustersOnly": 1}).process(clusters).found
        return frame, clusters, Tracks(np.zeros(0, TRACK), np.zeros(0, np.uint32)), []
    output = Output(folder)
    if not (result := output.find(event)):
        raise no_result(output.usual_place(event))
    return event.open(result)
