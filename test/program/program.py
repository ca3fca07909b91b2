"""What the end-to-end tests share: a folder to work in, small frames, and the program."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM = os.environ["GPUTPC_PROGRAM"]
SOURCE = Path(__file__).resolve().parents[2]
PATIENCE = 300  # seconds; only a hang takes so long


class ProgramTest(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    @classmethod
    def setUpClass(cls):
        cls.simulated = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, command, code=0, **options):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, errors="replace", timeout=PATIENCE, check=False, **options)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done

    def gputpc(self, arguments, code=0, **options):
        return self.call([PROGRAM, *arguments.split()], code, **options)

    def run_on_cpu(self, arguments, code=0, **options):
        return self.gputpc(f"run -c --omp 1 {arguments}", code, **options)

    def refusal(self, arguments, code=2):
        """The one line with which the program refuses."""
        lines = self.gputpc(arguments, code).stderr.splitlines()
        self.assertEqual(len(lines), 1, lines)
        return lines[0]

    def frame(self, name, seed=1):
        """A triggered event of about 30 primaries."""
        original = self.simulated / str(seed)
        if not original.exists():
            self.call([PROGRAM, "simulate", "tiny", original, "dNdEta=8", f"seed={seed}"])
        return shutil.copytree(original, self.folder / name)

    def series(self, name, seed_of_event):
        """A frame of numbered dumps."""
        folder = self.frame(name)
        (folder / "event.0.dump").unlink()
        self.describe(folder, clusters="event.{}.dump")
        dumps = {seed: self.frame(f"{name}-{seed}", seed) / "event.0.dump" for seed in set(seed_of_event.values())}
        for number, seed in seed_of_event.items():
            (folder / f"event.{number}.dump").symlink_to(dumps[seed])
        return folder

    def describe(self, frame, **changes):
        (frame / "frame.json").write_text(json.dumps(self.json(frame / "frame.json") | changes))

    def json(self, file):
        return json.loads((self.folder / file).read_text())

    def tracks(self, result):
        return np.load(self.folder / result / "tracks.npy")

    def result_bytes(self, result):
        return [(self.folder / result / name).read_bytes() for name in ("tracks.npy", "hits.npy")]

    def names_in(self, folder):
        return sorted(path.name for path in (self.folder / folder).iterdir())

    def statuses(self, report="report.json"):
        return [entry["status"] for entry in self.json(report)["frames"]]
