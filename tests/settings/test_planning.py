"""`best` fits itself to the data and the hardware."""

import nibabel as nib
import numpy as np
import pytest
import torch
from PIL import Image
from ruamel.yaml import YAML
from skimage.draw import disk

from calipers.project.machine import this_machine
from calipers.project.presets import render_params


def planned(task, data, *overrides):
    return YAML().load(render_params("best", {task: data}, overrides))[task]


@pytest.mark.parametrize(
    ("spacing", "machine", "expected"),
    [
        ((1, 1, 1), "cpu", (96, "all", 16, 50)),
        ((1, 1, 1), "slow cpu", (96, "all", 16, 20)),
        ((1, 1, 1), "gpu", (192, "all", 32, 150)),
        ((0.5, 0.5, 5), "cpu", (96, "axial", 16, 50)),
        ((3, 3, 3), "gpu", (64, "all", 32, 150)),
    ],
)
def test_scans(tmp_path, monkeypatch, spacing, machine, expected):
    for name in ("a_flair.nii", "a_seg.nii"):
        nib.save(nib.Nifti1Image(np.ones((4, 4, 4)), np.diag([*spacing, 1])), tmp_path / name)
    monkeypatch.setattr("calipers.project.planning.this_machine", lambda: machine)
    prepare, training = map(planned("tumour", tmp_path).get, ("prepare", "training"))
    assert (prepare["size"], prepare["views"], training["filters"], training["epochs"]) == expected
    assert planned("tumour", tmp_path, "tumour.prepare.size=256")["prepare"]["size"] == 256


@pytest.mark.parametrize(
    ("cores", "precision", "expected"),
    [(2, torch.float32, "slow cpu"), (2, torch.bfloat16, "cpu"), (4, torch.float32, "cpu")],
)
def test_a_processor_is_slow_with_few_cores_and_no_bfloat16(monkeypatch, cores, precision, expected):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("os.process_cpu_count", lambda: cores)
    monkeypatch.setattr("calipers.networks.hardware.precision", lambda: precision)
    assert this_machine() == expected


@pytest.mark.parametrize(
    ("radius", "expected"), [(3, (64, 3, 1, 5)), (7, (64, 2, 2, 5)), (19, (160, 3, 2, 5)), (0.5, (128, 3, 2, 16))]
)
def test_micrographs(tmp_path, radius, expected):
    mask = np.zeros((200, 200), bool)
    for centre in np.ndindex(4, 4):
        mask[disk(25 + 50 * np.array(centre), radius)] = True
    for kind in ("images", "masks"):
        (tmp_path / kind).mkdir()
        Image.fromarray(mask).save(tmp_path / kind / "a.png")
    task = planned("cells", tmp_path)
    design = [task["training"][key] for key in ("crop", "levels", "patch")]
    assert (*design, task["prepare"]["dot_radius"]) == expected
    assert task["prepare"]["size"] == 208


@pytest.mark.parametrize(("backgrounds", "jitter"), [((200, 180), 1.2), ((10, 20), 0.5), ((200, 20), 0.5)])
def test_tiles_are_strongly_jittered_only_if_all_are_bright(tmp_path, backgrounds, jitter):
    mask = np.zeros((64, 64), bool)
    mask[disk((30, 30), 7)] = True
    for kind in ("images", "masks"):
        (tmp_path / kind).mkdir()
    for level in backgrounds:
        Image.fromarray(np.where(mask, 100, level).astype(np.uint8)).save(tmp_path / f"images/{level}.png")
        Image.fromarray(mask).save(tmp_path / f"masks/{level}.png")
    training = planned("cells", tmp_path)["training"]
    assert (training["mixup"], training["jitter"], training["dye_jitter"]) == (0, jitter, 0.35)
