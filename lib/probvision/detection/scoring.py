"""Marking detections against the true boxes: precision, recall and average precision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Mask, as_floats
from probvision.detection.merging import Detections
from probvision.geometry import iou


@dataclass(frozen=True, eq=False)
class PrecisionRecall:
    """A detector's precision–recall curve, with a point for each of its K distinct scores.

    Attributes
    ----------
    scores : (K,) array
        The thresholds, from the highest down.
    precision : (K,) array
        The share of the detections that score so much which are right.
    recall : (K,) array
        The share of the objects that those detections find.
    """

    scores: Floats
    precision: Floats
    recall: Floats

    @property
    def average_precision(self) -> float:
        """The area under the curve, with each precision raised to the best at a higher recall."""
        best_from_here = np.maximum.accumulate(self.precision[::-1])[::-1]
        return float(best_from_here @ np.diff(self.recall, prepend=0))


@dataclass(frozen=True)
class Report:
    """How `Cascade.fit` fared. Printing it gives a few sentences.

    Attributes
    ----------
    average_precision : float
        On the held-out pictures, of a cascade that was trained on the others. A detection needs
        an IoU above 0.5.
    precision, recall : float
        There, at the default threshold. They flatter a little, since it was chosen there.
    boxes : int
        How many boxes those pictures have.
    stopped : str
        Why training ended before its last stage, or "" if it did not.
    """

    average_precision: float
    precision: float
    recall: float
    boxes: int
    stopped: str = ""

    def __str__(self) -> str:
        """Say it in words."""
        return (
            f"Average precision on {self.boxes} held-out boxes: {self.average_precision:.0%}.\n"
            f"At the default threshold, precision is {self.precision:.0%} "
            f"and recall is {self.recall:.0%}.\n{self.stopped}"
        ).strip()


def are_right(found: Detections, truths: ArrayLike, least_iou: float = 0.5) -> Mask:
    """Mark detections from the best down. Each true box can be claimed only once.

    Parameters
    ----------
    found : Detections
        N of them, in one picture.
    truths : (M, 4) array
        Each is (x, y, width, height).
    least_iou : float
        A detection needs more than this with a true box that is still free.

    Returns
    -------
    (N,) bool array
    """
    truths = as_boxes(truths, "truths")
    free = np.ones(len(truths), dtype=bool)
    right = np.zeros(len(found), dtype=bool)
    for index in np.argsort(np.negative(found.scores), kind="stable"):
        ious = np.where(free, iou(found.boxes[index], truths), 0)
        if ious.max(initial=0) > least_iou:
            right[index] = True
            free[ious.argmax()] = False
    return right


def precision_recall(
    found: Sequence[Detections], boxes: Sequence[ArrayLike], least_iou: float = 0.5
) -> PrecisionRecall:
    """Trace precision against recall over several pictures, as the threshold on the score falls.

    Parameters
    ----------
    found : list of Detections
        For each picture. Detect with `least_score=0` to get the whole curve.
    boxes : list of (N, 4) arrays
        Each picture's true boxes, as (x, y, width, height). A picture may have none.
    least_iou : float
        As for `are_right`.

    Returns
    -------
    PrecisionRecall
    """
    if isinstance(found, Detections) or len(found) != len(boxes):
        raise ValueError("found and boxes must be lists, each with one entry for each picture")
    truths = [as_boxes(some, f"boxes[{index}]") for index, some in enumerate(boxes)]
    objects = sum(map(len, truths))
    if objects == 0:
        raise ValueError("recall needs at least one true box")
    marks = [are_right(*pair, least_iou) for pair in zip(found, truths, strict=True)]
    scores = np.concatenate([detections.scores for detections in found])
    best_first = np.argsort(-scores)
    scores = scores[best_first]
    right = np.cumsum(np.concatenate(marks)[best_first])
    ends = np.flatnonzero(np.diff(scores, append=-np.inf))  # No threshold parts equal scores.
    return PrecisionRecall(scores[ends], right[ends] / (ends + 1), right[ends] / objects)


def average_precision(
    found: Sequence[Detections], boxes: Sequence[ArrayLike], least_iou: float = 0.5
) -> float:
    """Return the area under the precision–recall curve, Σₖ (rₖ − rₖ₋₁) maxⱼ≥ₖ pⱼ.

    Parameters
    ----------
    found, boxes, least_iou
        As for `precision_recall`.

    Returns
    -------
    float
        From 0 to 1, which means that every object is found before any false detection.

    Examples
    --------
    >>> found = Detections(np.array([[50, 0, 9, 9], [0, 1, 9, 9]]), scores=np.array([7, 3]))
    >>> average_precision([found], [[[0, 0, 9, 9], [20, 0, 9, 9]]])
    0.25
    """
    return precision_recall(found, boxes, least_iou).average_precision


def as_boxes(boxes: ArrayLike, name: str) -> Floats:
    """Check one picture's boxes.

    Parameters
    ----------
    boxes : (N, 4) array
        Each is (x, y, width, height). Any empty list means none.
    name : str
        For the message.

    Returns
    -------
    (N, 4) array
    """
    numbers = as_floats(boxes, name)
    if numbers.size == 0:
        return np.zeros((0, 4))
    if numbers.ndim != 2 or numbers.shape[1] != 4:
        raise ValueError(f"{name} must be (N, 4): x, y, width, height. It is {numbers.shape}")
    if (numbers[:, 2:] <= 0).any():
        raise ValueError(f"{name} has a box whose width or height is not above 0")
    return numbers
