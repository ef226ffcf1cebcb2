"""Template matching: look for the target's first picture, pixel for pixel."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Samples, as_count, as_samples, set_fields
from probvision._support.saving import LARGEST, Saveable
from probvision.tracking._boxes import SIZE, as_frame, as_positions, centre_of, visible_part
from probvision.tracking._sampling import squared_differences

MOST_SAMPLES = 16  # along each side of the patch


@dataclass(frozen=True, eq=False)
class Template(Saveable):
    """A likelihood for a target's position: its pixels look as they did, but for normal noise.

        log p(frame | h) = -Σ ‖frame(h + offsetₚ) - colourₚ‖² / (2·noise²) + constant.

    Parameters
    ----------
    offsets : (P, 2) array
        Each remembered pixel's (x, y) from the target's centre.
    colours : (P, 3) array
        Their RGB levels, from 0 to 255.
    noise : float
        The standard deviation of each level.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> photo = datasets.photo("coffee")
    >>> template = Template.fit(photo, (200, 90, 11, 11))
    >>> next(template.follow([np.roll(photo, 3, axis=1)], start=(205, 95), reach=5))
    array([208.,  95.])
    """

    offsets: Samples
    colours: Samples
    noise: float = 20

    def __post_init__(self) -> None:
        offsets = as_samples(self.offsets, 2, name="offsets", order="K")
        colours = as_samples(self.colours, 3, name="colours", order="K")
        if len(offsets) != len(colours):
            raise ValueError(f"There are {len(offsets)} offsets, but {len(colours)} colours")
        if colours.min() < 0 or colours.max() > 255:
            raise ValueError("colours must be levels from 0 to 255")
        if not 1 / LARGEST < self.noise < LARGEST:
            raise ValueError(f"noise must be a positive number of levels, not {self.noise}")
        set_fields(self, offsets=offsets, colours=colours)

    @classmethod
    def fit(cls, frame: Image, box: ArrayLike) -> Self:
        """Remember the pixels in a box, on a grid of up to 16 × 16.

        Parameters
        ----------
        frame : (H, W, 3) or (H, W) array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height), in pixels.

        Returns
        -------
        Template
        """
        frame = as_frame(frame)
        box = visible_part(box, frame)
        width, height = box[SIZE]
        across, down = np.meshgrid(_spread_along(width), _spread_along(height))
        offsets = np.column_stack([across.ravel(), down.ravel()])
        x, y = np.transpose(centre_of(box) + offsets + 0.5).astype(int)
        return cls(offsets, frame[y, x])

    def log_likelihood(self, frame: Image, particles: ArrayLike) -> Floats:
        """Return minus the sum of squared differences at each particle, over 2·noise².

        Parameters
        ----------
        frame : (H, W, 3) or (H, W) array
            The picture to look in.
        particles : (N, 2 or more) array
            Each row starts with the (x, y) of the target's centre, in pixels.

        Returns
        -------
        (N,) array
            In nats. A perfect match scores 0.
        """
        centres = np.ascontiguousarray(as_positions(particles))
        squares = squared_differences(as_frame(frame), centres, self.offsets, self.colours)
        return -squares / (2 * self.noise**2)

    def follow(self, frames: Iterable[Image], start: ArrayLike, reach: int) -> Iterator[Floats]:
        """Track without particles: in each frame, try every position near the last one.

        Parameters
        ----------
        frames : iterable of (H, W, 3) or (H, W) arrays
            The clip.
        start : (2,) array
            The (x, y) of the target's centre before the first frame.
        reach : int
            The longest step along each axis, in pixels.

        Yields
        ------
        (2,) array
            The best (x, y) in each frame.
        """
        side = 2 * as_count(reach, "reach") + 1
        steps = np.indices((side, side)).reshape(2, -1).T - reach
        centre = as_positions(start)[0]
        for frame in frames:
            candidates = centre + steps
            centre = candidates[self.log_likelihood(frame, candidates).argmax()]
            yield centre


def _spread_along(side: float) -> Floats:
    """Space offsets from the middle of a side, from its first pixel to its last."""
    return np.linspace(1 - side, side - 1, min(round(side), MOST_SAMPLES)) / 2
