"""A simulated ball whose outline has no edge in grey."""

import numpy as np

from probvision._support.arrays import Image
from probvision.geometry import circle

RED = (200, 60, 60)
GREEN = (60, 131, 60)  # exactly as bright as the red
PALE = (235, 230, 220)


def spotted_ball() -> Image:
    """Paint a red ball with pale spots on green, with a little noise.

    Returns
    -------
    (130, 160, 3) uint8 array
        The ball's centre is (80, 64), and its radius is 40 pixels.
    """
    y, x = np.indices((130, 160))
    on_ball = np.hypot(x - 80, y - 64) < 40
    image = np.where(on_ball[..., None], RED, GREEN)
    for spot_x, spot_y in [(80, 64), *circle((80, 64), 26, count=5)]:
        image[np.hypot(x - spot_x, y - spot_y) < 10] = PALE
    noise = np.random.default_rng(0).normal(0, 5, image.shape)
    return np.asarray((image + noise).clip(0, 255).astype(np.uint8))
