"""What users stored with a release opens, whole, in this one. Never make these folders again: add new ones."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import calipers
from calipers.bundles.model import FORMAT_VERSION

HERE = Path(__file__).parent
MODELS = sorted(path.parent.relative_to(HERE).as_posix() for path in HERE.glob("format_*/*/model.json"))


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_gives_its_stored_output(name, float32):
    folder = HERE / name
    expected = json.loads((folder.parent / "expected.json").read_text())[folder.name]
    result = calipers.load(folder).predict(HERE / ("image.png" if folder.name == "cells" else "scan.nii.gz"))
    found = {key: getattr(result, key) for key in ("estimate", "lower", "upper", "confidence")}
    found |= {key: float(image.get_fdata().sum()) for key, image in result.maps.items()}
    assert result.unit == expected.pop("unit") and found == pytest.approx(expected, rel=5e-3)


def test_each_released_format_is_stored():
    assert {name.partition("/")[0] for name in MODELS} == {f"format_{n + 1}" for n in range(FORMAT_VERSION)}


def test_a_model_of_format_1_keeps_its_levels_and_its_warning():
    model = calipers.load(HERE / "format_1/cells")
    half, usual = (model.predict(HERE / "image.png", level) for level in (0.5, None))
    assert half.upper < usual.upper and "90% needs 9 independent" in usual.reason
    with pytest.raises(calipers.InputError, match=r"calibrated at 0\.5, 0\.9 alone.*calipers calibrate"):
        model.predict(HERE / "image.png", 0.8)


def flip_a_bit(folder):
    content = np.fromfile(folder / "weights.safetensors", np.uint8)
    content[-3] ^= 1
    content.tofile(folder / "weights.safetensors")


def edit(change):
    def apply(folder):
        values = json.loads((folder / "model.json").read_text())
        change(values)
        (folder / "model.json").write_text(json.dumps(values, indent=4), newline="\r\n")

    return apply


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_bit, "weights.safetensors doesn't match its checksum"),
        (lambda folder: (folder / "weights.safetensors").unlink(), "damaged"),
        (lambda folder: (folder / "model.json").write_text('{"format_version": 2, "ta'), "damaged"),
        (lambda folder: (folder / "model.json").write_text("[]"), "damaged"),
        (lambda folder: (folder / "model.json").unlink(), "not a model folder"),
        (edit(lambda card: card["conformal"]["scores"]["whole"]["groups"].pop()), "model.json doesn't match"),
        (edit(lambda card: card.pop("sha256")), "doesn't match"),
        (edit(lambda card: card.update(format_version=1)), "doesn't match"),
        (edit(lambda card: card.update(format_version=99)), "newer calipers"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, damage, message):
    damage(shutil.copytree(HERE / "format_2/cells", tmp_path / "model"))
    with pytest.raises(calipers.InputError, match=message):
        calipers.load(tmp_path / "model")


def test_other_line_endings_are_no_damage_and_nothing_is_unpickled(tmp_path, monkeypatch):
    edit(lambda card: None)(shutil.copytree(HERE / "format_2/cells", tmp_path / "model"))
    for name in ("pickle.load", "pickle.loads", "pickle.Unpickler", "torch.load"):
        monkeypatch.setattr(name, None)
    assert calipers.load(tmp_path / "model").fingerprint == calipers.load(HERE / "format_2/cells").fingerprint
