"""Boxes, as (x, y, width, height): how much two of them have in common."""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats


def intersection_area(boxes: ArrayLike, others: ArrayLike) -> Floats:
    """Return the area that lies in both boxes of each pair.

    Parameters
    ----------
    boxes, others : (..., 4) arrays
        Each (x, y, width, height). Leading axes broadcast, so one box may meet many.

    Returns
    -------
    (...) array
        In square pixels.
    """
    return _intersection(_as_boxes(boxes, "boxes"), _as_boxes(others, "others"))


def iou(boxes: ArrayLike, others: ArrayLike) -> Floats:
    """Return the intersection over union (IoU) of each pair of boxes, |A ∩ B| / |A ∪ B|.

    Parameters
    ----------
    boxes, others : (..., 4) arrays
        Each (x, y, width, height). Leading axes broadcast, so one box may meet many, and
        `iou(boxes[:, None], others)` is the table of all pairs.

    Returns
    -------
    (...) array
        From 0, for boxes that share no area, to 1, for the same box.

    Examples
    --------
    >>> iou([0, 0, 6, 2], [[2, 0, 6, 2], [9, 9, 1, 1]])
    array([0.5, 0. ])
    """
    boxes = _as_boxes(boxes, "boxes")
    others = _as_boxes(others, "others")
    intersection = _intersection(boxes, others)
    union = boxes[..., 2] * boxes[..., 3] + others[..., 2] * others[..., 3] - intersection
    return intersection / np.where(union > 0, union, 1)


def _intersection(boxes: Floats, others: Floats) -> Floats:
    top_left = np.maximum(boxes[..., :2], others[..., :2])
    bottom_right = np.minimum(boxes[..., :2] + boxes[..., 2:], others[..., :2] + others[..., 2:])
    sides = np.maximum(bottom_right - top_left, 0)
    return sides[..., 0] * sides[..., 1]


def _as_boxes(boxes: ArrayLike, name: str) -> Floats:
    numbers = as_floats(boxes, name)
    if numbers.shape[-1:] != (4,) or (numbers[..., 2:] < 0).any():
        raise ValueError(f"{name} must be rows of (x, y, width, height), with no negative size")
    return numbers
