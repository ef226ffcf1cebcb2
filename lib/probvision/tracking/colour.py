"""What the target's colours say: one mixture for the target, against one for the background."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Seed, as_count, as_floats, set_fields
from probvision._support.saving import LARGEST, Saveable
from probvision._support.threads import one_blas_thread
from probvision.models import GaussianMixture
from probvision.tracking._boxes import SIZE, as_frame, as_positions, visible_part
from probvision.tracking._sampling import (
    BIN_COLOURS,
    BINS,
    Bins,
    background_bins,
    bin_shares,
    bins_at,
    colour_bin,
    ring,
    target_bins,
)
from probvision.tracking.settings import DEFAULTS, TrackerSettings

PATCH_PIXELS = 200  # the most that are read from one patch
PIXELS_PER_NORMAL = 5  # the fewest to which a component is fitted
ANY_COLOUR = BIN_COLOURS[::37]  # a prime stride spreads them through the colour cube
DITHER = 5  # levels either way, a little over half a bin
EM_STEPS = 5  # a rough fit is enough to tell two sets of colours apart


@dataclass(frozen=True, eq=False)
class ColourModel(Saveable):
    """A likelihood for a target's position, from two mixtures over colour.

    The pixels in a patch around the position h come from the target's mixture, and all the others
    from the background's, so that

        log p(frame | h) = Σ over the patch of log(p_target(xᵢ) / p_back(xᵢ)) + constant.

    Parameters
    ----------
    target, background : GaussianMixture
        Densities of RGB levels, from 0 to 255.
    size : (2,) array
        The width and height of the patch, which is an ellipse, in pixels.
    stray_share : float
        The share of pixels that may have any colour at all. It bounds what one pixel can say.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> ball = datasets.ball()
    >>> model = ColourModel.fit(ball.frames[0], ball.box)
    >>> model.log_likelihood(ball.frames[30], [ball.centres[30], (250, 50)]) > 0
    array([ True, False])
    """

    target: GaussianMixture
    background: GaussianMixture
    size: Floats
    stray_share: float = DEFAULTS.stray_share

    def __post_init__(self) -> None:
        for mixture in (self.target, self.background):
            if not isinstance(mixture, GaussianMixture) or len(mixture.mean) != 3:
                raise ValueError("target and background must be GaussianMixtures of RGB colours")
        size = as_floats(self.size, "size")
        if size.shape != (2,) or size.min() < 1 or size.max() > LARGEST:
            raise ValueError(f"size must be a width and a height of 1 pixel or more, not {size}")
        if not 0 < self.stray_share <= 1:
            raise ValueError(f"stray_share must be above 0 and at most 1, not {self.stray_share}")
        set_fields(self, size=size)

    @classmethod
    def fit(
        cls,
        frame: Image,
        box: ArrayLike,
        *,
        k: int = 4,
        rng: Seed = 0,
        settings: TrackerSettings = DEFAULTS,
    ) -> Self:
        """Fit one mixture by EM to the middle of a box, and one to the pixels around it.

        Parameters
        ----------
        frame : (H, W, 3) or (H, W) array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height), in pixels.
        k : int
            The number of normals for the target. The background is more varied, and gets 2k.
        rng : int or Generator
            The seed, or the source of random numbers.
        settings : TrackerSettings
            Where the two kinds of pixel are taken from.

        Returns
        -------
        ColourModel
        """
        frame = as_frame(frame)
        box = visible_part(box, frame)
        k = as_count(k, "k")
        rng = np.random.default_rng(rng)
        target = _fit_mixture(target_bins(frame, box, settings), k, rng)
        background = _fit_mixture(background_bins(frame, box, settings), 2 * k, rng)
        return cls(target, background, box[SIZE], settings.stray_share)

    @cached_property
    def histograms(self) -> Floats:
        """The probabilities of 32³ colour bins on the target and on the background, (2, 32³)."""
        with one_blas_thread():
            shares = [bin_shares(mixture) for mixture in (self.target, self.background)]
        return (1 - self.stray_share) * np.array(shares) + self.stray_share / BINS

    @cached_property
    def log_ratios(self) -> Floats:
        """Each colour bin's log(p_target / p_back), and then one for pixels out of view."""
        target, background = self.histograms
        log_ratios = np.log(target / background)
        average_background = background @ log_ratios
        return np.append(log_ratios, average_background)

    def log_ratio_map(self, frame: Image) -> Floats:
        """Return every pixel's log-likelihood ratio, log(p_target(xᵢ) / p_back(xᵢ)).

        Parameters
        ----------
        frame : (H, W, 3) or (H, W) array
            The picture to look in.

        Returns
        -------
        (H, W) array
            In nats. It is positive where the colour is more like the target's.
        """
        red, green, blue = as_frame(frame).astype(int).transpose(2, 0, 1)
        return self.log_ratios[colour_bin.py_func(red, green, blue)]

    def log_likelihood(self, frame: Image, particles: ArrayLike) -> Floats:
        """Sum the pixels' log-likelihood ratios over the ellipse around each particle.

        Parameters
        ----------
        frame : (H, W, 3) or (H, W) array
            The picture to look in.
        particles : (N, 2 or more) array
            Each row starts with the (x, y) of the target's centre, in pixels.

        Returns
        -------
        (N,) array
            log p(frame | position) in nats, less a constant.
        """
        area = np.pi / 4 * self.size.prod()
        # The sum is the area times the mean, and a few evenly spread pixels give the mean.
        places = ring(min(round(area), PATCH_PIXELS), inner=0, outer=1)
        bins = bins_at(frame, as_positions(particles), self.size, places)
        return area * self.log_ratios[bins].mean(axis=1)


def _fit_mixture(bins: Bins, k: int, rng: np.random.Generator) -> GaussianMixture:
    colours = BIN_COLOURS[bins]
    if len(colours) < PIXELS_PER_NORMAL * k:  # the box fills the frame, so anything may be behind
        colours = ANY_COLOUR
    dither = rng.uniform(-DITHER, DITHER, colours.shape)  # or components collapse on single bins
    return GaussianMixture.fit(colours + dither, k, restarts=1, max_iter=EM_STEPS, rng=rng)
