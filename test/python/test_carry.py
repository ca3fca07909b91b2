"""Tracks are carried along the helices that made them, and through material."""

import numpy as np
import pytest
from helpers import particles_of
from make_table import CURVATURE

import gputpc

PHI, CHARGE, PT, TGL = np.array([0.3, 2.0, 4.0, 6.0]), np.array([1, -1, 1, -1]), np.array([1, 0.5, 2, 0.8]), np.array([0.5, -0.3, 0.2, 0.8])


def helices(path):
    """Positions and momenta after a path across the beam from the origin."""
    half_turn = CURVATURE * CHARGE / PT * path / 2
    place, across = path * np.sinc(half_turn / np.pi) * np.exp(1j * (PHI + half_turn)), PT * np.exp(1j * (PHI + 2 * half_turn))
    return np.column_stack([place.real, place.imag, TGL * path]), np.column_stack([across.real, across.imag, TGL * PT])


def assert_on_helices(states, path):
    position, momentum = helices(path)
    assert states.ok.all()
    np.testing.assert_allclose(states.position, position, atol=0.02)
    np.testing.assert_allclose(states.momentum, momentum, atol=1e-3)


def tracker_with(*material):
    rows = [gputpc.PadRow(85 + row, 1) for row in range(160)]
    detector = gputpc.Detector(sectors_per_side=18, half_length=250, rows=rows, density=1e-6, material=material)
    return gputpc.Tracker(detector, gputpc.Calibration(bz=5), backend="CPU")


@pytest.fixture
def tracks():
    """The helices after 90 cm."""
    (x, y, z), (px, py, _) = (each.T for each in helices(90))
    records = np.zeros(len(PHI), gputpc.TRACK)
    records["x"], records["alpha"], records["z"], records["tgl"], records["qpt"] = np.hypot(x, y), np.arctan2(y, x), z, TGL, CHARGE / PT
    records["snp"], records["flags"] = np.sin(np.arctan2(py, px) - records["alpha"]), gputpc.TrackFlag.OK
    records["cov"][:, [0, 2, 5, 9, 14]] = 1e-8
    return gputpc.Tracks(records, np.zeros(0, np.uint32))


def test_each_track_reaches_its_own_target(tracks):
    tracker, path = tracker_with(), np.array([20, 150, 230, 60])
    position, momentum = helices(path)
    aside = 3 * np.cross(momentum, [0, 0, 1]) / PT[:, None]
    assert_on_helices(tracks.states(), 90)
    assert_on_helices(tracker.carry(tracks, radius=np.hypot(*position.T[:2])), path)
    assert_on_helices(tracker.carry(tracks, point=position + aside), path)
    assert_on_helices(tracker.carry(tracks, line=(position + aside)[:, :2]), path)
    assert_on_helices(tracker.carry(tracks, point=position + aside, normal=momentum), path)
    assert_on_helices(tracker.carry(tracks, point=position, normal=(0, 0, 1)), path)


def test_all_tracks_reach_one_target(tracks):
    tracker = tracker_with()
    assert_on_helices(tracker.carry(tracks, line=(0, 0)), 0)
    assert_on_helices(tracker.carry(tracker.carry(tracks, radius=200), point=(0, 0, 0)), 0)
    assert tracker.carry(tracks, radius=700).ok.tolist() == [True, False, True, True]  # the second turns back at 667 cm
    assert len(tracker.carry(tracks[:0], radius=[])) == 0


def test_material_takes_energy_and_scatters(tracks):
    layer = gputpc.MaterialLayer(40, radiation_lengths=0.05, grams_per_cm2=2)
    pions, protons = tracks.states()[1:2], tracks.states()[1:2]
    protons["mass"][:] = gputpc.Species.PROTON.mass
    pion, proton = (tracker_with(layer).carry(states, line=(0, 0)) for states in (pions, protons))
    p, crossed = np.linalg.norm(pions.momentum), np.hypot(1, TGL[1])
    assert np.linalg.norm(pion.momentum) - p == pytest.approx(1.8e-3 * 2 * crossed, rel=0.25)  # 1.8 MeV per g/cm2
    assert np.linalg.norm(proton.momentum) - p > 4 * (np.linalg.norm(pion.momentum) - p)
    assert pion["cov"][0, 0] ** 0.5 == pytest.approx(40 * crossed * 0.0136 / p * (0.05 * crossed) ** 0.5, rel=0.2)


def test_fitted_tracks_get_from_their_first_cluster_to_their_last_and_to_their_birth(collisions, full):
    frame = gputpc.Frame(collisions / "frame")
    tracker = gputpc.Tracker(frame.detector, frame.calibration, backend="CPU")
    stiff = full[(full.pt > 0.7) & (full.beam["vertex"] >= 0)]
    last = stiff.states(outer=True).position
    assert np.median(np.linalg.norm(tracker.carry(stiff, point=last).position - last, axis=1)) < 0.3
    at_beam = tracker.carry(stiff, line=(0, 0))
    np.testing.assert_allclose(at_beam["qpt"], stiff.beam["qpt"], rtol=1e-3)
    assert np.median(np.abs(at_beam.position[:, 2] - particles_of(collisions, stiff)["birthZ"])) < 0.3
