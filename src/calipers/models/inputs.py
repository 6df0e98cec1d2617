"""The files that a path given to `predict` stands for."""

from pathlib import Path

from calipers.datasets.layouts import endings, layout_images
from calipers.errors import InputError
from calipers.imaging.files import files_under
from calipers.models.output_folder import RECORDS, TABLE
from calipers.models.result import FILE_ENDINGS
from calipers.settings.data import SequenceName
from calipers.settings.tasks import TaskName


def inputs_in(path: Path, task: TaskName, sequence: SequenceName) -> list[Path]:
    """A file itself; or a folder's images, less a known layout's masks and other sequences, and earlier results."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; check the path")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in files_under(path, endings(task))
        if not (file.name.endswith(FILE_ENDINGS) and any((file.parent / name).exists() for name in (TABLE, RECORDS)))
    ]
    found = layout_images(files, task, sequence)
    if not found:
        raise InputError(
            f"{path}: holds no images that end in {', '.join(endings(task))}; check the path and the model"
        )
    return found
