"""File endings, and what identifies a case."""

from hashlib import sha256
from pathlib import Path

import numpy as np

SCAN_ENDINGS = (".nii.gz", ".nii")
MICROGRAPH_ENDINGS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


def digest(*arrays: np.ndarray) -> str:
    """Of decoded pixels, so the same for a copy in another format."""
    hashed = sha256()
    for array in arrays:
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()[:32]


def case_name(path: Path) -> str:
    """The file's name without its ending."""
    return path.name[: -len(".nii.gz")] if path.name.lower().endswith(".nii.gz") else path.stem


def unique_names(paths: list[Path]) -> list[str]:
    """Case names, with as many folders in front as it takes to tell different files apart."""
    # A name from an old archive may not be UTF-8, as tables and pages are.
    legible = [Path(str(path.absolute()).encode(errors="replace").decode()) for path in paths]
    parts = [(*path.parent.parts[1:], case_name(path)) for path in legible]
    depths = [1] * len(paths)
    while True:
        names = ["_".join(part[-depth:]) for part, depth in zip(parts, depths, strict=True)]
        clashing: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            clashing.setdefault(name.lower(), []).append(index)
        clashes = [indices for indices in clashing.values() if len(indices) > 1]
        if not clashes:
            return names
        for indices in clashes:
            same_folder = len({parts[index] for index in indices}) == 1
            exhausted = all(depths[index] >= len(parts[index]) for index in indices)
            for number, index in enumerate(indices, start=1):
                if same_folder or exhausted:
                    parts[index] = (*parts[index][:-1], f"{parts[index][-1]}_{number}")
                else:
                    depths[index] += 1


def files_under(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """Files with these endings at any depth, in order, without hidden files or archive litter. Links are followed."""
    files = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if not path.is_dir():
            files += [path] if path.name.lower().endswith(endings) else []
        elif not any(path.samefile(above) for above in path.absolute().parents):
            files += files_under(path, endings)
    return files
