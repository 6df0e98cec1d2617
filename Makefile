PYTHON ?= python$(shell cat .python-version)
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
# The install compiles nothing, so Python must keep the bytecode of the few modules that are used.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test mypy pytest

demo: .venv/installed
	$(BIN)/snakemake --cores all --resources gpu=1 --quiet rules
	@echo "Report: results/report.html    Metrics: metrics/    Models: models/"

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) --no-print-directory --jobs 2 mypy pytest

mypy: .venv/installed
	$(BIN)/mypy

pytest: .venv/installed
	$(BIN)/pytest -q -n 2 --dist loadgroup

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

# imgaug asks for the OpenCV build that needs libGL, which servers lack; the headless one replaces it.
.venv/installed: .venv/pyvenv.cfg pyproject.toml
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	$(BIN)/pip uninstall --quiet --yes opencv-python opencv-python-headless
	$(BIN)/pip install --quiet opencv-python-headless
	touch $@
