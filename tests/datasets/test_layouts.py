import nibabel as nib
import numpy as np
import pytest

from calipers.datasets.cases import Case, find_cases
from calipers.datasets.labelled import read_lesion_case
from calipers.errors import InputError
from calipers.models.inputs import inputs_in


def touch(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("task", "image", "others", "name", "group"),
    [
        ("tumour", "HGG/B_1/B_1_flair.nii.gz", "HGG/B_1/B_1_seg.nii.gz HGG/B_1/B_1_t1ce.nii.gz", "B_1", "B_1"),
        (
            "tumour",
            "x/BraTS-GLI-00005-001-t2f.nii",
            "x/BraTS-GLI-00005-001-seg.nii",
            "BraTS-GLI-00005-001",
            "BraTS-GLI-00005",
        ),
        ("tumour", "B_355/B_355_flair.nii", "B_355/W39_1998.09.19_Segm.nii B_355/._B_355_seg.nii", "B_355", "B_355"),
        ("cells", "Slide_01/01_2.png", "GT_01/01_2.png __MACOSX/Slide_01/01_2.png", "01_2", "01"),
        ("cells", "images/a.1.TIF", "masks/a.1.png", "a.1", "a.1"),
        (
            "lesions",
            "A/GE/100/pre/FLAIR.nii.gz",
            "A/GE/100/wmh.nii.gz A/GE/100/orig/FLAIR.nii.gz A/GE/100/pre/T1.nii.gz",
            "100",
            "100",
        ),
        ("lesions", "P14/T2/P14_T2_FLAIR.nii.gz", "P14/T2/P14_T2_MASK.nii.gz P14/T2/P14_T2_T1.nii.gz", "P14_T2", "P14"),
    ],
)
def test_layouts(tmp_path, task, image, others, name, group):
    touch(tmp_path, f"{image} {others}")
    assert find_cases(tmp_path, task) == [
        Case(name, group, tmp_path / image, tmp_path / others.split()[0], "GE" * (name == "100"))
    ]
    assert inputs_in(tmp_path, task, "flair") == [tmp_path / image]


def test_every_unpaired_file_is_named_at_once(tmp_path):
    touch(tmp_path, "a/a_flair.nii b/b_seg.nii c/c_flair.nii c/c_seg.nii")
    with pytest.raises(InputError, match=r"(?s)a_flair.nii: this case has no mask.*b_seg.nii: this mask has no image"):
        find_cases(tmp_path, "tumour")


def test_an_empty_folder_names_the_layouts(tmp_path):
    with pytest.raises(InputError, match=r"no cases found.*TNBC"):
        find_cases(tmp_path, "cells")


@pytest.mark.parametrize(
    "text",
    [
        "image,mask,group\na/f.nii,a/m.nii,007\nb/f.nii,b/m.nii,NA\n",
        "\ufeffGroup;Image;Mask\r\n007; a/f.nii;a\\m.nii\r\n;;\r\nNA;b/f.nii;b/m.nii",
    ],
)
def test_a_csv_clean_or_from_a_spreadsheet(tmp_path, text):
    touch(tmp_path, "a/f.nii a/m.nii b/f.nii b/m.nii")
    (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
    assert [(case.name, case.group) for case in find_cases(tmp_path / "cases.csv", "lesions")] == [
        ("a_f", "007"),
        ("b_f", "NA"),
    ]


@pytest.mark.parametrize(
    ("row", "message"), [("f.nii,gone.nii,1", "line 2: the mask"), ("f.nii,,1", "line 2: 'mask' is empty")]
)
def test_a_csv_row_without_its_mask(tmp_path, row, message):
    touch(tmp_path, "f.nii")
    (tmp_path / "cases.csv").write_text(f"image,mask,group\n{row}\n")
    with pytest.raises(InputError, match=message):
        find_cases(tmp_path / "cases.csv", "lesions")


def test_label_2_of_a_lesion_mask_is_ignored(tmp_path):
    nib.save(nib.Nifti1Image(np.arange(3, dtype=np.uint8).reshape(3, 1, 1), np.eye(4)), tmp_path / "a.nii")
    assert read_lesion_case(Case("a", "a", tmp_path / "a.nii", tmp_path / "a.nii"))[1].ravel().tolist() == [0, 1, -1]


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "store/a/a_flair.nii store/a/a_seg.nii data/notes.txt")
    (tmp_path / "data/a").symlink_to(tmp_path / "store/a")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    assert [case.name for case in find_cases(tmp_path / "data", "tumour")] == ["a"]
