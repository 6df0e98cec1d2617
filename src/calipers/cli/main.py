"""Parse the arguments. Each command's module is imported only when it runs, so --help is quick."""

import argparse
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from calipers import __version__
from calipers.errors import exit_status
from calipers.process import let_idle_threads_sleep, run_process

_DATA_HELP = "%s, as a folder or a CSV of image,mask,group"
_MODEL_HELP = "a model folder, such as models/tumour; or nuclei, the model that comes with calipers"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="calipers",
        description="Tumour volumes, lesion counts and cell counts, with intervals. For research, not diagnosis.",
    )
    parser.add_argument("--version", action="version", version=f"calipers {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser(
        "init",
        help="make a project folder",
        description="Make a project folder. With no data, all three tasks run on phantoms.",
    )
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument(
        "--preset",
        choices=("best", "paper", "demo"),
        help="best: fitted to your data and hardware, the default with data. paper: the published methods, for a GPU. "
        "demo: minutes on phantoms, the default without data",
    )
    init.add_argument("--tumour", type=Path, metavar="DATA", help=_DATA_HELP % "FLAIR scans with tumour masks")
    init.add_argument("--cells", type=Path, metavar="DATA", help=_DATA_HELP % "micrographs with nucleus masks")
    init.add_argument("--lesions", type=Path, metavar="DATA", help=_DATA_HELP % "FLAIR scans with lesion masks")
    init.add_argument(
        "--set",
        dest="overrides",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, as in tumour.training.epochs=5",
    )

    fetch = commands.add_parser(
        "fetch",
        help="download an open data set",
        description="Download, verify and unpack an open set of labelled nuclei. BraTS and WMH need registration.",
    )
    fetch.add_argument("name", choices=("tnbc", "dsb2018"))
    fetch.add_argument("--out", type=Path, metavar="DIR", help="a new folder; data/<name> by default")
    fetch.add_argument("--url", help="a mirror of the archive, which must have the same checksum")

    check = commands.add_parser(
        "check",
        help="list what a data folder holds, and every problem",
        description="Read every case as the pipeline would. The exit status is 1 if there is any problem.",
    )
    check.add_argument("data", type=Path, metavar="DATA", help="a folder, or a CSV of image,mask,group")
    check.add_argument("--task", required=True, choices=("tumour", "cells", "lesions"))
    check.add_argument(
        "--sequences", nargs="+", default=["flair"], choices=("flair", "t1", "t1ce", "t2"), help="for tumours"
    )

    predict = commands.add_parser(
        "predict", help="measure scans or micrographs", description="Measure scans or micrographs with a trained model."
    )
    predict.add_argument("model", type=Path, metavar="MODEL", help=_MODEL_HELP)
    predict.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="files or folders")
    predict.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    predict.add_argument("--confidence", type=float, help="of the intervals, such as 0.8; the model's own by default")
    predict.add_argument(
        "--missed-share", type=float, metavar="SHARE", help="of a tumour, that its outer mask may miss on average"
    )

    calibrate = commands.add_parser(
        "calibrate",
        help="make a model's intervals hold at your site",
        description="Fit a model's intervals to your own cases, without retraining. 90% needs 9 independent cases.",
    )
    calibrate.add_argument("model", type=Path, metavar="MODEL", help=_MODEL_HELP)
    calibrate.add_argument(
        "data", type=Path, metavar="DATA", help="a folder or a CSV of cases with masks, or a CSV of image,truth"
    )
    calibrate.add_argument("--out", type=Path, required=True, metavar="MODEL2", help="the new model folder")
    return parser


def _parse(argv: Sequence[str] | None) -> tuple[str, Callable[[], int]]:
    """The command's module, which is slow to import, and the call that runs it."""
    arguments = _parser().parse_args(argv)
    module = f"calipers.cli.{arguments.command}"
    return module, lambda: import_module(module).run(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command within this process."""
    return exit_status(_parse(argv)[1])


def command() -> NoReturn:
    let_idle_threads_sleep()
    run_process(*_parse(None))
