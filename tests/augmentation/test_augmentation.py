import subprocess
import sys

import numpy as np
import pytest
from skimage.draw import disk

from calipers.augmentation.imgaug_import import augmenters
from calipers.augmentation.offline import augment_store
from calipers.augmentation.piecewise import PiecewiseAffine
from calipers.augmentation.recipes import augment_plane, cell_recipe, scan_recipe
from calipers.datasets.store import PlaneStore
from calipers.imaging.instances import IGNORED, count_labels


def touching_discs(channels):
    labels = np.zeros((64, 64), np.int16)
    labels[disk((32, 24), 9)], labels[disk((32, 40), 9)] = 1, 2
    return np.stack([(labels > 0) * 200] * channels).astype(np.uint8), labels


@pytest.mark.parametrize(("task", "channels"), [("cells", 3), ("tumour", 1)])
def test_the_result_depends_on_the_seed_and_not_on_the_workers(tmp_path, task, channels):
    results = []
    for seed, workers in ((0, 1), (0, 3), (1, 1)):
        store = PlaneStore(tmp_path / f"{seed}-{workers}")
        planes = store.create((3, 4, channels, 64, 64))
        planes.images[0], planes.labels[0] = touching_discs(channels)
        augment_store(store, task, seed, workers)
        results.append(store.open().images.tobytes() + store.open().labels.tobytes())
        assert len({plane.tobytes() for plane in store.open().images[1:].reshape(8, -1)}) == 8
    assert results[0] == results[1] != results[2]


@pytest.mark.parametrize(("recipe", "channels"), [(cell_recipe, 3), (scan_recipe, 1)])
def test_labels_move_with_the_image_and_touching_objects_stay_two(recipe, channels):
    for seed in range(8):
        image, labels = augment_plane(recipe(), *touching_discs(channels), seed)
        bright = image[0] > (np.median(image[0][labels > 0]) + np.percentile(image[0][labels == 0], 70)) / 2
        assert (bright & (labels > 0)).sum() / (bright | (labels > 0)).sum() > 0.75
        assert count_labels(labels) == 2


@pytest.mark.parametrize("shape", [(64, 64), (48, 80)])
def test_the_quick_piecewise_warp_is_imgaugs(shape):
    rng = np.random.default_rng(0)
    image, labels = rng.integers(256, size=(3, *shape), dtype=np.uint8), rng.integers(9, size=shape, dtype=np.int16)
    for seed in range(12):
        ours, theirs = (
            augment_plane(kind(scale=(0.02, 0.07)), image, labels, seed)
            for kind in (PiecewiseAffine, augmenters.PiecewiseAffine)
        )
        # OpenCV 4 places a sample to 1/32 of a pixel, and a label that falls halfway may go to either side.
        assert np.abs(ours[0].astype(int) - theirs[0]).max() <= 8 and np.mean(ours[1] != theirs[1]) < 0.02
        assert np.mean(ours[1] != labels) > 0.3


def test_a_scans_background_and_ignored_region_are_kept():
    image, labels = touching_discs(1)
    for seed in range(8):
        warped, moved = augment_plane(scan_recipe(), image, np.where(labels == 2, IGNORED, labels), seed)
        assert not warped[:, :8].any()
        assert set(np.unique(moved)) == {IGNORED, 0, 1}


def test_without_libgl_the_error_gives_the_remedy(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    command = [sys.executable, "-c", "import calipers.augmentation.recipes"]
    assert "opencv-python-headless" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
