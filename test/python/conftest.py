"""The tests run against the installed package, with frames that its own program simulates."""

import pytest
from helpers import succeed

import gputpc


def simulate_and_run(folder, *case):
    succeed("simulate", case[0], folder / "frame", *case[1:])
    succeed("run", folder / "frame", "--gpuType", "CPU", "--output", folder / "tracks")
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with a triggered `frame`, and the program's `tracks` for it."""
    return simulate_and_run(tmp_path_factory.mktemp("tiny"), "tiny")


@pytest.fixture(scope="session")
def continuous(tmp_path_factory):
    """The same for a short continuous frame with a correction map and dead pads."""
    return simulate_and_run(tmp_path_factory.mktemp("continuous"), "pp", "us=200", "kHz=50", "distortion=1", "dead=1")


@pytest.fixture
def frame(tiny):
    return gputpc.Frame(tiny / "frame")


@pytest.fixture
def tracker(frame):
    return gputpc.Tracker(frame.detector, frame.calibration, backend="cpu")


@pytest.fixture
def tracks(tiny):
    return gputpc.Tracks.read(tiny / "tracks" / "frame")
