"""The result of measuring one case."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import nibabel as nib
import pandas as pd
from PIL import Image

from calipers.atomic import replacing
from calipers.imaging.maps import MAP_NAMES
from calipers.imaging.pictures import Previews

FILE_ENDINGS = (*(f"_{name}.nii.gz" for name in (*MAP_NAMES, "outer")), "_objects.csv", "_overlay.png")


@dataclass(frozen=True)
class Result:
    estimate: float
    lower: float
    upper: float
    unit: str  # mL, cells or lesions
    confidence: float
    reason: str  # Why a person should check the case; empty if there is no cause
    reliable: bool  # False if the interval's promise doesn't reach this case
    doubt: float  # Ranks one model's cases: higher is worse
    maps: dict[str, nib.Nifti1Image] = field(default_factory=dict, repr=False)  # For scans
    objects: pd.DataFrame | None = field(default=None, repr=False)  # For counts
    overlay: Image.Image | None = field(default=None, repr=False)  # For counts
    previews: Previews = field(default_factory=dict, repr=False)

    @property
    def review(self) -> bool:
        return bool(self.reason)

    def save(self, folder: str | Path, case: str) -> list[Path]:
        """Write the maps, the objects and the overlay, each as `<case>_<kind>`."""
        contents = {f"{name}.nii.gz": image for name, image in self.maps.items()}
        kinds = contents | {"objects.csv": self.objects, "overlay.png": self.overlay}
        files = {Path(folder, f"{case}_{kind}"): content for kind, content in kinds.items() if content is not None}
        with ThreadPoolExecutor() as pool:  # Compression is most of the work, and runs outside the interpreter's lock
            list(pool.map(_write, files, files.values()))
        return list(files)


def _write(path: Path, content: nib.Nifti1Image | pd.DataFrame | Image.Image) -> None:
    with replacing(path) as partial:
        if isinstance(content, pd.DataFrame):
            content.to_csv(partial, index=False, float_format="%.1f")
        elif isinstance(content, Image.Image):
            content.save(partial, compress_level=1)
        else:
            nib.save(content, partial)
