"""`gputpc run --resume`."""

import os
import shutil

from program import ProgramTest


class Resume(ProgramTest):
    def resume(self, arguments):
        self.run_on_cpu(f"{arguments} --output out --resume --report report.json")
        return self.statuses()

    def test_only_missing_and_damaged_results_are_made(self):
        self.series("a", {0: 1, 1: 2, 2: 1})
        self.assertEqual(self.resume("a"), ["done"] * 3)
        whole = self.result_bytes("out/a/1")
        written = (self.folder / "out/a/0/tracks.npy").stat()
        os.truncate(self.folder / "out/a/1/hits.npy", 200)
        shutil.rmtree(self.folder / "out/a/2")
        self.assertEqual(self.resume("a"), ["skipped", "done", "done"])
        self.assertEqual(self.result_bytes("out/a/1"), whole)
        self.assertEqual((self.folder / "out/a/0/tracks.npy").stat().st_ino, written.st_ino)

    def test_results_of_other_settings_are_made_again(self):
        self.frame("a")
        refits = (f"--refit gpu {more}" for more in ("", "--refitBothEnds", "--refitOutward", "--refitOutward --refitDebug"))
        for flags in ("", "--mass 0.3", "--atBeam", "--residuals", *refits):
            with self.subTest(flags):
                self.assertEqual(self.resume(f"a {flags}"), ["done"])
                self.assertEqual(self.resume(f"a {flags}"), ["skipped"])

    def test_other_clusters_are_noticed_whatever_their_age_and_place(self):
        older = self.frame("other", seed=2) / "event.0.dump"
        (self.frame("a") / "event.0.dump").rename(self.folder / "elsewhere.dump")
        self.describe(self.folder / "a", clusters="../elsewhere.dump")
        self.resume("a other")
        shutil.copy2(older, self.folder / "elsewhere.dump")
        self.assertEqual(self.resume("a other"), ["done", "skipped"])
        self.assertEqual(self.result_bytes("out/a"), self.result_bytes("out/other"))

    def test_another_calibration_is_noticed(self):
        frame = self.frame("a")
        self.resume("a")
        self.describe(frame, bz=2)
        self.assertEqual(self.resume("a"), ["done"])

    def test_a_frame_that_is_only_touched_or_moved_is_skipped(self):
        frame = self.frame("a")
        self.resume("a")
        os.utime(frame / "event.0.dump", (2**31, 2**31))
        (self.folder / "moved").mkdir()
        frame.rename(self.folder / "moved/a")
        self.assertEqual(self.resume("moved/a"), ["skipped"])

    def test_a_path_need_not_be_utf8(self):
        first, second = os.fsdecode(b"M\xe4rz/run"), os.fsdecode(b"M\xf6rz/run")
        self.frame(first, seed=1)
        self.frame(second, seed=2)
        self.resume(first)
        self.assertEqual(self.resume(first), ["skipped"])
        self.assertIn("another frame", self.refusal(f"run -c {second} --output out", code=1))
        self.run_on_cpu(f"{first} --settings out/run")
