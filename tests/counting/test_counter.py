"""Counting with a network that marks every bright pixel, so that the right count is known."""

import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from skimage.draw import disk

from calipers.bundles.trained import Design, Trained
from calipers.counting.cells import count_image
from calipers.counting.counter import Counter, Sampled
from calipers.counting.lesions import LEAST_MM3, count_lesions
from calipers.counting.peaks import candidate_rules
from calipers.datasets.cases import Case
from calipers.evaluation.counts import candidate_errors, least_volume_errors
from calipers.imaging.scans import read_scan
from calipers.imaging.slicing import slice_scan
from calipers.networks.hardware import place
from calipers.networks.unet import UNet
from calipers.settings.data import Slices, Tiles
from calipers.settings.methods import Method, Prominence, Recipe
from calipers.settings.networks import NetworkRow

ROW = NetworkRow(filters=2, levels=2, dropout=0.5, epochs=1, batch=1, learning_rate=1, schedule="linear")


class Brightness(UNet):
    def encode(self, planes):
        return [planes[:, :1].float()]

    def decode(self, skips):
        return skips


def counter(network=None, **method):
    if network is None:
        network = Brightness(1, ROW)
        network.heads.forward = lambda levels, _: {"segmentation": levels - 200}
    recipe = Recipe(method=Method(network="any", **method), prepare=Tiles(size=32), confidence=0.9, draws=3, seed=0)
    return Counter(place(Trained(Design(channels=1, unet=ROW), [network])).eval(), recipe)


def test_objects_on_the_seams_of_blocks_count_once(monkeypatch):
    monkeypatch.setattr("calipers.counting.cells.BLOCK", 96)
    image, centres = np.zeros((3, 210, 203), np.uint8), [(96, 96), (20, 95), (97, 30), (192, 150), (150, 192), (50, 50)]
    for centre in centres:
        image[:, *disk(centre, 8)] = 255
    found = count_image(counter(), image)
    assert found.tally.estimate == 6
    assert sorted(map(tuple, found.points)) == sorted(centres)


def test_an_image_smaller_than_a_tile():
    image = np.zeros((3, 17, 23), np.uint8)
    image[:, 3:6, 20:] = 255
    assert count_image(counter(), image).tally.estimate == 1


def test_the_padding_of_a_small_image_brings_no_correction():
    quarter = counter()
    quarter.sample = lambda *_: iter([Sampled({"segmentation": np.zeros((1, 32, 32))}, 8, np.ones((1, 2)))])
    assert count_image(quarter, np.tri(16, dtype=np.uint8)[None].repeat(3, 0) * 99).tally.estimate == 2


def test_thresholds_give_the_spread_of_the_counts():
    probability = np.zeros((1, 1, 5))
    probability[0, 0, ::2] = 0.95, 0.55, 0.25
    tally = counter(sampler="thresholds").tally_plane(Sampled({"segmentation": probability}))
    assert tally.estimate == pytest.approx(16 / 9)  # The counts are 3, 3, 2, 2, 2, 1, 1, 1, 1
    np.testing.assert_allclose(tally.half_widths, [[16 / 9 - 1, 3 - 16 / 9]])


def test_a_draw_is_one_set_of_weights_for_every_tile(monkeypatch, float32):
    monkeypatch.setattr("calipers.networks.sampling._BATCH_PIXELS", {"cpu": 2048, "cuda": 2048})
    tiles = np.random.default_rng(0).integers(256, size=(1, 1, 32, 32), dtype=np.uint8).repeat(5, axis=0)
    first, *others = (s.maps["segmentation"] for s in counter(UNet(1, ROW)).sample(tiles, np.ones((5, 32, 32), bool)))
    assert np.abs(first[0] - first[1]).max() > 1e-3
    np.testing.assert_allclose(others, [first] * 4, atol=1e-6)


def test_lesions_by_slice_and_in_3d_with_a_region_ignored():
    voxels = np.zeros((32, 32, 6), np.float32)
    voxels[2:30, 2:30, :5] = np.random.default_rng(0).uniform(90, 110, (28, 28, 5))
    voxels[5:7, 5:7, 0:3] = voxels[20:22, 20:22, 2] = voxels[22, 22, 3] = voxels[10:12, 25:27, 4] = 900
    sliced = slice_scan(
        read_scan(nib.Nifti1Image(voxels, np.eye(4))), Slices(size=32, field_mm=32, per_volume=None, total=None)
    )
    found = count_lesions(counter(), sliced)
    assert [tally.estimate for tally in found.slices] == [1, 1, 2, 1, 1]
    assert found.whole.estimate == 3  # Voxels that share only a corner are one lesion
    ignored = np.zeros(sliced.levels.shape, bool)
    ignored[4] = True
    assert count_lesions(counter(), sliced, ignored).whole.estimate == 2


@pytest.fixture
def speckled(tmp_path):
    """Voxels of 2 mm^3. Pieces of 2, 8 and 36 mm^3, of which the two larger are labelled."""
    labels = np.zeros((32, 32, 6), np.uint8)
    labels[5:7, 5:7, 1] = labels[20:23, 20:23, 2:4] = 1
    voxels = np.pad(np.random.default_rng(0).uniform(90, 110, (28, 28, 6)), ((2, 2), (2, 2), (0, 0))) + 800.0 * labels
    voxels[12, 25, 4] = 900
    for name, values in (("scan", voxels), ("mask", labels)):
        nib.save(nib.Nifti1Image(values, np.diag([1, 1, 2 - 1e-7, 1])), tmp_path / f"{name}.nii")
    return Case("one", "one", tmp_path / "scan.nii", tmp_path / "mask.nii")


def lesion_counter(least_mm3=0):
    plain, prepare = counter(), Slices(size=32, field_mm=32, per_volume=None, total=None)
    return Counter(plain.trained, plain.recipe.model_copy(update={"prepare": prepare, "least_mm3": least_mm3}))


@pytest.mark.parametrize(("least_mm3", "count", "voxels"), [(0, 3, 23), (8, 2, 22), (9, 1, 18), (40, 0, 0)])
def test_specks_leave_a_scans_count_and_mask_but_not_its_probabilities(speckled, least_mm3, count, voxels):
    own = lesion_counter(least_mm3)
    found = count_lesions(own, slice_scan(read_scan(speckled.image), own.recipe.slices))
    assert (found.whole.estimate, found.maps.mask.sum(), (found.maps.probability > 0.5).sum()) == (count, voxels, 23)


def test_the_least_volumes_that_match_the_labels_have_no_error(speckled):
    (errors,) = least_volume_errors(speckled, lesion_counter())
    assert list(errors) == [0 if 2 < least <= 8 else 1 for least in LEAST_MM3]


def test_lesions_keep_an_epistemic_map_when_their_samples_are_averaged():
    settings = Slices(size=32, field_mm=32, per_volume=None, total=None)
    voxels = np.pad(np.random.default_rng(0).uniform(1, 2, (28, 28, 2)), 2)
    sliced = slice_scan(read_scan(nib.Nifti1Image(voxels, np.eye(4))), settings)
    trained = place(Trained(Design(channels=1, unet=ROW), [UNet(1, ROW), UNet(1, ROW)])).eval()
    recipes = [
        Recipe(method=Method(network="any", sampler=sampler), prepare=settings, confidence=0.9, draws=2, seed=0)
        for sampler in ("thresholds", "heads")
    ]
    averaged, apart = (count_lesions(Counter(trained, recipe), sliced).maps.epistemic for recipe in recipes)
    assert apart.max() > 1e-6
    np.testing.assert_allclose(averaged, apart, atol=1e-8)


@pytest.mark.parametrize(("folds", "dealt", "passes"), [(4, False, 16), (4, True, 4), (3, True, 6), (1, True, 4)])
def test_dealt_flips_make_fewer_passes_and_still_use_every_flip_and_fold(folds, dealt, passes):
    seen, image = [], np.zeros((3, 32, 32), np.uint8)
    image[:, 2:5, 7:9] = 255

    class Watched(Brightness):
        def encode(self, planes):
            seen.append((self, int(planes.argmax())))
            return super().encode(planes)

    members = [Watched(1, ROW) for _ in range(folds)]
    for member in members:
        member.heads.forward = lambda levels, _: {"segmentation": levels - 200}
    recipe = counter(sampler="thresholds").recipe.model_copy(update={"flips": 4, "deal_flips": dealt})
    found = count_image(Counter(Trained(Design(channels=1, unet=ROW, folds=folds), members).eval(), recipe), image)
    assert found.points.tolist() == [[3, 7.5]]
    assert (len(set(seen)), *(len(set(own)) for own in zip(*seen, strict=True))) == (passes, folds, 4)


def peak_counter(**rules):
    """Its centre map is the image's brightness, as a share of 255."""
    network = Brightness(1, ROW)
    network.heads.forward = lambda levels, _: {"centre": (levels / 255).logit(1e-3)}
    plain = counter(network, sampler="heads", readout="centre")
    return Counter(plain.trained, plain.recipe.model_copy(update=rules))


def spots():
    """A peak of 0.9 and one of 0.41 in each of 2 x 3 tiles, and their labels, which mark just the first kind."""
    tile, labels = np.zeros((3, 32, 32), np.uint8), np.zeros((32, 32), np.uint8)
    tile[:, 7:10, 7:10], tile[:, 20:23, 27:30], labels[6:11, 6:11] = 230, 105, 255
    return np.tile(tile, (2, 3)), np.tile(labels, (2, 3))


def test_only_an_image_larger_than_a_tile_is_counted_by_the_rule_for_whole_images():
    low, high, image = Prominence(depth=0.1, height=0.3), Prominence(depth=0.1, height=0.6), spots()[0]
    both = peak_counter(suppression=low, whole_suppression=high)
    whole = count_image(both, image)
    assert (whole.tally.estimate, len(whole.points), count_image(both, image[:, :32, :32]).tally.estimate) == (6, 6, 2)
    assert count_image(peak_counter(suppression=low), image).tally.estimate == 12


def test_rules_are_scored_on_tiles_and_on_whole_images_with_each_object_once(tmp_path, monkeypatch):
    monkeypatch.setattr("calipers.counting.cells.BLOCK", 64)
    image, labels = spots()
    image[:, 14:17, 62:66] = 255  # On the seam of two tiles, and of two blocks
    labels[13:18, 62:64] = 255  # The labeller missed its part in the second tile
    Image.fromarray(image.transpose(1, 2, 0)).save(tmp_path / "image.png")
    Image.fromarray(labels).save(tmp_path / "mask.png")
    errors = candidate_errors(Case("one", "one", tmp_path / "image.png", tmp_path / "mask.png"), peak_counter())
    heights = np.array([rule.height for rule in candidate_rules("centre")])
    np.testing.assert_array_equal(errors, [6 * (heights < 0.41) + 1, 6 * (heights < 0.41)])
