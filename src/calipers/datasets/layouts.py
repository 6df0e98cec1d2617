"""What part a file plays in each known layout, from names alone."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from calipers.datasets.sequences import NAMES, NUMBERED, channel_of, is_described
from calipers.imaging.files import MICROGRAPH_ENDINGS, SCAN_ENDINGS, case_name
from calipers.settings.data import SequenceName
from calipers.settings.tasks import TaskName


@dataclass(frozen=True)
class Member:
    """The files of one case share a key. An `object` is one of the files that make up a mask."""

    role: Literal["image", "mask", "object", "other"]
    key: Path
    group: str
    site: str = ""


def _brats(path: Path, sequence: SequenceName) -> Member | None:
    """`<id>_flair` with `<id>_seg`, or `<id>-t2f` with `<id>-seg`."""
    if case_name(path).endswith("_Segm"):  # Case 355 of the Kaggle copy
        return Member("mask", path.parent / path.parent.name, path.parent.name)
    match = re.fullmatch(rf"(.+)[_-](seg|{'|'.join(NAMES[sequence][:2])})", case_name(path), re.IGNORECASE)
    if not match:
        return None
    # From 2023, a last number counts one patient's time points. Up to 2019, a name holds its source.
    patient = re.sub(r"^(BraTS-\w+-\d+)-\d+$", r"\1", match[1])
    source = re.match(r"(?i)BraTS1\d_(2013|[a-z]+)", patient)
    role: Literal["mask", "image"] = "mask" if match[2].lower() == "seg" else "image"
    return Member(role, path.parent / match[1], patient, source[1] if source else "")


def _decathlon(path: Path, sequence: SequenceName) -> Member | None:
    """`imagesTr/<id>` or `imagesTr/<id>_0000`, with `labelsTr/<id>`."""
    name = case_name(path)
    if path.parent.name in ("labelsTr", "labelsTs"):
        return Member("mask", path.parents[1] / name, name)
    if not is_described(path):
        return None
    if numbered := NUMBERED.fullmatch(name):
        wanted = int(numbered[2]) == (channel_of(path, sequence) if path.name.lower().endswith(SCAN_ENDINGS) else 0)
        return Member("image" if wanted else "other", path.parents[1] / numbered[1], numbered[1])
    return Member("image", path.parents[1] / name, name)


def _wmh(path: Path, _: SequenceName) -> Member | None:
    """`<site>/<id>/pre/FLAIR` with `<id>/wmh`."""
    if case_name(path).lower() == "wmh":
        return Member("mask", path.parent, path.parent.name)
    if case_name(path).lower() == "flair" and path.parent.name == "pre":
        return Member("image", path.parents[1], path.parents[1].name, path.parents[1].parent.name)
    return None


def _mslesseg(path: Path, _: SequenceName) -> Member | None:
    """`P14_T1_FLAIR` with `P14_T1_MASK`, where T1 is a time point."""
    match = re.fullmatch(r"((P\d+)(?:_T\d+)?)_(FLAIR|MASK)", case_name(path))
    return Member("image" if match[3] == "FLAIR" else "mask", path.parent / match[1], match[2]) if match else None


def _tnbc(path: Path, _: SequenceName) -> Member | None:
    """`Slide_<patient>/<name>` with `GT_<patient>/<name>`."""
    match = re.fullmatch(r"(Slide|GT)_(.+)", path.parent.name)
    if not match:
        return None
    return Member("image" if match[1] == "Slide" else "mask", path.parents[1] / match[2] / case_name(path), match[2])


def _object_files(path: Path, _: SequenceName) -> Member | None:
    """A file for each object: in `<id>/masks/` beside `<id>/images/<id>`, as in DSB 2018, or in `masks/<id>/`."""
    above = path.parent.parent
    if above.name == "masks" and (above.parent / "images").is_dir():
        return Member("object", above.parent / path.parent.name, path.parent.name)
    if path.parent.name == "masks":

        def has_image(name: str) -> bool:
            return any((above / "images" / f"{name}{ending}").exists() for ending in MICROGRAPH_ENDINGS)

        if has_image(above.name) and not has_image(case_name(path)):
            return Member("object", above / above.name, above.name)
    return None


def _plain(path: Path, _: SequenceName) -> Member | None:
    """`images/<name>` with `masks/<name>`. Each case is its own patient."""
    if path.parent.name not in ("images", "masks"):
        return None
    name = case_name(path)
    return Member("image" if path.parent.name == "images" else "mask", path.parents[1] / name, name)


LAYOUTS: dict[TaskName, dict[str, Callable[[Path, SequenceName], Member | None]]] = {
    "tumour": {"Decathlon or nnU-Net": _decathlon, "BraTS": _brats, "images/ beside masks/": _plain},
    "cells": {"TNBC": _tnbc, "DSB 2018": _object_files, "nnU-Net": _decathlon, "images/ beside masks/": _plain},
    "lesions": {
        "Decathlon or nnU-Net": _decathlon,
        "WMH": _wmh,
        "MSLesSeg": _mslesseg,
        "images/ beside masks/": _plain,
    },
}


def endings(task: TaskName) -> tuple[str, ...]:
    return MICROGRAPH_ENDINGS if task == "cells" else SCAN_ENDINGS


def member_of(path: Path, task: TaskName, sequence: SequenceName) -> tuple[str, Member] | None:
    """The layout's name, and the file's part in it. The image of a scan is that of `sequence`."""
    found = ((name, layout(path, sequence)) for name, layout in LAYOUTS[task].items())
    return next(((name, member) for name, member in found if member), None)


# The other files of a BraTS, an MSLesSeg or a WMH case.
_COMPANIONS = re.compile(r".*[_-](t1|t1ce|t2|t1c|t1n|t2w|t2f|flair)|t1|3dt1.*|flair", re.IGNORECASE)


def layout_images(files: list[Path], task: TaskName, sequence: SequenceName = "flair") -> list[Path]:
    """`files` without the masks of a known layout, nor the other sequences of a case whose image is there."""
    members = {path: found[1] for path in files if (found := member_of(path.absolute(), task, sequence))}
    case_folders = {
        member.key if path.absolute().is_relative_to(member.key) else path.absolute().parent
        for path, member in members.items()
        if member.role == "image"
    }

    def is_companion(path: Path) -> bool:
        return bool(_COMPANIONS.fullmatch(case_name(path))) and not case_folders.isdisjoint(path.absolute().parents[:2])

    return [path for path in files if (members[path].role == "image" if path in members else not is_companion(path))]
