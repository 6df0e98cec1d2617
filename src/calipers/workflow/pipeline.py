"""Make Snakemake run just the stages that DVC calls changed, and those below them."""

import gc
import json
import os
import sys
import time
from dataclasses import asdict
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from snakemake.exceptions import WorkflowError
from snakemake.io import ancient, directory, temp, touch
from snakemake.settings.enums import RerunTrigger

from calipers.atomic import replacing
from calipers.errors import InputError
from calipers.project.links import link_package
from calipers.settings.params import Params, load_params, require_inputs
from calipers.workflow.graph import Stage, read_graph
from calipers.workflow.recovery import claim_folder, set_aside_damaged_lock

_MARKERS, _PARTS, _PLAN = (Path(".snakemake", name) for name in ("changed", "parts", "plan.json"))


def _read_or_recover(params: Params) -> dict[str, Stage]:
    try:
        return read_graph(params)
    except DvcException:
        if not set_aside_damaged_lock():
            raise
    return read_graph(params)


class Pipeline:
    def __init__(self, workflow: Any) -> None:
        if workflow.config:
            raise WorkflowError("--config and --configfile would have no effect; edit params.yaml instead")
        gc.freeze()  # Or else reading the graph would search all that Snakemake has imported for garbage, many times
        self._workflow = workflow
        if workflow.is_main_process:
            self.stages = self._read()
        else:  # A cluster's job reads the Snakefile again. By then DVC would find other stages changed.
            plan = json.loads(_PLAN.read_bytes())
            self.stages = {values["name"]: Stage(**values) for values in plan["stages"]}
            self._forced, self._stale = set(plan["forced"]), set()
        self.steps = [step for stage in self.stages.values() for step in (stage, *stage.split())]
        # Stages call `python`, which must be Snakemake's own even if its environment isn't activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def _read(self) -> dict[str, Stage]:
        try:
            require_inputs(params := load_params())
            link_package(Path())
            self._running = claim_folder()
            return _read_or_recover(params)
        except (InputError, DvcException) as error:
            raise WorkflowError(str(error)) from None

    def outputs(self, stage: Stage) -> list[Any]:
        if stage.part is not None:  # Its real output is a finished checkpoint
            return [temp(touch(_PARTS / stage.rule))]
        return [path if Path(path).suffix else directory(path) for path in stage.outputs]

    def inputs(self, stage: Stage) -> list[Any]:
        """An ancient input never causes a rerun. A new marker file always does."""
        read = [path for name in stage.needs for path in self.stages[name].outputs]
        if stage.name not in self._stale:
            return [ancient(path) for path in read]
        # No training starts until every task's data has passed its checks. Only a stale stage may wait for
        # them: Snakemake would skip whatever lies below an ancient input that is being made again.
        checks = [path for other in self.stages.values() if other.checks_input and stage.gpu for path in other.outputs]
        parts = [str(_PARTS / part.rule) for part in stage.split() if stage.part is None and self._trains_apart]
        return sorted({*read, *checks}) + parts + ([self._markers[stage.name]] if stage.changed else [])

    def threads(self, stage: Stage) -> int:
        """With several GPUs, their stages share the cores out, or else one would keep the others waiting."""
        shares = stage.gpu and self._gpus > 1 and self._workflow.resource_settings.cores
        return min(stage.threads, max(self._workflow.cores // self._gpus, 1)) if shares else stage.threads

    def resources(self, stage: Stage) -> dict[str, Any]:
        """A profile can't list the rules, which follow params.yaml, so it may give their name in dvc.yaml."""
        given = self._workflow.resource_settings.overwrite_resources
        names = (stage.name.partition("@")[0], self.stages[stage.name].rule)
        return {"gpu": stage.gpu} | {key: value.raw for name in names for key, value in given.get(name, {}).items()}

    def arguments(self, stage: Stage) -> list[str]:
        """Of `python -m calipers.workflow`."""
        part = [] if stage.part is None else ["--part", str(stage.part)]
        return [stage.name, *part, *["--force"] * self.is_forced(stage)]

    def is_forced(self, stage: Stage) -> bool:
        return stage.name in self._forced

    @property
    def _gpus(self) -> int:
        limit = self._workflow.global_resources.get("gpu")
        return limit.value or 1

    @property
    def _trains_apart(self) -> bool:
        return self._workflow.non_local_exec or self._gpus > 1

    @cached_property
    def _forced(self) -> set[str]:
        settings = self._settings
        asked = set(map(str, {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}))
        forced = {name for name, s in self.stages.items() if settings.forceall or {s.rule, *s.outputs} & asked}
        if self._workflow.non_local_exec:
            with replacing(_PLAN) as partial:
                partial.write_text(json.dumps({"stages": list(map(asdict, self.stages.values())), "forced": [*forced]}))
        return forced

    @cached_property
    def _settings(self) -> Any:
        """Snakemake has these only once it has read the Snakefile, so rules ask for their inputs late."""
        settings = self._workflow.dag_settings
        settings.rerun_triggers = frozenset({RerunTrigger.MTIME})
        settings.force_incomplete = True  # Rerun an interrupted stage without being asked
        return settings

    @cached_property
    def _stale(self) -> set[str]:
        stale: set[str] = set()
        for name in TopologicalSorter({name: stage.needs for name, stage in self.stages.items()}).static_order():
            stage = self.stages[name]
            if self.is_forced(stage) or stage.changed or not stale.isdisjoint(stage.needs):
                stale.add(name)
        return stale

    @cached_property
    def _markers(self) -> dict[str, str]:
        """New in content as well as in time, since Snakemake compares the checksums of small files."""
        _MARKERS.mkdir(parents=True, exist_ok=True)
        markers = {name: _MARKERS / stage.rule for name, stage in self.stages.items() if stage.changed}
        for path in markers.values():
            path.write_text(str(time.time_ns()))
        return {name: str(path) for name, path in markers.items()}
