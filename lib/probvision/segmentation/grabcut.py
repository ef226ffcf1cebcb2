"""GrabCut: fit a colour mixture to the object and to the background, cut, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Image, Mask
from probvision.image import crop, to_rgb
from probvision.models import GaussianMixture, contrast_weights, graph_cut


@dataclass(frozen=True, eq=False)
class Cut:
    """One state of GrabCut.

    Parameters
    ----------
    mask : (H, W) bool array
        True on the object.
    foreground, background : GaussianMixture
        The densities of RGB levels, from 0 to 255, in the object and outside it.
    """

    mask: Mask
    foreground: GaussianMixture
    background: GaussianMixture


def grab_cut_steps(image: Image, box: ArrayLike, strokes: ArrayLike | None = None) -> Iterator[Cut]:
    """Yield the first guess, and then the state after each cut, for ever.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        The photo.
    box : (x, y, width, height)
        Round the object, in pixels.
    strokes : (H, W) array, optional
        1 on pixels that are object, -1 on those that are background, and 0 elsewhere.

    Yields
    ------
    Cut
    """
    image = to_rgb(image)
    mask = np.zeros(image.shape[:2], dtype=bool)
    crop(mask, box)[:] = True
    prior = np.where(mask, 0, -np.inf)
    if strokes is not None:
        prior[np.asarray(strokes) > 0] = np.inf
        prior[np.asarray(strokes) < 0] = -np.inf
    weights = contrast_weights(image, 50, 8)
    colours = image.reshape(-1, 3)
    while True:
        foreground = GaussianMixture.fit(image[mask][::7], 5, restarts=1, max_iter=5)
        background = GaussianMixture.fit(image[~mask][::7], 5, restarts=1, max_iter=5)
        yield Cut(mask, foreground, background)
        log_ratio = foreground.log_pdf(colours) - background.log_pdf(colours)
        mask = graph_cut(prior + log_ratio.reshape(prior.shape), weights)


def grab_cut(image: Image, box: ArrayLike, strokes: ArrayLike | None = None) -> Mask:
    """Cut out the object in a box.

    Parameters
    ----------
    image, box, strokes
        As for `grab_cut_steps`.

    Returns
    -------
    (H, W) bool array
    """
    return next(islice(grab_cut_steps(image, box, strokes), 5, None)).mask
