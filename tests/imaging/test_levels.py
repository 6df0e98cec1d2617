import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from calipers.imaging.micrographs import read_micrograph

NOISE = np.random.default_rng(0).integers(8, 11, (40, 48))
GLOW = NOISE.copy()
GLOW[5:15, 5:15] += 200
GLOW[25:32, 30:38] += 40


def read(pixels, kind=np.uint16):
    return read_micrograph(pixels.astype(kind), finds_levels=True).astype(int)


def with_hot_pixels(pixels):
    pixels = pixels.copy()
    pixels[[0, 20, 20], [0, 20, 21]] = 65535
    return pixels


@pytest.mark.parametrize(
    "saved",
    [
        GLOW.astype(np.uint8),
        (GLOW + 40).astype(np.uint8),
        (4 * GLOW + 500).astype(np.uint16),
        (16 * GLOW + 32768).astype(np.uint16),
        with_hot_pixels(16 * GLOW).astype(np.uint16),
        with_hot_pixels(4 * GLOW + 2000).astype(np.uint16),
        (4 * GLOW + 500) / 65535,
        GLOW / 255,
    ],
)
def test_fluorescence_is_the_same_from_any_camera(saved):
    assert np.abs(read(saved, saved.dtype) - GLOW).max() <= 2


def test_an_uneven_background_is_taken_away():
    rows, columns = np.indices(GLOW.shape)
    lamp = 3000 - (rows - 12) ** 2 - (columns - 30) ** 2
    assert np.abs(read(4 * GLOW + lamp) - GLOW).max() <= 2


def test_strong_noise_is_smoothed_and_objects_keep_their_brightness():
    found = read(4 * GLOW + 2000 + np.random.default_rng(1).normal(0, 32, GLOW.shape))[0]
    assert found[18:, :25].std() < 32 / 4 / 2.5 and found[8:12, 8:12].mean() == pytest.approx(208, abs=6)


def test_a_false_colour_and_the_padding_of_a_mosaic_stay():
    mosaic = np.pad(4 * GLOW + 500, 6)
    red, green, blue = read(np.dstack([0 * mosaic, 0 * mosaic, mosaic]))
    assert not red.any() and not green.any() and np.abs(blue - np.pad(GLOW, 6)).max() <= 2


def test_the_faint_debris_of_an_empty_well_is_not_stretched():
    well = np.full(NOISE.shape, 500)
    well[5:15, 5:15] += 9
    assert np.ptp(read(well)) == np.ptp(well)


@pytest.mark.parametrize("offset", [0, 3, 100])
def test_an_underexposed_image_is_brightened(offset):
    dim = (GLOW - 8) // 8
    assert np.ptp(read(dim + offset, np.uint8) - 4 * dim) == 0 and read(dim + offset).min() <= 16


def test_sharp_spots_are_no_hot_pixels():
    spots = np.zeros(NOISE.shape)
    spots[10::20, 10::20] = 1200
    spots = (ndimage.gaussian_filter(spots, 1) + NOISE).round()
    assert (read(spots) == spots).all()


def test_specks_stay_where_they_are_all_there_is():
    specks = NOISE.copy()
    specks[10::20, 10::20] = 200
    assert (read(specks) == specks).all()


HALOS = NOISE + 110
HALOS[4:16, 4:16], HALOS[7:13, 7:13] = 255, 100


@pytest.mark.parametrize("image", [255 - GLOW, HALOS, np.dstack([GLOW + 40, GLOW + 20, GLOW + 30])])
@pytest.mark.parametrize(("gain", "kind"), [(1, np.uint8), (257, np.uint16)])
def test_bright_fields_phase_contrast_and_stains_keep_their_background(image, gain, kind):
    assert (read(gain * image, kind) == read_micrograph(image.astype(np.uint8))).all()


@given(
    arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=6)),
    st.sampled_from([np.uint16, ">u2", int, float, bool]),
)
def test_any_pixels_are_read(pixels, kind):
    assert read(pixels, kind).shape == (3, *pixels.shape)
