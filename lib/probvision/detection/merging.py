"""One object sets off a cluster of windows. Merging turns each cluster into one detection."""

from dataclasses import dataclass

import numpy as np

from probvision._support.arrays import Floats, as_floats
from probvision.detection import _merging
from probvision.detection.settings import FITTING, SETTINGS

MOST_WINDOWS = 200_000  # A cascade that passes more has barely begun to reject.


@dataclass(frozen=True, eq=False)
class Detections:
    """N boxes, each with a score. `len` gives N.

    Attributes
    ----------
    boxes : (N, 4) array
        Each is (x, y, width, height), in the picture's pixels.
    scores : (N,) array
        Higher for a surer detection. They are not probabilities.
    """

    boxes: Floats
    scores: Floats

    def __len__(self) -> int:
        """Return N."""
        return len(self.scores)

    def above(self, score: float) -> Detections:
        """Keep the surer detections, in the same order.

        Parameters
        ----------
        score : float
            The least score to keep.

        Returns
        -------
        Detections
        """
        kept = self.scores >= score
        return Detections(self.boxes[kept], self.scores[kept])


def merge(windows: Detections) -> Detections:
    """Turn each cluster of windows into one detection, then apply non-maximum suppression.

    The best window that is still free gathers the free ones whose IoU with it is above 0.4. The
    cluster's box is their mean, weighted by score, and its score is their total. Then, from the
    best cluster down, one is dropped if it and a better survivor share over 55% of the smaller.

    Parameters
    ----------
    windows : Detections
        Up to 200,000, with positive scores, such as `Cascade.hits` gives.

    Returns
    -------
    Detections
        The best comes first.

    Examples
    --------
    >>> boxes = np.array([[10, 10, 40, 40], [14, 10, 40, 40], [90, 10, 40, 40]])
    >>> found = merge(Detections(boxes, scores=np.array([3, 1, 2])))
    >>> found.boxes[:, 0].tolist(), found.scores.tolist()
    ([11.0, 90.0], [4.0, 2.0])
    """
    return _non_maximum_suppression(_clusters(_checked(windows)))


def merge_softly(windows: Detections) -> Detections:
    """Merge the best 200,000 windows, then lower the score of a detection that a better one covers.

    A cascade that has seen few objects also fires on half of one. So each score is multiplied by
    (1 − c)³, where c is the largest share of its box that lies in one better box.

    Parameters
    ----------
    windows : Detections
        With positive scores.

    Returns
    -------
    Detections
        The best comes first.
    """
    best = np.argsort(-windows.scores, kind="stable")[:MOST_WINDOWS]
    merged = merge(Detections(windows.boxes[best], windows.scores[best]))
    starts = merged.boxes[:, :2]
    sides = merged.boxes[:, 2:]
    ends = starts + sides
    scores = merged.scores.copy()
    for index in range(1, len(merged)):
        shared = np.minimum(ends[:index], ends[index]) - np.maximum(starts[:index], starts[index])
        covered = np.prod(shared.clip(min=0) / sides[index], axis=1).max()
        scores[index] *= (1 - covered) ** FITTING.suppression_power
    best_first = np.argsort(-scores, kind="stable")
    return Detections(merged.boxes[best_first], scores[best_first])


def _checked(windows: Detections) -> Detections:
    if len(windows) > MOST_WINDOWS:
        raise ValueError(
            f"{len(windows):,} windows passed the cascade, and merging is limited to "
            f"{MOST_WINDOWS:,}; train more stages, or shrink the picture"
        )
    boxes = as_floats(windows.boxes, "boxes")
    scores = as_floats(windows.scores, "scores")
    if scores.ndim != 1 or boxes.shape != (len(scores), 4):
        raise ValueError(f"(N, 4) boxes need (N,) scores, not {boxes.shape} and {scores.shape}")
    if (scores <= 0).any() or (boxes[:, 2:] <= 0).any():
        raise ValueError("each window needs a positive score, width and height")
    return Detections(boxes, scores)


def _clusters(windows: Detections) -> Detections:
    """Return each cluster's mean box and total score, in the order of their best windows."""
    left_to_right = np.argsort(windows.boxes[:, 0], kind="stable")
    boxes = windows.boxes[left_to_right]
    scores = windows.scores[left_to_right]
    best_first = np.argsort(-scores, kind="stable")
    means, totals = _merging.average_clusters(
        boxes, scores, best_first, SETTINGS.cluster_iou, SETTINGS.cluster_passes
    )
    return Detections(means, totals)


def _non_maximum_suppression(clusters: Detections) -> Detections:
    """Return the clusters that no better survivor covers, best first."""
    centres = clusters.boxes[:, :2] + clusters.boxes[:, 2:] / 2
    left_to_right = np.argsort(centres[:, 0])
    boxes = clusters.boxes[left_to_right]
    scores = clusters.scores[left_to_right]
    best_first = np.lexsort([left_to_right, -scores])  # A tie goes to the earlier cluster.
    kept = _merging.survivors(boxes, centres[left_to_right], best_first, SETTINGS.covered_share)
    chosen = best_first[kept[best_first]]
    return Detections(boxes[chosen], scores[chosen])
