"""Matching colours, on a phantom of stained tissue and with the networks of the nuclei model."""

from pathlib import Path

import numpy as np
import pytest

from calipers.bundles.model import load_model
from calipers.counting.cells import count_image
from calipers.counting.counter import Counter
from calipers.counting.palette import colours_of, fit_palette, in_palette
from calipers.imaging.stain import hue_of, restained, white_of

GLASS = np.array([240.0, 235, 240])
STROMA, NUCLEUS = np.array([0.15, 0.4, 0.2]), np.array([0.9, 1.15, 0.65])  # Optical densities
_ROWS, _COLUMNS = np.mgrid[:128, :128]
LABELS = (np.hypot(_ROWS % 32 - 16, _COLUMNS % 32 - 16) < 9) & (_ROWS < 96)


def tissue(lamp=(1, 1, 1), gains=(1, 1, 1), labels=LABELS):
    """12 nuclei in stroma, above a strip of bare glass."""
    densities = np.where(labels[..., None], NUCLEUS, STROMA) * (_ROWS < 112)[..., None]
    densities *= np.random.default_rng(0).uniform(0.85, 1.15, (128, 128, 1))
    return np.rint(GLASS * lamp * np.exp(-densities * gains)).astype(np.uint8).transpose(2, 0, 1)


@pytest.fixture(scope="module")
def counter():
    card, trained, _ = load_model(Path("nuclei"))
    known = [tissue((level,) * 3, (gain, 1, 1)) for level, gain in ((0.97, 0.9), (1, 1), (1.03, 1.1))]
    palette = fit_palette([colours_of(image, LABELS) for image in known])
    return Counter(trained, card.prediction.model_copy(update={"palette": palette}))


@pytest.mark.parametrize(("lamp", "depth"), [((1, 1, 1), 1), ((0.8, 0.9, 1), 1), ((1, 1, 1), 1.5)])
def test_the_hue_is_that_of_the_dye_under_any_lamp_and_at_any_depth(lamp, depth):
    white, hue, _ = colours_of(tissue(lamp, depth), LABELS)
    assert white == pytest.approx(GLASS * lamp, abs=0.5) and hue == pytest.approx(np.log(0.9 / 0.65), abs=0.01)


def test_restaining_sets_the_white_and_shifts_the_hue():
    new_white = np.array([200.0, 210, 220])
    image = restained(tissue(), GLASS, new_white, 0.3)
    assert white_of(image) == pytest.approx(new_white)
    assert hue_of(image[:, LABELS], new_white) == pytest.approx(np.log(0.9 / 0.65) + 0.3, abs=0.01)


def test_familiar_colours_and_fluorescence_stay_as_they_are(counter):
    dark = 255 - tissue(gains=(0.5, 0.2, 0.1))
    for image in (tissue(), dark):
        assert in_palette(counter, image) is image
    assert colours_of(dark, LABELS) is None and fit_palette([]) is None


@pytest.mark.parametrize(
    "change", [{"lamp": (0.75, 0.9, 1.06)}, {"gains": (0.8, 1, 1.25)}, {"gains": (1.25, 1, 0.8)}], ids=str
)
def test_another_lamp_or_stain_is_mostly_undone(counter, change):
    changed = tissue(**change)
    matched = in_palette(counter, changed)
    before, after = (np.abs(image.astype(int) - tissue()).mean() for image in (changed, matched))
    assert after < before / 2 and len(count_image(counter, matched).points) == 12


@pytest.mark.parametrize("cell", [(48, 60, 54), (150, 240, 160)], ids=["phase contrast", "glowing on a pale ground"])
def test_unstained_images_give_no_palette(cell):
    image = np.where(LABELS[..., None], cell, (112, 140, 126)).astype(np.uint8).transpose(2, 0, 1)
    stained, unstained = colours_of(tissue(), LABELS), colours_of(image, LABELS)
    assert fit_palette([stained, unstained]) is None and fit_palette([stained] * 20 + [unstained]) is not None


def test_stroma_without_nuclei_keeps_its_hue(counter):
    empty = tissue(labels=np.zeros_like(LABELS))
    assert (in_palette(counter, empty) == empty).all()


def test_a_small_image_is_padded_as_stored_models_expect(counter, monkeypatch):
    shapes, glance = [], counter.glance
    monkeypatch.setattr(counter, "glance", lambda patches: shapes.append(patches.shape) or glance(patches))
    in_palette(counter, tissue()[:, :37, :53])
    assert shapes == [(3, 1, 48, 64)]


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (37, 53)])
def test_any_size_and_a_missing_colour_are_taken(counter, shape):
    image = np.zeros((3, *shape), np.uint8)
    image[:2] = 200
    assert in_palette(counter, image)[:2, 0, 0] == pytest.approx(GLASS[:2], abs=1)
