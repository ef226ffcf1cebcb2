"""GrabCut: fit a colour mixture to the object and to the background, cut, and repeat.

The search runs on a small copy of the box, so its time hardly depends on the photo's size.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from probvision._support.arrays import Floats, Image, Mask
from probvision.models import GaussianMixture, contrast_weights, graph_cut
from probvision.segmentation.edges import refine_edge, resize_mask
from probvision.segmentation.prior import prior_log_odds
from probvision.segmentation.settings import SETTINGS
from probvision.segmentation.window import Window


@dataclass(frozen=True, eq=False)
class Cut:
    """One state of GrabCut.

    Parameters
    ----------
    mask : (H, W) bool array
        True on the object.
    foreground, background : GaussianMixture
        The densities of RGB levels, from 0 to 255, that gave this mask.
    """

    mask: Mask
    foreground: GaussianMixture
    background: GaussianMixture


def grab_cut(image: Image, box: ArrayLike, strokes: ArrayLike | None = None) -> Mask:
    """Cut out the object in a box: take a few of `grab_cut_steps`, and then `refine_edge`.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].
    box : (x, y, width, height)
        Close round the object, in pixels. What lies outside it is background. If it is the whole
        photo, the photo's rim is taken as background.
    strokes : (H, W) array, optional
        1 on pixels that must be object, -1 on those that must be background, and 0 elsewhere.
        One kind alone will do. The box stretches to hold every object stroke.

    Returns
    -------
    (H, W) bool array
        True on the object.

    Examples
    --------
    >>> image = np.full((40, 60, 3), 0.8)
    >>> image[10:30, 20:35] = [0.7, 0.1, 0.1]
    >>> int(grab_cut(image, (15, 5, 30, 30)).sum())
    300
    """
    window = Window.of(image, box, strokes)
    cut = next(islice(_search(window), SETTINGS.cuts, None))
    return window.in_photo(refine_edge(window.photo[window.place], cut.mask))


def grab_cut_steps(image: Image, box: ArrayLike, strokes: ArrayLike | None = None) -> Iterator[Cut]:
    """Follow GrabCut's search, for ever.

    Each step refits both mixtures to the last mask. Its cut then minimises the energy whose log
    odds are log p(x | object) - log p(x | background) plus those of `prior.prior_log_odds`.

    Parameters
    ----------
    image, box, strokes
        As for `grab_cut`.

    Returns
    -------
    iterator of Cut
        The first guess, and then the state after each cut. Masks are the size of the photo, but
        their edges are not refined.
    """
    window = Window.of(image, box, strokes)
    height, width = window.photo[window.place].shape[:2]
    return (
        replace(cut, mask=window.in_photo(resize_mask(cut.mask, width, height)))
        for cut in _search(window)
    )


def _search(window: Window) -> Iterator[Cut]:
    """Yield GrabCut's states, with masks of the reduced window."""
    rng = np.random.default_rng(0)
    prior = prior_log_odds(window)
    weights = contrast_weights(window.lab, SETTINGS.smoothness, neighbours=8)

    foreground = _fit(_sample(window, ~window.outside, rng))
    background = _fit(_sample(window, window.outside, rng))
    mask = _first_guess(_log_ratio(window, foreground, background), prior)
    yield Cut(mask, foreground, background)

    foreground = _fit(_sample(window, mask, rng))
    background = _fit(_sample(window, ~mask, rng))
    while True:
        mask = _cut_something(prior + _log_ratio(window, foreground, background), weights)
        mask = _without_crumbs(mask, window.strokes > 0)
        yield Cut(mask, foreground, background)
        foreground = _fit(_sample(window, mask, rng), foreground)
        background = _fit(_sample(window, ~mask, rng), background)


def _sample(window: Window, region: Mask, rng: np.random.Generator) -> Floats:
    """Draw colours from a region. Its strokes get a fixed share, however short they are."""
    colours = rng.choice(window.colours[region], SETTINGS.samples)
    stroked = window.colours[region & (window.strokes != 0)]
    if len(stroked):
        count = round(SETTINGS.stroke_share * SETTINGS.samples)
        colours[:count] = rng.choice(stroked, count)
    return rng.normal(colours, SETTINGS.colour_noise)


def _fit(colours: Floats, last: GaussianMixture | None = None) -> GaussianMixture:
    return GaussianMixture.fit(
        colours, SETTINGS.components, init=last, restarts=1, max_iter=SETTINGS.em_steps, tol=0
    )


def _log_ratio(window: Window, foreground: GaussianMixture, background: GaussianMixture) -> Floats:
    """Return each pixel's log-likelihood ratio, or 0 where it is known to be background."""
    colours = np.asfortranarray(window.colours[~window.outside], dtype=float)
    log_ratio = np.zeros(window.outside.shape)
    log_ratio[~window.outside] = foreground.log_pdf(colours) - background.log_pdf(colours)
    return log_ratio


def _first_guess(log_ratio: Floats, prior: Floats) -> Mask:
    """Pick pixels that the prior favours, and whose colours are rare outside the box."""
    novelty = ndimage.gaussian_filter(log_ratio, 1) - SETTINGS.novelty
    score = np.minimum(novelty, prior - SETTINGS.bias)
    # However poor the scores, the best tenth must give the mixture something to fit.
    best_tenth = np.quantile(score[prior > -np.inf], 0.9)
    return (score >= min(0, best_tenth)) | (prior == np.inf)


def _cut_something(log_odds: Floats, weights: Floats) -> Mask:
    """Cut, with the log odds raised for as long as that finds nothing: a box holds an object."""
    lift = 0.0
    while not (mask := graph_cut(log_odds + lift, weights)).any():
        lift = max(2 * lift, 0.25)
    return mask


def _without_crumbs(mask: Mask, wanted: Mask) -> Mask:
    """Drop the small separate pieces of a mask, unless they hold a wanted pixel."""
    pieces, _ = ndimage.label(mask, np.ones((3, 3)))
    areas = np.bincount(pieces[mask])
    is_kept = areas >= SETTINGS.least_piece * areas.max()
    is_kept[pieces[wanted]] = True
    return np.asarray(is_kept[pieces])
