"""`python -m calipers.workflow STAGE [--force]`: what a Snakemake rule runs.

`dvc repro` would hold the project's lock for the whole stage, and so keep stages from running side by side.
"""

import argparse
import subprocess
import sys

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.stage import PipelineStage


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m calipers.workflow")
    parser.add_argument("stage")
    parser.add_argument("--force", action="store_true", help="run the stage even if DVC has its outputs")
    arguments = parser.parse_args()
    with Repo(_wait_for_lock=True) as repo:
        with repo.lock:
            stage = repo.stage.load_one(name=arguments.stage)
            restored = not arguments.force and _restore(repo, stage)
        if restored:
            print(f"{arguments.stage}: its inputs were seen before, so its outputs come from DVC's cache")
        elif status := subprocess.run(stage.cmd, shell=True, check=False).returncode:
            sys.exit(status)
        repo.commit(f"dvc.yaml:{arguments.stage}", force=True, relink=False)


def _restore(repo: Repo, stage: PipelineStage) -> bool:
    try:
        repo.stage_cache.restore(stage)
    except (DvcException, FileNotFoundError):
        return False
    return True


if __name__ == "__main__":
    main()
