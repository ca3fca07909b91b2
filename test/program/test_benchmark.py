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

    def test_a_failed_row_spares_the_others(self):
        self.assertIn("central failed", self.call([*BENCHMARK, *SMALL, "--gpuType", "NONE", "central", "central-cpu"], code=1).stderr)
        self.assertEqual(list(self.json("rows.json")), ["central-cpu"])
