"""A second opinion: a network judges the few windows that a lenient cascade lets through."""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, as_count, as_floats, row_blocks
from probvision._support.threads import one_blas_thread, share
from probvision.detection._cutting import cell_means
from probvision.detection._scan import MOST_THREADS
from probvision.detection.features import integral_image
from probvision.detection.merging import Detections, merge
from probvision.detection.network import Network
from probvision.detection.settings import SETTINGS

BLOCK = 256  # hits that are cut out and judged together
WORK_PER_HIT = 1000  # roughly: says when threads are worth it

# The ways in which a box is moved for a closer look: right and down, and a change of width.
NUDGES = np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])
VIEWS = 2 * len(NUDGES)  # with their mirror images


def verify(network: Network, grey: Image, hits: Detections) -> Detections:
    """Merge the hits that a network accepts, and say how sure it is of each result.

    A detection's log odds L is the network's mean over 14 views of it: seven slightly different
    boxes, and their mirror images. A chance likeness seldom survives them all. To that is added a
    log prior, which falls as the box's share of the picture does: the more places there are to
    look, the less likely is an object at any one. The score is log(1 + eᴸ), which is minus the log
    of the probability that the detection is false, as far as L can be trusted.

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

    def judge(boxes: Floats) -> Floats:
        return network.log_odds(cut_out(table, boxes, network.side))

    def look_closer(boxes: Floats) -> Floats:
        return _mean_log_odds(network, table, boxes)

    with one_blas_thread():
        judged = share(judge, row_blocks(hits.boxes, BLOCK), WORK_PER_HIT * len(hits), MOST_THREADS)
        margins = np.concatenate([np.zeros(0), *judged]) - SETTINGS.least_log_odds
        accepted = margins > 0
        boxes = merge(Detections(hits.boxes[accepted], margins[accepted])).boxes
        boxes = boxes.round(2)  # The network's last digits differ from one processor to another.
        blocks = row_blocks(boxes, BLOCK // VIEWS)
        looks = share(look_closer, blocks, WORK_PER_HIT * VIEWS * len(boxes), MOST_THREADS)
        log_odds = np.concatenate([np.zeros(0), *looks])

    shares = boxes[:, 2] * boxes[:, 3] / grey.size
    log_priors = SETTINGS.whole_log_prior + SETTINGS.prior_power * np.log(shares)
    scores = np.logaddexp(0, log_odds + log_priors)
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
    if table.ndim != 2 or min(table.shape) < 2:
        raise ValueError(f"table must be the integral image of a picture, not {table.shape}")
    extent = np.array(table.shape[::-1]) - 1
    sizes = np.minimum(boxes[:, 2:], extent)
    corners = np.clip(boxes[:, :2], 0, extent - sizes)
    edges = corners[..., None] + sizes[..., None] * np.linspace(0, 1, as_count(side, "side") + 1)
    pixel_areas = sizes.prod(axis=1) / side**2
    return cell_means(table[..., None], edges, pixel_areas)


def _mean_log_odds(network: Network, table: Image, boxes: Floats) -> Floats:
    """Average the network's opinion of each box, its nudged copies and their mirror images."""
    nudges = NUDGES[:, None]  # This axis is for the boxes.
    centres = boxes[:, :2] + boxes[:, 2:] * (0.5 + SETTINGS.nudge_shift * nudges[..., :2])
    sizes = boxes[:, 2:] * (1 + SETTINGS.nudge_growth * nudges[..., 2:])
    nudged = np.dstack([centres - sizes / 2, sizes]).reshape(-1, 4)
    views = cut_out(table, nudged, network.side)
    log_odds = network.log_odds(np.concatenate([views, views[:, :, ::-1]]))
    return log_odds.reshape(VIEWS, len(boxes)).mean(axis=0)
