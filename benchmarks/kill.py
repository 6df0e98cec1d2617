"""Kill a pipeline at random moments, and check that each rerun ends with the metrics of an unbroken run.

Usage: python benchmarks/kill.py DIR [--kills 20] [--tools snakemake dvc] [--set KEY=VALUE ...]

A new demo project is started and killed again and again, with each tool by SIGKILL and by Ctrl-C in turn, so that
the kills fall all along the pipeline and each rerun starts from the wreck of the last.
"""

import argparse
import os
import random
import re
import signal
import subprocess
import sys
import time
from itertools import cycle, product
from pathlib import Path

COMMANDS = {"snakemake": ["snakemake", "--cores", "all", "--resources", "gpu=1"], "dvc": ["dvc", "repro"]}


def run(tool: str, folder: Path, seconds: float | None = None, how: int = signal.SIGKILL) -> bool:
    """Whether it ended by itself."""
    with (folder.parent / f"{folder.name}.log").open("a") as log:
        start = log.tell()
        process = subprocess.Popen(COMMANDS[tool], cwd=folder, stdout=log, stderr=log, start_new_session=True)
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, how)
            process.wait()
            return False
    said = Path(log.name).read_bytes()[start:].decode()
    if status and tool == "dvc" and re.search(r"dvc\.lock'.*(validation failed|invalid|corrupted)", said):
        print("dvc: killed while it wrote dvc.lock; deleting that, as the manual says")
        (folder / "dvc.lock").unlink()
        return run(tool, folder, seconds, how)
    if status:
        sys.exit(f"{tool} failed; see {log.name}")
    return True


def metrics(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text() for path in (folder / "metrics").glob("*.json")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--tools", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--set", nargs="+", default=["seed=0"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    rng = random.Random(arguments.seed)

    def project(name: str) -> Path:
        folder = arguments.folder / name
        subprocess.run(["calipers", "init", folder, "--set", *arguments.set], check=True, stdout=subprocess.DEVNULL)
        return folder

    # A shell's background job ignores Ctrl-C, and would hand that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    unbroken, duration = arguments.folder / "unbroken", arguments.folder / "unbroken.seconds"
    if not duration.exists():
        started = time.monotonic()
        run(arguments.tools[0], project(unbroken.name))
        duration.write_text(str(time.monotonic() - started))
    share = float(duration.read_text()) / (arguments.kills + 1)
    turns = cycle(product((signal.SIGKILL, signal.SIGINT), arguments.tools))
    kills = rounds = 0
    while kills < arguments.kills:
        folder, rounds = project(f"killed_{arguments.seed}_{rounds}"), rounds + 1
        for how, tool in turns:
            if run(tool, folder, 1 + rng.uniform(0, 2 * share) if kills < arguments.kills else None, how):
                break
            kills += 1
        if metrics(folder) != metrics(unbroken):
            sys.exit(f"{folder}: its metrics differ from those of {unbroken}")
    print(f"The same metrics after {kills} kills")


if __name__ == "__main__":
    main()
