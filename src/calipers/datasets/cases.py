"""Pair the images and masks of a data folder or a CSV, from names alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from calipers.datasets.layouts import LAYOUTS, Member, endings, member_of
from calipers.datasets.sequences import sequence_files
from calipers.datasets.tables import read_table
from calipers.errors import InputError
from calipers.imaging.files import files_under, unique_names
from calipers.settings.data import SequenceName
from calipers.settings.tasks import TaskName


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    image: Path
    mask: Path  # A file, or a folder with a file for each object
    site: str = ""
    sequences: tuple[SequenceName, ...] = ("flair",)

    @property
    def files(self) -> list[Path]:
        masks = files_under(self.mask, endings("cells")) if self.mask.is_dir() else [self.mask]
        return [*sequence_files(self.image, self.sequences), *masks]


@dataclass
class Listing:
    cases: list[Case] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    layouts: set[str] = field(default_factory=set)


def list_cases(data: Path, task: TaskName, sequences: Sequence[SequenceName] = ("flair",)) -> Listing:
    """Every case, by name, and every unpaired or missing file."""
    if not data.exists():
        raise InputError(f"{data}: no such file or folder; check the path")
    listing = Listing()
    for found in _in_folder(data, task, sequences[0], listing.layouts) if data.is_dir() else _in_table(data):
        try:
            if isinstance(found, str):
                raise InputError(found)
            sequence_files(found.image, sequences)
            listing.cases.append(replace(found, sequences=tuple(sequences)))
        except InputError as error:
            listing.problems.append(str(error))
    if not (listing.cases or listing.problems):
        layouts = ", ".join(LAYOUTS[task])
        raise InputError(f"{data}: no cases found; use one of the layouts {layouts}, or a CSV of image,mask,group")
    listing.cases.sort(key=lambda case: case.name)
    return listing


def find_cases(data: Path, task: TaskName, sequences: Sequence[SequenceName] = ("flair",)) -> list[Case]:
    """Raises with all the listing's problems at once."""
    listing = list_cases(data, task, sequences)
    if listing.problems:
        raise InputError("\n".join(listing.problems))
    return listing.cases


def _in_folder(folder: Path, task: TaskName, sequence: SequenceName, layouts: set[str]) -> Iterator[Case | str]:
    files: dict[Path, dict[Path, Member]] = {}
    for path in files_under(folder, endings(task)):
        found = member_of(path.absolute(), task, sequence)
        if found and path.parent.name not in ("imagesTs", "labelsTs"):
            layout, member = found
            files.setdefault(member.key, {})[path.parent if member.role == "object" else path] = member
            if member.role in ("mask", "object"):
                layouts.add(layout)
    # The dummy ending keeps a dot within a name from being read as one.
    names = unique_names([key.with_name(f"{key.name}.case") for key in files])
    for name, members in zip(names, files.values(), strict=True):
        images = [path for path, member in members.items() if member.role == "image"]
        masks = [path for path, member in members.items() if member.role in ("mask", "object")]
        if not masks:
            yield f"{next(iter(members))}: this case has no mask; add it, or move the case out of the data folder"
        elif not images:
            yield f"{masks[0]}: this mask has no image; add it, or move the mask out of the data folder"
        elif len(images) + len(masks) > 2:
            yield f"{', '.join(map(str, images + masks))}: one case with several images or masks; keep one of each"
        else:
            yield Case(name, members[images[0]].group, images[0], masks[0], members[images[0]].site)


def listed_path(table: Path, cell: str) -> Path:
    """Absolute, or relative to the table. Windows' separators are taken too."""
    return table.parent / cell.replace("\\", "/")


def _in_table(path: Path) -> Iterator[Case | str]:
    cases = []
    for line, row in read_table(path, ("image", "mask", "group"), optional=("site",)).iterrows():
        files = {role: listed_path(path, row[role]) for role in ("image", "mask")}
        missing = [role for role, file in files.items() if not (file.exists() if role == "mask" else file.is_file())]
        for role in missing:
            yield f"{path}, line {line}: the {role} {files[role]} doesn't exist; correct the path or remove the row"
        if not missing:
            cases.append(Case("", row["group"], files["image"], files["mask"], row.get("site", "")))
    for name, case in zip(unique_names([case.image for case in cases]), cases, strict=True):
        yield replace(case, name=name)
