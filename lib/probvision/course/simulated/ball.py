"""A clip in which the target keeps its colours but not its pattern."""

import numpy as np

from probvision._support.arrays import Image, Samples
from probvision.course import datasets

YELLOW = (250, 215, 60)
BLUE = (20, 50, 150)
FIRST_ANGLE = 1  # degrees, so that no row of pixels lies on the line between the two halves


def spinning_ball(turn: float, frames: int = 40, radius: int = 16) -> tuple[Image, Samples]:
    """Film a half blue, half yellow ball that spins as it is thrown across a real scene.

    Parameters
    ----------
    turn : float
        Degrees a frame.
    frames : int
        The length of the clip, T.
    radius : int
        Of the ball, in pixels.

    Returns
    -------
    clip : (T, H, W, 3) uint8 array
    centres : (T, 2) array
        The ball's (x, y) in each frame.
    """
    clip = np.repeat(datasets.ball().frames[-1:], frames, axis=0)
    time = np.linspace(0, 1, frames)
    parabola = np.column_stack([50 + 220 * time, 150 - 240 * time * (1 - time)])
    centres = parabola.round().astype(int)
    down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    disc = np.hypot(across, down) <= radius
    for index, (x, y) in enumerate(centres):
        angle = np.radians(FIRST_ANGLE + turn * index)
        yellow_half = across * np.sin(angle) > down * np.cos(angle)
        paint = np.where(yellow_half[disc, None], YELLOW, BLUE)
        clip[index, y + down[disc], x + across[disc]] = paint
    return clip, centres.astype(float)
