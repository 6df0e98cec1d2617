"""DVC's graph of stages, in the terms that a Snakemake rule needs."""

import re
from dataclasses import dataclass

from dvc.repo import Repo
from dvc.stage import PipelineStage

from calipers.errors import InputError


@dataclass(frozen=True)
class Stage:
    name: str
    outputs: list[str]
    needs: list[str]  # The stages whose outputs it reads
    changed: bool  # Since dvc.lock recorded it
    threads: int
    gpu: int
    checks_input: bool

    @property
    def rule(self) -> str:
        """`train_cells@distance` is the rule `train_cells_distance`."""
        return re.sub(r"\W", "_", self.name)


def read_graph() -> dict[str, Stage]:
    """By name."""
    with Repo(_wait_for_lock=True) as repo, repo.lock:
        stages = {stage.name: _describe(repo, stage) for stage in repo.index.stages if isinstance(stage, PipelineStage)}
    if len({stage.rule for stage in stages.values()}) < len(stages):
        raise InputError("params.yaml: two rows give their rules the same name; rename one")
    return stages


def _changed(stage: PipelineStage) -> bool:
    try:
        return bool(stage.changed())
    except FileNotFoundError:  # A link to a file that has gone; the stage will name it
        return True


def _describe(repo: Repo, stage: PipelineStage) -> Stage:
    meta = stage.meta or {}
    return Stage(
        name=stage.name,
        outputs=[out.def_path for out in stage.outs],
        needs=[above.name for above in repo.index.graph.successors(stage) if isinstance(above, PipelineStage)],
        changed=_changed(stage),
        threads=meta.get("threads", 1),
        gpu=meta.get("gpu", 0),
        checks_input=meta.get("checks_input", False),
    )
