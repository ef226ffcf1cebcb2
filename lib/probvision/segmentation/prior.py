"""What a box and strokes say about each pixel, before any colour model is fitted."""

import numpy as np

from probvision._support.arrays import Floats, Mask
from probvision.segmentation import _barrier
from probvision.segmentation.settings import SETTINGS
from probvision.segmentation.window import Window

FAINT = 1.0  # a barrier, in L*a*b*, that can hardly be seen


def barrier_distance(colours: Floats, seeds: Mask) -> Floats:
    """Approximate the minimum barrier distance from each pixel to the seeds.

    A path's barrier is its highest value less its lowest, summed over the channels. The distance
    is the least barrier of any path. It is small across a plain wall, however wide.

    Parameters
    ----------
    colours : (H, W, C) array
        The picture.
    seeds : (H, W) bool array
        Where paths may end.

    Returns
    -------
    (H, W) array
        In the colours' units.

    Examples
    --------
    >>> row = np.array([[[5.0], [6.0], [9.0], [5.0]]])
    >>> barrier_distance(row, np.array([[True, False, False, False]]))
    array([[0., 1., 4., 4.]])
    """
    if colours.ndim != 3 or colours.shape[:2] != seeds.shape:
        raise ValueError(f"colours {colours.shape} must be (H, W, C) for seeds {seeds.shape}")
    return _barrier.sweep(np.ascontiguousarray(colours, float), np.ascontiguousarray(seeds, bool))


def prior_log_odds(window: Window) -> Floats:
    """Favour pixels that are central, walled off from the background, or joined to a stroke.

    Parameters
    ----------
    window : Window
        The reduced box and its surroundings.

    Returns
    -------
    (h, w) array
        In nats, and ±inf where the label is known.
    """
    centrality = (SETTINGS.centre_radius - window.radius) / SETTINGS.centre_scale
    log_odds = SETTINGS.bias + SETTINGS.centre_weight * centrality.clip(-2, 1)

    # Where the box meets the photo's border, that border may be background, or may cut the object.
    border = np.ones_like(window.outside)
    border[1:-1, 1:-1] = False
    to_outside = barrier_distance(window.lab, window.outside)
    to_border = barrier_distance(window.lab, window.outside | border)
    distance = (to_outside + to_border) / 2
    usual = max(float(np.quantile(distance[~window.outside], 0.75)), FAINT)
    enclosure = (distance / usual - SETTINGS.barrier_middle) / SETTINGS.barrier_scale
    log_odds += SETTINGS.barrier_weight * enclosure.clip(-2, 2)

    inside = window.strokes > 0
    if inside.any():
        to_inside = barrier_distance(window.lab, inside)
        nearness = (to_outside - to_inside) / (to_outside + to_inside + FAINT)
        log_odds += SETTINGS.stroke_weight * nearness.clip(min=0)
    log_odds[window.outside] = -np.inf
    log_odds[inside] = np.inf
    return log_odds
