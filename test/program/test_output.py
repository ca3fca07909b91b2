"""What `gputpc run` does to an output folder that is in use, and what it warns of."""

import itertools
import os
import shutil
import subprocess
import unittest

import numpy as np
from program import PATIENCE, PROGRAM, ProgramTest


class UsersFiles(ProgramTest):
    @unittest.skipUnless(shutil.which("strace"), "needs strace")
    def test_a_kill_at_any_step_mixes_and_strands_nothing(self):
        self.frame("a")
        self.run_on_cpu("a --output old")
        self.run_on_cpu("a --dEdx 0 --output new")
        (self.folder / "old/a/notes.txt").write_text("mine")
        for calls in ("/^rename", "/^unlink"):
            for step in itertools.count(1):
                shutil.rmtree(self.folder / "out", ignore_errors=True)
                shutil.copytree(self.folder / "old", self.folder / "out")
                kill = ["strace", "-f", "-o", os.devnull, "-e", f"trace={calls}", "-e", f"inject={calls}:signal=KILL:when={step}"]
                command = [*kill, PROGRAM, "run", "-c", "--omp", "1", "a", "--dEdx", "0", "--output", "out"]
                if subprocess.run(command, cwd=self.folder, capture_output=True, timeout=PATIENCE, check=False).returncode >= 0:
                    self.assertGreater(step, 1)
                    break
                if (self.folder / "out/a/tracks.npy").exists():
                    recorded = "old/a" if self.json("out/a/result.json")["settings"]["dEdx"] else "new/a"
                    self.assertEqual(self.result_bytes("out/a"), self.result_bytes(recorded))
                self.run_on_cpu("a --dEdx 0 --output out --resume")
                self.assertEqual(self.result_bytes("out/a"), self.result_bytes("new/a"))
                self.assertEqual(self.names_in("out/a"), ["extras.npy", "hits.npy", "notes.txt", "result.json", "tracks.npy"])

    def test_a_report_replaces_only_a_report(self):
        frame = self.frame("a")
        description = (frame / "frame.json").read_text()
        self.assertIn("no earlier report", self.refusal("run -c a --report a/frame.json"))
        self.assertEqual((frame / "frame.json").read_text(), description)
        self.run_on_cpu("a --report report.json")
        self.run_on_cpu("a --runs 2 --report report.json")
        self.assertEqual(len(self.json("report.json")["frames"][0]["runsMs"]), 2)
        self.assertIn('"summary"', self.run_on_cpu("a --report /dev/stdout").stdout)


class StaleResults(ProgramTest):
    def offered(self):
        return sorted(str(file.parent.relative_to(self.folder / "out")) for file in (self.folder / "out").rglob("tracks.npy"))

    def test_those_of_vanished_and_spoilt_events_are_set_aside(self):
        frame = self.series("a", {0: 1, 1: 1, 2: 1})
        self.run_on_cpu("a --output out")
        (self.folder / "out/a/1/notes.txt").write_text("mine")
        (frame / "event.1.dump").unlink()
        (frame / "event.2.dump").unlink()
        (frame / "event.2.dump").write_text("not a dump")
        self.assertIn("out/a/1/.stale", self.run_on_cpu("a --output out --resume", code=1).stderr)
        self.assertEqual(self.offered(), ["a/0"])
        self.assertEqual(self.names_in("out/a/1"), [".stale", "notes.txt"])
        shutil.copy(frame / "event.0.dump", frame / "event.2.dump")
        self.run_on_cpu("a --output out --resume")
        self.assertEqual(self.names_in("out/a/2"), ["extras.npy", "hits.npy", "result.json", "tracks.npy"])

    def test_those_of_the_present_input_stay(self):
        frame = self.series("a", {0: 1, 1: 1})
        self.run_on_cpu("a --output out")
        self.run_on_cpu("a -s 1 --output out")
        self.run_on_cpu("a --memSize 10kB --output out", code=1)
        frame.rename(self.folder / "unmounted")
        self.run_on_cpu("a --output out", code=1)
        self.assertEqual(self.offered(), ["a/0", "a/1"])


class Records(ProgramTest):
    def test_slices_that_memory_chose_can_be_set_again(self):
        frame = self.frame("a")
        self.describe(frame, clusters="points.csv", continuous=True, driftPerBin=0.001, timeBins=None, timeOffset=None)
        x, slope, z = np.random.default_rng(1).uniform([86, 0, -5000], [236, 0.3, 0], (60000, 3)).T
        np.savetxt(frame / "points.csv", np.column_stack([x, x * slope, z, 0 * x]), fmt="%.7g", header="x y z sector")
        self.run_on_cpu("a --report report.json")
        self.run_on_cpu(f"a --output out --memSize {self.json('report.json')['frames'][0]['peakDeviceBytes'] // 2}")
        self.assertGreater(self.json("out/a/result.json")["sliceBins"], 0)
        self.run_on_cpu("a --settings out/a/result.json --output again")
        self.assertEqual(self.result_bytes("again/a"), self.result_bytes("out/a"))

    def test_a_contradiction_reaches_the_terminal_the_result_and_the_report(self):
        self.frame("good")
        self.describe(self.frame("late"), timeOffset=10000)
        for status in ("done", "skipped"):
            errors = self.run_on_cpu("good late --output out --report report.json --resume").stderr
            (warning,) = self.json("out/late/result.json")["warnings"]
            self.assertIn("timeOffset", warning)
            self.assertEqual(errors, f"gputpc: late: warning: {warning}\n")
            report = self.json("report.json")
            self.assertEqual([(entry["status"], entry["warnings"]) for entry in report["frames"]], [(status, []), (status, [warning])])
            self.assertEqual(report["summary"]["warned"], 1)

    def test_the_omissions_of_a_hot_spot_reach_the_terminal_the_result_and_the_report(self):
        frame = self.frame("a")
        self.describe(frame, clusters="points.csv")
        points = np.random.default_rng(1).uniform([86, 15, 50], [96, 17, 52], (20000, 3))
        np.savetxt(frame / "points.csv", points, fmt="%.7g", header="x y z")
        for status in ("done", "skipped"):
            errors = self.run_on_cpu("a --output out --resume --report report.json").stderr
            omissions = self.json("out/a/result.json")["omissions"]
            self.assertTrue(omissions)
            for omission in omissions:
                self.assertIn(f"a: warning: tracks may be lost: {omission['name']} = {omission['count']}", errors)
            (entry,) = self.json("report.json")["frames"]
            self.assertEqual((entry["status"], entry["omissions"]), (status, omissions))
