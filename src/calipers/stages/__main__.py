"""`python -m calipers.stages STAGE [TASK [ROW]] [--part N]`: run one stage in a project folder."""

import argparse
import sys
from functools import partial
from importlib import import_module

from calipers.errors import InputError
from calipers.process import let_idle_threads_sleep, run_process
from calipers.settings.params import TASKS, load_params
from calipers.stages.common.job import Job, start_logging


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m calipers.stages", description="Run one stage of dvc.yaml.")
    parser.add_argument("stage")
    parser.add_argument("task", nargs="?", choices=TASKS)
    parser.add_argument("row", nargs="?", default="")
    parser.add_argument("--part", type=int, help="train just this fold or member, as far as its last checkpoint")
    arguments = parser.parse_args()
    start_logging(" ".join(sys.argv[1:]))
    if arguments.stage not in ("train", "arm"):  # Their many small steps would wait for threads to wake
        let_idle_threads_sleep()
    run = partial(run_stage, arguments.stage, arguments.task, arguments.row, arguments.part)
    run_process(f"calipers.stages.{arguments.stage}", run)


def run_stage(stage: str, task: str | None = None, row: str = "", part: int | None = None) -> None:
    params = load_params()
    run = import_module(f"calipers.stages.{stage}").run
    name = next((name for name in TASKS if name == task), None)
    if name is None:
        run(params)
        return
    run(Job(params, name, row, part))
    # DVC records parameters after a stage, and would file this output under the new values.
    now = load_params()
    if (now.seed, now.task(name)) != (params.seed, params.task(name)):
        raise InputError(f"params.yaml: the {name} settings changed while this stage ran; run the pipeline again")


if __name__ == "__main__":
    main()
