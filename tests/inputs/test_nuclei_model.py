"""The model that comes with calipers."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.draw import disk

import calipers
from calipers.bundles.model import SHIPPED


@pytest.fixture(scope="module")
def nuclei():
    return calipers.load("nuclei")


@pytest.fixture
def spots():
    """16 glowing discs on a dark ground."""
    image = np.zeros((128, 128))
    for centre in np.ndindex(4, 4):
        image[disk(19 + 30 * np.array(centre), 7)] = 120
    return (ndimage.gaussian_filter(image, 1) + np.random.default_rng(0).uniform(5, 15, image.shape)).astype(np.uint8)


def test_it_is_small_and_counts_fluorescence_in_any_colour(nuclei, spots):
    assert sum(path.stat().st_size for path in (SHIPPED / "nuclei").glob("*.*")) < 5e6
    grey, blue = nuclei.predict(spots), nuclei.predict(np.dstack([0 * spots, 0 * spots, spots]))
    assert len(grey.objects) == 16 and grey.lower <= 16 <= grey.upper
    assert (blue.estimate, blue.lower, blue.upper) == (grey.estimate, grey.lower, grey.upper)


def test_a_cameras_raw_file_gives_the_count_of_a_clean_one(nuclei, spots):
    raw = 4 * spots.astype(np.uint16) + 500
    raw[3, 3] = 65535
    clean, found = nuclei.predict(spots), nuclei.predict(raw)
    assert len(found.objects) == 16 and (found.lower, found.upper) == (clean.lower, clean.upper)


def test_each_kind_of_image_has_its_own_highest_confidence(nuclei, spots, phantom):
    assert nuclei.predict(spots, 0.95).confidence == 0.95
    with pytest.raises(calipers.InputError, match=r"for its kind of image.*had 9; ask for 0\.9 or less"):
        nuclei.predict(np.asarray(phantom[2]), 0.95)


def test_a_folder_of_images_called_nuclei_does_not_hide_it(command, spots, monkeypatch):
    monkeypatch.chdir(command.folder)
    Path("nuclei").mkdir()
    Image.fromarray(spots).save("nuclei/a.png")
    assert command("predict", "nuclei", "nuclei", "--out", "out") == 0
    assert command.table.loc["a", "estimate"] == pytest.approx(16, abs=0.5)


def test_notebooks_can_read_the_signature_of_load():
    assert list(inspect.signature(calipers.load).parameters) == ["folder"]
