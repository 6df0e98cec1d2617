import nibabel as nib
import numpy as np
import pytest
from scipy import stats

from calipers.imaging.degradation import degrade
from calipers.imaging.scans import read_scan


@pytest.fixture
def scan():
    """A brain at 0.4 of its one brightest voxel."""
    voxels = np.pad(np.full((41, 41, 3), 400.0), 2)
    voxels[22, 22, 3] = 1000
    return read_scan(nib.Nifti1Image(voxels, np.diag([240 / 256, 240 / 256, 1, 1])))


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("rician", stats.rice(0.4 / 0.3, scale=0.3), stats.rayleigh(0.4, 0.3)),
        ("rayleigh", stats.rayleigh(0.4, 0.3), stats.norm(0.4, 0.3)),
    ],
)
def test_noise_follows_its_distribution_and_spares_the_background(scan, kind, right, wrong):
    noisy = degrade(scan, kind, 0.3, seed=0).voxels
    assert stats.kstest(noisy[scan.voxels == 400], right.cdf).pvalue > 0.01
    assert stats.kstest(noisy[scan.voxels == 400], wrong.cdf).pvalue < 1e-6
    assert not noisy[scan.voxels == 0].any()


def test_blur_is_gaussian_and_within_the_slice(scan):
    blurred = degrade(scan, "blur", 2.6, seed=0).voxels
    assert blurred[3, 22, 22] == pytest.approx(0.4 + 0.6 / (2 * np.pi * 2.6**2), rel=1e-3)
    assert blurred[2, 22, 22] == pytest.approx(0.4)


def test_the_papers_brightness_and_contrast(scan):
    assert degrade(scan, "brightness", 50, seed=0).voxels[2, 10, 10] * 255 == pytest.approx(0.8 * 102 - 50, rel=1e-5)
