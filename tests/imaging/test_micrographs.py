import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw

from calipers.errors import InputError
from calipers.imaging.files import unique_names
from calipers.imaging.instances import count_labels
from calipers.imaging.micrographs import read_micrograph, read_micrograph_labels

GREY = np.random.default_rng(0).integers(256, size=(17, 23), dtype=np.uint8)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P"])
def test_modes_of_png(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_micrograph(tmp_path / "a.png"), [GREY] * 3)


def test_twelve_bits_channels_first_in_an_lzw_tiff(tmp_path):
    pixels = np.rint(np.stack([GREY] * 3) * (4095 / 255)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", planarconfig="separate", compression="lzw")
    np.testing.assert_array_equal(read_micrograph(tmp_path / "a.tif"), [GREY] * 3)


@pytest.mark.parametrize(("values", "count"), [((255, 255), 1), ((1, 1), 1), ((1, 2), 2), ((300, 70_000), 2)])
def test_touching_patches_are_two_objects_if_their_labels_differ(tmp_path, values, count):
    mask = np.zeros((8, 8), np.uint32)
    mask[2:5, 1:4], mask[2:5, 4:7] = values
    tifffile.imwrite(tmp_path / "mask.tif", mask)
    assert count_labels(read_micrograph_labels(tmp_path / "mask.tif")) == count


def test_a_stack_and_a_broken_file_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "stack.tif", np.zeros((6, 8, 8), np.uint8))
    (tmp_path / "broken.png").write_text("not an image")
    for name, message in (("stack.tif", "is a stack"), ("broken.png", "can't be read")):
        with pytest.raises(InputError, match=f"{name}: {message}"):
            read_micrograph(tmp_path / name)


def test_files_of_one_name_get_different_case_names(tmp_path):
    paths = [tmp_path / name for name in ("a/x.nii.gz", "b/x.NII.GZ", "b/y.1.png", "c/z.png", "c/z.tif")]
    assert unique_names(paths) == ["a_x", "b_x", "y.1", "z_1", "z_2"]


def test_a_mask_with_soft_edges_is_refused(tmp_path):
    mask = Image.new("L", (200, 200))
    ImageDraw.Draw(mask).circle((100, 100), 60, fill=255)
    mask.resize((50, 50), Image.Resampling.BILINEAR).save(tmp_path / "mask.png")
    with pytest.raises(InputError, match="soft edges"):
        read_micrograph_labels(tmp_path / "mask.png")
