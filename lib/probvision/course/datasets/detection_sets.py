"""Training pictures cut from boxed photos, and detections marked against the boxes."""

import numpy as np

from probvision.arrays import Floats, Image, Mask
from probvision.course.datasets import Boxed
from probvision.detection import Detections
from probvision.image import crop, resize


def zoomed(boxes: Floats, factor: float) -> Floats:
    """Return squares with the boxes' centres, and `factor` times their mean sides."""
    sides = factor * boxes[:, 2:].mean(axis=1, keepdims=True)
    return np.hstack([boxes[:, :2] + (boxes[:, 2:] - sides) / 2, sides, sides])


def cut_out(image: Image, boxes: Floats, side: int) -> Image:
    """Return the contents of the boxes that lie wholly in the image, each `side` pixels square."""
    inside = (boxes[:, :2] >= 0) & (boxes[:, :2] + boxes[:, 2:] <= image.shape[1::-1])
    return np.array([resize(crop(image, box), side, side) for box in boxes[inside.all(axis=1)]])


def painted_out(photo: Boxed, tile: int) -> list[Image]:
    """Cover the boxed objects with the tone of the shadows, and cut the photo into squares."""
    image, shadow = photo.image.copy(), np.percentile(photo.image, 10)
    for box in photo.boxes:
        crop(image, box)[:] = shadow
    tops, lefts = (range(0, length - tile + 1, tile) for length in image.shape)
    return [image[y : y + tile, x : x + tile] for y in tops for x in lefts]


def are_right(found: Detections, truths: Floats, least_overlap: float = 0.4) -> Mask:
    """Mark detections, which come best first. Each true box can be claimed only once."""
    free, right = np.ones(len(truths), dtype=bool), np.zeros(len(found), dtype=bool)
    for index, box in enumerate(found.boxes):
        overlaps = free * overlap(box, truths)
        if overlaps.max() > least_overlap:
            right[index], free[overlaps.argmax()] = True, False
    return right


def overlap(box: Floats, others: Floats) -> Floats:
    """Return the area that a box shares with each of the others, over the area of their union."""
    shared, areas = shared_areas(box, others)
    return shared / (box[2] * box[3] + areas - shared)


def shared_areas(box: Floats, others: Floats) -> tuple[Floats, Floats]:
    """The area that a box has in common with each of the others, and their own areas."""
    first = np.maximum(box[:2], others[:, :2])
    last = np.minimum(box[:2] + box[2:], others[:, :2] + others[:, 2:])
    sides = np.maximum(last - first, 0)
    return sides[:, 0] * sides[:, 1], others[:, 2] * others[:, 3]
