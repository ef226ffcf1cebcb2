"""A second opinion: a network judges the few windows that a lenient cascade lets through."""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, as_floats, row_blocks
from probvision.detection.features import integral_image
from probvision.detection.merging import Detections, merge
from probvision.detection.network import BLOCK, Network
from probvision.detection.settings import SETTINGS
from probvision.image.resampling import sample_projected

# The ways in which a box is moved for a closer look: right and down, and a change of width.
NUDGES = np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])


def verify(network: Network, grey: Image, hits: Detections) -> Detections:
    """Merge the hits that a network accepts, and score each result by its log odds.

    A detection's score is the network's mean log odds over 14 views of it: seven slightly
    different boxes, and their mirror images. A chance likeness seldom survives them all. To that
    is added a log prior, -log(picture's area / box's area): the more places there are for a box,
    the less likely is an object at any one of them.

    Parameters
    ----------
    network : Network
        Trained on objects whose mirror images are objects too.
    grey : (H, W) uint8 array
        The picture.
    hits : Detections
        Windows in it, such as `Cascade.hits` gives.

    Returns
    -------
    Detections
        The best comes first.
    """
    table = integral_image(grey)
    blocks = row_blocks(hits.boxes, 16 * BLOCK)
    judged = [network.log_odds(cut_out(table, block, network.side)) for block in blocks]
    margins = np.concatenate([np.zeros(0), *judged]) - SETTINGS.least_log_odds
    boxes = merge(Detections(hits.boxes[margins > 0], margins[margins > 0])).boxes

    log_odds = np.array([_mean_log_odds(network, table, box) for box in boxes])
    log_priors = -np.log(grey.size / (boxes[:, 2] * boxes[:, 3]))
    scores = log_odds + log_priors
    best_first = np.argsort(-scores, kind="stable")
    return Detections(boxes[best_first], scores[best_first])


def cut_out(table: Image, boxes: ArrayLike, side: int) -> Image:
    """Shrink boxes of a picture to windows, each pixel of which is the mean of what it covers.

    That takes four look-ups a pixel, however large the box.

    Parameters
    ----------
    table : (H + 1, W + 1) array
        The picture's `integral_image`.
    boxes : (N, 4) array
        Each is (x, y, width, height). One that reaches past the picture is moved inside.
    side : int
        The windows' width and height in pixels.

    Returns
    -------
    (N, side, side) uint8 array

    Examples
    --------
    >>> table = integral_image(np.uint8([[0, 10, 40, 60], [10, 20, 40, 60]]))
    >>> cut_out(table, [[0, 0, 2, 2], [2, 0, 2, 2]], side=1).ravel().tolist()
    [10, 50]
    """
    boxes = as_floats(boxes, "boxes")
    if boxes.shape[1:] != (4,) or (boxes[:, 2:] <= 0).any():
        raise ValueError("boxes must be (N, 4), with positive widths and heights")
    extent = np.array(table.shape[::-1]) - 1
    sizes = np.minimum(boxes[:, 2:], extent)
    corners = np.clip(boxes[:, :2], 0, extent - sizes)
    edges = corners[..., None] + sizes[..., None] * np.linspace(0, 1, side + 1)
    look_ups = sample_projected(table, np.eye(3), edges[:, 0], edges[:, 1])
    sums = np.diff(np.diff(look_ups, axis=1), axis=2)
    pixel_areas = sizes.prod(axis=1) / side**2
    return np.rint(sums / pixel_areas[:, None, None]).astype(np.uint8)


def _mean_log_odds(network: Network, table: Image, box: Floats) -> float:
    """Average the network's opinion of a box, its nudged copies and their mirror images."""
    size = box[2:]
    centres = box[:2] + size * (0.5 + SETTINGS.nudge_shift * NUDGES[:, :2])
    sizes = size * (1 + SETTINGS.nudge_growth * NUDGES[:, 2:])
    views = cut_out(table, np.hstack([centres - sizes / 2, sizes]), network.side)
    return float(network.log_odds(np.concatenate([views, views[:, :, ::-1]])).mean())
