import json
import shutil

import nibabel as nib
import pytest

from calipers.datasets.cases import find_cases
from calipers.models.inputs import inputs_in

LITTER = (".DS_Store", "._x_flair.nii.gz", "__MACOSX/x/x_flair.nii.gz", "Thumbs.db")


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("key", "image", "others"),
    [
        ("modality", "imagesTr/BRATS_001.nii.gz", []),
        ("channel_names", "imagesTr/BRATS_001_0001.nii.gz", ["imagesTr/BRATS_001_0000.nii.gz"]),
    ],
)
def test_decathlon_and_nnu_net(tmp_path, key, image, others):
    touch(tmp_path, [image, *others, "labelsTr/BRATS_001.nii.gz", image.replace("Tr/BRATS_001", "Ts/BRATS_009")])
    (tmp_path / "dataset.json").write_text(json.dumps({key: {"0": "T1w", "1": "FLAIR"}}))
    (case,) = find_cases(tmp_path, "tumour")
    assert (case.name, case.image, case.mask.parent.name) == ("BRATS_001", tmp_path / image, "labelsTr")
    assert inputs_in(tmp_path / "imagesTr", "tumour", "flair") == [tmp_path / image]


def test_the_kaggle_copy_and_a_model_of_other_sequences(tmp_path):
    case = "BraTS2020_TrainingData/MICCAI_BraTS2020_TrainingData/BraTS20_Training_355"
    touch(tmp_path, [f"{case}/BraTS20_Training_355_{name}.nii" for name in ("flair", "t1", "t1ce", "t2")])
    touch(tmp_path, [f"{case}/W39_1998.09.19_Segm.nii"])
    (found,) = find_cases(tmp_path, "tumour", ("t2", "t1ce"))
    assert [path.name.rpartition("_")[2] for path in found.files] == ["t2.nii", "t1ce.nii", "Segm.nii"]
    assert inputs_in(tmp_path, "tumour", "t2") == [found.image]


def test_litter_odd_paths_and_a_read_only_folder_have_no_effect(phantom, command, tmp_path, tumour_model):
    folder = tmp_path / 'd\'été "2" [a]'
    touch(folder, LITTER)
    nib.save(phantom[0], folder / "é 1_flair.nii.gz")
    nib.save(phantom[1], folder / "é 1_seg.nii.gz")
    before = sorted(folder.rglob("*"))
    folder.chmod(0o555)
    assert command("check", folder, "--task", "tumour") == 0
    assert (
        "Layout: BraTS\nCases: 1, in 1 groups\nSize: 64 x 64 x 21 (1)\nSpacing, mm: 3.12 x 3.12 x 7.14"
        in command.output
    )
    assert "Labels: {1, 2, 4} (1)" in command.output and "Problems: none" in command.output
    assert command.predict("tumour", folder) == 0
    assert command.table["estimate"].to_dict() == {"é 1_flair": round(tumour_model.predict(phantom[0]).estimate, 3)}
    assert sorted(folder.rglob("*")) == before
    folder.chmod(0o755)


def test_check_names_every_problem_at_once_and_every_copy(phantom, command, tmp_path):
    for name in ("a", "copy", "constant", "no_mask", "broken"):
        nib.save(phantom[0], tmp_path / f"{name}_flair.nii")
        nib.save(phantom[1], tmp_path / f"{name}_seg.nii")
    nib.save(nib.Nifti1Image(phantom[0].get_fdata() * 0, phantom[0].affine), tmp_path / "constant_flair.nii")
    (tmp_path / "no_mask_seg.nii").unlink()
    (tmp_path / "broken_seg.nii").write_text("no mask")
    assert command("check", tmp_path, "--task", "tumour") == 1
    causes = ["no_mask_flair.nii: this case has no mask", "broken_seg.nii: can't be read", "constant_flair.nii: every"]
    assert all(cause in line for cause, line in zip(causes, command.errors, strict=True))
    assert "One image, kept in one split: a and copy" in command.output and "Problems: 3" in command.output


def test_two_inputs_of_one_name_are_never_written_over_each_other(phantom, command, tmp_path):
    for name, angle in (("a", 0), ("b", 90), ("c", 180)):
        (tmp_path / name).mkdir()
        phantom[2].rotate(angle).save(tmp_path / name / "x.png")
    for name in "abab":  # In separate runs
        assert command.predict("cells", tmp_path / name / "x.png") == 0
    assert list(command.table.index) == ["x", "b_x"] and "done before" in command.output
    assert (command.out / "x_objects.csv").read_text() != (command.out / "b_x_objects.csv").read_text()
    shutil.move(tmp_path / "a", tmp_path / "moved")
    assert command.predict("cells", tmp_path / "moved") == 0 and len(command.table) == 2
