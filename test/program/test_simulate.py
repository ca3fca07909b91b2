"""`gputpc simulate`."""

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
        self.assertEqual(particles.dtype.names, ("x", "y", "z", "px", "py", "pz", "mass", "time0", "eta", "charge", "primary"))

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

    def test_bad_arguments_are_named(self):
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
