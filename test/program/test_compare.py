"""`gputpc compare`."""

import re

import numpy as np
from program import ProgramTest


class Backends(ProgramTest):
    def test_equal_runs_are_identical(self):
        self.series("a", {0: 1, 1: 2})
        printed = self.gputpc("compare --gpuType CPU,CPU,CPU a --refit gpu").stdout
        self.assertRegex(printed, r"a/0: identical on CPU 1, CPU 2, CPU 3 in all \d+ buffers")
        self.assertIn("a/1: identical", printed)

    def test_a_planted_setting_is_traced_to_its_element(self):
        self.frame("a")
        (self.folder / "planted.json").write_text('{"dEdx": 0}')
        printed = self.gputpc("compare a --gpuType CPU,CPU --otherSettings planted.json", code=1).stdout
        self.assertRegex(printed, r"first difference is in stage .+, buffer .+, element \d+")
        self.assertRegex(printed, r"CPU 1 has .+\n  CPU 2 has .+")

    def test_trouble_is_told_from_a_difference(self):
        self.frame("a")
        self.assertIn("a: identical", self.gputpc("compare absent a --gpuType CPU,CPU", code=2).stdout)
        self.assertIn("two or more", self.refusal("compare a --gpuType CPU"))
        self.assertIn("--gpuType", self.refusal("compare a a"))


class Results(ProgramTest):
    def setUp(self):
        super().setUp()
        self.frame("a")
        self.run_on_cpu("a --output old")
        self.run_on_cpu("a --output new")
        self.count = len(self.tracks("old/a"))

    def test_equal_results_are_identical(self):
        for folders in ("old new", "old/a new/a"):
            self.assertIn(f"{self.count} identical, 0 changed, 0 lost, 0 gained", self.gputpc(f"compare {folders}").stdout)

    def test_planted_changes_are_counted_and_measured(self):
        tracks = self.tracks("new/a")
        tracks["tgl"][3] += 0.25
        np.save(self.folder / "new/a/tracks.npy", np.delete(tracks, 5)[::-1])
        (self.folder / "new/a/result.json").unlink()
        printed = self.gputpc("compare old new", code=1).stdout
        self.assertIn(f"a: {self.count - 2} identical, 1 changed, 1 lost, 0 gained", printed)
        self.assertIn("other parameters only: 3\n  lost: 5\n", printed)
        self.assertRegex(printed, rf"tgl +{self.count - 1} .* 0\.25\n")
        self.assertIn("gained: 5\n", self.gputpc("compare new old", code=1).stdout)

    def test_shifts_are_measured_across_calibrations(self):
        frame = self.folder / "a"
        correction = np.zeros((36, 152, 2, 2, 3), np.float32)
        correction[..., 0], correction[..., 2] = 0.3, 0.5  # the first moves the plane of every track's parameters
        np.save(frame / "correction.npy", correction)
        self.describe(frame, correction="correction.npy")
        self.run_on_cpu("a --output new")
        table = self.gputpc("compare old new", code=1).stdout
        tracks, median = re.search(r"  z \(cm\) +(\d+) +(\S+)", table).groups()
        self.assertGreater(int(tracks), 0.8 * self.count)
        self.assertAlmostEqual(float(median), 0.5, delta=0.15)

    def test_a_result_on_one_side_only_is_a_difference(self):
        self.frame("b")
        self.run_on_cpu("b --output new")
        self.assertIn("b: only in new", self.gputpc("compare old new", code=1).stdout)
