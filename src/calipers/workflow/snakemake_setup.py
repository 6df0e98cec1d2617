"""Check a Snakemake run's settings, and leave to DVC the question of what is out of date."""

import os
import sys
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from snakemake.exceptions import WorkflowError
from snakemake.settings.enums import RerunTrigger

from calipers.errors import InputError
from calipers.project.links import link_package
from calipers.settings.params import load_params, require_inputs
from calipers.workflow.rules import Rule, plan_rules


def pipeline_rules(workflow: Any) -> list[Rule]:
    if workflow.config:
        raise WorkflowError("--config and --configfile would have no effect; edit params.yaml instead")
    # Stages call `python`, which must be Snakemake's own even if its environment isn't activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    dag = workflow.dag_settings
    forced: set[str] = set()
    if dag is not None:
        dag.rerun_triggers = frozenset({RerunTrigger.MTIME})
        dag.force_incomplete = True  # Rerun an interrupted stage without being asked
        forced = {*dag.forcerun, *(dag.targets if dag.forcetargets else ())}
    try:
        require_inputs(load_params())
        link_package(Path())
        return plan_rules(forced, force_all=dag is not None and dag.forceall)
    except (InputError, DvcException) as error:
        raise WorkflowError(str(error)) from None
