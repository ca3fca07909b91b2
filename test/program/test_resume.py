"""`gputpc run --resume`."""

import os
import shutil
import time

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
        for flags in ("", "--mass 0.3", "--refit gpu", "--refit gpu --refitOutward", "--refit gpu --refitOutward --refitDebug"):
            with self.subTest(flags):
                self.assertEqual(self.resume(f"a {flags}"), ["done"])
                self.assertEqual(self.resume(f"a {flags}"), ["skipped"])

    def test_results_older_than_their_frame_are_made_again(self):
        frame = self.frame("a")
        self.resume("a")
        os.utime(frame / "event.0.dump", (time.time() + 60, time.time() + 60))
        self.assertEqual(self.resume("a"), ["done"])
