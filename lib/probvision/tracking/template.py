"""Template matching: look for the target's first picture, pixel for pixel."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import (
    Floats,
    Image,
    Samples,
    as_count,
    as_samples,
    row_blocks,
    set_fields,
)
from probvision._support.saving import LARGEST, Saveable
from probvision.tracking._boxes import SIZE, as_frame, as_positions, centre_of, visible_part

MOST_SAMPLES = 16  # along each side of the patch
BLOCK_ROWS = 256  # particles scored at a time, so that the work stays in the cache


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
        return cls(offsets, _colours_at(frame, centre_of(box) + offsets))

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
        frame = as_frame(frame)
        squares = []
        for centres in row_blocks(as_positions(particles), BLOCK_ROWS):
            differences = _colours_at(frame, centres[:, None] + self.offsets) - self.colours
            squares.append(np.einsum("npc,npc->n", differences, differences))
        return -np.concatenate(squares) / (2 * self.noise**2)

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


def _colours_at(frame: Image, points: Floats) -> Image:
    """Read the nearest pixel to each (..., 2) point. Beyond the frame, its edge is repeated."""
    rows, columns, _ = frame.shape
    x = points[..., 0].clip(0, columns - 1)
    y = points[..., 1].clip(0, rows - 1)
    nearest = (y + 0.5).astype(int) * columns + (x + 0.5).astype(int)
    return frame.reshape(-1, 3).take(nearest, axis=0)
