"""`gputpc run` on good input."""

import os
import pty
import statistics
import subprocess

import numpy as np
from program import PATIENCE, PROGRAM, ProgramTest


class Results(ProgramTest):
    def test_tracks_are_those_of_the_simulated_particles(self):
        frame = self.frame("a")
        printed = self.gputpc("run a --output out").stdout
        tracks, hits, labels = self.tracks("out/a"), np.load(self.folder / "out/a/hits.npy"), np.load(frame / "labels.npy")[:, 0]
        particles = np.load(frame / "particles.npy")
        found = {statistics.mode(labels[hits[track["firstHit"] :][: track["nHits"]]]) for track in tracks}
        pt = np.hypot(particles["px"], particles["py"])
        easy = np.flatnonzero((particles["primary"] == 1) & (abs(particles["eta"]) < 1) & (pt > 0.2))
        self.assertGreater(len(easy), 3)
        self.assertLessEqual(len(set(easy) - found), 1)
        self.assertRegex(printed, r"Running on (CPU|CUDA|HIP|OCL).*chosen by AUTO")
        self.assertEqual("Running on CPU" in printed, "AUTO takes the CPU: CUDA is unavailable" in printed)
        self.assertRegex(printed, rf"a: {len(tracks)} tracks from {len(labels)} clusters in [\d.]+ ms, [\d.]+ M clusters/s")

    def test_without_output_nothing_is_written_and_it_says_so(self):
        self.frame("a")
        self.assertIn("no tracks are written", self.run_on_cpu("-e a").stdout)
        self.assertEqual(self.names_in("."), ["a"])

    def test_first_event_and_count_go_by_the_events_numbers(self):
        self.series("a", {2: 1, 3: 2, 10: 3, 11: 1})
        self.run_on_cpu("-e a -s 3 -n 2 --output out")
        self.run_on_cpu("a-3 --output alone")
        self.assertEqual(self.names_in("out/a"), ["10", "3"])
        self.assertEqual(self.result_bytes("out/a/10"), self.result_bytes("alone/a-3"))
        self.assertIn("the last is 11", self.refusal("run -c a -s 12", code=1))

    def test_a_csv_is_parted_into_its_events(self):
        frame = self.frame("a")
        self.describe(frame, clusters="points.csv", bz=0)
        rows = [row["x"] for row in self.json(frame / "frame.json")["detector"]["rows"]]
        cos, sin = np.cos(np.pi / 18), np.sin(np.pi / 18)
        points = [f"{event},{x * cos},{x * sin},{x * slope}" for x in rows for event, slope in ((7, 0.2), (4, -0.5))]
        (frame / "points.csv").write_text("\n".join(["event,x,y,z", *points]))
        self.run_on_cpu("a --output out")
        np.testing.assert_allclose(self.tracks("out/a/7")["tgl"], [0.2], atol=0.01)
        np.testing.assert_allclose(self.tracks("out/a/4")["tgl"], [-0.5], atol=0.01)

    def test_overlapping_events_give_the_bytes_of_single_runs(self):
        self.series("a", {number: 1 + number % 3 for number in range(9)})
        printed = self.run_on_cpu("a --instances 3 --output out --report report.json").stdout
        self.run_on_cpu("a-1 a-2 a-3 --runsInit 1 --output alone")
        for number in range(9):
            self.assertEqual(self.result_bytes(f"out/a/{number}"), self.result_bytes(f"alone/a-{1 + number % 3}"))
        report = self.json("report.json")
        summary = report["summary"]
        self.assertEqual([entry["event"] for entry in report["frames"]], list(range(9)))
        self.assertAlmostEqual(summary["eventsPerSecond"] * summary["seconds"], 9)
        self.assertAlmostEqual(summary["clustersPerSecond"] * summary["seconds"], sum(entry["clusters"] for entry in report["frames"]))
        self.assertRegex(printed, r"9 events done.*sustained [\d.]+ events/s")

    def test_small_events_go_in_batches_and_a_bad_one_fails_alone(self):
        series = self.series("s", {number: number % 3 + 1 for number in range(9)})
        (series / "event.4.dump").unlink()
        (series / "event.4.dump").write_bytes(b"broken")
        self.describe(self.frame("other"), bz=2)
        for name, flags in {"alone": "--omp 1 --batch 1", "together": "--omp 3"}.items():
            self.gputpc(f"run s other -c --output {name} --report {name}.json {flags}", code=1)
        events = self.json("together.json")["frames"]
        self.assertEqual([event.get("event") for event in events if event["status"] == "failed"], [4])
        self.assertGreater(events[0]["batch"], 1)
        self.assertNotIn("batch", events[-1])
        self.assertFalse(any("batch" in event for event in self.json("alone.json")["frames"]))
        files = [file.relative_to(self.folder / "alone") for file in (self.folder / "alone").rglob("*.npy")]
        self.assertEqual(len(files), 9 * 3)
        for file in files:
            self.assertEqual((self.folder / "together" / file).read_bytes(), (self.folder / "alone" / file).read_bytes(), file)

    def test_frames_with_one_folder_name_keep_their_own_results(self):
        self.frame("monday/run", seed=1)
        self.frame("tuesday/run", seed=2)
        self.run_on_cpu("monday/run tuesday/run --output out")
        self.assertNotEqual(self.result_bytes("out/monday-run"), self.result_bytes("out/tuesday-run"))

    def test_flags_win_over_the_settings_file(self):
        self.frame("a")
        (self.folder / "settings.json").write_text('{"dEdx": 0, "mass": 0.5}')
        self.run_on_cpu("a --output default")
        self.run_on_cpu("a --mass 0.25 --settings settings.json --output changed")
        settings = self.json("changed/a/result.json")["settings"]
        self.assertEqual((settings["dEdx"], settings["mass"]), (0, 0.25))
        self.assertTrue(self.tracks("default/a")["dEdx"].any())
        self.assertFalse(self.tracks("changed/a")["dEdx"].any())


class Measurements(ProgramTest):
    def test_report_gives_the_median_of_the_timed_runs(self):
        self.frame("a")
        self.run_on_cpu("a --runs 4 --runsInit 2 --memSize 1.5GB --output out --report logs/report.json")
        (entry,) = self.json("logs/report.json")["frames"]
        self.assertEqual(len(entry["runsMs"]), 4)
        self.assertAlmostEqual(entry["medianMs"], statistics.median(entry["runsMs"]))
        self.assertEqual((entry["backend"], entry["tracks"]), ("CPU", len(self.tracks("out/a"))))
        self.assertTrue(0 < entry["peakDeviceBytes"] <= 1.5e9)

    def test_debug_gives_the_time_of_each_kernel(self):
        self.frame("a")
        printed = self.run_on_cpu("a --debug 1 --report report.json").stdout
        kernels = self.json("report.json")["frames"][0]["kernels"]
        self.assertTrue(any(kernel["name"] == "findNeighbours" and kernel["milliseconds"] > 0 for kernel in kernels))
        for kernel in kernels:
            self.assertIn(kernel["name"], printed)

    def test_a_terminal_shows_progress_and_time_left(self):
        self.series("a", dict.fromkeys(range(4), 1))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        command = [PROGRAM, "run", "-c", "a"]
        log = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=terminal, timeout=PATIENCE, check=True).stdout
        os.write(terminal, b"end")
        self.assertRegex(os.read(screen, 4096), rb"\r\x1b\[K25% done, \d+:\d\d:\d\d left")
        self.assertNotIn(b"\x1b", log)


class Refit(ProgramTest):
    def test_debug_file_holds_the_tracks_before_and_after(self):
        self.frame("a")
        self.run_on_cpu("a --output plain")
        seen = set()
        for flags in ("gpu", "trackparcov", "gpu --refitOutward", "gpu --refitResetCov 0"):
            with self.subTest(flags):
                self.run_on_cpu(f"a --output out --refitDebug --refit {flags}")
                before, after = np.load(self.folder / "out/a/refit.npy").T
                np.testing.assert_array_equal(before, self.tracks("plain/a"))
                np.testing.assert_array_equal(after, self.tracks("out/a"))
                self.assertLess(np.median(abs(after["qpt"] / before["qpt"] - 1)), 0.02)
                self.assertNotIn(after.tobytes(), seen)
                seen.add(after.tobytes())

    def test_a_later_run_leaves_no_stale_debug_file(self):
        self.frame("a")
        self.run_on_cpu("a --output out --refit gpu --refitDebug")
        self.run_on_cpu("a --output out")
        self.assertEqual(self.names_in("out/a"), ["extras.npy", "hits.npy", "result.json", "tracks.npy"])
