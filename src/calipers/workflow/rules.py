"""Describe each DVC stage as a Snakemake rule."""

import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
from dvc.repo import Repo
from dvc.stage import PipelineStage

from calipers.errors import InputError

_MARKERS = Path(".snakemake", "changed")


@dataclass(frozen=True)
class Rule:
    name: str
    stage: str
    triggers: list[str]  # Inputs that rerun the rule when they are newer than its outputs
    prerequisites: list[str]  # Inputs that only have to be made first
    files: list[str]
    folders: list[str]
    threads: int
    gpu: int
    forced: bool


def rule_name(stage: str) -> str:
    """`train_cells@distance` is the rule `train_cells_distance`."""
    return re.sub(r"\W", "_", stage)


def plan_rules(forced: Collection[str], force_all: bool) -> list[Rule]:
    """Rules that Snakemake will run just if DVC calls their stage, or one above it, changed.

    `forced` holds the rules and files that the user forces.
    """
    with Repo(_wait_for_lock=True) as repo, repo.lock:
        graph = repo.index.graph  # Edges point from a stage to those that it needs
        stages: list[PipelineStage] = list(repo.index.stages)
        named = {stage for stage in stages if force_all or {rule_name(stage.name), *_outputs(stage)} & set(forced)}
        changed = {stage for stage in stages if stage.changed()}
    stale = (changed | named).union(*(nx.ancestors(graph, stage) for stage in changed | named))
    if len({rule_name(stage.name) for stage in stages}) < len(stages):
        raise InputError("params.yaml: two rows give their rules the same name; rename one")
    checks = [path for stage in stages if (stage.meta or {}).get("checks_input") for path in _outputs(stage)]
    rules = []
    for stage in stages:
        meta, name = stage.meta or {}, rule_name(stage.name)
        inputs = [path for above in graph.successors(stage) for path in _outputs(above)]
        triggers = (inputs if stage in stale else []) + ([_fresh_marker(name)] if stage in changed else [])
        # No training starts until every task's data has passed its checks.
        prerequisites = inputs + (checks if meta.get("gpu") else [])
        rules.append(
            Rule(
                name=name,
                stage=stage.name,
                triggers=triggers,
                prerequisites=sorted(set(prerequisites) - set(triggers)),
                files=[path for path in _outputs(stage) if Path(path).suffix],
                folders=[path for path in _outputs(stage) if not Path(path).suffix],
                threads=meta.get("threads", 1),
                gpu=meta.get("gpu", 0),
                forced=stage in named,
            )
        )
    return rules


def _outputs(stage: PipelineStage) -> list[str]:
    return [out.def_path for out in stage.outs]


def _fresh_marker(name: str) -> str:
    """New in content as well as in time, since Snakemake compares the checksums of small files."""
    _MARKERS.mkdir(parents=True, exist_ok=True)
    (_MARKERS / name).write_text(str(time.time_ns()))
    return str(_MARKERS / name)
