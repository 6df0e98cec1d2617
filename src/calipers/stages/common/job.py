"""One run of a stage: its settings, and where its files lie in the project folder."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from calipers.settings.methods import PLAIN_MASK, Recipe
from calipers.settings.networks import Optimisation
from calipers.settings.params import Params
from calipers.settings.tasks import Task, TaskName


@dataclass(frozen=True)
class Job:
    params: Params
    name: TaskName
    row: str = ""
    part: int | None = None  # Of a row's trainings. The stage itself later finds its checkpoint finished

    @property
    def task(self) -> Task:
        return self.params.task(self.name)

    @property
    def threads(self) -> int:
        """Snakemake grants a job its threads through OMP_NUM_THREADS."""
        return min(self.params.threads, int(os.environ.get("OMP_NUM_THREADS", os.process_cpu_count() or 1)))

    @property
    def work(self) -> Path:
        return Path("work", self.name)

    @property
    def checkpoints(self) -> Path:
        """Not among a stage's outputs, which both tools delete before a run."""
        return self.work / "checkpoints"

    @property
    def data(self) -> Path:
        return self.task.data or self.work / "source" / "data"

    @property
    def origin(self) -> str:
        return "phantom" if self.task.data is None else "user"

    def seed(self, row: Optimisation) -> int:
        return self.params.seed if row.seed is None else row.seed

    def recipe(self, method: str) -> Recipe:
        task = self.task
        return Recipe(
            method=task.methods[method],
            prepare=task.prepare,
            confidence=task.prediction.confidence,
            draws=task.prediction.draws,
            seed=self.params.seed,
            flips=task.prediction.flips,
            deal_flips=getattr(task.prediction, "deal_flips", False),
            sequences=task.inputs,
            mask=getattr(task.prediction, "mask", PLAIN_MASK),
        )

    def network(self, row: str, fold: int | None = None) -> Path:
        """The folder of a row's main network, or of the one that didn't see `fold`."""
        return self.work / "networks" / row / ("" if fold is None else f"fold_{fold}")

    def result(self, kind: str, name: str) -> Path:
        """Under results/: `kind` is tables (a row for each case), plots or figures."""
        return Path("results", kind, self.name, name)


def start_logging(label: str) -> None:
    logging.basicConfig(format=f"%(asctime)s {label.replace('%', '%%')}: %(message)s", datefmt="%H:%M:%S", force=True)
    logging.getLogger("calipers").setLevel(logging.INFO)


def fresh(path: Path) -> Path:
    """`path`, with its folder made, ready to be written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
