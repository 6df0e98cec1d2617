from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter
from scipy import ndimage

from calipers.calibration.familiarity import fit_ranges, oddities
from calipers.calibration.review import doubt_limit
from calipers.datasets.phantoms.brains import write_tumour_patient
from calipers.datasets.phantoms.tissue import write_tissue_patient
from calipers.imaging.degradation import degrade
from calipers.imaging.intensity import standardise
from calipers.imaging.micrographs import read_micrograph
from calipers.imaging.scans import read_scan
from calipers.imaging.traits import micrograph_traits, scan_traits

DOUBT = np.linspace(0.01, 1, 100)


def test_the_most_doubtful_tenth_is_flagged_if_no_mask_is_poor():
    assert (doubt_limit(DOUBT) < DOUBT).sum() == (doubt_limit(DOUBT, np.full(100, 0.9)) < DOUBT).sum() == 10


def test_every_poor_mask_is_flagged_unless_that_takes_too_many_good_ones():
    dice = np.where(DOUBT > 0.7, 0.5, 0.9)
    assert 0.6 < doubt_limit(DOUBT, dice) < 0.7
    dice[0] = 0.5
    assert np.mean(DOUBT[dice > 0.8] > doubt_limit(DOUBT, dice)) == pytest.approx(0.2, abs=0.01)


def test_few_cases_like_the_known_ones_are_called_strange():
    rng = np.random.default_rng(0)
    ranges = (fit_ranges(pd.DataFrame({"noise": rng.normal(size=26)}))["noise"] for _ in range(200))
    new = rng.normal(size=5000)
    assert 0.0005 < np.mean([(new < low) | (new > high) for low, high in ranges]) < 0.004


def at_one_mm(scan):
    voxels = ndimage.zoom(scan.voxels, (1, 3, 3), order=1)
    voxels *= np.random.default_rng(0).normal(1, 0.02, voxels.shape).astype(np.float32)
    return replace(scan, voxels=voxels, affine=scan.affine @ np.diag([1 / 3, 1 / 3, 1, 1]))


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    for number in range(9):
        write_tumour_patient(folder, number, 64, np.random.default_rng(number))
    *known, new = (at_one_mm(read_scan(path)) for path in sorted(folder.rglob("*flair*")))
    return new, fit_ranges(pd.DataFrame([scan_traits(scan, standardise(scan)) for scan in known]))


def with_skull(scan):
    head = ndimage.distance_transform_edt(scan.voxels == 0, scan.spacing_mm) < 18
    return replace(scan, voxels=np.where(scan.voxels == 0, head * np.float32(scan.voxels.max() / 2), scan.voxels))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda scan: scan, None),
        (lambda scan: degrade(scan, "blur", 4.4, 0), "more blurred"),
        (lambda scan: degrade(scan, "rayleigh", 0.3, 0), "noisier"),
        (with_skull, "skull"),
    ],
)
def test_a_strange_scan_is_named_for_what_it_is(scans, change, words):
    scan = change(scans[0])
    found = " ".join(oddities(scan_traits(scan, standardise(scan)), scans[1]))
    assert words in found if words else not found


@pytest.mark.parametrize(("white_matter", "expected"), [(3, (0.6, 1)), (1.6, (0.2, 0.6)), (0.6, (0, 0.3))])
def test_the_contrast_tells_t1_from_flair_from_t2(scans, white_matter, expected):
    rng, scan = np.random.default_rng(0), scans[0]
    depth = ndimage.distance_transform_edt(scan.voxels > 0, scan.spacing_mm)
    folds = 1.7 + 8 * ndimage.gaussian_filter(rng.normal(size=depth.shape), (0.5, 3, 3))
    voxels = np.where(depth > 30, white_matter, folds.clip(0.3)) + rng.normal(0, 0.01, depth.shape)
    scan = replace(scan, voxels=(voxels * (depth > 0)).astype(np.float32))
    assert expected[0] <= scan_traits(scan, standardise(scan))["contrast"] <= expected[1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda image: image, None),
        (lambda image: image.filter(ImageFilter.GaussianBlur(3)), "more blurred"),
        (lambda image: Image.merge("RGB", image.split()[::-1][1:] + image.split()[2:]), "another stain"),
        (lambda image: image.convert("L"), "no colour"),
        (lambda image: image.point(lambda level: level // 8 * 8), "few grey levels"),
        (lambda image: image.convert("L").point(lambda level: 255 - level), "darker"),
    ],
)
def test_a_strange_micrograph_is_named_for_what_it_is(tmp_path, change, words):
    for number in range(7):
        write_tissue_patient(tmp_path, number, 128, np.random.default_rng(number))
    *known, new = sorted(tmp_path.glob("Slide*/*"))
    ranges = fit_ranges(pd.DataFrame([micrograph_traits(read_micrograph(path)) for path in known]))
    found = " ".join(oddities(micrograph_traits(read_micrograph(np.asarray(change(Image.open(new))))), ranges))
    assert words in found if words else not found
