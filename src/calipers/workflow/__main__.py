"""`python -m calipers.workflow STAGE [--part N] [--force]`: what a Snakemake rule runs.

`dvc repro` would hold the project's lock for the whole stage, and so keep stages from running side by side.
"""

import argparse
import os
import subprocess
import sys
from contextlib import ExitStack

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.stage import PipelineStage

from calipers.errors import exit_status
from calipers.workflow.gpus import own_gpu
from calipers.workflow.record import record


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m calipers.workflow")
    parser.add_argument("stage")
    parser.add_argument("--force", action="store_true", help="run the stage even if DVC has its outputs")
    parser.add_argument("--part", type=int, help="train just this fold or member, as far as its last checkpoint")
    arguments = parser.parse_args()
    sys.exit(exit_status(lambda: _run(arguments.stage, arguments.part, arguments.force)))


def _run(name: str, part: int | None, force: bool) -> int:
    with Repo(_wait_for_lock=True) as repo:
        with repo.lock:
            stage = repo.stage.load_one(name=name)
            restored = not force and _restore(repo, stage)
        if restored:
            print(f"{name}: its inputs were seen before, so its outputs come from DVC's cache")
        elif status := _execute(stage, part):
            return status
        if part is None:
            with repo.lock:
                record(stage)
    return 0


def _execute(stage: PipelineStage, part: int | None) -> int:
    command = stage.cmd if part is None else f"{stage.cmd} --part {part}"
    with ExitStack() as claims:
        variables = claims.enter_context(own_gpu()) if (stage.meta or {}).get("gpu") else {}
        return subprocess.run(command, shell=True, env=os.environ | variables, check=False).returncode


def _restore(repo: Repo, stage: PipelineStage) -> bool:
    try:
        # The run cache holds no stage whose outputs persist, but dvc.lock may still describe it.
        described = all(out.use_cache for out in stage.outs) and not (stage.changed_stage() or stage.changed_deps())
        if described and stage.outs_cached():  # In a new clone they aren't, and a checkout only warns
            stage.checkout(force=True)
        else:
            repo.stage_cache.restore(stage)
    except DvcException, FileNotFoundError:
        return False
    return True


if __name__ == "__main__":
    main()
