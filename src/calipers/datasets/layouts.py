"""Find the cases in a data folder or a CSV, from names alone."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from calipers.datasets.tables import read_table
from calipers.errors import InputError
from calipers.imaging.files import MICROGRAPH_ENDINGS, SCAN_ENDINGS, case_name, files_under, unique_names
from calipers.settings.tasks import TaskName


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    image: Path
    mask: Path


@dataclass(frozen=True)
class _Member:
    """A file's part in a layout. The image and the mask of one case share a key."""

    is_image: bool
    key: Path
    group: str


def _brats(path: Path) -> _Member | None:
    """`<id>_flair` with `<id>_seg`, or `<id>-t2f` with `<id>-seg`."""
    if case_name(path).endswith("_Segm"):  # Case 355 of the Kaggle copy
        return _Member(False, path.parent / path.parent.name, path.parent.name)
    match = re.fullmatch(r"(.+)[_-](flair|t2f|seg)", case_name(path), re.IGNORECASE)
    if not match:
        return None
    # From 2023, a last number counts one patient's time points.
    patient = re.sub(r"^(BraTS-\w+-\d+)-\d+$", r"\1", match[1])
    return _Member(match[2].lower() != "seg", path.parent / match[1], patient)


def _wmh(path: Path) -> _Member | None:
    """`<id>/pre/FLAIR` with `<id>/wmh`."""
    if case_name(path).lower() == "wmh":
        return _Member(False, path.parent, path.parent.name)
    if case_name(path).lower() == "flair" and path.parent.name == "pre":
        return _Member(True, path.parents[1], path.parents[1].name)
    return None


def _mslesseg(path: Path) -> _Member | None:
    """`P14_T1_FLAIR` with `P14_T1_MASK`, where T1 is a time point."""
    match = re.fullmatch(r"((P\d+)(?:_T\d+)?)_(FLAIR|MASK)", case_name(path))
    return _Member(match[3] == "FLAIR", path.parent / match[1], match[2]) if match else None


def _tnbc(path: Path) -> _Member | None:
    """`Slide_<patient>/<name>` with `GT_<patient>/<name>`."""
    match = re.fullmatch(r"(Slide|GT)_(.+)", path.parent.name)
    return _Member(match[1] == "Slide", path.parents[1] / match[2] / case_name(path), match[2]) if match else None


def _plain(path: Path) -> _Member | None:
    """`images/<name>` with `masks/<name>`. Each case is its own patient."""
    if path.parent.name not in ("images", "masks"):
        return None
    return _Member(path.parent.name == "images", path.parents[1] / case_name(path), case_name(path))


_LAYOUTS: dict[TaskName, dict[str, Callable[[Path], _Member | None]]] = {
    "tumour": {"BraTS": _brats, "images/ beside masks/": _plain},
    "cells": {"TNBC": _tnbc, "images/ beside masks/": _plain},
    "lesions": {"WMH": _wmh, "MSLesSeg": _mslesseg, "images/ beside masks/": _plain},
}


# The other files of a BraTS, an MSLesSeg or a WMH case.
_COMPANIONS = re.compile(r".*[_-](t1|t1ce|t2|t1c|t1n|t2w)|t1|3dt1.*|flair", re.IGNORECASE)


def endings(task: TaskName) -> tuple[str, ...]:
    return MICROGRAPH_ENDINGS if task == "cells" else SCAN_ENDINGS


def _member(path: Path, task: TaskName) -> _Member | None:
    return next(filter(None, (layout(path) for layout in _LAYOUTS[task].values())), None)


def layout_images(files: list[Path], task: TaskName) -> list[Path]:
    """`files` without the masks of a known layout, nor the other sequences of a case whose FLAIR is there."""
    members = {path: _member(path.absolute(), task) for path in files}
    case_folders = {
        member.key if path.absolute().is_relative_to(member.key) else path.absolute().parent
        for path, member in members.items()
        if member and member.is_image
    }

    def is_companion(path: Path) -> bool:
        return bool(_COMPANIONS.fullmatch(case_name(path))) and not case_folders.isdisjoint(path.absolute().parents[:2])

    return [path for path, member in members.items() if (member.is_image if member else not is_companion(path))]


def find_cases(data: Path, task: TaskName) -> list[Case]:
    """Every case, by name. Raises with all the unpaired or missing files at once."""
    found = list(_in_folder(data, task) if data.is_dir() else _in_table(data))
    problems = [item for item in found if isinstance(item, str)]
    if problems:
        raise InputError("\n".join(problems))
    if not found:
        layouts = ", ".join(_LAYOUTS[task])
        raise InputError(f"{data}: no cases found; use one of the layouts {layouts}, or a CSV of image,mask,group")
    return sorted((item for item in found if isinstance(item, Case)), key=lambda case: case.name)


def _in_folder(folder: Path, task: TaskName) -> Iterator[Case | str]:
    files: dict[Path, dict[bool, list[Path]]] = {}
    groups = {}
    for path in files_under(folder, endings(task)):
        member = _member(path, task)
        if member:
            files.setdefault(member.key, {True: [], False: []})[member.is_image].append(path)
            groups[member.key] = member.group
    # The dummy ending keeps a dot within a name from being read as one.
    names = unique_names([key.with_name(f"{key.name}.case") for key in files])
    for name, (key, roles) in zip(names, files.items(), strict=True):
        images, masks = roles[True], roles[False]
        if not masks:
            yield f"{images[0]}: this case has no mask; add it, or move the case out of the data folder"
        elif not images:
            yield f"{masks[0]}: this mask has no image; add it, or move the mask out of the data folder"
        elif len(images) + len(masks) > 2:
            yield f"{', '.join(map(str, images + masks))}: one case with several images or masks; keep one of each"
        else:
            yield Case(name, groups[key], images[0], masks[0])


def _in_table(path: Path) -> Iterator[Case | str]:
    cases = []
    for line, row in read_table(path, ("image", "mask", "group")).iterrows():
        image, mask = (path.parent / row[column].replace("\\", "/") for column in ("image", "mask"))
        for role, file in (("image", image), ("mask", mask)):
            if not file.is_file():
                yield f"{path}, line {line}: the {role} {file} doesn't exist; correct the path or remove the row"
        cases.append(Case("", row["group"], image, mask))
    for name, case in zip(unique_names([case.image for case in cases]), cases, strict=True):
        yield replace(case, name=name)
