"""A real calibrated stereo pair, with true depths."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from probvision._support.arrays import Floats
from probvision.course.datasets.bundled import Pixels, data_files
from probvision.io import read_image

FOCAL = 994.978  # pixels
BASELINE = 193.001  # millimetres
PRINCIPAL_POINTS = ((311.193, 254.877), (342.279, 254.877))
STEPS = 16  # of stored disparity in a pixel

# The middle of the exhaust pipe, from the engine backwards. Model-labelled, in each photo alone.
PIPE_LEFT = (
    (459, 464.5, 467.5, 467.5, 465, 460.5, 454, 444.5, 433, 420, 405, 390, 373, 356, 343),
    (293, 298, 306, 315, 326, 338, 348.5, 358.5, 366.5, 372.5, 375.5, 375, 373, 371, 369.5),
)
PIPE_RIGHT = (
    (408.5, 415, 416.5, 415.5, 411, 406, 398.5, 387.5, 375, 361, 347, 331, 313, 292.5),
    (293, 301.5, 310.5, 320.5, 332.5, 343, 353, 363, 370, 374.5, 375.5, 374.5, 372, 369.5),
)


@dataclass(frozen=True, eq=False)
class StereoPair:
    """Two rectified photos: the cameras face the same way, and stand side by side.

    Attributes
    ----------
    left, right : (H, W, 3) uint8 arrays
    depths : (H, W) array
        Of each left pixel, along the optical axis, in millimetres. NaN where it is unknown.
    focal : float
        The focal length of both cameras, in pixels.
    principal_points : (2, 2) array
        The (x, y) at which each camera's optical axis meets its picture.
    baseline : float
        How far the right camera is from the left, in millimetres.
    pipe : list of two (n, 2) arrays
        A model-labelled tracing of the exhaust pipe in each photo. Their points do not correspond.
    """

    left: Pixels
    right: Pixels
    depths: Floats
    focal: float
    principal_points: Floats
    baseline: float
    pipe: list[Floats]


def motorcycle() -> StereoPair:
    """Load the motorcycle of the Middlebury 2014 stereo benchmark.

    Returns
    -------
    StereoPair
        741 pixels wide and 500 high.
    """
    left, right = (read_image(path) for path in data_files("stereo", "*.webp"))
    with Image.open(data_files("stereo", "*.png")[0]) as image:
        steps = np.array(image)
    shifts = np.where(steps > 0, steps / STEPS, np.nan)  # left x minus right x
    principal_points = np.array(PRINCIPAL_POINTS)
    left_x, right_x = principal_points[:, 0]
    depths = FOCAL * BASELINE / (shifts + right_x - left_x)
    pipe = [np.transpose(PIPE_LEFT), np.transpose(PIPE_RIGHT)]
    return StereoPair(left, right, depths, FOCAL, principal_points, BASELINE, pipe)
