"""Restore a stage from DVC's cache, or run it; then record it.

`dvc repro` would hold the project's lock for the whole stage, and so keep stages from running side by side.
"""

import os
import subprocess
from contextlib import ExitStack

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.stage import PipelineStage

from calipers.workflow.gpus import own_gpu
from calipers.workflow.record import record


def run_job(name: str, part: int | None, force: bool) -> int:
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
