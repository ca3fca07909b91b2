"""`gputpc simulate`."""

import json

import numpy as np
from program import ProgramTest


class Simulate(ProgramTest):
    def test_tiny_is_the_frame_of_the_published_figures(self):
        self.gputpc("simulate tiny a")
        labels, particles = np.load(self.folder / "a/labels.npy"), np.load(self.folder / "a/particles.npy")
        self.assertEqual(len(particles), 570)
        self.assertAlmostEqual(len(labels), 96797, delta=20)  # maths libraries differ in the last bit
        self.assertEqual(np.fromfile(self.folder / "a/event.0.dump", "<u4", count=4)[3], len(labels))
        self.assertEqual((labels.min(), labels.max()), (-1, 569))
        self.assertEqual(" ".join(particles.dtype.names), "x y z px py pz mass time0 eta charge primary birthZ birthPt")
        self.assertEqual(self.json("a/frame.json")["detector"]["material"], [{"radius": 78, "radiationLengths": 0.03, "gramsPerCm2": 0.9}])

    def test_k0s_and_lambdas_decay_on_their_way(self):
        self.gputpc("simulate tiny a dNdEta=200 field=0 detector=alice-run3")
        self.assertGreater(len(self.json("a/frame.json")["detector"]["material"]), 10)
        particles = np.load(self.folder / "a/particles.npy")
        first, second = particles[:-1], particles[1:]  # a decay's daughters follow each other
        paired = (first["birthZ"] == second["birthZ"]) & (first["primary"] == 0) & (first["mass"] > 0.1)
        momenta = [np.stack([one["px"], one["py"], one["pz"]]) for one in (first, second)]
        energy = sum(np.sqrt((p**2).sum(0) + one["mass"] ** 2) for p, one in zip(momenta, (first, second), strict=True))
        mass = np.sqrt((energy**2 - (sum(momenta) ** 2).sum(0))[paired])
        self.assertGreater(np.sum(abs(mass - 0.4976) < 0.02), 10)
        self.assertGreater(np.sum(abs(mass - 1.1157) < 0.02), 3)

    def test_every_kind_of_frame_can_be_reconstructed(self):
        recipes = {
            "maps": "pp us=150 kHz=30 distortion=1 dead=1 field=-1",
            "cosmic": "cosmic us=200 kHz=50",
            "generic": "generic dNdEta=8 sectors=6 rows=40",
            "uneven": "tiny dNdEta=8 uneven=1 vertexZ=50 vertexSigmaZ=0",
        }
        for name, recipe in recipes.items():
            self.gputpc(f"simulate {recipe.replace(' ', f' {name} ', 1)}")
        self.run_on_cpu(f"{' '.join(recipes)} --output out")
        for name in recipes:
            self.assertGreater(len(self.tracks(f"out/{name}")), 0, name)
        maps = self.json("maps/frame.json")
        self.assertTrue(maps["continuous"] and maps["bz"] > 0 and "correction" in maps and "deadPads" in maps)
        self.assertEqual([len(self.json(f"{name}/frame.json")["detector"]["rows"]) for name in ("generic", "uneven")], [40, 45])

    def test_other_detectors_come_with_their_field_and_their_kind_of_clusters(self):
        expected = {  # rows, their shape, bz, the clusters' file, and whether there is a field map
            "compact": (48, "arc", 14, "event.0.dump", True),
            "compact arcs=0": (48, None, 14, "event.0.dump", True),
            "collider jets=1": (220, "arc", 35, "event.0.dump", True),
            "tiny detector=sphenix points=1": (48, "arc", 14, "clusters.csv", False),
            "tiny detector=cepc field=-1": (222, "arc", -30, "clusters.csv", False),
            "widepads arcs=1 sectors=2": (45, "arc", 5, "clusters.csv", False),
        }
        for number, (recipe, wanted) in enumerate(expected.items()):
            self.gputpc(f"simulate {f'{recipe} dNdEta=2'.replace(' ', f' f{number} ', 1)}")
            frame = self.json(f"f{number}/frame.json")
            detector = frame["detector"]
            self.assertEqual(
                (len(detector["rows"]), detector.get("rowShape"), frame["bz"], frame["clusters"], "fieldMap" in detector), wanted
            )
            self.assertNotIn("response", detector)
            self.assertGreater(len(np.load(self.folder / f"f{number}/labels.npy")), 100, recipe)

    def test_a_detector_comes_from_its_file(self):
        field = np.zeros((2, 2, 2, 3), np.float32)
        field[..., 2] = [0.95, 1]
        np.save(self.folder / "coil.npy", field)
        corners = {"min": [-60, -60, -80], "max": [60, 60, 0]}
        stated = {"rowShape": "arc", "sectorsPerSide": 1, "sides": "C", "zOverA": 0.45, "response": {"padWidth2": 0.4}}
        rows = [{"x": 20 + i, "height": 1} for i in range(30)]
        detector = stated | {"halfLength": 80, "rows": rows, "fieldMap": {"file": "coil.npy"} | corners}
        (self.folder / "tpc.json").write_text(json.dumps(detector))
        self.gputpc("simulate tiny a detector=tpc.json dNdEta=5 bz=20 driftPerBin=0.25 points=1 distortion=0.1")
        frame = self.json("a/frame.json")
        self.assertEqual({key: frame["detector"][key] for key in stated}, stated)
        self.assertEqual((frame["bz"], frame["driftPerBin"], frame["correction"]), (20, 0.25, "correction.npy"))
        np.testing.assert_array_equal(np.load(self.folder / "a/field.npy"), field)
        points = np.genfromtxt(self.folder / "a/clusters.csv", delimiter=",", names=True)
        self.assertEqual((len(points), set(points["sector"])), (len(np.load(self.folder / "a/labels.npy")), {1}))

    def test_bad_arguments_are_named(self):
        for arguments, cause in {
            "detector=absent.json": "absent.json.*No such file",
            "detector=star": "no such built-in detector.*sphenix",
            "detector=": "detector=NAME",
            "detector=ild sectors=4": "give one of them",
            "detector=ild arcs=0": "rowShape",
            "detector=ild field=10": "350 kG",
            "detector=ild us=20000": "500000 time bins.*lower us",
        }.items():
            self.assertRegex(self.refusal(f"simulate tiny a {arguments}"), cause)
        self.assertRegex(self.refusal("simulate huge a"), "huge.*tiny central")
        self.assertRegex(self.refusal("simulate tiny a sed=1"), "sed.*seed")
        for argument in ("seed=1.5", "seed", "us=1e9", "field=nan", "dNdEta=-1", "kHz=5x", "sectors=2", "us=0.01"):
            self.assertIn(argument.split("=")[0], self.refusal(f"simulate tiny a {argument}"))
        self.assertEqual(self.names_in("."), [])

    def test_only_a_simulated_frame_is_replaced(self):
        self.gputpc("simulate pp a us=150 kHz=10 dead=1")
        (self.folder / "a/notes.txt").write_text("mine")
        self.gputpc("simulate tiny a dNdEta=1")
        self.assertEqual(self.names_in("a"), ["event.0.dump", "frame.json", "labels.npy", "notes.txt", "particles.npy", "written.json"])

    def test_a_users_files_stay(self):
        (self.frame("monte-carlo") / "written.json").unlink()
        self.describe(self.frame("edited"), bz=2)
        (self.folder / "labels").mkdir()
        (self.folder / "labels/labels.npy").write_text("mine")
        for name, cause in {"monte-carlo": "no record", "edited": "frame.json has changed", "labels": "labels.npy is in the way"}.items():
            before = {file: file.read_bytes() for file in (self.folder / name).iterdir()}
            self.assertIn(cause, self.refusal(f"simulate tiny {name} dNdEta=1"))
            self.assertEqual({file: file.read_bytes() for file in (self.folder / name).iterdir()}, before)
