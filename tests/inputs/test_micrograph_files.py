import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.draw import disk

from calipers.counting.readouts import component_centres
from calipers.datasets.cases import list_cases
from calipers.datasets.checking import check_cases
from calipers.datasets.planes import cut_tiles
from calipers.imaging.instances import count_labels
from calipers.settings.data import Tiles

pytestmark = pytest.mark.usefixtures("float32")


@pytest.fixture
def image(phantom):
    return phantom[2]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def test_every_way_of_saving_a_colour_image_gives_the_same_count(phantom, image, cell_model, command, folder):
    pixels, exif = np.asarray(image), Image.Exif()
    exif[274] = 6  # To be turned a quarter clockwise
    image.save(folder / "rgb.png")
    image.save(folder / "rgb.BMP")
    image.convert("RGBA").save(folder / "rgba.png")
    image.save(folder / "lzw.tif", compression="tiff_lzw")
    image.rotate(90).save(folder / "turned.png", exif=exif)
    tifffile.imwrite(folder / "twelve_bits.tif", np.rint(pixels * (4095 / 255)).astype(np.uint16))
    tifffile.imwrite(folder / "sixteen_bits.tif", pixels * np.uint16(257))
    tifffile.imwrite(folder / "first.tiff", np.moveaxis(pixels, -1, 0), photometric="rgb", planarconfig="separate")
    tifffile.imwrite(folder / "imagej.tif", np.moveaxis(pixels, -1, 0), imagej=True, metadata={"axes": "CYX"})
    image.save(folder / "lossy.jpg", quality=95)
    image.quantize(dither=Image.Dither.NONE).save(folder / "lossy_palette.png")
    assert command.predict("cells", folder) == 0
    clean, counts = cell_model.predict(pixels), command.table["estimate"]
    assert clean.estimate == pytest.approx(ndimage.label(phantom[3])[1], abs=2) and clean.estimate > 4
    lossy = counts.index.str.startswith("lossy")
    assert list(counts[~lossy]) == pytest.approx([clean.estimate] * 9, abs=1e-3)
    assert list(counts[lossy]) == pytest.approx([clean.estimate] * 2, abs=1)
    assert (command.out / "turned_objects.csv").read_text() == (command.out / "rgba_objects.csv").read_text()


def test_grey_is_the_same_in_one_channel_or_three(image, command, folder):
    grey = image.convert("L")
    for mode in ("L", "RGB", "LA", "P"):
        grey.convert(mode).save(folder / f"{mode}.png")
    Image.fromarray(np.rint(np.asarray(grey) * (4095 / 255)).astype(np.uint16)).save(folder / "deep.png")
    assert command.predict("cells", folder) == 0
    assert len(command.table) == 5 and len(command.table[["estimate", "doubt"]].drop_duplicates()) == 1


def test_every_way_of_saving_a_mask_gives_the_same_objects(tmp_path):
    labels = np.zeros((64, 64), np.uint32)
    centres = [(12, 12), (40, 20), (30, 50)]
    for number, centre in enumerate(centres, start=1):
        labels[disk(centre, 5)] = number
    dots = np.zeros_like(labels, bool)
    dots[*np.transpose(centres)] = True
    palette = Image.fromarray(labels.astype(np.uint8), "P")
    palette.putpalette([9, 9, 9, 0, 0, 0, 255, 0, 0, 0, 255, 0])
    masks = {
        "ones.png": Image.fromarray((labels > 0).astype(np.uint8)),
        "white.png": Image.fromarray((labels > 0) * np.uint8(255)),
        "bit.png": Image.fromarray(labels > 0),
        "palette.png": palette,
        "hundreds.png": Image.fromarray(labels.astype(np.uint16) * 256),
        "vast.tif": Image.fromarray(labels.astype(np.int32) * 65536),
        "dots.png": Image.fromarray(dots),
        **{f"files/{number}.png": Image.fromarray(labels == number) for number in (1, 2, 3)},
    }
    for name, mask in masks.items():
        for path, content in (
            (f"masks/{name}", mask),
            (f"images/{name.partition('/')[0].partition('.')[0]}.png", palette),
        ):
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            content.save(tmp_path / path)
    checked = check_cases(list_cases(tmp_path, "cells"), "cells", 1, lambda case: cut_tiles(case, Tiles(size=64)))
    assert not checked.problems and "Labels: outlines (7); dots (1)" in checked.summary
    for planes in checked.outcomes:
        assert count_labels(planes.labels) == 3 and np.mean((planes.labels[0] > 0) == (labels > 0)) > 0.99


def test_touching_objects_in_dsbs_files_stay_two(tmp_path, command):
    for kind in ("images", "masks"):
        (tmp_path / "id7" / kind).mkdir(parents=True)
    Image.new("RGBA", (40, 20)).save(tmp_path / "id7/images/id7.png")
    for name, column in (("a", 12), ("b", 24)):
        mask = np.zeros((20, 40), bool)
        mask[disk((10, column), 7)] = True
        Image.fromarray(mask).save(tmp_path / f"id7/masks/{name}.png")
    checked = check_cases(list_cases(tmp_path, "cells"), "cells", 1, lambda case: count_labels(case.labels))
    assert checked.outcomes == [2] and "Layout: DSB 2018" in checked.summary
    assert command.predict("cells", tmp_path / "id7") == 0 and list(command.table.index) == ["id7"]


@pytest.mark.parametrize(("level", "noise"), [(0, 0), (255, 0), (235, 2), (3, 1)])
def test_a_blank_image_holds_nothing(cell_model, level, noise):
    pixels = np.random.default_rng(0).normal(level, noise, (128, 128, 3)).clip(0, 255).astype(np.uint8)
    result = cell_model.predict(pixels)
    assert (result.estimate, result.lower, len(result.objects)) == (0, 0, 0)


def test_an_image_of_17_by_23(phantom, image, cell_model):
    centres = component_centres(np.asarray(phantom[3]) > 0)
    gaps = np.linalg.norm(centres[:, None] - centres, axis=-1) + 999 * np.eye(len(centres))
    row, column = centres[(gaps.min(1) * (np.abs(centres - 64).max(1) < 50)).argmax()].astype(int)
    result = cell_model.predict(np.asarray(image)[row - 8 : row + 9, column - 11 : column + 12])
    assert result.lower <= 1 <= result.upper and len(result.objects) == 1 and result.overlay.size == (23, 17)


def test_a_large_image_is_counted_in_blocks_as_if_whole_and_its_interval_grows_with_it(image, cell_model, monkeypatch):
    large = np.tile(np.asarray(image), (3, 3, 1))
    whole = cell_model.predict(large)
    monkeypatch.setattr("calipers.counting.cells.BLOCK", 96)
    in_blocks = cell_model.predict(large)
    assert in_blocks.estimate == pytest.approx(whole.estimate, abs=0.2)
    assert sorted(in_blocks.objects.to_numpy().tolist()) == sorted(whole.objects.to_numpy().tolist())
    one = cell_model.predict(np.asarray(image))
    assert whole.upper - whole.lower > 6 * (one.upper - one.lower) > 0


def png_header(width, height):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), b"IDAT"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


def test_a_stack_and_a_vast_image_are_refused_from_their_headers(command, folder, monkeypatch):
    (folder / "a_vast.png").write_bytes(png_header(30_000, 30_000))
    tifffile.imwrite(folder / "b_vast.tif", shape=(8, 8), dtype=np.uint8, metadata=None)
    with tifffile.TiffFile(folder / "b_vast.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages.first.tags[tag].overwrite(30_000)
    tifffile.imwrite(folder / "c_stack.tif", np.zeros((6, 8, 8), np.uint8))
    tifffile.imwrite(folder / "d_channels.tif", np.zeros((6, 8, 8), np.uint8), imagej=True, metadata={"axes": "CYX"})
    monkeypatch.setattr("tifffile.TiffFile.asarray", None)
    monkeypatch.setattr("PIL.ImageFile.ImageFile.load", None)
    assert command.predict("cells", folder) == 1
    assert ["past the limit" in line for line in command.errors] == [True, True, False, False]
    assert all("is a stack" in line for line in command.errors[2:])
    assert Image.MAX_IMAGE_PIXELS is not None
