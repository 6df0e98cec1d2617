"""NIfTI scans and masks, held in RAS axis order whatever order the file has."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel import orientations
from nibabel.spatialimages import HeaderDataError, SpatialImage

from calipers.errors import InputError

_MM_PER_UNIT = {"meter": 1000.0, "mm": 1.0, "micron": 0.001, "unknown": 1.0}
MOST_VOXELS = 500_000_000
_LONGEST_MM = 2500
_GRID_TOLERANCE_MM = 0.01
_HEADER_TOLERANCE = 0.01


@dataclass(frozen=True)
class Scan:
    """Voxels with axes (axial slice, posterior to anterior, left to right), and the file's own geometry."""

    voxels: np.ndarray
    affine: np.ndarray
    unit: str
    name: str
    geometry_doubt: str = ""
    companions: tuple[Scan, ...] = ()  # Other sequences, on the same grid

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


def read_scan(source: Path | SpatialImage, channel: int | None = None) -> Scan:
    """`channel` picks a volume from a 4D file."""
    name = str(source) if isinstance(source, Path) else "the image"
    try:
        image = nib.load(source) if isinstance(source, Path) else source
        volumes = math.prod(getattr(image, "shape", ())[3:])
        if not isinstance(image, SpatialImage) or len(image.shape) < 2 or (volumes > 1 and channel is None):
            raise InputError(f"{name}: not one 3D volume; save each sequence in a file of its own")
        if math.prod(image.shape) > MOST_VOXELS:
            raise InputError(f"{name}: has the shape {image.shape}, past the limit of {MOST_VOXELS:,} voxels; crop it")
        if image.get_data_dtype().kind not in "iufb":
            raise InputError(f"{name}: holds colours or complex numbers; save the magnitude image")
        voxels = image.get_fdata(dtype=np.float32, caching="unchanged").reshape(*(*image.shape, 1)[:3], volumes)
        voxels = voxels[..., channel or 0]
        unit = image.header.get_xyzt_units()[0] if isinstance(image.header, nib.Nifti1Header) else "mm"
    except InputError:
        raise
    except Exception as error:  # A decoder raises almost anything on a damaged file
        cause = " ".join(str(error).split())
        raise InputError(f"{name}: can't be read as NIfTI ({cause}); export or copy it again") from None
    affine = image.affine
    if affine is None or not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise InputError(f"{name}: its affine gives no voxel size; export it again with its geometry")
    canonical = orientations.apply_orientation(voxels, orientations.io_orientation(affine))
    scan = Scan(np.ascontiguousarray(canonical.T), affine, unit, name, _geometry_doubt(image))
    if (across := max(scan.spacing_mm * scan.voxels.shape)) > _LONGEST_MM:
        raise InputError(f"{name}: its header makes it {across / 1000:.3g} m across; correct its voxel size or unit")
    return scan


def _geometry_doubt(image: SpatialImage) -> str:
    """nibabel trusts the sform, then the qform, then pixdim. Other programs choose otherwise."""
    header = image.header
    if not isinstance(header, nib.Nifti1Header):
        return ""
    if not (header["sform_code"] or header["qform_code"]):
        return "its header sets neither an sform nor a qform"
    sizes = nib.affines.voxel_sizes(image.affine)
    if not np.allclose(header["pixdim"][1:4], sizes, rtol=_HEADER_TOLERANCE, atol=0):
        return "its header's sform and voxel sizes disagree"
    if header["sform_code"] and header["qform_code"]:
        with suppress(ValueError, HeaderDataError):
            # A qform can't hold a shear, so the two may differ a little. Where each puts the origin alters no result.
            if np.allclose(header.get_qform()[:3, :3] / sizes, image.affine[:3, :3] / sizes, atol=0.1):
                return ""
        return "its header's sform and qform disagree"
    return ""


def require_same_grid(other: Scan, scan: Scan) -> None:
    same_place = np.allclose(other.affine_mm, scan.affine_mm, atol=_GRID_TOLERANCE_MM, rtol=0)
    if other.voxels.shape != scan.voxels.shape or not same_place:
        raise InputError(f"{other.name}: not on the grid of {scan.name}; resample it to that scan")


def read_scan_labels(path: Path, scan: Scan) -> np.ndarray:
    """A mask's whole-number labels, after checking that it lies on the scan's grid."""
    mask = read_scan(path)
    require_same_grid(mask, scan)
    values = np.nan_to_num(mask.voxels, copy=False)
    labels = np.rint(values)
    if np.abs(values - labels).max() > 0.01 or labels.min() < 0:
        raise InputError(f"{path}: holds values that are not labels; save whole numbers, with 0 for background")
    return labels.astype(np.int32)
