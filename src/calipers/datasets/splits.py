"""Assign planes to the training, validation and test parts."""

from pathlib import Path

import pandas as pd

from calipers.datasets.tables import read_table
from calipers.errors import InputError
from calipers.settings.data import Split

PARTS = ("train", "validation", "test")
NO_FOLD = -1


def join_duplicates(groups: pd.Series, digests: pd.Series) -> pd.Series:
    """Merge the groups that hold one image under different names."""
    while True:
        joined = groups.groupby(digests).transform("min").groupby(groups).transform("min")
        if joined.equals(groups):
            return groups
        groups = joined


def split_planes(planes: pd.DataFrame, settings: Split) -> pd.DataFrame:
    """Add `split` to a table with `case`, `group` and `image_digest`. Cases that a split file omits go."""
    if settings.file is not None:
        return _as_file_says(planes, settings.file)
    units = planes["group"] if settings.by == "patient" else planes.index.to_series()
    return planes.assign(split=units.map(_at_random(sorted(set(units)), settings)))


def patients_on_both_sides(planes: pd.DataFrame) -> int:
    return int((planes.groupby("group")["split"].nunique() > 1).sum())


def calibration_units(planes: pd.DataFrame, settings: Split) -> pd.Series:
    """The patient; or the image, where a split file puts a patient on both sides."""
    by_image = settings.file is not None and patients_on_both_sides(planes) > 0
    return join_duplicates(planes["case"], planes["image_digest"]) if by_image else planes["group"]


def assign_folds(planes: pd.DataFrame, settings: Split) -> pd.Series:
    """The fold that holds each plane's `unit` out, or NO_FOLD. Only an ensemble takes in the validation part."""
    from sklearn.model_selection import KFold

    folds = pd.Series(NO_FOLD, planes.index)
    if not settings.cross_fits:
        return folds
    pooled = planes["split"].isin(PARTS[:2] if settings.ensemble else PARTS[:1])
    units = planes.loc[pooled, "unit"].drop_duplicates().sort_values()
    if len(units) < 2:
        raise InputError(
            "the data: one training patient can't be parted into folds; add patients, or set split.folds to 0"
        )
    splitter = KFold(min(settings.folds, len(units)), shuffle=True, random_state=settings.seed)
    for fold, (_, held_out) in enumerate(splitter.split(units)):
        folds[pooled & planes["unit"].isin(units.iloc[held_out])] = fold
    return folds


def _at_random(units: list[object], settings: Split) -> dict[object, str]:
    from sklearn.model_selection import train_test_split  # A second to import; only this stage needs it

    test, validation = (max(round(share * len(units)), 1) for share in (settings.test, settings.validation))
    if len(units) <= test + validation:
        raise InputError(
            f"the data: {len(units)} patients can't fill the train, validation and test parts; "
            "add patients, or give a split file"
        )
    rest, test_units = train_test_split(units, test_size=test, random_state=settings.seed)
    parts = (*train_test_split(rest, test_size=validation, random_state=settings.seed), test_units)
    return {unit: part for part, members in zip(PARTS, parts, strict=True) for unit in members}


def _as_file_says(planes: pd.DataFrame, path: Path) -> pd.DataFrame:
    known = set(planes["case"])
    parts: dict[str, str] = {}
    problems = []
    for line, row in read_table(path, ("case", "split")).iterrows():
        case, part = row["case"], row["split"].lower()
        if part not in PARTS:
            problems.append(f"{path}, line {line}: '{row['split']}' is no split; use train, validation or test")
        elif case not in known:
            problems.append(f"{path}, line {line}: the data has no case '{case}'; use names such as '{min(known)}'")
        elif parts.setdefault(case, part) != part:
            problems.append(f"{path}, line {line}: '{case}' is in two splits; keep one row")
    planes = planes.assign(split=planes["case"].map(parts)).dropna(subset="split")
    for _, copies in planes.groupby("image_digest"):
        if copies["split"].nunique() > 1:
            names = " and ".join(copies["case"].unique())
            problems.append(f"{path}: {names} are the same image in two splits; put them in one")
    if not problems:
        problems = [f"{path}: no case is in '{part}'; add at least one" for part in PARTS if part not in parts.values()]
    if problems:
        raise InputError("\n".join(problems))
    return planes
