"""`calipers predict`."""

import argparse
import sys
from pathlib import Path

from calipers.errors import InputError
from calipers.imaging.files import unique_names
from calipers.models.inputs import inputs_in
from calipers.models.model import Model
from calipers.models.output_folder import OutputFolder
from calipers.networks.hardware import keep_freed_memory


def run(arguments: argparse.Namespace) -> int:
    keep_freed_memory()
    model = Model.load(arguments.model)
    confidence = model.check_confidence(arguments.confidence)
    files: dict[Path, Path] = {}
    failures = 0
    for given in arguments.inputs:
        try:
            files |= {path.resolve(): path for path in inputs_in(given, model.card.task)}
        except InputError as error:
            failures += _report(error)
    paths = list(files.values())
    out, measured = OutputFolder(arguments.out), 0
    for path, case in zip(paths, unique_names(paths), strict=True):
        try:
            out.require_free(case)
            result = model.predict(path, confidence)
        except InputError as error:
            failures += _report(error)
            continue
        out.add(case, result)
        measured += 1
        interval = f"{confidence:.0%} interval {result.lower:.1f} to {result.upper:.1f}"
        print(f"{case}: {result.estimate:.1f} {result.unit} ({interval}){' - review' if result.review else ''}")
    if measured:
        print(f"Wrote {out.table}")
    return 1 if failures else 0


def _report(error: InputError) -> int:
    print(f"error: {error}", file=sys.stderr)
    return 1
