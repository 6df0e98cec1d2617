"""The files that a path given to `predict` stands for."""

from pathlib import Path

from calipers.datasets.layouts import endings, layout_images
from calipers.errors import InputError
from calipers.imaging.files import files_under
from calipers.settings.tasks import TaskName

_OWN_OUTPUTS = ("_mask.nii.gz", "_probability.nii.gz", "_aleatoric.nii.gz", "_epistemic.nii.gz", "_overlay.png")


def inputs_in(path: Path, task: TaskName) -> list[Path]:
    """A file itself; or a folder's images, less a known layout's masks and other sequences, and earlier results."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; check the path")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in files_under(path, endings(task))
        if not (file.name.endswith(_OWN_OUTPUTS) and (file.parent / "measurements.csv").exists())
    ]
    found = layout_images(files, task)
    if not found:
        raise InputError(
            f"{path}: holds no images that end in {', '.join(endings(task))}; check the path and the model"
        )
    return found
