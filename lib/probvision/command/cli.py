"""The `probvision` command. Its imports are lazy, so that `--help` is quick."""

import argparse
import io
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

lazy from tqdm import tqdm

from probvision.course.workspace import (
    PACKAGE,
    CourseError,
    course_folder,
    find_notebooks,
    installed_folder,
    outside_package,
    working_folder,
)
lazy from probvision.command import notebooks
lazy from probvision.command.batch import for_each
lazy from probvision.command.notebooks import save_key_figure
lazy from probvision.command.report import export, export_custom
lazy from probvision.command.teaching.gradebook import Outcome, write_gradebook
lazy from probvision.command.teaching.handout import write_copy
lazy from probvision.command.teaching.marking import Marks, mark, submissions
lazy from probvision.command.teaching.nbgrader_source import write_source
lazy from probvision.command.training.face_training import train_faces
lazy from probvision.command.training.landmark_training import train_landmarks
lazy from probvision.command.training.skin_training import train_skin
lazy from probvision.io import read_frames
lazy from probvision.tracking.export import csv_lines, track_file

Arguments = argparse.Namespace

# Exit statuses. argparse takes 2 for a wrong command line.
FAILED = 1
NOT_ALL_PASSED = 3
INTERRUPTED = 128 + signal.SIGINT  # as a shell reports it

# Windows redirects output in a code page that has no σ. Write its escape, and do not fail.
UNENCODABLE = "backslashreplace"

# nbconvert's own HTML page fetches MathJax from the web, and its sanitiser prints most tags as
# text. These options hand that menu item to the reports' layout, which has its own sanitiser.
HTML_AS_REPORT = (
    "--HTMLExporter.filters=saved_page=probvision.command.menu.saved_page",
    f"--HTMLExporter.template_file={PACKAGE / 'command/report/templates/saved.html.j2'}",
    "--SlidesExporter.template_file=index.html.j2",  # It would inherit the line above.
)


def _new(args: Arguments) -> None:
    """Write your own copy of the notebooks into a new folder."""
    write_copy(args.folder, args.only, solutions=not args.without_solutions)
    print(f"Wrote {args.folder}. Go into that folder and run: probvision lab")


def _nbgrader(args: Arguments) -> None:
    """Write the notebooks into a new folder as the source of an nbgrader course."""
    write_source(args.folder, args.only)
    print(f"Wrote {args.folder}. Go into that folder and run: nbgrader generate_assignment NAME")


def _check(args: Arguments) -> None:
    """Run copies of the notebooks and projects, and list which exercises pass."""
    paths = submissions(args.files)
    if args.out:  # Fail now, not after minutes of running.
        outside_package(args.out).mkdir(parents=True, exist_ok=True)
    outcomes: dict[Path, Outcome] = dict.fromkeys(paths, "")

    def table(path: Path) -> str:
        try:
            marks = mark(path, args.timeout)
        except (CourseError, OSError) as error:
            outcomes[path] = str(error)
            raise
        outcomes[path] = marks
        return f"{path}: " + "\n".join(marks.lines())

    failure = None
    try:
        _print_all(for_each(paths, table))
    except CourseError as error:  # The other files' marks are still written.
        failure = error
    if args.out:
        _print_all(write_gradebook(outcomes, args.out))
    if failure:
        raise failure
    marked = [marks for marks in outcomes.values() if isinstance(marks, Marks)]
    if any(marks.passed < len(marks.verdicts) for marks in marked):
        raise SystemExit(NOT_ALL_PASSED)


def _lab(args: Arguments) -> None:
    """Open the notebooks in JupyterLab. Other options go to JupyterLab."""
    start = "--LabApp.default_url=/lab/tree/notebooks"
    folder = outside_package(course_folder())
    _become("jupyterlab", start, *HTML_AS_REPORT, *args.others, folder=folder)


def _report(args: Arguments) -> None:
    """Run notebooks and export them as HTML."""
    paths = find_notebooks(args.notebooks)
    out = outside_package(args.out or working_folder() / "reports")
    if not args.set:
        _run(paths, export(paths, out))
    elif len(paths) == 1:
        _run(paths, for_each(paths, lambda path: export_custom(path, out, dict(args.set))))
    else:
        raise CourseError("--set needs one notebook, as in: report 05 --set photo=me.jpg")


def _refresh(args: Arguments) -> None:
    """Run notebooks and store their outputs in them."""
    paths = [outside_package(path) for path in find_notebooks(args.notebooks)]
    _run(paths, for_each(paths, notebooks.refresh))


def _figures(args: Arguments) -> None:
    """Copy each notebook's key figure into figures/."""
    for path in find_notebooks(args.notebooks):
        print(save_key_figure(path, outside_package(working_folder() / "figures")))


def _track(args: Arguments) -> None:
    """Follow a target through a video, a GIF or a folder of numbered pictures."""
    result = track_file(args.clip, args.box, csv=args.csv, video=args.video)
    if args.csv is None:
        times = result.times(read_frames(args.clip).rate)
        sys.stdout.writelines(csv_lines(zip(result.boxes, result.lost, times, strict=True)))


def _train(args: Arguments) -> None:
    """Train one of the shipped models again, on the public data sets."""
    if args.out is None and installed_folder() == PACKAGE:
        raise CourseError("The installed model is never replaced. Name a file with --out FILE.")
    trainer = {"skin": train_skin, "faces": train_faces, "landmarks": train_landmarks}[args.model]
    out = None if args.out is None else outside_package(args.out)
    print(f"Wrote {trainer(args.data, out)}")


def _test(args: Arguments) -> None:
    """Run the tests. Other options go to pytest."""
    # One more than the cores, since a worker often waits for a kernel or a browser.
    workers = min((os.process_cpu_count() or 1) + 1, 4)
    sharing = [f"--numprocesses={workers}", "--dist=worksteal"]
    _become("pytest", *sharing, *args.others, folder=_checkout())


def _bench(args: Arguments) -> None:
    """Measure speed and memory beside other libraries."""
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]  # Measure what a user gets by default.
    _become("tests.benchmarks", *args.names, folder=_checkout())


def _evaluate(args: Arguments) -> None:
    """Measure accuracy on the public data sets."""
    _become("tests.evaluation", str(args.data.resolve()), *args.names, folder=_checkout())


def _run(paths: Sequence[Path], messages: Iterable[str]) -> None:
    print("Running", ", ".join(path.stem for path in paths), flush=True)
    _print_all(messages)


def _print_all(messages: Iterable[str]) -> None:
    """Print each message as it arrives, above any progress bars."""
    # A progress bar that has closed can leave the cursor at the far right.
    to_margin = "\r" if sys.stdout.isatty() else ""
    for message in messages:
        tqdm.write(to_margin + message)
        sys.stdout.flush()


def _checkout() -> Path:
    if not (course_folder() / "tests").is_dir() or find_spec("pytest") is None:
        install = 'pip install --prefer-binary -c constraints.txt -e ".[dev]"'
        raise CourseError(f"This needs a checkout of the course, and: {install}")
    return course_folder()


def _become(module: str, *arguments: str, folder: Path) -> None:
    """Run a module in another process, and exit as it does."""
    command = [sys.executable, "-m", module, *arguments]
    encoding = os.getenv("PYTHONIOENCODING", "").partition(":")[0]  # Empty means the default.
    environment = os.environ | {"PYTHONIOENCODING": f"{encoding}:{UNENCODABLE}"}
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches it too, and it decides.
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    raise SystemExit(process.returncode)


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def _box(text: str) -> tuple[float, float, float, float]:
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected four numbers, not {text!r}") from None
    return x, y, width, height


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a positive number, not {text!r}")


def _folder(text: str) -> Path:
    if not text or not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return Path(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("probvision", description="Probabilistic Models for Vision")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(job: Callable[[Arguments], None]) -> argparse.ArgumentParser:
        """Add the command that a function carries out. Its docstring is the help."""
        name = job.__name__.removeprefix("_")
        subparser = commands.add_parser(name, help=job.__doc__, description=job.__doc__)
        subparser.set_defaults(job=job)
        return subparser

    new = command(_new)
    _add_new_folder(new)
    new.add_argument("--without-solutions", action="store_true", help="a handout for a class")

    command(_lab)

    check = command(_check)
    check.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="NOTEBOOK",
        help="an .ipynb file, or a folder of them",
    )
    check.add_argument("--out", type=Path, metavar="DIR", help="write marks.csv and feedback/ here")
    check.add_argument(
        "--timeout", type=_seconds, default=60, metavar="SECONDS", help="per cell (default: 60)"
    )
    check.epilog = "Exit status: 0 if all pass, 3 if some do not, 1 if a file cannot be run."

    _add_new_folder(command(_nbgrader))

    report = command(_report)
    _add_notebooks(report)
    report.add_argument(
        "--set",
        action="append",
        type=_setting,
        metavar="NAME=VALUE",
        help="change a parameter of one notebook, and write NN_name-custom.html",
    )
    report.add_argument("--out", type=Path, metavar="DIR", help="default: reports/")

    _add_notebooks(command(_refresh))
    _add_notebooks(command(_figures))

    track = command(_track)
    track.add_argument("clip", type=Path, metavar="CLIP")
    track.add_argument(
        "box", type=_box, metavar="X,Y,W,H", help="the target's left, top and size in frame 0"
    )
    track.add_argument("--csv", type=Path, metavar="FILE", help="default: standard output")
    track.add_argument("--video", type=Path, metavar="FILE", help="an annotated .mp4 to write")

    train = command(_train)
    train.add_argument("model", choices=["skin", "faces", "landmarks"])
    train.add_argument("data", type=_folder, metavar="DATA", help="the public data sets")
    train.add_argument("--out", type=Path, metavar="FILE", help="default: a checkout's model")

    command(_test)

    bench = command(_bench)
    bench.add_argument("names", nargs="*", metavar="NAME", help="default: all")

    evaluate = command(_evaluate)
    evaluate.add_argument("data", type=_folder, metavar="DATA", help="the public data sets")
    evaluate.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    return parser


def _add_new_folder(command: argparse.ArgumentParser) -> None:
    command.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    command.add_argument(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        metavar="NOTEBOOK",
        help="a number such as 05, or p1 for a project (default: the whole course)",
    )


def _add_notebooks(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "notebooks",
        nargs="*",
        metavar="NOTEBOOK",
        help="a number such as 05, p1 for a project, or an .ipynb file (default: the whole course)",
    )


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. A problem that the user can put right gets one line, not a traceback.

    Parameters
    ----------
    argv : sequence of str, optional
        What follows `probvision`. By default, this process's arguments.

    Returns
    -------
    int
        The exit status.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=UNENCODABLE)
    parser = _parser()
    args, others = parser.parse_known_args(argv)
    if others and args.job not in (_lab, _test):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    args.others = others
    try:
        args.job(args)
    except (CourseError, OSError, ValueError) as error:
        print(f"probvision: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("probvision: interrupted", file=sys.stderr)
        return INTERRUPTED
    return 0
