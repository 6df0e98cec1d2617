import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calipers.datasets.planes import sample_slices, slice_quotas
from calipers.datasets.splits import (
    PARTS,
    assign_folds,
    calibration_units,
    join_duplicates,
    patients_on_both_sides,
    split_planes,
)
from calipers.errors import InputError
from calipers.settings.data import Split


def planes(patients):
    """Two cases for each patient, and two planes for each case."""
    cases = np.arange(2 * patients).repeat(2)
    return pd.DataFrame({"case": cases, "group": cases // 2, "image_digest": cases}).astype(str)


def settings(**changes):
    return Split(**{"file": None, "train": 0.7, "validation": 0.1, "test": 0.2, "seed": 0} | changes)


@given(st.integers(3, 60), st.integers(0, 1000))
def test_no_patient_is_in_two_parts_and_no_part_is_empty(patients, seed):
    split = split_planes(planes(patients), settings(seed=seed))
    members = [set(split.loc[split["split"] == part, "group"]) for part in PARTS]
    assert all(members) and sum(map(len, members)) == len(set.union(*members)) == patients


def test_the_shares_and_the_seed():
    first, again, other = (split_planes(planes(50), settings(seed=seed)) for seed in (0, 0, 1))
    assert first.groupby("split")["group"].nunique().to_dict() == {"train": 35, "validation": 5, "test": 10}
    assert first.equals(again) and not first.equals(other)


def test_a_split_by_slice_is_seen_to_leak():
    assert patients_on_both_sides(split_planes(planes(20), settings(by="slice"))) > 5


def test_too_few_patients():
    with pytest.raises(InputError, match="2 patients can't fill"):
        split_planes(planes(2), settings())


def test_a_split_file_is_followed_and_what_it_omits_is_left_out(tmp_path):
    (tmp_path / "split.csv").write_text("case,split\n0,train\n1,Test\n2,validation\n")
    split = split_planes(planes(3), settings(file=tmp_path / "split.csv"))
    assert dict(zip(split["case"], split["split"], strict=True)) == {"0": "train", "1": "test", "2": "validation"}
    assert patients_on_both_sides(split) == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("9,test", "no case '9'"),
        ("2,tset", "'tset' is no split"),
        ("0,test", "'0' is in two splits"),
        ("2,train", "no case is in 'test'"),
        ("3,test", "0 and 3 are the same image"),
    ],
)
def test_faults_in_a_split_file(tmp_path, rows, message):
    (tmp_path / "split.csv").write_text(f"case,split\n0,train\n1,validation\n{rows}\n")
    with pytest.raises(InputError, match=message):
        split_planes(planes(2).replace({"image_digest": {"3": "0"}}), settings(file=tmp_path / "split.csv"))


def test_copies_of_an_image_join_their_patients():
    assert "".join(join_duplicates(pd.Series(list("abbcd")), pd.Series(list("xxyyz")))) == "aaaad"


def test_the_papers_sample_of_slices():
    rng = np.random.default_rng(0)
    quotas = slice_quotas(369, 2000, rng)
    assert sum(quotas) == 2000 and set(quotas) == {5, 6}
    assert sample_slices(np.arange(155), 100, None, rng).tolist() == list(range(27, 127))
    sample = sample_slices(np.arange(155), 100, 40, rng)
    assert len(set(sample)) == 40 and sample.min() >= 27 and sample.max() < 127


@given(st.integers(6, 60), st.integers(2, 6), st.booleans(), st.integers(0, 1000))
def test_a_patient_is_in_one_fold_and_no_test_patient_is_in_any(patients, folds, ensemble, seed):
    chosen = settings(folds=folds, ensemble=ensemble, seed=seed)
    split = split_planes(planes(patients), chosen)
    split["unit"] = calibration_units(split, chosen)
    split["fold"] = assign_folds(split, chosen)
    assert split.groupby("group")["fold"].nunique().max() == 1
    assert set(split.loc[split["fold"] >= 0, "split"]) == set(PARTS[: 1 + ensemble])
    sizes = split[split["fold"] >= 0].groupby("fold")["group"].nunique()
    assert len(sizes) == min(folds, sizes.sum()) and sizes.max() - sizes.min() <= 1


def test_the_image_is_the_unit_where_a_split_file_parts_a_patient(tmp_path):
    (tmp_path / "split.csv").write_text("case,split\n0,train\n1,test\n2,validation\n3,train\n4,train\n")
    chosen = settings(file=tmp_path / "split.csv")
    split = split_planes(planes(3).replace({"image_digest": {"4": "3"}}), chosen)
    assert "".join(calibration_units(split, chosen)[::2]) == "01233"
