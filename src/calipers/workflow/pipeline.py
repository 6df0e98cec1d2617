"""Make Snakemake run just the stages that DVC calls changed, and those below them."""

import os
import sys
import time
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from snakemake.exceptions import WorkflowError
from snakemake.io import ancient, directory
from snakemake.settings.enums import RerunTrigger

from calipers.errors import InputError
from calipers.project.links import link_package
from calipers.settings.params import load_params, require_inputs
from calipers.workflow.graph import Stage, read_graph
from calipers.workflow.recovery import claim_folder, set_aside_damaged_lock

_MARKERS = Path(".snakemake", "changed")


def _read_or_recover() -> dict[str, Stage]:
    try:
        return read_graph()
    except DvcException:
        if not set_aside_damaged_lock():
            raise
    return read_graph()


class Pipeline:
    def __init__(self, workflow: Any) -> None:
        if workflow.config:
            raise WorkflowError("--config and --configfile would have no effect; edit params.yaml instead")
        try:
            require_inputs(load_params())
            link_package(Path())
            self._running = claim_folder()
            self.stages = _read_or_recover()
        except (InputError, DvcException) as error:
            raise WorkflowError(str(error)) from None
        self._workflow = workflow
        # Stages call `python`, which must be Snakemake's own even if its environment isn't activated.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def outputs(self, stage: Stage) -> list[Any]:
        return [path if Path(path).suffix else directory(path) for path in stage.outputs]

    def inputs(self, stage: Stage) -> list[Any]:
        """An ancient input never causes a rerun. A new marker file always does."""
        read = [path for name in stage.needs for path in self.stages[name].outputs]
        if stage.name not in self._stale:
            return [ancient(path) for path in read]
        # No training starts until every task's data has passed its checks. Only a stale stage may wait for
        # them: Snakemake would skip whatever lies below an ancient input that is being made again.
        checks = [path for other in self.stages.values() if other.checks_input and stage.gpu for path in other.outputs]
        return sorted({*read, *checks}) + ([self._markers[stage.name]] if stage.changed else [])

    def is_forced(self, stage: Stage) -> bool:
        forced = {*self._settings.forcerun, *(self._settings.targets if self._settings.forcetargets else ())}
        return bool(self._settings.forceall or {stage.rule, *stage.outputs} & set(map(str, forced)))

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
