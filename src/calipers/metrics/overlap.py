"""Agreement between a predicted and a true mask. Two empty masks agree fully."""

import math

import numpy as np


def dice(predicted: np.ndarray, truth: np.ndarray) -> float:
    """2|A and B| / (|A| + |B|), which is also the F1 score."""
    sizes = np.count_nonzero(predicted) + np.count_nonzero(truth)
    return float(2 * np.count_nonzero(predicted & truth) / sizes) if sizes else 1.0


def iou(predicted: np.ndarray, truth: np.ndarray) -> float:
    """|A and B| / |A or B|."""
    union = np.count_nonzero(predicted | truth)
    return float(np.count_nonzero(predicted & truth) / union) if union else 1.0


def slice_totals(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Sums over the first axis. Slices without tumour are counted apart, so they can't pad the scores."""
    has_tumour = truth.any(axis=(1, 2))
    pairs = list(zip(predicted[has_tumour], truth[has_tumour], strict=True))
    return {
        "tumour_slices": len(pairs),
        "slice_f1_sum": sum(dice(*pair) for pair in pairs),
        "slice_iou_sum": sum(iou(*pair) for pair in pairs),
        "empty_slices": int((~has_tumour).sum()),
        "false_slices": int(predicted[~has_tumour].any(axis=(1, 2)).sum()),
    }


def hd95_mm(predicted: np.ndarray, truth: np.ndarray, spacing_mm: np.ndarray) -> float:
    """The larger of the two directed 95th-percentile surface distances. Infinite if just one mask is empty."""
    if not (predicted.any() and truth.any()):
        return math.inf if predicted.any() or truth.any() else 0.0
    import torch

    # MONAI 1.6 marks two unrelated classes with this decorator, which torch no longer has.
    vars(torch.jit).setdefault("interface", lambda kind: kind)
    from monai.metrics.hausdorff_distance import compute_hausdorff_distance  # Seconds to import

    box = bounding_box(predicted | truth)
    masks = (torch.from_numpy(np.pad(mask[box], 1))[None, None] for mask in (predicted, truth))
    return float(
        compute_hausdorff_distance(
            next(masks), next(masks), include_background=True, percentile=95, spacing=spacing_mm.tolist()
        )
    )


def bounding_box(mask: np.ndarray, margin: int = 0) -> tuple[slice, ...]:
    """The slices that hold all of a mask that is not empty."""
    axes = set(range(mask.ndim))
    occupied = (np.flatnonzero(mask.any(axis=tuple(axes - {axis}))) for axis in range(mask.ndim))
    return tuple(slice(max(found[0] - margin, 0), found[-1] + 1 + margin) for found in occupied)
