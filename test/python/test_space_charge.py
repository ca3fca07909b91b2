"""Reference tracks give a missing correction map, and their file is read as people save it."""

import json

import numpy as np
import pytest
from map_helpers import empty_map, fitted, simulated, tracks_with

import gputpc
from gputpc._calibrate.maps import Reference
from gputpc._calibrate.maps.layout import Layout
from gputpc._calibrate.model import State
from gputpc._calibrate.pieces import Pieces

HEADER = "x,y,z,px,py,pz,charge,time0,sigmaPosition,sigmaAngle,sigmaMomentum"
ROWS = ["0,85.5,10,0,2,1,-1,12.5,0.03,0.0015,0.015", "60,60,-20,0.3,0.4,-0.1,1,40,0.03,0.0015,0.015"]


def reference_of(frame, folder, *, turned=0.0):
    """Four in five primaries above 0.4 GeV/c, measured to 0.3 mm, 1.5 mrad and 1.5%. They may be turned about the beam."""
    truth, random = np.load(frame.folder / "particles.npy"), np.random.default_rng(1)
    truth = truth[(truth["primary"] == 1) & (np.hypot(truth["px"], truth["py"]) > 0.4) & (random.random(len(truth)) < 0.8)]
    turn = np.array([[np.cos(turned), np.sin(turned), 0], [-np.sin(turned), np.cos(turned), 0], [0, 0, 1]])
    at, p = (np.column_stack([truth[prefix + axis] for axis in "xyz"]) @ turn for prefix in ("", "p"))
    p = (p + np.linalg.norm(p, axis=1, keepdims=True) * random.normal(0, 0.0015, p.shape)) * random.normal(1, 0.015, (len(p), 1))
    errors = np.tile([0.03, 0.0015, 0.015], (len(p), 1))
    table = np.column_stack([at + random.normal(0, 0.03, at.shape), p, truth["charge"], truth["time0"], errors])
    np.savetxt(folder / "reference.csv", table, "%.8g", ",", header=HEADER, comments="")
    return Reference(folder / "reference.csv", [frame])


def pt_errors(frame, correction):
    """The bias and the width of pT for primaries above 0.5 GeV/c, in percent."""
    tracks = tracks_with(frame, correction)
    labels = np.load(frame.folder / "labels.npy")[tracks.hits[tracks["firstHit"] + tracks["nHits"] // 2], 0]
    truth = np.load(frame.folder / "particles.npy")[labels]
    pt = np.hypot(truth["px"], truth["py"])
    chosen = (
        (labels >= 0) & (truth["primary"] == 1) & (pt > 0.5) & (abs(truth["eta"]) < 0.9) & (tracks["nHits"] > len(frame.detector.rows) / 3)
    )
    low, middle, high = np.percentile(100 * (tracks.pt[chosen] / pt[chosen] - 1), [16, 50, 84])
    return middle, (high - low) / 2


@pytest.fixture(scope="module")
def compact(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("compact") / "frame", "compact", "dNdEta=500")


@pytest.fixture(scope="module")
def distorted(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("distorted") / "frame", "pp", "us=200", "kHz=10", "dNdEta=150", "distortion=1")


def test_a_missing_map_of_a_continuous_frame_is_fitted(distorted, tmp_path):
    frame = distorted
    correction, findings = fitted(frame, reference_of(frame, tmp_path), correction=None)
    (bias, width), true_width = pt_errors(frame, correction), pt_errors(frame, frame.calibration.correction)[1]
    assert pt_errors(frame, None)[1] > 5
    assert abs(bias) < 0.4
    assert width < 1.25 * true_width
    assert abs(correction).max() < 1.3 * abs(frame.calibration.correction).max()
    assert findings["Alignment, side A"].status == "confirmed"
    assert 5000 < findings["Space charge, side A"].after < 10000
    assert findings["Space charge, side A"].error < 500
    assert "of the gas has none" in findings["Space charge, side A"].note


def test_another_distortion_and_a_shifted_module_are_told_apart(compact, tmp_path):
    layout, planted = Layout(compact.detector), empty_map(compact, 9, 9)
    for sector in range(12):
        knots = layout.knots(1, sector, 9, 9)
        outward = (abs(knots.local) - layout.inner_radius) / (layout.outer_radius - layout.inner_radius)
        twist = (
            0.8j * knots.depth**2 * np.cos(np.pi * outward) * (1 + 0.3 * np.cos(2 * layout.azimuth(knots))) * knots.local / abs(knots.local)
        )
        planted[sector, ..., :2] = np.column_stack([twist.real, twist.imag]).reshape(-1, 9, 9, 2)
    planted[7, 16:32, :, :, 1] += 0.1
    correction, findings = fitted(compact, reference_of(compact, tmp_path), correction=planted)
    assert findings["Sector 7, rows 16 to 31: shift in y"].after == pytest.approx(-1000, abs=150)
    assert findings["Space charge, side C"].status == "confirmed"
    assert not correction[12:].any()
    assert np.sqrt(np.mean(correction[:12, ..., 1] ** 2)) < 0.15 * np.sqrt(np.mean(planted[:12, ..., 1] ** 2))


def test_a_good_frame_is_left_alone(compact, tmp_path):
    correction, findings = fitted(compact, reference_of(compact, tmp_path))
    assert correction is None
    assert findings["References with a track"].after > 70


def test_references_of_other_particles_change_nothing(compact, tmp_path):
    correction, findings = fitted(compact, reference_of(compact, tmp_path, turned=2))
    assert correction is None
    assert findings["Space charge, side A"].status == "undetermined"


def test_without_a_reference_a_distortion_is_named_but_moves_no_module(distorted):
    correction, findings = fitted(distorted, correction=None)
    assert correction is None
    assert "a reference can correct it" in findings["Space charge, side A"].note


def frame_of(folder, events=(), continuous=False):
    """Of one point for each event."""
    folder.mkdir()
    lines = ["x,y,z,sector,event", *(f"90,10,5,0,{event}" for event in events)] if events else ["x,y,z,sector", "90,10,5,0"]
    (folder / "points.csv").write_text("\n".join(lines))
    description = {"format": 1, "clusters": "points.csv", "bz": 5, "detector": "alice-run3", "continuous": continuous}
    (folder / "frame.json").write_text(json.dumps(description))
    return gputpc.Frame(folder)


def read(tmp_path, text, frames):
    """The references of each event."""
    (tmp_path / "reference.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    reference = Reference(tmp_path / "reference.csv", frames)
    return [reference.of(piece) for piece in Pieces(frames).of(State(frames[0].detector, frames[0].calibration))]


PLAIN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Tracks of run 7\n\n# " + PLAIN.replace(",", "  ") + "\n# the end",
        PLAIN.replace(",", "\t").replace("sigmaAngle", "Sigma_Angle [rad]").replace("px", '"PX (GeV/c)"').replace("pz", "pz [GeV]"),
        "".join(f"{label},{line},\n" for label, line in zip(["name", '"a, b"', "#2"], [HEADER, *ROWS], strict=True)),
    ],
)
def test_a_reference_is_read_in_any_usual_form(tmp_path, text):
    ((states, time0),) = read(tmp_path, text, [frame_of(tmp_path / "frame", continuous=True)])
    assert time0.tolist() == [12.5, 40]
    assert states.position == pytest.approx(np.array([[0, 85.5, 10], [60, 60, -20]]), abs=1e-4)
    assert states.momentum == pytest.approx(np.array([[0, 2, 1], [0.3, 0.4, -0.1]]), abs=1e-6)
    assert states["qpt"] == pytest.approx([-0.5, 2])
    assert np.sqrt(states["cov"][0, [0, 14]]) == pytest.approx([0.03, 0.0075], rel=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("time0", "t"), 'the header has no column "time0"'),
        (PLAIN.replace("x,y", "x [mm],y", 1), 'line 1: the column "x .mm." must be in cm'),
        (PLAIN.replace("\n", ",X\n", 1), 'line 1: two columns are named "x"'),
        (PLAIN.replace("0.4,", "nan,"), 'line 3: py is "nan", but must be a finite number'),
        (PLAIN.replace("85.5", '"1,085"'), "line 2: .* use one decimal mark"),
        (PLAIN.replace("85.5", "85,5"), "line 2: it has 12 cells, but the header has 11"),
        (PLAIN.replace(",-1,", ",0,"), "line 2: charge is 0"),
        (PLAIN.replace("0.015\n", "1.5\n"), "line 2: sigmaMomentum is 1.5, but must be from 0 to below 1"),
        (PLAIN.encode("utf-16"), "save it as UTF-8"),
        (HEADER, "it has no tracks"),
    ],
)
def test_a_bad_reference_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises((ValueError, gputpc.Error), match=f"reference.csv: .*{message}"):
        read(tmp_path, text, [frame_of(tmp_path / "frame", continuous=True)])


def test_references_go_to_their_frames_and_events(tmp_path):
    first, second = frame_of(tmp_path / "a", events=(4, 7)), frame_of(tmp_path / "b")
    text = f"frame,event,{HEADER}\na,7,{ROWS[0]}\nb,,{ROWS[1]}\na,7,{ROWS[1]}\na,9,{ROWS[0]}\nc,4,{ROWS[0]}"
    assert [states["qpt"].tolist() for states, _ in read(tmp_path, text, [first, second])] == [[], [-0.5, 2], [2]]
    with pytest.raises(ValueError, match='2 frames, so it needs a column "frame"'):
        read(tmp_path, PLAIN, [first, second])
    with pytest.raises(ValueError, match='2 events, so it needs a column "event"'):
        read(tmp_path, PLAIN, [first])
    with pytest.raises(ValueError, match="line 3: the file has several events"):
        read(tmp_path, f"event,{HEADER}\n1,{ROWS[0]}\n2,{ROWS[1]}", [second])
