"""Parse the arguments. Each command's module is imported only when it runs, so --help is quick."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from calipers.errors import InputError

_DATA_HELP = "%s, as a folder or a CSV of image,mask,group"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="calipers",
        description="Tumour volumes, lesion counts and cell counts, with intervals. For research, not diagnosis.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser(
        "init",
        help="make a project folder",
        description="Make a project folder. With no data, all three tasks run on phantoms.",
    )
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument(
        "--preset",
        choices=("paper", "demo"),
        help="paper: the published sizes, the default with data. demo: minutes on a laptop, the default without",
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

    predict = commands.add_parser(
        "predict", help="measure scans or micrographs", description="Measure scans or micrographs with a trained model."
    )
    predict.add_argument("model", type=Path, metavar="MODEL", help="a model folder, such as models/tumour")
    predict.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="files or folders")
    predict.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    predict.add_argument("--confidence", type=float, help="one that the model is calibrated at, such as 0.9")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return int(import_module(f"calipers.cli.{arguments.command}").run(arguments))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"error: {error}; check the path, its permissions and the free space", file=sys.stderr)
    return 1
