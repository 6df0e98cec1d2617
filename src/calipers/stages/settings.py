"""Check params.yaml as a whole, and that the data is there, before any other stage."""

from pathlib import Path

from calipers.project.links import link_package
from calipers.settings.params import Params, require_inputs
from calipers.stages.common.job import fresh


def run(params: Params) -> None:
    require_inputs(params)
    link_package(Path())
    fresh(Path("work", "settings.txt")).write_text("params.yaml is valid\n")
