import pytest

from calipers.errors import InputError
from calipers.project.presets import render_params
from calipers.settings.params import load_params


@pytest.fixture
def params(tmp_path):
    def build(*overrides, preset="paper", data=None):
        (tmp_path / "params.yaml").write_text(render_params(preset, data or {}, overrides))
        return load_params(tmp_path / "params.yaml")

    return build


def test_the_paper_preset_has_the_published_size(params):
    paper = params()
    network, arm = paper.tumour.networks[paper.tumour.prediction.default], paper.cells.arms["proposed"]
    assert (network.filters, network.levels, network.epochs, network.batch, network.learning_rate) == (
        32,
        4,
        15,
        32,
        1e-3,
    )
    assert (paper.tumour.prepare.size, paper.tumour.prepare.per_volume, paper.tumour.prepare.total) == (256, 100, 2000)
    assert (arm.filters, arm.batch, arm.coverage_weight, arm.sharpness, arm.count_weight) == (64, 64, 30, 2, 1e-3)
    assert (paper.tumour.prediction.draws, paper.lesions.split.train) == (20, 0.8)


@pytest.mark.parametrize("preset", ["paper", "demo"])
def test_a_preset_has_the_ten_counting_rows(params, preset):
    found = params(preset=preset)
    assert (len(found.cells.methods), len(found.lesions.methods)) == (8, 2)


def test_a_row_overrides_the_shared_block(params):
    networks = params("tumour.training.learning_rate=2e-4").tumour.networks
    assert (networks["filters_16"].filters, networks["filters_16"].learning_rate) == (16, 0.0002)


def test_tasks_without_data_are_off_and_paths_become_absolute(params, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = params(data={"cells": "."})
    assert (found.tasks, found.tumour, found.cells.data) == (("cells",), None, tmp_path.resolve())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("tumour.training.epoch=3", "'epoch'; did you mean 'epochs'"),
        ("cells.networks.distance.droput=0.1", "cells.networks.distance: unknown key 'droput'; did you mean 'dropout'"),
        ("sead=1", "did you mean 'seed'"),
        ("tumour.split.train=0.8", "sum to 1"),
        ("tumour.prepare.size=100", "multiple of 16"),
        ("tumour.data=nowhere", "nowhere: no such file or folder; correct tumour.data"),
        ("cells.prediction.default=propsed", "did you mean 'proposed'"),
        ("cells.arms.proposed.backbone=distance", "no distance or centre output"),
        ("cells.networks.multitask.heads=1", "no spread"),
        ("cells.prediction.confidence=0.8", "add prediction.confidence"),
        ("cells.arm_training.confidences=[0.5, 0.9]", "quality-driven loss gives one"),
        ("cells.split.folds=0", "stops early on the validation cases"),
        ("cells.split.folds=1", "one fold leaves nothing"),
        ("tumour.prepare.views=all", "need whole scans"),
        ("tumour.sequences=[flair, dwi]", "'flair', 't1', 't1ce' or 't2'"),
        ("cells.networks.distance.patch=2", "3 levels at most"),
        ("lesions.prediction.matches_colours=true", "only micrographs have colours"),
        ("lesions.prediction.matches_scale=true", "header gives its scale"),
        ("cells.prediction.drops_specks=true", "only lesions have a least volume"),
        ("lesions.networks.segmentation.faint_share=0.5", "only tumours can be made faint"),
        ("tumour.networks.bayesian.dye_jitter=0.3", "only micrographs have dyes"),
        ("seed", "key=value"),
    ],
)
def test_a_fault_is_named_once_with_its_remedy(params, override, message):
    with pytest.raises(InputError, match=message) as raised:
        params(override)
    assert len(str(raised.value).splitlines()) == 1
