"""The commands `calibrate`, `qa` and `display`, to which the C++ program hands over, and the script that starts that program."""

import argparse
import os
import signal
import sys
from pathlib import Path

from . import _core
from ._calibrate.run import calibrate

BACKENDS = ("CPU", "CUDA", "HIP", "OCL", "GPU", "AUTO")

CALIBRATE_HELP = """Calibrates a TPC from its own tracks, and writes a folder for `gputpc run --calibration`.
It says what it has changed and what the data could not determine. The folder's calibration.html shows before and after.

examples:
  gputpc calibrate frame --output calibration
  gputpc calibrate frames --output calibration            from all frames in the folder `frames`
  gputpc calibrate frame --reference tracks.csv -o dir    corrects for space charge too"""

QA_HELP = """Writes a report on the quality of tracks: one HTML page that needs no network, and its numbers as JSON.
It uses the frame's labels.npy and particles.npy where they exist. All events are pooled.

examples:
  gputpc qa event tracks                                  writes qa.html and qa.json
  gputpc qa event before after --output cuts.html         overlays two runs
  gputpc qa frames tracks                                 pools all frames in the folder `frames`"""

DISPLAY_HELP = """Writes an event display: one HTML page that needs no network.

examples:
  gputpc display event tracks                             writes display.html
  gputpc display event                                    clusters only
  gputpc display frame tracks --time 2000 2500            these collision times of a continuous frame
  gputpc display digits tracks --row 3 40                 the digits of row 40 in sector 3, with their clusters"""

TRACKS_HELP = "a result's folder, or the --output folder of `gputpc run`"


def page_path(text: str) -> Path:
    if Path(text).suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError(f"{text} does not end in .html")
    return Path(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gputpc")
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, description: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
        command.add_argument("-o", "--output", type=page_path, default=f"{name}.html", metavar="FILE", help="default: %(default)s")
        return command

    fit = commands.add_parser("calibrate", description=CALIBRATE_HELP, formatter_class=argparse.RawDescriptionHelpFormatter)
    fit.add_argument("frames", type=Path, metavar="FRAME", nargs="+", help="a frame's folder, or a folder of frames")
    fit.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the calibration folder to write")
    fit.add_argument("--reference", type=Path, metavar="FILE", help="a CSV of tracks that other detectors have measured")
    fit.add_argument("--settings", type=Path, metavar="FILE", help="a JSON file of settings to start from, or an earlier result")
    fit.add_argument("--gpuType", type=str.upper, choices=BACKENDS, default="AUTO", help="default: AUTO, a GPU if there is one")
    fit.add_argument("--gpuDevice", type=int, metavar="INT", help="the device, as `gputpc devices` counts; default: the best")
    fit.add_argument("--gpuPlatform", type=int, metavar="INT", help="the OpenCL platform; default: any")
    fit.add_argument("--omp", type=int, metavar="INT", help="CPU threads; default: all cores")

    qa = add_command("qa", QA_HELP)
    qa.add_argument("frame", type=Path, metavar="FRAME", help="a frame's folder, or a folder of frames")
    qa.add_argument("tracks", type=Path, metavar="TRACKS", nargs="+", help=TRACKS_HELP)

    display = add_command("display", DISPLAY_HELP)
    display.add_argument("frame", type=Path, metavar="FRAME", help="a frame's folder")
    display.add_argument("tracks", type=Path, metavar="TRACKS", nargs="?", help=TRACKS_HELP)
    display.add_argument("--event", type=int, metavar="NUMBER", help="of a frame with numbered events; default: the first")
    display.add_argument("--time", type=float, nargs=2, metavar=("FROM", "TO"), help="collision times of a continuous frame, in time bins")
    display.add_argument(
        "--row", type=int, nargs=2, metavar=("SECTOR", "ROW"), help="show this row's digits; --time then chooses their bins"
    )
    return parser


def run_calibration(arguments: argparse.Namespace) -> str:
    where = {"backend": arguments.gpuType, "device": arguments.gpuDevice, "platform": arguments.gpuPlatform, "threads": arguments.omp}
    try:
        found = calibrate(arguments.frames, arguments.output, reference=arguments.reference, settings=arguments.settings, **where)
    except ValueError as error:
        raise _core.Error(str(error)) from error
    return f"{found}\nwrote {arguments.output}"


def run_command(arguments: argparse.Namespace) -> str:
    if arguments.command == "calibrate":
        return run_calibration(arguments)
    if arguments.command == "qa":
        from ._qa.report import write_report

        return write_report(arguments.frame, arguments.tracks, arguments.output)
    from ._display.page import write_display

    return write_display(arguments.frame, arguments.tracks, arguments.output, arguments.event, arguments.time, arguments.row)


def main() -> None:
    arguments = make_parser().parse_args()
    try:
        summary = run_command(arguments)
        sys.stdout.buffer.write(os.fsencode(summary + "\n"))  # it may name a path that is not UTF-8
    except _core.Error as error:
        sys.exit(f"gputpc: {error}")
    except OSError as error:
        sys.exit(f"gputpc: {error.filename}: {error.strerror}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def run_program() -> None:
    """Becomes the C++ program that the wheel carries, and tells it which Python has this package."""
    program = Path(_core.__file__).parent / "bin" / "gputpc"
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execve(program, [str(program), *sys.argv[1:]], {**os.environ, "GPUTPC_PYTHON": sys.executable})


if __name__ == "__main__":
    main()
