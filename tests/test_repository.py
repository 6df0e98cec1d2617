"""The files that describe the code agree with it."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from calipers.project.presets import render_params

ROOT = Path(__file__).parents[1]
STAGES = {name: stage.get("do", stage) for name, stage in YAML().load(ROOT / "dvc.yaml")["stages"].items()}
# A package imports only from those after it.
LAYERS = re.findall(
    r"\w+",
    "shipped cli workflow stages project models evaluation report segmentation counting training augmentation "
    "datasets bundles imaging networks calibration metrics settings process spreadsheet atomic errors",
)


def imports_of(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("calipers"):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    files = (ROOT / "src" / f"{name.replace('.', '/')}.py" for name in names)
    return {file for file in files if file.is_file()}


@pytest.mark.parametrize("name", sorted(STAGES.keys() - {"settings"}))
def test_a_stage_depends_on_all_the_code_that_it_imports(name):
    stage = STAGES[name]
    seen, queue = set(), [ROOT / "src/calipers/stages" / f"{stage['cmd'].split()[3]}.py"]
    while queue:
        seen.add(path := queue.pop())
        queue += imports_of(path) - seen
    declared = [ROOT / dep for dep in [*stage["deps"], "src/calipers/errors.py", "src/calipers/atomic.py"]]
    assert [path for path in seen if not any(path.is_relative_to(dep) for dep in declared)] == []


def test_imports_point_one_way():
    def layer(path):
        return LAYERS.index(path.relative_to(ROOT / "src/calipers").parts[0].removesuffix(".py"))

    sources = (ROOT / "src/calipers").glob("*/**/*.py")
    assert [(path, used) for path in sources for used in imports_of(path) if layer(used) < layer(path)] == []


def test_prediction_imports_no_pipeline_library():
    code = "import sys, calipers.cli.predict; print({'snakemake', 'dvc', 'imgaug', 'cv2', 'monai'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_clones_params_are_the_demo_preset():
    assert (ROOT / "params.yaml").read_text() == render_params("demo", {}, [])


@pytest.mark.parametrize("name", ["cpu", "cuda"])
def test_an_environment_lists_the_packages_dependencies(name):
    wanted = set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    pip = YAML().load(ROOT / "envs" / f"{name}.yaml")["dependencies"][-1]["pip"]
    assert {line for line in pip if not line.startswith("-")} == wanted
