"""DVC's graph of stages, in the terms that a Snakemake rule needs."""

import re
from dataclasses import dataclass, replace

from dvc.repo import Repo
from dvc.stage import PipelineStage

from calipers.errors import InputError
from calipers.settings.params import Params


@dataclass(frozen=True)
class Stage:
    name: str
    outputs: list[str]  # Less the model, which Snakemake would delete before the stage had made the next
    needs: list[str]  # The stages whose outputs it reads
    changed: bool  # Since dvc.lock recorded it
    threads: int = 1
    gpu: int = 0
    checks_input: bool = False
    parts: int = 0  # At most this many trainings, which can run apart
    part: int | None = None  # Set if this stands for just one of them

    @property
    def rule(self) -> str:
        """`train_cells@distance` is the rule `train_cells_distance`, and its first part has `__0` added."""
        return re.sub(r"\W", "_", self.name) + ("" if self.part is None else f"__{self.part}")

    def split(self) -> list[Stage]:
        return [replace(self, part=part) for part in range(self.parts)] if self.parts > 1 else []


def read_graph(params: Params) -> dict[str, Stage]:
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
            parts=_parts(stage.cmd, params),
            **(stage.meta or {}),
        )
        for stage in graph
        if isinstance(stage, PipelineStage)
    }
    if len({stage.rule for stage in stages.values()}) < len(stages):
        raise InputError("params.yaml: two rows give their rules the same name; rename one")
    return stages


def _parts(command: object, params: Params) -> int:
    match = re.fullmatch(r"python -m calipers.stages (?:train|arm) (\w+) (\w+)", str(command))
    return next((params.task(name).trainings(match[2]) for name in params.tasks if match and match[1] == name), 0)
