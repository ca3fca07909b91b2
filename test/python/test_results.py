"""The arrays beside the tracks: extras, the beam line, vertices and residuals."""

import json

import numpy as np
import pytest
from helpers import particles_of, succeed

import gputpc

ARRAYS = ("extras", "beam", "vertices", "residuals")
EVERYTHING = {"atBeam": 1, "residuals": 1}


@pytest.fixture
def frame(collisions):
    return gputpc.Frame(collisions / "frame")


@pytest.fixture
def tracker(frame):
    return gputpc.Tracker(frame.detector, frame.calibration, backend="CPU", settings=EVERYTHING)


def test_they_are_views_with_the_bytes_of_the_programs_files(collisions, frame, tracker, full, tmp_path):
    tracks = tracker.process(frame[0])
    tracker.write_result(tmp_path / "result", frame[0], tracks)
    for name in ARRAYS:
        array, stored = getattr(tracks, name), np.load(collisions / f"tracks/frame/{name}.npy")
        assert len(array) and not array.flags.owndata and not array.flags.writeable
        assert array.dtype == stored.dtype
        assert array.tobytes() == stored.tobytes() == getattr(full, name).tobytes() == np.load(tmp_path / f"result/{name}.npy").tobytes()


def test_only_those_that_were_asked_for_are_there(frame, tracker, tracks, tmp_path):
    def lengths(result):
        return [None if (array := getattr(result, name)) is None else len(array) for name in ARRAYS]

    nothing = gputpc.Clusters.from_columns([], [], [])
    tracker.write_result(tmp_path / "result", nothing, tracker.process(nothing))
    assert lengths(tracks) == [len(tracks), None, None, None]
    assert lengths(gputpc.Tracker(frame.detector, frame.calibration, backend="CPU").process(nothing)) == [0, None, None, None]
    assert lengths(tracker.process(nothing)) == lengths(gputpc.Tracks.read(tmp_path / "result")) == [0, 0, 0, 0]


@pytest.mark.parametrize("key", [5, slice(None, None, -7), [40, 2, 2], "mask"])
def test_a_selection_keeps_them_in_step(frame, tracker, full, tmp_path, key):
    key = full.pt > 1 if key == "mask" else key
    indices = np.atleast_1d(np.arange(len(full))[key])
    entries = np.concatenate([np.arange(first, first + size) for first, size in full.records[indices][["firstHit", "nHits"]]])
    tracker.write_result(tmp_path / "result", frame[0], full[key])
    for chosen in (full[key], gputpc.Tracks.read(tmp_path / "result")):
        assert np.array_equal(chosen.extras, full.extras[indices]) and np.array_equal(chosen.beam, full.beam[indices])
        assert np.array_equal(chosen.vertices, full.vertices) and np.array_equal(chosen.residuals, full.residuals[entries])
        assert np.array_equal(chosen.clusters(-1), full.clusters(indices[-1]))


def test_species_name_the_columns_of_n_sigma(collisions, full):
    slow = full[(full.p > 0.25) & (full.p < 0.55) & (full["nHits"] > 100)]
    masses = particles_of(collisions, slow)["mass"]
    for species in (gputpc.Species.ELECTRON, gputpc.Species.PION, gputpc.Species.KAON, gputpc.Species.PROTON):
        distances = np.median(np.abs(slow.extras["nSigma"][np.isclose(masses, species.mass, rtol=1e-3)]), axis=0)
        assert distances.argmin() == species


def test_given_collisions_name_the_vertices(collisions, frame, tracker, tmp_path):
    particles = np.load(collisions / "frame/particles.npy")
    times = np.unique(particles["time0"][particles["primary"] == 1])[::-1]
    file = tmp_path / "collisions.csv"
    file.write_text("time0,sigmaTime0\n" + "".join(f"{time:.9g},0.001\n" for time in times))
    tracks = tracker.process(frame[0], collisions={"time0": times, "sigmaTime0": 0.001})
    named = tracks.vertices[tracks.vertices["nTracks"] > 50]
    assert len(named) >= 6 and (named["collision"] >= 0).all()
    np.testing.assert_allclose(named["time0"], times[named["collision"]], atol=1 / 64)
    for same in (file, gputpc.read_collisions(file)):
        assert np.array_equal(tracker.process(frame[0], collisions=same).vertices, tracks.vertices)
    assert set(tracker.refit(frame[0], tracks, collisions=file).vertices["collision"]) >= set(named["collision"])

    succeed("run", "-c", frame.folder, "--atBeam", "--collisions", file, "--output", "tracks", cwd=tmp_path)
    succeed("qa", frame.folder, "tracks", cwd=tmp_path)
    assert json.loads((tmp_path / "qa.json").read_text())["warnings"] == []


def test_a_file_of_collisions_may_serve_many_events(tmp_path):
    file = tmp_path / "collisions.csv"
    file.write_text("event,time0,sigmaTime0,z,sigmaZ\n0,10,1,0,1\n4,20,0.5,-3,0.25\n")
    assert gputpc.read_collisions(file, event=4).tolist() == [(20, 0.5, -3, 0.25)]
    with pytest.raises(gputpc.Error, match="event"):
        gputpc.read_collisions(file)
