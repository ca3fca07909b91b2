"""Arcs, rings, one side and field maps in the package, and in what its pages draw."""

import dataclasses
import json

import numpy as np
import pytest
from helpers import succeed

import gputpc
from gputpc._display.outline import outline_along_beam, outline_in_space
from gputpc._geometry import positions

RINGS = gputpc.Detector(sectors_per_side=1, half_length=80, rows=[gputpc.PadRow(20 + i, 1) for i in range(30)], row_shape="arc", sides="C")


def simulated(folder, *case):
    succeed("simulate", case[0], folder, *case[1:])
    return gputpc.Frame(folder)


def test_a_file_and_a_constructor_give_the_same_detector(tmp_path):
    values = np.zeros((2, 3, 4, 3), np.float32)
    values[..., 2] = 1 + np.arange(24).reshape(2, 3, 4) / 256
    np.save(tmp_path / "field.npy", values)
    corners = {"min": [-50, -55, -80], "max": [50, 55, 0]}
    keys = {"sectorsPerSide": 1, "halfLength": 80, "rowShape": "arc", "sides": "C", "zOverA": 0.5, "excitationEnergy": 188}
    keys |= {"rows": [{"x": row.x, "height": 1} for row in RINGS.rows], "response": {"electronsPerCm": 90, "timeWidth2": 0}}
    keys["response"] |= {"threshold": 3, "dEdxOfMip": 40, "dEdxPlateau": 1.5, "dEdxExponent": 0.875}
    keys["material"] = [{"radius": 4, "radiationLengths": 0.0625, "gramsPerCm2": 0.5}]
    (tmp_path / "tpc.json").write_text(json.dumps(keys | {"fieldMap": {"file": "field.npy"} | corners}))
    loaded = gputpc.Detector.load(tmp_path / "tpc.json")
    made = dataclasses.replace(
        RINGS,
        z_over_a=0.5,
        excitation_energy=188,
        response=gputpc.Response(electrons_per_cm=90, time_width2=0, threshold=3, dedx_of_mip=40, dedx_plateau=1.5, dedx_exponent=0.875),
        material=[gputpc.MaterialLayer(4, radiation_lengths=0.0625, grams_per_cm2=0.5)],
        field_map=gputpc.FieldMap(values, **corners),
        **{name: getattr(loaded, name) for name in ("radiation_length", "density", "diffusion_t", "diffusion_l")},  # rounded to float32
    )
    assert loaded == made
    assert hash(loaded) == hash(made)
    assert loaded.field_map != gputpc.FieldMap(2 * values, **corners)


def test_the_library_gets_the_detector_that_it_gave(tmp_path):
    """The hash of a result's input covers every field of the detector."""
    frame = simulated(tmp_path / "frame", "compact", "dNdEta=5")
    description = json.loads((tmp_path / "frame/frame.json").read_text())
    description["detector"] |= {"zOverA": 0.46, "excitationEnergy": 150, "response": {"chargePerElectron": 3.5, "padWidth2": 0.3}}
    description["detector"]["response"] |= {"threshold": 3, "dEdxOfMip": 40, "dEdxPlateau": 1.5, "dEdxExponent": 0.9}
    description["detector"]["material"] = [{"radius": 4, "radiationLengths": 0.01, "gramsPerCm2": 0.3}]
    (tmp_path / "frame/frame.json").write_text(json.dumps(description))
    succeed("run", frame.folder, "--gpuType", "CPU", "--output", tmp_path / "program")
    frame = gputpc.Frame(frame.folder)
    tracker = gputpc.Tracker(frame.detector, frame.calibration, backend="CPU")
    tracker.write_result(tmp_path / "python", frame[0], tracker.process(frame[0]))
    hashes = {json.loads((tmp_path / result / "result.json").read_text())["inputHash"] for result in ("program/frame", "python")}
    assert len(hashes) == 1


def test_bad_fields_are_named():
    uniform = np.tile(np.float32([0, 0, 1]), (2, 2, 2, 1))
    corners = {"min": (-50, -50, -80), "max": (50, 50, 0)}
    for error, cause, change in (
        (ValueError, "row_shape must be 'straight' or 'arc', not 'ring'", lambda: {"row_shape": "ring"}),
        (ValueError, "sides must be 'both' or 'A' or 'C'", lambda: {"sides": 1}),
        (TypeError, "response must be", lambda: {"response": {"pad_width2": 1}}),
        (TypeError, "layer of material must be", lambda: {"material": [(4, 0.01, 0.3)]}),
        (gputpc.Error, "radius is -4", lambda: {"material": [gputpc.MaterialLayer(-4, radiation_lengths=0.01, grams_per_cm2=0.3)]}),
        (TypeError, "field_map must be", lambda: {"field_map": uniform}),
        (TypeError, "float32", lambda: {"field_map": gputpc.FieldMap(uniform.astype(float), **corners)}),
        (ValueError, r"z knots, 3\), not \(3, 2, 2, 2\)", lambda: {"field_map": gputpc.FieldMap(uniform.T.copy(), **corners)}),
        (ValueError, "min must be a corner", lambda: {"field_map": gputpc.FieldMap(uniform, min=0, max=(1, 1, 1))}),
        (gputpc.Error, "divided by the frame's bz", lambda: {"field_map": gputpc.FieldMap(14 * uniform, **corners)}),
        (gputpc.Error, "straight rows need at least 3", lambda: {"row_shape": "straight"}),
        (gputpc.Error, "padWidth2 is -1", lambda: {"response": gputpc.Response(pad_width2=-1)}),
    ):
        with pytest.raises(error, match=cause):
            gputpc.Tracker(dataclasses.replace(RINGS, **change()), gputpc.Calibration(bz=14), backend="CPU")


@pytest.mark.parametrize("case", [("compact",), ("compact", "arcs=0"), ("generic", "sectors=3", "arcs=1")])
def test_native_clusters_and_points_are_drawn_in_one_place(tmp_path, case):
    """The simulation turns the same clusters into points, which then get the same correction."""
    native, points = (simulated(tmp_path / f"{i}", *case, "dNdEta=5", "distortion=0.5", f"points={i}") for i in (0, 1))
    unnumbered = gputpc.Clusters.from_columns(*(points[0].records[axis] for axis in "xyz"))
    every = np.arange(len(native[0]))

    def places(frame, clusters, time0):
        found = positions(frame, clusters, every, time0)
        return np.stack([found.x, found.y, found.z])

    corrected, plain = places(native, native[0], 0 * every), places(native, native[0], None)
    assert np.abs(corrected - plain).max() > 0.5
    np.testing.assert_allclose(places(points, points[0], None), plain, atol=1e-3)
    np.testing.assert_allclose(places(points, points[0], 0 * every + 7), places(native, native[0], 0 * every + 7), atol=1e-3)
    assert np.mean(np.abs(places(points, unnumbered, 0 * every) - corrected).max(axis=0) < 1e-3) > 0.99  # a few cross the electrode


def test_points_of_one_side_drift_to_that_side(tmp_path):
    (tmp_path / "clusters.csv").write_text("x,y,z\n25,0,-10\n25,0,10\n")
    detector = {"sectorsPerSide": 1, "halfLength": 80, "rowShape": "arc", "sides": "C", "rows": [{"x": x, "height": 1} for x in (25, 26)]}
    description = {"format": 1, "clusters": "clusters.csv", "bz": 5, "continuous": True, "detector": detector}
    (tmp_path / "frame.json").write_text(json.dumps(description))
    frame = gputpc.Frame(tmp_path)
    assert positions(frame, frame[0], np.arange(2), np.full(2, 30)).z.tolist() == [-40, -20]


def test_the_outline_has_the_shape_of_the_detector():
    def radii_of_middles(lines):
        return set(np.hypot(*lines.mean(axis=1).T[:2]).round(1))

    assert radii_of_middles(outline_in_space(RINGS)) == {0, 19.5, 49.5}  # the beam and two round walls, without a sector's border
    sectors = dataclasses.replace(RINGS, sectors_per_side=6, sides="both")
    assert radii_of_middles(outline_in_space(sectors)) == {0, 19.5, 34.5, 49.5}
    hexagon = outline_in_space(dataclasses.replace(sectors, row_shape="straight"))
    assert radii_of_middles(hexagon) == {0, 19.5, 39.8, 49.5, 57.2}  # its corners lie further out by 1 / cos(30 degrees)
    assert set(outline_along_beam(RINGS)[..., 2].ravel()) == {-80, 0}
    assert set(outline_along_beam(sectors)[..., 2].ravel()) == {-80, 0, 80}
