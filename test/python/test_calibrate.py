"""Faults are planted in small simulated frames, and the calibration must find them without the truth."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import succeed

import gputpc
from gputpc._calibrate import pieces
from gputpc._calibrate.crossings import long_tracks, some_crossings
from gputpc._calibrate.drift import Drift
from gputpc._calibrate.error_model import ErrorModel, terms_of
from gputpc._calibrate.model import State
from gputpc._calibrate.sample import Sample
from gputpc._calibrate.tracker_model import readout_of
from gputpc._geometry import positions, sector_rows_of

DUMP_HEADER = 16
DRIFT_PER_BIN = 0.515


def simulate(folder, *parameters, case="tiny"):
    succeed("simulate", case, folder, *parameters)
    return folder


def calibrate(*frames):
    return gputpc.calibrate(frames, backend="CPU")


def findings_of(calibrated):
    return {finding.name: finding for finding in calibrated.findings}


def rewrite(folder, change):
    """`change` takes a frame's native clusters with their sectors and rows, and gives new ones."""
    frame = gputpc.Frame(folder)
    clusters, dump = frame[0], folder / json.loads((folder / "frame.json").read_text())["clusters"]
    sector, row = np.divmod(np.repeat(np.arange(clusters.in_row.size), clusters.in_row.ravel()), clusters.in_row.shape[1])
    records, sector, row = change(clusters.records.copy(), sector, row)
    cell = sector * clusters.in_row.shape[1] + row
    header = dump.read_bytes()[: DUMP_HEADER - 4] + np.uint32(len(records)).tobytes()
    in_row = np.bincount(cell, minlength=clusters.in_row.size).astype(np.uint32)
    dump.write_bytes(header + records[np.argsort(cell, kind="stable")].tobytes() + in_row.tobytes())


def true_figures(folder, calibrated=None):
    """The totals of `gputpc qa`."""
    frame = gputpc.Frame(folder)
    source = calibrated or frame
    tracker = gputpc.Tracker(source.detector, source.calibration, backend="CPU", settings=calibrated and calibrated.settings)
    tracker.write_result(folder.parent / "tracks", frame[0], tracker.process(frame[0]))
    succeed("qa", folder, folder.parent / "tracks", "--output", folder.parent / "qa.html")
    return json.loads((folder.parent / "qa.json").read_text())["runs"][0]["totals"]


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder = simulate(tmp_path_factory.mktemp("good") / "frame", "dNdEta=200")
    return folder, calibrate(folder)


@pytest.fixture(scope="module")
def uncalibrated(tmp_path_factory):
    folder = simulate(tmp_path_factory.mktemp("uncalibrated") / "frame", "dNdEta=200", case="uncalibrated")
    return folder, calibrate(folder)


def test_a_good_frame_keeps_its_drift_its_maps_and_its_quality(good):
    folder, calibrated = good
    given, found = gputpc.Frame(folder), findings_of(calibrated)
    assert vars(calibrated.calibration) == vars(given.calibration)
    assert [found[name].status for name in ("driftPerBin", "beamX", "beamY", "diffusionT", "diffusionL")] == ["confirmed"] * 5
    assert calibrated.warnings == ()
    before, after = true_figures(folder), true_figures(folder, calibrated)
    assert all(after[key] == pytest.approx(before[key], rel=0.08) for key in ("y_um", "z_um", "pt_%"))


def test_what_one_event_cannot_tell_is_left_alone(good):
    _, calibrated = good
    for name in ("beamZ", "beamLength", "timeOffset", "hot pads"):
        finding = findings_of(calibrated)[name]
        assert (finding.status, finding.after, name in calibrated.settings) == ("undetermined", None, False)
        assert finding.note in str(calibrated).split("Not determined")[1]


def test_drift_velocity_and_time_offset(uncalibrated):
    _, calibrated = uncalibrated
    assert calibrated.calibration.drift_per_bin == pytest.approx(DRIFT_PER_BIN, rel=4e-4)
    assert calibrated.calibration.time_offset == pytest.approx(8, abs=0.15)
    velocity = findings_of(calibrated)["driftPerBin"]
    assert velocity.before == pytest.approx(1.015 * DRIFT_PER_BIN)
    assert abs(velocity.after - DRIFT_PER_BIN) < 4 * velocity.error < 1e-3


def test_gain_and_the_curve_of_energy_loss(uncalibrated, good):
    folder, calibrated = uncalibrated
    response, usual = calibrated.detector.response, good[1].detector.response
    assert response.dedx_of_mip / usual.dedx_of_mip == pytest.approx(8 * 0.45, rel=0.1)
    assert response.charge_per_electron / usual.charge_per_electron == pytest.approx(8, rel=0.3)
    tracks = gputpc.Tracker(calibrated.detector, calibrated.calibration, backend="CPU").process(gputpc.Frame(folder)[0])
    labels = np.load(folder / "labels.npy")[tracks.hits[tracks["firstHit"] + tracks["nHits"] // 2], 0]
    mass = np.load(folder / "particles.npy")["mass"][labels]
    for species in (gputpc.Species.PION, gputpc.Species.PROTON):
        own = (np.abs(mass - species.mass) < 0.01) & (tracks["nHits"] > 80) & (tracks.p > 0.3) & (tracks["dEdx"] > 0)
        assert np.median(tracks["dEdx"][own] / tracks.extras["dEdxExpected"][own, species]) == pytest.approx(1, abs=0.03)


def test_pulls_become_one_with_errors_that_neighbouring_rows_share(tmp_path):
    folder, random = simulate(tmp_path / "frame", "dNdEta=300"), np.random.default_rng(1)
    particle = np.load(folder / "labels.npy")[:, 0]

    def blur(records, sector, row):
        for name, steps in (("pad", 9), ("timeAndFlags", 11)):
            shared = random.standard_t(5, (particle.max() + 1, row.max() + 3))
            shift = np.rint(steps * sum(shared[particle, row + step] for step in range(3)) / 3**0.5).astype(int)
            records[name] = records[name] + np.where(records[name].astype(int) % 2**24 + shift > 0, shift, 0)
        return records, sector, row

    rewrite(folder, blur)
    before, after = true_figures(folder), true_figures(folder, calibrate(folder))
    assert before["pull_y"] > 1.5
    assert all(0.8 < after[f"pull_{name}"] < 1.2 for name in ("y", "z", "snp", "tgl", "qpt")), after
    assert after["clone_%"] < 1.5


def test_gains_of_a_sector_a_module_and_a_row(tmp_path):
    folder, planted = simulate(tmp_path / "frame", "dNdEta=400"), np.ones((36, 152))
    planted[4], planted[20, 63:97], planted[:, 30] = 0.7, 1.4, 1.25

    def amplify(records, sector, row):
        records["qTot"] = np.rint(records["qTot"] * planted[sector, row])
        return records, sector, row

    rewrite(folder, amplify)
    gain = calibrate(folder).calibration.row_gain
    found = gain / np.median(gain)
    assert [found[4].mean(), found[20, 63:97].mean(), np.median(found[:, 30])] == pytest.approx([0.7, 1.4, 1.25], rel=0.07)
    assert np.std(found / planted) < 0.03


def test_dead_and_hot_pads(tmp_path):
    folders = [simulate(tmp_path / f"frame{seed}", "dNdEta=250", "sectors=6", "rows=40", f"seed={seed}") for seed in (1, 2, 3)]

    def spoil(records, sector, row):
        pad = np.rint(records["pad"] / 64)
        alive = ~((sector == 2) & (row >= 5) & (row < 17) & (pad >= 30) & (pad < 70))
        noise = np.repeat(records[:1], 60)
        noise["pad"], noise["timeAndFlags"] = 50 * 64, np.arange(60) * 6 * 64
        return np.append(records[alive], noise), np.append(sector[alive], [7] * 60), np.append(row[alive], [20] * 60)

    for folder in folders:
        rewrite(folder, spoil)
    calibrated = calibrate(*folders)
    dead = calibrated.calibration.dead_pads
    assert dead[2, 5:17, 30:70].all()
    assert (dead[7, 20, 50], findings_of(calibrated)["hot pads"].after) == (1, 1)
    assert dead.sum() < 1.1 * 12 * 40


def test_drift_velocity_of_a_continuous_frame(tmp_path):
    folder = simulate(tmp_path / "frame", "us=600", "kHz=20", "dNdEta=30", "driftError=0.02", "delay=1", case="pp")
    calibrated = calibrate(folder)
    assert calibrated.calibration.drift_per_bin == pytest.approx(DRIFT_PER_BIN, rel=1e-3)
    assert findings_of(calibrated)["timeOffset"].status == "undetermined"


def test_drift_velocity_where_the_sides_cannot_be_paired(tmp_path):
    frame = gputpc.Frame(simulate(tmp_path / "frame", "us=300", "driftError=0.02", case="pp"))
    state = State(frame.detector, frame.calibration)
    outcome = Drift(state).fit(Sample(pieces.Pieces([frame]), state, backend="CPU"))
    assert outcome.state.calibration.drift_per_bin == pytest.approx(DRIFT_PER_BIN, rel=4e-3)


def test_the_beam_from_many_small_events(tmp_path):
    parameters = ("dNdEta=15", "sectors=12", "vertexZ=9", "vertexSigmaZ=2")
    for seed in range(1, 21):
        simulate(tmp_path / f"event{seed}", *parameters, f"seed={seed}")
    found = findings_of(gputpc.calibrate(tmp_path, backend="CPU", settings={"beamX": 0.5}))
    assert (found["beamZ"].after, found["beamLength"].after) == (pytest.approx(9, abs=1.5), pytest.approx(2, abs=0.9))
    assert (found["beamX"].before, found["beamX"].after, found["beamY"].after) == (0.5, pytest.approx(0, abs=0.06), 0)


def test_the_drift_of_a_tpc_with_one_side(tmp_path):
    folder = simulate(tmp_path / "frame", "dNdEta=300", "driftError=-0.02", "delay=6", "vertexZ=-20")
    description = json.loads((folder / "frame.json").read_text())
    rewrite(folder, lambda *columns: [column[columns[1] < 18] for column in columns])
    description["detector"]["sides"] = "A"
    (folder / "frame.json").write_text(json.dumps(description))
    calibration = calibrate(folder).calibration
    assert (calibration.drift_per_bin, calibration.time_offset) == (pytest.approx(DRIFT_PER_BIN, rel=2e-3), pytest.approx(6, abs=0.2))


def as_points(folder, change):
    """Turns a frame into a CSV of space points. `change` takes their drift lengths, and gives new ones or NaN."""
    frame = gputpc.Frame(folder)
    clusters, length = frame[0], frame.detector.half_length
    at = positions(frame, clusters, np.arange(len(clusters)))
    sector, row = np.divmod(sector_rows_of(frame.detector, clusters), len(frame.detector.rows))
    table = np.column_stack([at.x, at.y, at.side * (length - change(length - at.side * at.z)), sector, row])
    np.savetxt(folder / "points.csv", table[np.isfinite(table[:, 2])], "%.7g", ",", header="x,y,z,sector,row", comments="")
    description = json.loads((folder / "frame.json").read_text())
    (folder / "frame.json").write_text(
        json.dumps({key: description[key] for key in ("format", "bz", "detector")} | {"clusters": "points.csv"})
    )


def test_space_points_get_their_drift_through_the_correction(tmp_path):
    folder = simulate(tmp_path / "frame", "dNdEta=200", "delay=6")
    as_points(folder, lambda drift: 0.98 * drift)
    calibrated = calibrate(folder)
    measured = np.array([0, 250])
    true = measured / 0.98 - 6 * DRIFT_PER_BIN
    shifts = calibrated.calibration.correction[:, 0, 0, [0, -1], 2]
    assert (shifts[0], -shifts[18]) == (pytest.approx(measured - true, abs=0.1),) * 2
    figures = true_figures(folder, calibrated)
    assert all(0.8 < figures[f"pull_{name}"] < 1.2 for name in ("y", "snp", "tgl", "qpt")), figures


def test_a_gate_that_opens_late_is_no_time_offset(tmp_path):
    folder = simulate(tmp_path / "frame", "dNdEta=200")
    as_points(folder, lambda drift: np.where(drift > 12, drift, np.nan))
    calibrated = calibrate(folder)
    assert calibrated.calibration.correction is None
    assert findings_of(calibrated)["offset of the drift length"].status == "undetermined"


def test_noise_changes_nothing(tmp_path):
    folder, random = simulate(tmp_path / "frame"), np.random.default_rng(1)

    def scatter(records, sector, row):
        records["timeAndFlags"] = random.integers(0, 480 * 64, len(records))
        return records[::10], sector[::10], row[::10]

    rewrite(folder, scatter)
    calibrated, frame = gputpc.calibrate(folder, tmp_path / "calibration", backend="CPU"), gputpc.Frame(folder)
    assert {finding.status for finding in calibrated.findings} == {"undetermined"}
    assert (calibrated.detector, calibrated.settings) == (frame.detector, {})


def test_windows_of_a_long_frame_count_each_track_once(continuous, monkeypatch):
    frame = gputpc.Frame(continuous / "frame")

    def long_ones():
        sample = Sample(pieces.Pieces([frame]), State(frame.detector, frame.calibration), backend="CPU")
        return len(sample.pieces), sum(long_tracks(event).sum() for event in sample.events())

    _, whole = long_ones()
    monkeypatch.setattr(pieces, "PIECE_CLUSTERS", 1000)
    monkeypatch.setattr(pieces, "LEAST_WINDOW", 0.6)
    assert long_ones() == (3, pytest.approx(whole, rel=0.03))


@pytest.mark.parametrize("native", [True, False])
def test_the_fitted_error_model_is_the_trackers(tmp_path, native):
    frame = gputpc.Frame(simulate(tmp_path / "frame", f"points={int(not native)}"))
    state = State(frame.detector, frame.calibration, {"errorFloor": 0.02, "errorFloorPoints": 0.05, "errorTails": 1.7})
    crossings = some_crossings(Sample(pieces.Pieces([frame]), state, backend="CPU"), 10_000)
    own = np.stack([crossings.variance_y - crossings.predicted_y, crossings.variance_z - crossings.predicted_z])
    ratio = 1.7 * ErrorModel(state, crossings, native=native)(terms_of(state, native=native)) / own
    assert np.quantile(ratio, [0.05, 0.95]) == pytest.approx([1, 1], abs=0.02)


def test_the_assumed_response_is_the_trackers(frame, tracker):
    stated = replace(frame.detector, response=gputpc.Response(**vars(readout_of(frame.detector))))
    usual, told = tracker.process(frame[0]), gputpc.Tracker(stated, frame.calibration, backend="CPU").process(frame[0])
    assert np.array_equal(usual.hits, told.hits)
    assert told.extras["dEdxExpected"] == pytest.approx(usual.extras["dEdxExpected"], rel=1e-3)


def test_collision_times_are_asked_for_where_the_field_changes_along_the_beam(tmp_path, good):
    folder = simulate(tmp_path / "frame", "seed=6", case="streaming")
    found, frame = calibrate(folder), gputpc.Frame(folder)
    assert found.settings["vertexTimes"] == 1
    assert "vertexTimes" not in good[1].settings

    def tracks_with(**changes):
        return gputpc.Tracker(found.detector, found.calibration, backend="CPU", settings=found.settings | changes).process(frame[0])

    timed, alone, at_beam = tracks_with(), tracks_with(vertexTimes=0), tracks_with(atBeam=1)
    assert (timed.beam, timed.vertices) == (None, None)
    assert timed.records.tobytes() == at_beam.records.tobytes() != alone.records.tobytes()
