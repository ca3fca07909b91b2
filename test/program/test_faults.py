"""`gputpc run` on empty and bad input, and when it is stopped."""

import os
import resource
import signal
import subprocess
from functools import partial

import numpy as np
from program import PATIENCE, PROGRAM, ProgramTest


class Input(ProgramTest):
    def test_empty_events_give_valid_files(self):
        header = b"CAv1" + np.uint32(2).tobytes()
        (self.frame("no-section") / "event.0.dump").write_bytes(header)
        (self.frame("no-clusters") / "event.0.dump").write_bytes(header + np.uint32([10, 0] + [0] * 36 * 152).tobytes())
        for name, lines in (("no-points", ""), ("one-point", "100,10,10\n")):
            frame = self.frame(name)
            self.describe(frame, clusters="points.csv")
            (frame / "points.csv").write_text("x,y,z\n" + lines)
        names = self.names_in(".")
        self.run_on_cpu(f"{' '.join(names)} --output out --refit gpu --refitDebug --report report.json")
        self.assertEqual([entry["tracks"] for entry in self.json("report.json")["frames"]], [0] * 4)
        for name in names:
            self.assertEqual(len(self.tracks(f"out/{name}")["qpt"]), 0)
            self.assertEqual(len(np.load(self.folder / "out" / name / "hits.npy")), 0)

    def test_bad_frames_are_reported_and_the_others_finished(self):
        os.truncate(self.frame("cut") / "event.0.dump", 1000)
        self.describe(self.frame("misspelt"), Bz=5)
        self.frame("good")
        errors = self.run_on_cpu("cut absent good misspelt --output out --report report.json", code=1).stderr
        self.assertEqual(len(errors.splitlines()), 3, errors)
        for cause in ("cut/event.0.dump", "absent", "misspelt/frame.json.*Bz"):
            self.assertRegex(errors, cause)
        self.assertEqual(self.names_in("out"), ["good"])
        self.assertEqual(self.statuses(), ["failed", "failed", "done", "failed"])

    def test_a_bad_event_spares_the_others_of_its_frame(self):
        (self.series("a", {0: 1, 2: 1}) / "event.1.dump").write_text("not a dump")
        self.assertIn("event.1.dump", self.refusal("run -c a --output out", code=1))
        self.assertEqual(self.names_in("out/a"), ["0", "2"])

    def test_a_continuous_dump_without_its_length_is_refused_with_the_cause(self):
        self.gputpc("simulate pp a us=300 kHz=30")
        self.describe(self.folder / "a", continuous=None, timeBins=None)
        self.assertIn("check continuous", self.refusal("run -c a", code=1))

    def test_too_little_memory_is_an_error_that_says_the_need(self):
        self.frame("a")
        self.assertRegex(self.refusal("run -c a --memSize 10kB", code=1), r"a: .*need.*\d")

    def test_unusable_output_is_refused_before_any_work(self):
        self.frame("a")
        self.assertIn("a/frame.json/out", self.refusal("run -c a --output a/frame.json/out"))
        self.assertIn("needs a file", self.refusal("run -c a --report a"))


class Stopping(ProgramTest):
    def test_a_failed_write_leaves_the_earlier_result(self):
        self.frame("a")
        self.run_on_cpu("a --output out")
        earlier = self.result_bytes("out/a")
        limit_files = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (2000, 2000))
        self.assertIn("File too large", self.run_on_cpu("a --dEdx 0 --output out", code=1, preexec_fn=limit_files).stderr)
        self.assertEqual(self.result_bytes("out/a"), earlier)
        self.assertEqual(self.names_in("out"), ["a"])

    def stop(self, arguments, after, how):
        """Sends a signal once the program has printed a line that starts so."""
        command = [PROGRAM, "run", "-c", "--omp", "1", *arguments.split()]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                next(line for line in process.stdout if line.startswith(after))
                process.send_signal(how)
                errors = process.communicate(timeout=PATIENCE)[1]
            finally:
                process.kill()
        self.assertEqual(process.returncode, -how, errors)
        return errors

    def test_ctrl_c_does_not_wait_for_the_event(self):
        self.frame("a")
        self.stop("a --runs 1000000 --output out", "Running", signal.SIGINT)
        self.assertEqual(self.names_in("out"), [])

    def test_a_stopped_run_reports_its_whole_results(self):
        self.series("a", dict.fromkeys(range(2000), 1))
        self.run_on_cpu("a-1 --output alone")
        self.assertIn("--resume", self.stop("a --output out --report report.json", "a/", signal.SIGTERM))
        report = self.json("report.json")
        results = [name for name in self.names_in("out/a") if not name.startswith(".")]
        self.assertTrue(report["summary"]["interrupted"])
        self.assertTrue(1 <= len(report["frames"]) <= len(results) < 2000)
        for number in results:
            self.assertEqual(self.result_bytes(f"out/a/{number}"), self.result_bytes("alone/a-1"))
