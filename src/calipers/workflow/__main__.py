"""`python -m calipers.workflow STAGE [--part N] [--force]`: what a Snakemake rule runs."""

import argparse
from importlib import import_module

from calipers.process import run_process

_JOB = "calipers.workflow.job"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m calipers.workflow")
    parser.add_argument("stage")
    parser.add_argument("--force", action="store_true", help="run the stage even if DVC has its outputs")
    parser.add_argument("--part", type=int, help="train just this fold or member, as far as its last checkpoint")
    arguments = parser.parse_args()
    run_process(_JOB, lambda: import_module(_JOB).run_job(arguments.stage, arguments.part, arguments.force))


if __name__ == "__main__":
    main()
