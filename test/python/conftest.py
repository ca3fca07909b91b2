"""The tests run against the installed package, with frames that its own program simulates."""

import pytest
from helpers import succeed

import gputpc


def simulate_and_run(folder, *case, flags=()):
    succeed("simulate", case[0], folder / "frame", *case[1:])
    succeed("run", folder / "frame", "--gpuType", "CPU", "--output", folder / "tracks", *flags)
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with a triggered `frame`, and the program's `tracks` for it."""
    return simulate_and_run(tmp_path_factory.mktemp("tiny"), "tiny")


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    """The same for the digits of that frame."""
    return simulate_and_run(tmp_path_factory.mktemp("digits"), "tiny", "digits=1")


@pytest.fixture(scope="session")
def continuous(tmp_path_factory):
    """The same for a short continuous frame with a correction map and dead pads."""
    return simulate_and_run(tmp_path_factory.mktemp("continuous"), "pp", "us=200", "kHz=50", "distortion=1", "dead=1")


@pytest.fixture(scope="session")
def collisions(tmp_path_factory):
    """The same for a continuous frame of a few well separated collisions, with tracks at the beam line and residuals."""
    folder = tmp_path_factory.mktemp("collisions")
    return simulate_and_run(folder, "pp", "us=400", "kHz=20", "dNdEta=60", flags=("--atBeam", "--residuals"))


@pytest.fixture
def full(collisions):
    """Tracks with every array."""
    return gputpc.Tracks.read(collisions / "tracks" / "frame")


@pytest.fixture
def frame(tiny):
    return gputpc.Frame(tiny / "frame")


@pytest.fixture
def tracker(frame):
    return gputpc.Tracker(frame.detector, frame.calibration, backend="cpu")


@pytest.fixture
def tracks(tiny):
    return gputpc.Tracks.read(tiny / "tracks" / "frame")
