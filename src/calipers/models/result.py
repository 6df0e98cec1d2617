"""The result of measuring one case."""

from dataclasses import dataclass, field
from pathlib import Path

import nibabel as nib
import pandas as pd
from PIL import Image

FILE_ENDINGS = (
    *(f"_{name}.nii.gz" for name in ("mask", "probability", "aleatoric", "epistemic")),
    "_objects.csv",
    "_overlay.png",
)


@dataclass(frozen=True)
class Result:
    estimate: float
    lower: float
    upper: float
    unit: str  # mL, cells or lesions
    confidence: float
    reason: str  # Why a person should check the case; empty if there is no cause
    maps: dict[str, nib.Nifti1Image] = field(default_factory=dict, repr=False)  # For scans
    objects: pd.DataFrame | None = field(default=None, repr=False)  # For counts
    overlay: Image.Image | None = field(default=None, repr=False)  # For counts

    @property
    def review(self) -> bool:
        return bool(self.reason)

    def save(self, folder: str | Path, case: str) -> None:
        """Write the maps, the objects and the overlay, each as `<case>_<kind>`."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name, image in self.maps.items():
            nib.save(image, folder / f"{case}_{name}.nii.gz")
        if self.objects is not None:
            self.objects.to_csv(folder / f"{case}_objects.csv", index=False, float_format="%.1f")
        if self.overlay is not None:
            self.overlay.save(folder / f"{case}_overlay.png", compress_level=1)
