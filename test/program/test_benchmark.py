"""The benchmark script, on frames made tiny. No time is judged here."""

import sys

from program import PROGRAM, SOURCE, ProgramTest

BENCHMARK = [sys.executable, SOURCE / "Standalone/benchmark.py", "--gputpc", PROGRAM, "--json", "rows.json", "--runs", "2"]
SMALL = ["--events", "8", "--frames", "3", "--simulate", "dNdEta=3", "--simulate", "us=20"]


class Benchmark(ProgramTest):
    def test_every_row_prints_what_the_program_measured(self):
        printed = self.call([*BENCHMARK, *SMALL, "--gpuType", "CPU"]).stdout
        rows = self.json("rows.json")
        self.assertEqual(len(printed.split("\n\n")[0].splitlines()), 2 + len(rows))
        self.assertIn(f"| `pbpb`, CPU | {rows['pbpb']['frames'][0]['medianMs']:,.1f} ms", printed)
        self.assertIn(f"{rows['small']['summary']['eventsPerSecond']:,.1f} a second", printed)
        self.assertRegex(printed, r"8 frames through one instance.*host \d.*device \d")
        self.assertRegex(printed, r"12 `pbpb` frames, 8 different ones, CPU, 3 in flight.*\| [\d,.]+ a second")
        self.assertIn("| findNeighbours |", printed)
        self.assertEqual([rows[name]["settings"]["dEdx"] for name in ("timeframe", "distorted")], [0, 1])
        self.assertIn("changed by: dNdEta=3 us=20", printed)
        self.assertIn("Left out, for lack of a flag: real-memory (--real)", printed)

    def test_the_goals_with_events_and_a_program_of_the_users(self):
        for seed in (1, 2):
            self.call([PROGRAM, "simulate", "tiny", f"events/{seed}", "dNdEta=3", f"seed={seed}"])
        given = ["--real", "events", "--baseline", PROGRAM, "--gpuType", "CPU"]
        printed = self.call([*BENCHMARK, *SMALL, *given, "real-memory", "real-files", "central-baseline"]).stdout
        rows = self.json("rows.json")
        self.assertRegex(printed, r"80 real events, 2 different ones.*batches of 64 .*\| 10,000 a second")
        self.assertEqual(rows["real-memory"]["frames"][0]["tracks"], 10 * rows["real-files"]["summary"]["tracks"])
        self.assertRegex(printed, r"\d times as fast")
        self.assertIn("needs --real", self.call([*BENCHMARK, "real-files"], code=2).stderr)

    def test_a_failed_row_spares_the_others(self):
        self.assertIn("central failed", self.call([*BENCHMARK, *SMALL, "--gpuType", "NONE", "central", "central-cpu"], code=1).stderr)
        self.assertEqual(list(self.json("rows.json")), ["central-cpu"])
