"""Training pictures cut from boxed photos, and detections marked against the boxes."""

from itertools import product

import numpy as np
from scipy import ndimage

from probvision._support.arrays import Floats, Image, Mask
from probvision.course.datasets import Boxed
from probvision.detection import Detections
from probvision.geometry import iou, similarity
from probvision.image import crop, resize, to_grey
from probvision.image.resampling import sample_points

SHADOW_PERCENTILE = 10  # of a photo's levels

FACE_SIDE = 32  # pixels: a face window of 24, and room round it to jitter
EYES_AND_MOUTH = (slice(36, 42), slice(42, 48), slice(48, 68))  # among a face's 68 landmarks
FACE_PLACES = ((10.8, 10.5), (20.2, 10.5), (15.5, 20.4))  # the (x, y) at which those are put
FACE_BLUR = 0.3  # in the face picture's pixels, so that shrinking does not alias


def zoomed(boxes: Floats, factor: float) -> Floats:
    """Return squares with the boxes' centres, and `factor` times their mean sides.

    Parameters
    ----------
    boxes : (N, 4) array
        Each is (x, y, width, height).
    factor : float
        Above 1 to take in more of the surroundings.

    Returns
    -------
    (N, 4) array
    """
    sides = factor * boxes[:, 2:].mean(axis=1, keepdims=True)
    corners = boxes[:, :2] + (boxes[:, 2:] - sides) / 2
    return np.hstack([corners, sides, sides])


def box_contents(image: Image, boxes: Floats, side: int) -> Image:
    """Cut out the boxes that lie wholly in a picture, and bring them to one size.

    Parameters
    ----------
    image : (H, W) array
        A grey picture.
    boxes : (N, 4) array
        Each is (x, y, width, height).
    side : int
        The results' width and height in pixels.

    Returns
    -------
    (M, side, side) array
        M ≤ N.
    """
    height, width = image.shape[:2]
    corners = boxes[:, :2]
    far_corners = corners + boxes[:, 2:]
    inside = (corners >= 0).all(axis=1) & (far_corners <= (width, height)).all(axis=1)
    return np.array([resize(crop(image, box), side, side) for box in boxes[inside]])


def painted_out(photo: Boxed, tile: int) -> list[Image]:
    """Cover the boxed objects with the tone of the shadows, and cut the photo into squares.

    Parameters
    ----------
    photo : Boxed
        A grey photo and its boxes. It is not changed.
    tile : int
        The squares' side in pixels.

    Returns
    -------
    list of (tile, tile) arrays
        Backgrounds to train on.
    """
    image = photo.image.copy()
    shadow = np.percentile(image, SHADOW_PERCENTILE)
    for box in photo.boxes:
        crop(image, box)[:] = shadow
    height, width = image.shape
    tops = range(0, height - tile + 1, tile)
    lefts = range(0, width - tile + 1, tile)
    return [image[y : y + tile, x : x + tile] for y, x in product(tops, lefts)]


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
    free = np.ones(len(truths), dtype=bool)
    right = np.zeros(len(found), dtype=bool)
    for index, box in enumerate(found.boxes):
        ious = np.where(free, iou(box, truths), 0)
        if ious.max(initial=0) > least_iou:
            right[index] = True
            free[ious.argmax()] = False
    return right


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
