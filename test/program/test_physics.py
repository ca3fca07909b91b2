"""`gputpc run` with --atBeam, --residuals and --collisions."""

import os

import numpy as np
from program import ProgramTest

ALWAYS = ["extras.npy", "hits.npy", "result.json", "tracks.npy"]


class Physics(ProgramTest):
    def array(self, result, name):
        return np.load(self.folder / result / f"{name}.npy")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def largest_vertex(self, result):
        return max(self.array(result, "vertices"), key=lambda vertex: vertex["nTracks"])

    def true_collisions(self, frame):
        particles = self.array(frame, "particles")
        return np.unique(particles[particles["primary"] == 1][["time0", "birthZ"]])

    def test_the_flags_add_their_arrays_and_take_them_away(self):
        self.frame("a")
        printed = self.run_on_cpu("--atBeam a --residuals --output out --report report.json").stdout
        tracks, hits, extras, beam, vertices, residuals = (
            self.array("out/a", name) for name in ("tracks", "hits", "extras", "beam", "vertices", "residuals")
        )
        self.assertEqual((len(extras), len(beam), len(residuals)), (len(tracks), len(tracks), len(hits)))
        self.assertIn(f", {len(vertices)} collision", printed)
        self.assertEqual(self.json("report.json")["frames"][0]["vertices"], len(vertices))
        self.assertAlmostEqual(self.largest_vertex("out/a")["z"], self.true_collisions("a")["birthZ"][0], delta=0.3)
        np.testing.assert_array_equal(vertices["nTracks"], np.bincount(beam["vertex"] + 1)[1:])
        self.assertAlmostEqual(np.median(abs(residuals["y"] / residuals["sigmaY"])), 0.67, delta=0.2)

        self.run_on_cpu("a --settings out/a --atBeam=0 --output out")
        self.assertEqual(self.names_in("out/a"), sorted([*ALWAYS, "residuals.npy"]))
        self.run_on_cpu("a --output out")
        self.assertEqual(self.names_in("out/a"), ALWAYS)
        self.assertRegex(self.gputpc("run --help").stdout, r"--atBeam +Carry(.|\n)*--residuals +Give")

    def test_a_refit_keeps_the_collision_and_the_tracks_on_it(self):
        self.frame("a")
        self.run_on_cpu("a --atBeam --output fit")
        for flags in ("gpu", "gpu --refitOutward", "gpu --refitBothEnds", "trackparcov"):
            with self.subTest(flags):
                self.run_on_cpu(f"a --atBeam --refit {flags} --output refit")
                before, after = self.largest_vertex("fit/a"), self.largest_vertex("refit/a")
                np.testing.assert_allclose(after["z"], before["z"], atol=0.05)
                np.testing.assert_allclose(after["nTracks"], before["nTracks"], atol=2)

    def test_given_collisions_set_the_vertices_times(self):
        self.gputpc("simulate pp a us=100 kHz=40 dNdEta=10 material=1")
        times = self.true_collisions("a")["time0"]
        self.write("times.csv", "time0,sigmaTime0\n" + "".join(f"{time},0.01\n" for time in times))
        self.run_on_cpu("a --collisions times.csv --output out")
        vertices = self.array("out/a", "vertices")
        given = vertices[(vertices["collision"] >= 0) & (vertices["nTracks"] >= 10)]
        self.assertGreaterEqual(len(given), 3)
        np.testing.assert_allclose(given["time0"], times[given["collision"]], atol=0.05)
        self.assertIn("identical", self.gputpc("compare a --gpuType CPU,CPU --collisions times.csv --residuals").stdout)

    def test_resume_notices_other_collisions_and_a_damaged_array(self):
        def resume():
            self.run_on_cpu("a --collisions times.csv --output out --resume --report report.json")
            return self.statuses()

        self.series("a", {3: 1, 5: 2})
        self.write("times.csv", "event,time0,sigmaTime0\n3,0,1\n5,0,1\n")
        self.assertEqual(resume(), ["done", "done"])
        self.write("times.csv", "sigmaTime0;time0;event\n2;0;5\n1;0;3\n")
        self.assertEqual(resume(), ["skipped", "done"])
        os.truncate(self.folder / "out/a/3/beam.npy", 300)
        self.assertEqual(resume(), ["done", "skipped"])

    def test_collisions_must_clearly_belong_to_an_event(self):
        self.frame("one")
        self.series("two", {3: 1, 5: 2})
        self.write("plain.csv", "time0,sigmaTime0\n0,1\n")
        self.write("numbered.csv", "event,time0,sigmaTime0\n3,0,1\n4,0,1\n")
        self.assertIn("one frame", self.refusal("run -c one two --collisions plain.csv"))
        self.assertIn("contradicts", self.refusal("run -c one --collisions plain.csv --atBeam=0"))
        self.assertIn("absent.csv", self.refusal("run -c one --collisions absent.csv"))
        self.assertIn('needs a column "event"', self.refusal("run -c two --collisions plain.csv", code=1))
        self.assertIn("event 3, which the frame does not have", self.refusal("run -c one --collisions numbered.csv", code=1))
        self.assertIn("event 4, which the frame does not have", self.refusal("run -c two --collisions numbered.csv", code=1))
        self.run_on_cpu("two -s 5 --collisions plain.csv --output out")
        self.assertEqual(self.largest_vertex("out/two/5")["collision"], 0)
