"""DVC's graph of stages, in the terms that a Snakemake rule needs."""

import re
from dataclasses import dataclass

from dvc.repo import Repo
from dvc.stage import PipelineStage

from calipers.errors import InputError


@dataclass(frozen=True)
class Stage:
    name: str
    outputs: list[str]  # Less the model, which Snakemake would delete before the stage had made the next
    needs: list[str]  # The stages whose outputs it reads
    changed: bool  # Since dvc.lock recorded it
    threads: int = 1
    gpu: int = 0
    checks_input: bool = False

    @property
    def rule(self) -> str:
        """`train_cells@distance` is the rule `train_cells_distance`."""
        return re.sub(r"\W", "_", self.name)


def read_graph() -> dict[str, Stage]:
    """By name."""
    with Repo(_wait_for_lock=True) as repo, repo.lock:
        graph = repo.index.graph  # An edge points from a stage to one that it needs
        changed = set()
        for stage in graph:
            try:
                changed |= {stage} if stage.changed() else set()
            except FileNotFoundError:  # A link to a file that has gone: the stage above makes the links
                changed |= {stage, *graph.successors(stage)}
    stages = {
        stage.name: Stage(
            name=stage.name,
            outputs=[out.def_path for out in stage.outs if not (out.persist and out.use_cache)],
            needs=[above.name for above in graph.successors(stage) if isinstance(above, PipelineStage)],
            changed=stage in changed,
            **(stage.meta or {}),
        )
        for stage in graph
        if isinstance(stage, PipelineStage)
    }
    if len({stage.rule for stage in stages.values()}) < len(stages):
        raise InputError("params.yaml: two rows give their rules the same name; rename one")
    return stages
