"""`calipers init`."""

import argparse
import shlex

from calipers.project.create import create_project
from calipers.project.presets import render_params
from calipers.settings.params import TASKS

_NEXT_STEPS = """\
Made {folder} with the {preset} preset. Its settings are in params.yaml. Next:

  cd {folder}
  git add -A && git commit -m "Start a calipers project"
  snakemake --cores all --resources gpu=1    # or: dvc repro

Then open results/report.html. Commit again, and `dvc metrics diff` shows what later changes do."""


def run(arguments: argparse.Namespace) -> int:
    data = {task: getattr(arguments, task) for task in TASKS if getattr(arguments, task)}
    preset = arguments.preset or ("best" if data else "demo")
    create_project(arguments.folder, render_params(preset, data, arguments.overrides))
    print(_NEXT_STEPS.format(folder=shlex.quote(str(arguments.folder)), preset=preset))
    return 0
