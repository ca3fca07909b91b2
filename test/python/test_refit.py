"""Refits with a time, a mass and a charge of the caller's."""

import numpy as np
import pytest
from helpers import same_tracks

import gputpc
from gputpc import Species


@pytest.fixture
def frame(collisions):
    return gputpc.Frame(collisions / "frame")


@pytest.fixture
def long(full):
    return full[(full["nHits"] > 120) & (full["flags"] == gputpc.TrackFlag.OK) & (full.beam["vertex"] >= 0)]


def test_a_selection_gets_its_own_hits_and_the_same_fit(frame, tracker):
    tracks = tracker.process(frame[0])
    indices = np.flatnonzero(tracks["nHits"] > 100)[::-20]
    whole, some = tracker.refit(frame[0], tracks), tracker.refit(frame[0], tracks[indices])
    assert len(some.hits) == some["nHits"].sum()
    assert all(np.array_equal(some.clusters(place), whole.clusters(index)) for place, index in enumerate(indices))
    assert np.median(np.abs(some["qpt"] - whole["qpt"][indices])) < 1e-5
    assert len(tracker.refit(frame[0], tracks[:0], mass=1)) == 0


def test_a_later_time_moves_both_ends_along_the_drift(frame, tracker, long):
    delay = np.linspace(-4, 4, len(long))
    refitted = tracker.refit(frame[0], long, time0=long["time0"] + delay, time0_error=0.25)
    np.testing.assert_allclose(refitted["time0"], long["time0"] + delay, atol=1 / 64)  # the step of a cluster's time
    np.testing.assert_array_equal(refitted.extras["time0Error"], 0.25)
    for name in ("z", "outerZ"):
        assert np.quantile(np.abs(refitted[name] - long[name] - long.extras["side"] * frame.calibration.drift_per_bin * delay), 0.9) < 0.03


def test_a_heavier_mass_scatters_more_and_loses_more(frame, tracker, long):
    slow = long[long.p < 0.4]
    pions, protons = (tracker.refit(frame[0], slow, mass=species.mass) for species in (Species.PION, Species.PROTON))
    np.testing.assert_allclose(protons.extras["mass"], 0.938272)
    assert np.median(protons["cov"][:, 14] / pions["cov"][:, 14]) > 2
    assert np.median(protons.pt / pions.pt) > 1.001
    assert same_tracks(tracker.refit(frame[0], slow, mass=np.full(len(slow), Species.PROTON.mass)), protons)


def test_a_charge_of_two_doubles_the_momentum(frame, tracker, long):
    stiff = long[long.p > 1]
    helium = tracker.refit(frame[0], stiff, mass=Species.HELIUM3.mass, charge=2)
    assert np.median(np.linalg.norm(helium.states().momentum, axis=1) / stiff.p) == pytest.approx(2, rel=0.01)


def test_both_ends_renews_the_outer_parameters_too(frame, tracker, long):
    records = long.records.copy()
    records["outerY"] += 0.5
    spoilt = gputpc.Tracks(records, long.hits, extras=long.extras)
    time0 = long["time0"]
    assert np.median(tracker.refit(frame[0], spoilt, time0=time0)["outerY"] - long["outerY"]) == pytest.approx(0.5, abs=0.01)
    assert np.median(tracker.refit(frame[0], spoilt, time0=time0, both_ends=True)["outerY"] - long["outerY"]) == pytest.approx(0, abs=0.01)
