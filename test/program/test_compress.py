"""`gputpc compress`, `gputpc decompress` and `run --compress`, and the decoder that the format's page holds."""

import hashlib
import re
import shutil

import numpy as np
from program import SOURCE, ProgramTest

CLUSTER = np.dtype([("timeAndFlags", "<u4"), ("pad", "<u2"), ("sigmaTime", "u1"), ("sigmaPad", "u1"), ("qMax", "<u2"), ("qTot", "<u2")])
STORED = SOURCE / "test/program/data/version-1.gtpc"
STORED_CLUSTERS = "dbbd96e7467a7acbe7273f32233147c6d24687b4610064c318ff84ff74607359"  # of those that were compressed


def clusters_in(dump):
    """Each with its sector and row as one number, in a fixed order."""
    data = dump.read_bytes()
    count = int.from_bytes(data[12:16], "little")
    records, in_row = np.frombuffer(data, CLUSTER, count, 16), np.frombuffer(data, "<u4", offset=16 + 12 * count)
    return sorted(zip(np.repeat(np.arange(len(in_row)), in_row).tolist(), records.tolist(), strict=True))


def decode_by_the_manual(file):
    """The same for each event."""
    decoder = {}
    exec("".join(re.findall(r"```python\n(.*?)```", (SOURCE / "docs/archive-format.md").read_text(), re.DOTALL)), decoder)
    description, events = decoder["read_file"](file.read_bytes())
    rows = len(description["detector"]["rows"])
    return [
        sorted(
            (sector * rows + c.row, (c.flags << 24 | c.time, c.pad, c.sigmaTime, c.sigmaPad, c.qMax, c.qTot))
            for sector, clusters in enumerate(event)
            for c in clusters
        )
        for event in events
    ]


class Compress(ProgramTest):
    def compressed(self, frame, flags=""):
        self.gputpc(f"compress {frame} -c --output {frame}.gtpc {flags}")
        return self.folder / f"{frame}.gtpc"

    def test_a_frame_comes_back_with_its_maps_and_gives_the_same_tracks(self):
        self.gputpc("simulate pp a us=100 kHz=40 dNdEta=10 distortion=1 dead=1")
        printed = self.gputpc("compress a -c --output a.gtpc").stdout
        self.assertRegex(printed, r"bits per cluster.*row .* sigmaTime")
        self.gputpc("decompress a.gtpc -c --output b")
        self.assertEqual(clusters_in(self.folder / "b/event.0.dump"), clusters_in(self.folder / "a/event.0.dump"))
        for key in ("correction", "deadPads"):
            np.testing.assert_array_equal(*(np.load(self.folder / name / self.json(f"{name}/frame.json")[key]) for name in "ab"))
        (self.folder / "a.gtpc").rename(self.folder / "c.gtpc")
        self.run_on_cpu("a b c.gtpc --output out")
        self.assertEqual(self.result_bytes("out/b"), self.result_bytes("out/c"))
        np.testing.assert_array_equal(self.tracks("out/a"), self.tracks("out/b"))

    def test_the_manual_is_enough_to_decode(self):
        self.frame("a")
        original = clusters_in(self.folder / "a/event.0.dump")
        self.assertEqual(decode_by_the_manual(self.compressed("a")), [original])
        reduced = self.compressed("a", "--precision reduced --force")
        self.gputpc("decompress a.gtpc -c --output b")
        self.assertEqual(decode_by_the_manual(reduced), [clusters_in(self.folder / "b/event.0.dump")])
        self.assertNotEqual(clusters_in(self.folder / "b/event.0.dump"), original)

    def test_the_stored_file_of_version_1_still_gives_its_clusters(self):
        shutil.copy(STORED, self.folder / "a.gtpc")
        self.gputpc("decompress a.gtpc -c --output b")
        restored = [clusters_in(self.folder / f"b/event.{number}.dump") for number in (3, 7)]
        self.assertEqual(hashlib.sha256(repr(restored).encode()).hexdigest(), STORED_CLUSTERS)
        self.assertEqual(decode_by_the_manual(STORED), restored)

    def test_run_adds_the_same_file_to_its_result_and_takes_it_away(self):
        self.frame("a")
        self.run_on_cpu("a --compress --precision reduced --output out")
        self.assertEqual((self.folder / "out/a/clusters.gtpc").read_bytes(), self.compressed("a", "--precision reduced").read_bytes())
        self.run_on_cpu("out/a/clusters.gtpc --output again")
        self.assertEqual(len(self.names_in("again")), 1)
        self.run_on_cpu("a --output out")
        self.assertNotIn("clusters.gtpc", self.names_in("out/a"))

    def test_damage_costs_one_block_and_is_named(self):
        self.series("a", {3: 1, 7: 2})
        file = self.compressed("a")
        data = bytearray(file.read_bytes())
        data[-5] ^= 1
        file.write_bytes(data)
        done = self.gputpc("decompress a.gtpc -c --output b", code=1)
        sector, lost = map(int, re.search(r"7.*sector (\d+) is damaged, and its (\d+) clusters", done.stderr).groups())
        original = clusters_in(self.folder / "a/event.7.dump")
        kept = [cluster for cluster in original if cluster[0] // 152 != sector]
        self.assertEqual((clusters_in(self.folder / "b/event.7.dump"), len(kept) + lost), (kept, len(original)))
        self.assertEqual(clusters_in(self.folder / "b/event.3.dump"), clusters_in(self.folder / "a/event.3.dump"))
        self.assertIn("damaged", self.run_on_cpu("a.gtpc").stderr)

    def test_a_file_with_dropped_clusters_says_so(self):
        self.frame("a")
        self.assertIn("were dropped", self.gputpc("compress a -c --output a.gtpc --dropBelowPt 0.5").stdout)
        self.assertIn("tracks below 0.5 GeV/c", self.gputpc("decompress a.gtpc -c").stderr)
        self.assertIn("tracks below 0.5 GeV/c", self.run_on_cpu("a.gtpc").stderr)

    def test_no_file_is_replaced_unasked_and_other_files_are_refused(self):
        self.frame("a")
        (self.folder / "notes").write_text("mine")
        self.assertIn("--force", self.refusal("compress a -c --output notes"))
        self.assertIn("notes", self.refusal("decompress notes -c --output b"))
        self.assertEqual((self.folder / "notes").read_text(), "mine")
        self.compressed("a")
        self.assertIn("a: ", self.refusal("decompress a.gtpc -c --output a"))
        self.assertIn("labels.npy", self.names_in("a"))
        (self.folder / "later.gtpc").write_bytes(b"\x89GTPC\r\n\x1a\2\0\0\0" + bytes(100))
        self.assertIn("version 2", self.refusal("decompress later.gtpc -c"))
