#!/usr/bin/env python3
"""Repeats the speed and memory figures of docs/results.md, and prints them as Markdown.

Frames are simulated once and kept in --work. A row that fails is reported, and the others are still measured.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import median
from typing import Any

Report = dict[str, Any]
LineWatcher = Callable[[int], None]

WITHOUT_DEDX = ("--dEdx", "0")  # as in O2's figures
CLUSTERS_ONLY = ("--clustersOnly", "1")
CHANGING_FRAMES = [f"pbpb us={us} seed={us}" for us in (300, 60, 400, 140, 220, 100, 340, 180)]
COMPRESS = ("--compress", "--precision", "reduced")


@dataclass
class Result:
    work: str
    measured: str
    report: Report
    o2: str = ""
    below: str = ""  # a table of its own


class Bench:
    """Simulates frames and runs the program on them."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.scratch: Path = args.work / "gputpc-scratch"

    def frame(self, recipe: str, by_baseline: bool = False) -> Path:
        case, *changes = recipe.split()
        changes += self.args.simulate
        folder: Path = self.args.work / "_".join([case, *changes, *["baseline"] * by_baseline])
        if not (folder / "frame.json").exists():
            program = self.args.baseline if by_baseline else self.args.gputpc
            subprocess.run([program, "simulate", case, folder, *changes], check=True, stdout=sys.stderr)
        return folder

    def frames(self, recipes: list[str]) -> list[Path]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self.frame, recipes))

    def series(self, recipes: list[str]) -> Path:
        """One frame whose events are links to those of the recipes, which are all triggered."""
        frames = self.frames(recipes)
        folder = self.scratch / "series"
        folder.mkdir()
        description = json.loads((frames[0] / "frame.json").read_text())
        (folder / "frame.json").write_text(json.dumps({**description, "clusters": "event.{}.dump"}))
        for number, frame in enumerate(frames):
            (folder / f"event.{number}.dump").symlink_to(frame.resolve() / "event.0.dump")
        return folder

    def recalibrated(self, frames: list[Path]) -> list[Path]:
        """For each, a frame with a link to its clusters, and a drift velocity of its own."""
        folders = [self.scratch / f"frame-{number}" for number in range(len(frames))]
        for number, (frame, folder) in enumerate(zip(frames, folders, strict=True)):
            folder.mkdir()
            description = json.loads((frame / "frame.json").read_text())
            description["driftPerBin"] *= 1 + 1e-6 * number
            (folder / "frame.json").write_text(json.dumps(description))
            (folder / "event.0.dump").symlink_to(frame.resolve() / "event.0.dump")
        return folders

    def real_events(self) -> list[Path]:
        if not (found := sorted(file.parent.resolve() for file in self.args.real.glob("*/frame.json"))):
            raise FileNotFoundError(f"{self.args.real} holds no frames")
        return found

    def repeated(self, frames: list[Path], count: int) -> list[Path]:
        """Folders of links to the frames' files, in turn. The files beside the frames, such as a detector, are linked too."""
        for file in frames[0].parent.glob("*.json"):
            (self.scratch / file.name).symlink_to(file)
        folders = [self.scratch / f"frame-{number}" for number in range(count)]
        for frame, folder in zip(cycle(frames), folders):
            shutil.copytree(frame, folder, copy_function=os.symlink)
            folder.chmod(0o755)
        return folders

    def run(self, frames: list[Path], *flags: str | Path, program: str = "", after_event: LineWatcher | None = None) -> Report:
        """`after_event` gets the program's process id whenever it has finished an event."""
        report = self.scratch / "report.json"
        backend = [] if "-c" in flags else ["--gpuType", self.args.gpuType]
        command = [program or self.args.gputpc, "run", *frames, "--report", report, *backend, *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or []:
                if after_event and line.startswith("frame-"):
                    after_event(process.pid)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        parsed: Report = json.loads(report.read_text())
        return parsed

    def time(self, recipe: str, *flags: str) -> Report:
        runs = min(self.args.runs, 3) if "-c" in flags else self.args.runs
        return self.run([self.frame(recipe)], "--runs", str(runs), "--runsInit", "1", *flags)


def timing(bench: Bench, recipe: str, flags: tuple[str, ...], note: str = "", o2: str = "") -> Result:
    report = bench.time(recipe, *flags)
    frame = report["frames"][0]
    ms, size, clusters = frame["medianMs"], frame["peakDeviceBytes"], frame["clusters"]
    measured = f"{ms:,.1f} ms, {size / 1e9:.2f} GB; a cluster: {ms * 1e6 / clusters:.2f} ns, {size / clusters:.0f} bytes"
    measured += f"; {frame['tracks']:,} tracks"
    if frame["sliceBins"]:
        measured += f", slices of {frame['sliceBins']:,} bins"
    return Result(f"`{recipe}`, {frame['backend']}{note}", measured, report, o2)


def against_baseline(bench: Bench, recipe: str, threads: int) -> Result:
    """The two programs take turns, as a machine's speed drifts. The frame is the earlier one's, which both can read."""
    flags = (*WITHOUT_DEDX, "-c", "--omp", str(threads), "--runs", "1", "--runsInit", "1")
    turns = [bench.run([bench.frame(recipe, by_baseline=True)], *flags, program=program) for program in ("", bench.args.baseline) * 3]
    ours, theirs = (median(report["frames"][0]["medianMs"] for report in turns[first::2]) for first in (0, 1))
    measured = f"{theirs / ours:.2f} times as fast: {ours:,.1f} ms against {theirs:,.1f} ms"
    return Result(f"`{recipe}`, CPU, {threads} threads, against release {turns[1]['version']}", measured, turns[0])


def compression(bench: Bench, recipe: str) -> Result:
    without = bench.time(recipe, *WITHOUT_DEDX)["frames"][0]["medianMs"]
    report = bench.time(recipe, *WITHOUT_DEDX, *COMPRESS, "--output", str(bench.scratch / "tracks"))
    frame, file = report["frames"][0], next(bench.scratch.glob("tracks/*/clusters.gtpc"))
    command = [bench.args.gputpc, "decompress", file, "--gpuType", bench.args.gpuType, "--runs", str(max(bench.args.runs, 2))]
    restored = re.findall(r"in ([\d.]+) ms", subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)[0]
    measured = f"{8 * file.stat().st_size / frame['clusters']:.2f} bits a cluster; adds {frame['medianMs'] - without:,.1f} ms"
    measured += f"; restored in {float(restored):,.1f} ms"
    return Result(f"`{recipe}`, {frame['backend']}, compressed", measured, report, "adds 3,486 ms; restored in 6,988 ms")


def kernels(bench: Bench, recipe: str) -> Result:
    report = bench.time(recipe, *WITHOUT_DEDX, "--debug", "1")
    frame = report["frames"][0]
    total = sum(kernel["milliseconds"] for kernel in frame["kernels"])
    lines = [f"| kernel on `{recipe}` | step | launches | ms | % |", "|---|---|---|---|---|"]
    for kernel in sorted(frame["kernels"], key=lambda kernel: -kernel["milliseconds"]):
        ms = kernel["milliseconds"]
        lines.append(f"| {kernel['name']} | {kernel['step']} | {kernel['launches']} | {ms:.2f} | {100 * ms / total:.1f} |")
    return Result(f"`{recipe}`, {frame['backend']}, kernels one by one", f"{total:,.1f} ms", report, below="\n".join(lines))


def from_files(bench: Bench, frames: list[Path], name: str, write: bool, instances: int) -> Result:
    output = ["--output", str(bench.scratch / "tracks")] if write else []
    report = bench.run(frames, *WITHOUT_DEDX, "--instances", str(instances), *output)
    summary = report["summary"]
    work = (
        f"{summary['done']:,} {name}, of {summary['clusters'] // summary['done']:,} clusters on average, {report['frames'][0]['backend']}"
    )
    measured = f"{summary['eventsPerSecond']:,.1f} a second, {summary['clustersPerSecond'] / 1e6:,.1f} M clusters a second"
    work += f", {instances} instances"
    return Result(work + (", from file to file" if write else ", from files to memory"), measured, report)


def real_from_files(bench: Bench) -> Result:
    different = bench.real_events()
    report = bench.run(bench.repeated(different, bench.args.events), *WITHOUT_DEDX, "-c", "--omp", "16")
    work = f"{report['summary']['done']:,} real events, {len(different)} different ones, CPU, 16 threads, from files to memory"
    return Result(work, f"{report['summary']['eventsPerSecond']:,.1f} a second", report)


def from_memory(bench: Bench, frames: list[Path], events: int, name: str, in_flight: int, batch: int = 1) -> Result:
    """In batches, or else through submit and wait with a new drift velocity for each."""
    program = Path(shutil.which(bench.args.gputpc) or bench.args.gputpc).with_name("gputpc-stream")
    command = [program, bench.args.gpuType, str(in_flight), str(batch), str(events), *frames]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    work = f"{events:,} {name}, {found['different']:,} different ones, {bench.args.gpuType}, {in_flight} in flight, from memory"
    work += f", in batches of {batch}" if batch > 1 else ""
    measured = f"{events / found['seconds']:,.1f} a second, {found['clusters'] / found['seconds'] / 1e6:,.1f} M clusters a second"
    return Result(work, measured, {"frames": [found]})


def small_series(bench: Bench) -> list[Path]:
    return [bench.series([f"tiny dNdEta=15 seed={seed + 1}" for seed in range(bench.args.events)])]


def small_events(bench: Bench, write: bool) -> Result:
    return from_files(bench, small_series(bench), "different events", write, instances=8)


def sustained(bench: Bench, write: bool) -> Result:
    frames = bench.recalibrated(list(islice(cycle(bench.frames(CHANGING_FRAMES)), bench.args.frames)))
    return from_files(bench, frames, f"`pbpb` frames, {len(CHANGING_FRAMES)} different ones", write, instances=2)


def soak(bench: Bench) -> Result:
    resident: list[float] = []

    def sample(pid: int) -> None:
        if found := re.search(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            resident.append(int(found[1]) * 1024)

    def largest_in_quarters(values: list[float]) -> str:
        edges = [len(values) * quarter // 4 for quarter in range(5)]
        return ", ".join(f"{max(values[a:b]) / 1e6:.1f}" for a, b in pairwise(edges) if a < b)

    # The sizes span a factor of 100, which forces new layouts, and the drift velocity changes each time.
    kinds = bench.frames([f"tiny dNdEta={density}" for density in (500, 5, 60, 250, 15, 120, 30)])
    frames = bench.recalibrated(list(islice(cycle(kinds), bench.args.events)))
    report = bench.run(frames, "--instances", "1", after_event=sample)
    device = [event["peakDeviceBytes"] for event in report["frames"]]
    work = f"{len(device):,} frames through one instance, {report['frames'][0]['backend']}"
    return Result(work, f"most MB in each quarter: host {largest_in_quarters(resident)}; device {largest_in_quarters(device)}", report)


ROWS: dict[str, Callable[[Bench], Result]] = {
    "timeframe": partial(timing, recipe="timeframe", flags=WITHOUT_DEDX, o2="718 ms, 6.1 GB"),
    "pbpb": partial(timing, recipe="pbpb", flags=WITHOUT_DEDX, o2="138 ms, 1.1 GB"),
    "central": partial(timing, recipe="central", flags=WITHOUT_DEDX, o2="104 ms, 0.7 GB"),
    "distorted": partial(timing, recipe="timeframe distortion=1", flags=(), note=", dE/dx on", o2="1,987 ms for similar work"),
    "timeframe-2GB": partial(timing, recipe="timeframe", flags=(*WITHOUT_DEDX, "--memSize", "2GB"), note=", in 2 GB"),
    "pbpb-cpu": partial(timing, recipe="pbpb", flags=(*WITHOUT_DEDX, "-c", "--omp", "16"), note=", 16 threads", o2="3,352 ms"),
    "central-cpu": partial(timing, recipe="central", flags=(*WITHOUT_DEDX, "-c", "--omp", "1"), note=", 1 thread", o2="6,817 ms"),
    "pages": partial(timing, recipe="timeframe pages=4", flags=CLUSTERS_ONLY, note=", to clusters", o2="243 ms"),
    "pages-cpu": partial(
        timing, recipe="pbpb pages=4", flags=(*CLUSTERS_ONLY, "-c", "--omp", "16"), note=", to clusters, 16 threads", o2="3,764 ms"
    ),
    "compression": partial(compression, recipe="timeframe"),
    "chain": partial(timing, recipe="timeframe pages=4", flags=COMPRESS, note=", to tracks and the file", o2="2,112 ms uncoded, 7.8 GB"),
    "small": partial(small_events, write=False),
    "small-written": partial(small_events, write=True),
    "sustained": partial(sustained, write=False),
    "sustained-written": partial(sustained, write=True),
    "small-memory": lambda bench: from_memory(bench, small_series(bench), bench.args.events, "small events", in_flight=12),
    "stream": lambda bench: from_memory(bench, bench.frames(CHANGING_FRAMES), 4 * bench.args.frames, "`pbpb` frames", in_flight=3),
    "real-memory": lambda bench: from_memory(bench, bench.real_events(), 10 * bench.args.events, "real events", in_flight=4, batch=64),
    "real-files": real_from_files,
    "pbpb-baseline": partial(against_baseline, recipe="pbpb", threads=16),
    "central-baseline": partial(against_baseline, recipe="central", threads=1),
    "soak": soak,
    "kernels": partial(kernels, recipe="timeframe"),
    "kernels-pbpb": partial(kernels, recipe="pbpb"),
}
NEEDS = {"real-memory": "real", "real-files": "real", "pbpb-baseline": "baseline", "central-baseline": "baseline"}
GOALS = {
    "timeframe": "60 ms, 4.5 GB",
    "pbpb": "10 ms",
    "central": "4.5 ms",
    "chain": "190 ms, 7.8 GB",
    "stream": "1,000 M clusters a second",
    "timeframe-2GB": "120 ms",
    "real-memory": "10,000 a second",
    "real-files": "700 a second",
    "pbpb-baseline": "1.4 times release 0.1.0",
    "central-baseline": "1.4 times release 0.1.0",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; `goals` for those that have one; all if none is named"
    )
    parser.add_argument("--gputpc", default="build/bin/gputpc", help="the program")
    parser.add_argument("--gpuType", default="CUDA", help="the back end of all rows but those of the CPU")
    parser.add_argument("--work", type=Path, default=Path("build/benchmark"), help="where the frames are kept")
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="a folder of frames, for the rows of real events")
    parser.add_argument("--baseline", metavar="PROGRAM", help="an earlier gputpc, for the rows that compare with it")
    parser.add_argument("--runs", type=int, default=9, help="timed runs after one warm-up; at most 3 in the CPU's rows")
    parser.add_argument(
        "--events", type=int, default=1000, help="of the rows small, real-files and soak; real-memory takes ten times as many"
    )
    parser.add_argument("--frames", type=int, default=60, help="of the row sustained; stream takes four times as many")
    parser.add_argument("--simulate", action="append", default=[], metavar="NAME=VALUE", help="changes every frame, as in us=1000")
    parser.add_argument("--json", type=Path, help="also keep each row's whole report in this file")
    args = parser.parse_args()
    lacking = {row: flag for row, flag in NEEDS.items() if not getattr(args, flag)}
    for row in args.rows:
        if row not in (*ROWS, "goals") or row in lacking:
            parser.error(f"the row {row} needs --{lacking[row]}" if row in lacking else f"there is no row {row}")
    rows = dict.fromkeys(row for name in args.rows or ROWS for row in (GOALS if name == "goals" else [name]))
    args.rows, args.left_out = [row for row in rows if row not in lacking], [f"{row} (--{lacking[row]})" for row in rows if row in lacking]
    if min(args.runs, args.events, args.frames) < 1:
        parser.error("--runs, --events and --frames must be positive")
    return args


def main() -> int:
    args = parse_arguments()
    bench = Bench(args)
    results: dict[str, Result] = {}
    print("| work | gputpc | goal | O2 on an H100 and its host |\n|---|---|---|---|", flush=True)
    for row in args.rows:
        try:
            bench.scratch.mkdir(parents=True, exist_ok=True)
            result = results[row] = ROWS[row](bench)
            print(f"| {result.work} | {result.measured} | {GOALS.get(row, '')} | {result.o2} |", flush=True)
        except (subprocess.CalledProcessError, OSError) as error:
            print(f"{row} failed: {error}", file=sys.stderr)
        finally:
            shutil.rmtree(bench.scratch, ignore_errors=True)
        if args.json:
            args.json.write_text(json.dumps({name: result.report for name, result in results.items()}))
    for result in results.values():
        if result.below:
            print(f"\n{result.below}")
    devices = {result.report["frames"][0]["device"] for result in results.values()}
    print(f"\nMeasured on: {'; '.join(sorted(devices))}")
    if args.left_out:
        print(f"Left out, for lack of a flag: {', '.join(args.left_out)}")
    if args.simulate:
        print(f"All frames were changed by: {' '.join(args.simulate)}")
    return 0 if len(results) == len(args.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
