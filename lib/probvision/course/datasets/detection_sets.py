"""Faces cut out for training, and detections marked against the boxes."""

import numpy as np
from scipy import ndimage

from probvision._support.arrays import Floats, Image, Mask
from probvision.detection import Detections, scoring
from probvision.geometry import similarity
from probvision.image import to_grey
from probvision.image.resampling import sample_points

FACE_SIDE = 32  # pixels: a face window of 24, and room round it to jitter
EYES_AND_MOUTH = (slice(36, 42), slice(42, 48), slice(48, 68))  # among a face's 68 landmarks
FACE_PLACES = ((10.8, 10.5), (20.2, 10.5), (15.5, 20.4))  # the (x, y) at which those are put
FACE_BLUR = 0.3  # in the face picture's pixels, so that shrinking does not alias


def are_right(found: Detections, truths: Floats, least_iou: float = 0.4) -> Mask:
    """Mark detections against the true boxes, each of which can be claimed only once.

    Parameters
    ----------
    found : Detections
        N of them, best first.
    truths : (M, 4) array
        Each is (x, y, width, height).
    least_iou : float
        A detection needs more than this with a true box that is still free.

    Returns
    -------
    (N,) bool array
    """
    return scoring.are_right(found, truths, least_iou)


def face_picture(image: Image, shape: Floats) -> Image:
    """Cut out a face, turned and scaled so that its eyes and mouth lie in their usual places.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        A picture with a face in it.
    shape : (68, 2) array
        The face's landmarks, as (x, y).

    Returns
    -------
    (32, 32) uint8 array
        Its middle 24×24 is a face window.
    """
    centres = [shape[part].mean(axis=0) for part in EYES_AND_MOUTH]
    pose = similarity(FACE_PLACES, centres)
    smooth = ndimage.gaussian_filter(to_grey(image), FACE_BLUR * pose.scale)
    grid = np.dstack(np.meshgrid(range(FACE_SIDE), range(FACE_SIDE)))
    return np.rint(sample_points(smooth, pose(grid))).astype(np.uint8)
