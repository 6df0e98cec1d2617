import numpy as np
import pytest
import torch
from skimage.color import hed2rgb, rgb2hed

from calipers.training.jitter import JITTERS, vary_dyes


@pytest.mark.parametrize("jitter", JITTERS.values())
def test_labels_move_with_the_image_and_keep_their_numbers(jitter):
    labels = torch.zeros(32, 64, 64, dtype=torch.int16)
    labels[:, 10:30, 20:50], labels[:, 40:50, 25:35] = 7, 300
    planes = (85 + 160.0 * (labels > 0))[:, None].repeat(1, 3, 1, 1)
    moved, moved_labels = jitter(planes, labels, 48, 1)
    assert moved.shape == (32, 3, 48, 48) and set(moved_labels.unique().tolist()) == {0, 7, 300}
    for plane, own in zip(moved[:, 0], moved_labels > 0, strict=True):
        halfway = (plane[own].median() + plane[~own].median()) / 2
        assert ((plane > halfway) == own).float().mean() > 0.97
    assert len({own.numpy().tobytes() for own in moved_labels}) == 32


@pytest.mark.parametrize("task", ["tumour", "lesions"])
def test_a_scans_background_stays_black(task):
    assert not JITTERS[task](torch.zeros(4, 1, 32, 32), torch.zeros(4, 32, 32), 32, 2)[0].any()


def test_lesions_alone_get_both_a_finer_and_a_coarser_grain():
    def grain(task):
        torch.manual_seed(0)
        planes = JITTERS[task](85 + 8 * torch.randn(200, 1, 48, 48), torch.zeros(200, 48, 48), 32, 1)[0]
        return planes.diff(n=2).std((1, 2, 3))

    ratios = grain("lesions") / grain("tumour")  # One seed gives both the same warps and contrasts
    assert (ratios < 0.6).float().mean() > 0.1 and (ratios > 1.5).float().mean() > 0.1


def test_each_dye_is_scaled_by_its_own_factor_as_scikit_image_unmixes_it():
    amounts = np.random.default_rng(0).uniform(0.01, 0.06, (4, 4, 3))
    planes = torch.tensor(255 * hed2rgb(amounts)).movedim(-1, 0).float().expand(300, -1, -1, -1)
    varied = vary_dyes(planes, 0.35).movedim(1, -1).double().numpy()
    shifts = np.log(rgb2hed(varied / 255) / amounts).reshape(300, -1, 3)
    assert np.ptp(shifts, axis=1).max() < 1e-3  # One factor for a whole plane
    haematoxylin, eosin, third = shifts[:, 0].T
    assert np.abs([haematoxylin, eosin]).max(1) == pytest.approx(0.35, abs=0.01) and np.abs(third).max() < 1e-3
    assert abs(np.corrcoef(haematoxylin, eosin)[0, 1]) < 0.2
