"""Matching the scale, on a phantom of fluorescence and with the nuclei model."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

import calipers
from calipers.cli.main import main
from calipers.counting.cells import count_image
from calipers.counting.counter import Counter
from calipers.counting.zoom import Look, best_zoom, fit_scales, look_at

CENTRES = 12 + 24 * np.argwhere(np.ones((4, 4)))
RADIUS, SIDE = 6.5, 96


def nuclei(magnification=1, seed=0):
    """16 discs, drawn at that magnification and not resized to it."""
    side, rng = round(SIDE * magnification), np.random.default_rng(seed)
    places = (np.argwhere(np.ones((side, side))) + 0.5) / magnification
    depth = (RADIUS - KDTree(CENTRES).query(places)[0]).reshape(side, side)
    grey = 8 + 110 * (0.5 + depth * min(magnification, 1) / 2).clip(0, 1)
    return np.stack([grey + rng.uniform(0, 4, depth.shape)] * 3).astype(np.uint8)


@pytest.fixture(scope="module")
def model():
    return calipers.load("nuclei")


@pytest.fixture(scope="module")
def counter(model):
    return Counter(model.trained, model.card.prediction)


def test_a_look_measures_the_objects_as_the_network_saw_them(counter):
    for magnification, zoom in ((1, 1), (2, 0.5), (1, 1.4)):
        look = look_at(counter, nuclei(magnification), zoom)
        assert look.objects == 16 and look.diameter == pytest.approx(2 * RADIUS * magnification * zoom, rel=0.15)


@pytest.mark.parametrize("magnification", [0.25, 4])
def test_another_magnification_is_counted_rightly_and_flagged(model, counter, magnification):
    image = nuclei(magnification)
    result = model.predict(image[0])
    assert 0.7 < best_zoom(counter, image) * magnification < 1.42
    assert result.estimate == pytest.approx(16, abs=0.5)
    assert abs(count_image(counter, image).tally.estimate - 16) > 2
    assert f"magnification seems {'lower' if magnification < 1 else 'higher'}" in result.reason
    distances, _ = KDTree(result.objects[["y", "x"]] + 0.5).query(CENTRES * magnification)
    assert distances.max() < RADIUS * magnification / 2 + 0.5


def test_usual_empty_and_noisy_images_stay_as_they_are(counter):
    noise = np.random.default_rng(0).normal(30, 12, (1, 128, 128)).clip(0).astype(np.uint8).repeat(3, 0)
    for image in (nuclei(), nuclei()[:, :24, :24], np.zeros((3, 80, 80), np.uint8), noise, nuclei()[:, :1, :1]):
        assert best_zoom(counter, image) == 1


@pytest.mark.parametrize("zoom", [2**-1.5, 0.5, 2**0.5, 2])
def test_blocks_count_as_the_whole_does_at_any_zoom(counter, monkeypatch, zoom):
    image = nuclei(1 / zoom)
    whole = count_image(counter, image, zoom)
    monkeypatch.setattr("calipers.counting.cells.BLOCK", 47)  # The last is a sliver
    monkeypatch.setattr("calipers.counting.cells.MARGIN", 24)
    parted = count_image(counter, image, zoom)
    assert len(parted.points) == len(whole.points) == 16 and parted.pixels == pytest.approx(SIDE**2, rel=0.02)
    assert KDTree((parted.points + 0.5) * zoom).query(CENTRES)[0].max() < RADIUS
    assert np.corrcoef(parted.uncertainty.ravel(), whole.uncertainty.ravel())[0, 1] > 0.7


def test_scales_are_kept_by_background_from_images_with_enough_objects():
    dark = [("dark", Look(9, diameter, 0.4 + diameter / 1000)) for diameter in range(101)]
    scales = fit_scales([*dark, ("dark", Look(1, 500, 0)), ("bright", Look(2, 20, 0.4))])
    assert list(scales) == ["dark"] and scales["dark"].diameter == (2, 50, 98)
    assert scales["dark"].least_clarity == 0.402


def test_a_site_of_another_magnification_is_not_flagged_for_it_once_calibrated(model, tmp_path):
    for seed in range(3):
        Image.fromarray(nuclei(0.3, seed)[0]).save(tmp_path / f"{seed}.png")
    (tmp_path / "counts.csv").write_text("image,truth\n0.png,16\n1.png,16\n2.png,17\n")
    assert main(["calibrate", "nuclei", str(tmp_path / "counts.csv"), "--out", str(tmp_path / "site")]) == 0
    site = calipers.load(tmp_path / "site")
    assert "magnification" not in site.predict(nuclei(0.3, seed=9)[0]).reason
    assert "magnification seems higher" in site.predict(nuclei()[0]).reason
