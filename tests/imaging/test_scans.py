import nibabel as nib
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from nibabel import orientations

from calipers.errors import InputError
from calipers.imaging.intensity import standardise
from calipers.imaging.scans import read_scan, read_scan_labels
from calipers.imaging.slicing import slice_scan
from calipers.settings.data import Slices

AFFINE = nib.affines.from_matvec(np.diag([0.5, 0.8, 5]), [-10, 20, 3])
VOXELS = np.pad(np.random.default_rng(0).uniform(20, 100, (30, 24, 4)), ((3, 9), (6, 2), (1, 1))).astype(np.float32)


def scan_of(voxels, affine=AFFINE):
    return read_scan(nib.Nifti1Image(voxels, affine))


@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1])] * 3))
def test_any_orientation_reads_the_same_and_is_written_back_as_it_came(axes, signs):
    image = nib.Nifti1Image(VOXELS, AFFINE).as_reoriented(np.column_stack([axes, signs]))
    scan = read_scan(image)
    np.testing.assert_array_equal(scan.voxels, VOXELS.T)
    np.testing.assert_allclose(scan.affine_mm, AFFINE[:3, [2, 1, 0, 3]], atol=1e-6)
    assert scan.spacing_mm == pytest.approx([5, 0.8, 0.5]) and scan.voxel_ml == pytest.approx(0.002)
    written = scan.on_own_grid(scan.voxels)
    np.testing.assert_array_equal(written.get_fdata(), image.get_fdata())
    assert orientations.aff2axcodes(written.affine) == orientations.aff2axcodes(image.affine)


def test_metres_in_the_header():
    image = nib.Nifti1Image(VOXELS, np.diag([0.001, 0.001, 0.002, 1]))
    image.header.set_xyzt_units("meter")
    assert read_scan(image).voxel_ml == pytest.approx(0.002)


@pytest.mark.parametrize(
    "voxels", [VOXELS * 1000, (VOXELS - 50) / 20, np.where(VOXELS > 0, VOXELS, np.nan), VOXELS[..., None]]
)
def test_scale_offset_nan_and_a_fourth_axis_change_nothing(voxels):
    assert np.abs(standardise(scan_of(voxels)).astype(int) - standardise(scan_of(VOXELS))).max() <= 1


@pytest.mark.parametrize(
    ("voxels", "message"),
    [
        (np.ones((4, 4, 4)), "same value"),
        (np.ones((4, 4, 4, 6)), "not one 3D volume"),
        (1.0 * (VOXELS > 0), "as a mask does"),
    ],
)
def test_what_is_no_scan_is_refused(voxels, message):
    with pytest.raises(InputError, match=message):
        standardise(scan_of(voxels))


def test_a_truncated_file_is_named(tmp_path):
    path = tmp_path / "cut.nii.gz"
    nib.save(nib.Nifti1Image(VOXELS, AFFINE), path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match=r"cut\.nii\.gz: can't be read"):
        read_scan(path)


def test_a_mask_may_differ_by_rounding_but_not_by_5_mm(tmp_path):
    path, shift = tmp_path / "mask.nii", np.zeros((4, 4))
    shift[0, 3] = 1
    nib.save(nib.Nifti1Image((VOXELS > 90) * 3.99995, AFFINE + 1e-6 * shift), path)
    np.testing.assert_array_equal(read_scan_labels(path, scan_of(VOXELS)), 4 * (VOXELS.T > 90))
    with pytest.raises(InputError, match="not on the grid"):
        read_scan_labels(path, scan_of(VOXELS, AFFINE + 5 * shift))


@pytest.mark.parametrize("field_mm", [4, 12, 30])
def test_a_mask_survives_the_trip_to_planes_and_back(field_mm):
    sliced = slice_scan(scan_of(VOXELS), Slices(size=64, field_mm=field_mm, per_volume=None, total=None))
    mask = np.zeros(sliced.levels.shape, np.uint8)
    mask[2:4, 6:14, 20:33] = 1  # At the edge of the head, which the smallest field can't hold
    planes = sliced.labels_to_grid(mask)
    np.testing.assert_array_equal(sliced.to_scan(torch.from_numpy(planes)) > 0.5, mask)
    assert planes.sum() * sliced.pixel_ml == pytest.approx(mask.sum() * 0.002, rel=0.06)


@given(st.tuples(*[st.integers(20, 40)] * 3), st.tuples(*[st.floats(0.5, 3)] * 3), st.sampled_from(["axial", "all"]))
def test_a_ball_keeps_its_place_and_volume_at_any_shape_and_spacing(shape, spacing, views):
    offsets = np.moveaxis(np.indices(shape), 0, -1) / shape - [0.4, 0.5, 0.55]
    ball = np.linalg.norm(offsets, axis=-1) < 0.3
    scan = scan_of(ball * np.random.default_rng(0).uniform(1, 2, shape), np.diag([*spacing, 1]))
    sliced = slice_scan(scan, Slices(size=32, field_mm=16, per_volume=None, total=None, views=views))
    grid = sliced.labels_to_grid(ball.T)
    assert grid.sum() * sliced.pixel_ml == pytest.approx(ball.sum() * np.prod(spacing) / 1000, rel=0.05)
    assert np.mean((sliced.to_scan(torch.from_numpy(grid)) > 0.5)[ball.T]) > 0.97


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_planes_channels_are_itself_and_its_neighbours(axis):
    settings = Slices(size=32, field_mm=32, per_volume=None, total=None, views="all", neighbours=[2])
    sliced = slice_scan(scan_of(VOXELS), settings)
    (channels,) = sliced.planes(np.array([9]), axis)
    np.testing.assert_array_equal(channels, np.moveaxis(sliced.grid[0], axis, 0)[[9, 7, 11]])


def test_a_large_bright_tumour_dims_itself_by_the_sd_but_hardly_by_the_quartiles():
    healthy = np.pad(np.random.default_rng(0).normal(100, 20, (20, 20, 20)), 1)
    small, large = healthy.copy(), healthy.copy()
    small[1, 1, 1] = large[1:3, 1:-1, 1:-1] = 220
    ratios = {
        spread: (standardise(scan_of(large), spread)[1, 1, 1] - 85.0)
        / (standardise(scan_of(small), spread)[1, 1, 1] - 85)
        for spread in ("sd", "quartiles")
    }
    assert ratios["sd"] < 0.55 and ratios["quartiles"] > 0.8
