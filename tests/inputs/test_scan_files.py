import gzip
import json

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import calipers
from calipers.datasets.cases import Case
from calipers.datasets.labelled import read_tumour_case
from calipers.datasets.sequences import read_sequences

pytestmark = pytest.mark.usefixtures("float32")


@pytest.fixture
def scan(phantom):
    return phantom[0]


@pytest.fixture
def clean(scan, tumour_model):
    return tumour_model.predict(scan)


def like(scan, voxels=None, affine=None):
    return nib.Nifti1Image(scan.get_fdata() if voxels is None else voxels, scan.affine if affine is None else affine)


def test_the_clean_scan_is_measured_well_and_is_not_strange(phantom, clean):
    truth = phantom[1].get_fdata() > 0
    assert clean.estimate == pytest.approx(truth.sum() * np.prod(phantom[1].header.get_zooms()) / 1000, rel=0.25)
    assert "unlike" not in clean.reason and "geometry" not in clean.reason


@pytest.mark.parametrize("codes", ["LPS", "RAS", "ASR", "ILP"])
def test_any_orientation_gives_the_same_mask_on_the_files_own_grid(scan, clean, command, tmp_path, codes):
    turn = nib.orientations.ornt_transform(nib.io_orientation(scan.affine), nib.orientations.axcodes2ornt(codes))
    nib.save(turned := scan.as_reoriented(turn), tmp_path / "a.nii")
    assert command.predict("tumour", tmp_path / "a.nii") == 0
    assert command.table["estimate"]["a"] == pytest.approx(clean.estimate, abs=1e-3)
    for name in ("mask", "outer", "probability", "aleatoric", "epistemic"):
        written = nib.load(command.out / f"a_{name}.nii.gz")
        assert written.shape == turned.shape and np.allclose(written.affine, turned.affine)
        found, expected = (nib.as_closest_canonical(maps).get_fdata() for maps in (written, clean.maps[name]))
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_voxels_of_half_a_millimetre_by_five(scan, clean, tumour_model):
    zoom = np.array(scan.header.get_zooms()) / [0.5, 0.5, 5]
    voxels = ndimage.zoom(scan.get_fdata(dtype=np.float32), zoom, order=0, grid_mode=True, mode="nearest")
    result = tumour_model.predict(nib.Nifti1Image(voxels, np.diag([-0.5, -0.5, 5, 1])))
    assert result.estimate == pytest.approx(clean.estimate, rel=0.06)
    assert result.estimate == pytest.approx(result.maps["mask"].get_fdata().sum() * 0.00125)


def test_an_oblique_sheared_affine_takes_its_volume_from_the_determinant(scan, tumour_model, clean):
    shear = np.eye(3) + np.diag([0.08, 0.05], 1)
    affine = nib.affines.from_matvec(Rotation.from_euler("xz", [0.3, 0.2]).as_matrix() @ shear) @ scan.affine
    result = tumour_model.predict(like(scan, affine=affine))
    voxel_ml = abs(np.linalg.det(scan.affine)) / 1000
    assert result.estimate == pytest.approx(result.maps["mask"].get_fdata().sum() * voxel_ml, rel=1e-5)
    assert result.estimate == pytest.approx(clean.estimate, rel=0.03) and "geometry" not in result.reason


@pytest.mark.parametrize(("unit", "factor"), [("meter", 1e-3), ("micron", 1e3)])
def test_units_other_than_millimetres(scan, tumour_model, clean, unit, factor):
    image = like(scan, affine=np.diag([factor] * 3 + [1]) @ scan.affine)
    image.header.set_xyzt_units(unit)
    assert tumour_model.predict(image).estimate == pytest.approx(clean.estimate, rel=1e-3)


@pytest.mark.parametrize("fault", ["qform", "pixdim", "no codes"])
def test_a_header_at_odds_with_itself_follows_nibabel_and_is_flagged(scan, clean, tumour_model, tmp_path, fault):
    header = like(scan).header
    header.set_qform(scan.affine @ np.diag([-1 if fault == "qform" else 1, 1, 1, 1]), code=1)
    if fault == "pixdim":
        header["pixdim"][1:4] = 1
    if fault == "no codes":
        header["sform_code"] = header["qform_code"] = 0
    nib.save(nib.Nifti1Image(scan.get_fdata(), None, header), tmp_path / "a.nii")
    result = tumour_model.predict(tmp_path / "a.nii")
    assert "geometry is doubtful" in result.reason and result.review and not result.reliable
    np.testing.assert_allclose(result.maps["mask"].affine, nib.load(tmp_path / "a.nii").affine)
    assert result.estimate == pytest.approx(clean.estimate, rel=0.1 if fault == "no codes" else 1e-6)


def test_a_mask_may_differ_by_rounding_but_is_refused_5_mm_off_with_both_names(phantom, command, tmp_path):
    scan, labels, *_ = phantom
    for name, shift in (("near", 1e-6), ("far", 5)):
        nib.save(scan, tmp_path / f"{name}_flair.nii")
        affine = labels.affine * (1 - 4e-7) + shift * np.eye(4, k=3)
        nib.save(like(labels, affine=affine), tmp_path / f"{name}_seg.nii")
    assert command("check", tmp_path, "--task", "tumour") == 1
    (error,) = command.errors
    assert "far_seg.nii" in error and "far_flair.nii" in error


def big_endian(scan):
    header = nib.Nifti1Header(endianness=">")
    header.set_data_dtype(np.int16)
    return nib.Nifti1Image(np.asarray(scan.dataobj), scan.affine, header)


def scaled(scan):
    image = nib.Nifti1Image(np.asarray(scan.dataobj) - 1000, scan.affine)
    image.header.set_slope_inter(0.25, 250)
    return image


def z_scored(scan):
    voxels = scan.get_fdata()
    return like(scan, (voxels - voxels.mean()) / voxels.std())


FORMS = {
    "plain.nii": like,
    "packed.nii.gz": like,
    "CAPITALS.NII.GZ": like,
    "second.nii": lambda scan: nib.Nifti2Image(scan.get_fdata(), scan.affine),
    "big_endian.nii": big_endian,
    "slope.nii": scaled,
    "tiny_values.nii": lambda scan: like(scan, scan.get_fdata() * 1e-7),
    "z_scored.nii": z_scored,
    "fourth_axis.nii": lambda scan: like(scan, scan.get_fdata()[..., None]),
    "nan_outside.nii": lambda scan: like(scan, np.where(scan.get_fdata() > 0, scan.get_fdata(), np.nan)),
}


def test_every_way_of_saving_a_scan_gives_the_same_volume(scan, clean, command, tmp_path):
    (tmp_path / "in").mkdir()
    for name, form in FORMS.items():
        content = form(scan).to_bytes()
        (tmp_path / "in" / name).write_bytes(gzip.compress(content) if name.lower().endswith("gz") else content)
    assert command.predict("tumour", tmp_path / "in") == 0
    assert list(command.table["estimate"]) == pytest.approx([clean.estimate] * len(FORMS), rel=5e-3)


def test_a_single_slice_and_a_thin_slab_are_measured_and_flagged(scan, phantom, tumour_model):
    middle = phantom[1].get_fdata().sum((0, 1)).argmax()
    slab = ndimage.zoom(scan.get_fdata()[..., middle - 2 : middle + 3], (181 / 64, 217 / 64, 1), order=0)
    affine = scan.affine @ np.diag([64 / 181, 64 / 217, 1, 1])
    for image in (like(scan, scan.get_fdata()[..., middle]), like(scan, slab, affine)):
        result = tumour_model.predict(image)
        assert 0 < result.estimate < result.upper and "less of the brain" in result.reason
        assert result.maps["mask"].shape == (*image.shape, 1)[:3]


def test_what_is_no_scan_is_refused_by_name_and_gets_no_row(scan, command, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    nib.save(like(scan, np.stack([scan.get_fdata()] * 6, axis=-1)), folder / "series.nii")
    nib.save(like(scan, np.ones(scan.shape)), folder / "constant.nii")
    nib.save(like(scan, np.full(scan.shape, np.nan)), folder / "nan.nii")
    nib.save(like(scan, affine=np.diag([1000, 1000, 1000, 1]) @ scan.affine), folder / "vast.nii")
    (folder / "cut.nii.gz").write_bytes(gzip.compress(scan.to_bytes())[:3000])
    (folder / "empty.nii").touch()
    header = scan.header.copy()
    header.set_data_shape((2000, 2000, 2000))
    (folder / "huge.nii").write_bytes(header.binaryblock + bytes(100))
    assert command.predict("tumour", folder) == 1 and command.table.empty
    causes = {"constant": "same value", "cut": "can't be read", "empty": "can't be read", "huge": "past the limit"}
    causes |= {"nan": "same value", "series": "not one 3D volume", "vast": "m across"}
    for line, (name, cause) in zip(command.errors, causes.items(), strict=True):
        assert f"{name}.nii" in line and cause in line


def test_a_skull_and_another_sequence_are_never_a_confident_number(scan, tumour_model):
    voxels = scan.get_fdata()
    depth = ndimage.distance_transform_edt(voxels > 0, scan.header.get_zooms())
    scalp = (ndimage.distance_transform_edt(voxels == 0, scan.header.get_zooms()) < 18) & (voxels == 0)
    typical = np.median(voxels[voxels > 0])
    t1 = np.where(depth > 30, 3 * typical, voxels * (1 + depth / 20))  # Bright, even white matter
    for changed, words in ((voxels + scalp * typical, "skull"), (t1, "another sequence")):
        result = tumour_model.predict(like(scan, changed))
        assert words in result.reason and "can't be relied on" in result.reason and not result.reliable


@pytest.mark.parametrize("values", [[0, 1, 2, 3, 4], [0, 1, 2, 3, 3], [0, 0.9999, 2.00001, 3, 3.99995]])
def test_any_numbering_of_the_labels_is_the_same_whole_tumour(phantom, tmp_path, values):
    scan, labels, *_ = phantom
    nib.save(like(labels, np.array(values, np.float32)[np.asarray(labels.dataobj)]), tmp_path / "seg.nii")
    nib.save(like(scan), tmp_path / "flair.nii")
    truth = read_tumour_case(Case("a", "a", tmp_path / "flair.nii", tmp_path / "seg.nii"))[1]
    assert truth.sum() == np.count_nonzero(labels.dataobj) > 0


def test_outputs_carry_no_text_of_the_inputs_header(scan, command, tmp_path):
    image = like(scan)
    for field in ("descrip", "aux_file", "db_name", "intent_name"):
        image.header[field] = b"Secret"
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"Secret"))
    nib.save(image, tmp_path / "a.nii")
    assert command.predict("tumour", tmp_path / "a.nii") == 0
    files = [path for path in command.out.rglob("*") if path.is_file()]
    contents = [gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files]
    assert len(contents) == 8 and not any(b"Secret" in content or bytes(tmp_path) in content for content in contents)


@pytest.mark.parametrize("layout", ["brats", "brats 2023", "decathlon", "nnu-net"])
def test_each_layouts_sequences_are_read_in_the_order_asked_for(tmp_path, layout):
    volumes = [np.full((2, 2, 2), value, np.int16) for value in range(4)]  # t1, flair, t2, t1ce
    names = {
        "brats": ["a_t1", "a_flair", "a_t2", "a_t1ce"],
        "brats 2023": ["a-t1n", "a-t2f", "a-t2w", "a-t1c"],
        "decathlon": ["a"] * 4,
        "nnu-net": [f"a_000{number}" for number in range(4)],
    }[layout]
    folder = tmp_path / ("a" if "brats" in layout else "imagesTr")
    folder.mkdir()
    channels = dict(enumerate(["T1w", "FLAIR", "T2w", "t1gd"]))
    (tmp_path / "dataset.json").write_text(
        json.dumps({"modality" if layout == "decathlon" else "channel_names": channels})
    )
    for name, volume in zip(names, volumes, strict=True):
        nib.save(
            nib.Nifti1Image(np.stack(volumes, -1) if layout == "decathlon" else volume, np.eye(4)),
            folder / f"{name}.nii",
        )
    scan = read_sequences(folder / f"{names[1]}.nii", ("flair", "t1ce", "t1"))
    assert [one.voxels.max() for one in (scan, *scan.companions)] == [1, 3, 0]
    if layout != "decathlon":
        (folder / f"{names[2]}.nii").unlink()
        with pytest.raises(calipers.InputError, match="has no t2 sequence beside it"):
            read_sequences(folder / f"{names[1]}.nii", ("flair", "t2"))
