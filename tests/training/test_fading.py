import pytest
import torch

from calipers.training.fading import fade


@pytest.fixture
def batch():
    """Heads at the median level. All but the last quarter hold a tumour that is 100 levels brighter."""
    torch.manual_seed(0)
    labels, planes = torch.zeros(400, 48, 48, dtype=torch.int16), torch.zeros(400, 2, 48, 48)
    labels[:300, 16:32, 16:32] = 1
    planes[..., 4:44, 4:44] = 85
    return planes + 100.0 * labels[:, None], labels


def test_that_share_of_tumours_fades_and_none_vanishes(batch):
    planes, labels = batch
    given = planes.clone()
    faded = fade(planes, labels, 0.5)
    assert torch.equal(planes, given) and torch.equal(faded[200:], planes[200:])
    kept = (faded[:200, :, 16:32, 16:32] - 85) / 100
    dimmed, blended = kept[::2], kept[1::2]
    assert dimmed.min() == pytest.approx(0.2, abs=1e-4) and dimmed.max() == 1 and 0.55 < dimmed.mean() < 0.75
    assert dimmed.std((2, 3)).mean() > 0.1  # Unevenly, so that a tumour has bright and faint parts
    assert blended.min() >= 0.4 and blended.mean() == pytest.approx(0.7, abs=0.05)


def test_the_head_keeps_its_shape_and_far_tissue_its_level(batch):
    planes, labels = batch
    planes[300:] = planes[300:].roll(6, 2)
    faded = fade(planes, labels, 0.5)
    assert torch.equal(faded > 0, planes > 0) and torch.equal(faded[:300, :, :12], planes[:300, :, :12])


def test_no_unlabelled_tumour_is_blended_in(batch):
    planes, labels = (values[:300] for values in batch)
    planes[::2], labels[::2] = planes[::2].roll(10, 3), labels[::2].roll(10, 2)
    assert torch.equal(fade(planes, labels, 1)[1::2], planes[1::2])


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_batch_too_small_to_share_out(batch, size):
    planes, labels = (values[-size:] for values in batch)
    assert torch.equal(fade(planes, labels, 0.5), planes)
