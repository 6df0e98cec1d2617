"""NIfTI scans and masks, held in RAS axis order whatever order the file has."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel import orientations
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError, SpatialImage

from calipers.errors import InputError

_MM_PER_UNIT = {"meter": 1000.0, "mm": 1.0, "micron": 0.001, "unknown": 1.0}
_GRID_TOLERANCE_MM = 0.01
_UNREADABLE = (OSError, EOFError, ValueError, TypeError, ImageFileError, HeaderDataError, zlib.error)


@dataclass(frozen=True)
class Scan:
    """Voxels with axes (axial slice, posterior to anterior, left to right), and the file's own geometry."""

    voxels: np.ndarray
    affine: np.ndarray
    unit: str
    name: str

    @property
    def spacing_mm(self) -> np.ndarray:
        """For the axes of `voxels`."""
        spacing = nib.affines.voxel_sizes(self.affine) * _MM_PER_UNIT[self.unit]
        return spacing[np.argsort(orientations.io_orientation(self.affine)[:, 0])][::-1]

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) * _MM_PER_UNIT[self.unit] ** 3 / 1000

    @property
    def affine_mm(self) -> np.ndarray:
        """From an index of `voxels` to RAS millimetres."""
        orientation = orientations.io_orientation(self.affine)
        file_shape = np.array(self.voxels.shape[::-1])[orientation[:, 0].astype(int)]
        canonical = self.affine @ orientations.inv_ornt_aff(orientation, file_shape)
        return canonical[:3, [2, 1, 0, 3]] * _MM_PER_UNIT[self.unit]

    def on_own_grid(self, values: np.ndarray) -> nib.Nifti1Image:
        """An image of `values` (shaped as `voxels`) with the file's axes and affine, and a new header."""
        back = orientations.ornt_transform(orientations.axcodes2ornt("RAS"), orientations.io_orientation(self.affine))
        image = nib.Nifti1Image(orientations.apply_orientation(values.T, back), self.affine)
        image.header.set_xyzt_units(self.unit)
        return image


def read_scan(source: Path | SpatialImage) -> Scan:
    name = str(source) if isinstance(source, Path) else "the image"
    try:
        image = nib.load(source) if isinstance(source, Path) else source
        if not isinstance(image, SpatialImage) or len(image.shape) < 2 or np.prod(image.shape[3:]) > 1:
            raise InputError(f"{name}: not one 3D volume; save the FLAIR sequence in a file of its own")
        voxels = image.get_fdata(dtype=np.float32, caching="unchanged").reshape((*image.shape, 1)[:3])
    except _UNREADABLE as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{name}: can't be read as NIfTI ({cause}); export or copy it again") from None
    affine = image.affine
    if affine is None or not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise InputError(f"{name}: its affine gives no voxel size; export it again with its geometry")
    unit = image.header.get_xyzt_units()[0] if isinstance(image.header, nib.Nifti1Header) else "mm"
    canonical = orientations.apply_orientation(voxels, orientations.io_orientation(affine))
    return Scan(np.ascontiguousarray(canonical.T), affine, unit, name)


def read_scan_labels(path: Path, scan: Scan) -> np.ndarray:
    """A mask's whole-number labels, after checking that it lies on the scan's grid."""
    mask = read_scan(path)
    same_place = np.allclose(mask.affine_mm, scan.affine_mm, atol=_GRID_TOLERANCE_MM, rtol=0)
    if mask.voxels.shape != scan.voxels.shape or not same_place:
        raise InputError(f"{path}: not on the grid of {scan.name}; resample the mask to the scan")
    values = np.nan_to_num(mask.voxels, copy=False)
    labels = np.rint(values)
    if np.abs(values - labels).max() > 0.01 or labels.min() < 0:
        raise InputError(f"{path}: holds values that are not labels; save whole numbers, with 0 for background")
    return labels.astype(np.int32)
