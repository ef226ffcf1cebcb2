"""`trace` on the VOT ball and the GrabCut photos, from ovals round their true boxes."""

import numpy as np
import PIL.Image
from skimage.draw import polygon2mask

from probvision.command.training.public_sets import find_set
from probvision.geometry import circle
from probvision.image import to_grey
from probvision.io import image_files, read_image
from probvision.shape import trace
from tests import public_sets

UNKNOWN = 128  # in a GrabCut mask
# Each start's size, and its shift along both axes, in the ball's radii.
STARTS = {"1.35×": (1.35, 0), "0.9×": (0.9, 0), "1.2×, off-centre": (1.2, 0.25)}


def oval(box, size=1.0, shift=0.0):
    return box[:2] + box[2:] / 2 * (1 + shift + circle((0, 0), size))


def filled(outline, image):
    return polygon2mask(image.shape[:2], outline[:, ::-1])


def iou(image, start, truth, known=True):
    """NaN if `trace` finds nothing."""
    try:
        found = filled(trace(image, start), image) & known
    except ValueError:
        return np.nan
    return (found & truth).sum() / (found | truth).sum()


def row(name, scores):
    counted = np.nan_to_num(scores)
    return {
        "Pictures and start": name,
        "Count": len(scores),
        "Median IoU": f"{np.median(counted):.3f}",
        "Mean": f"{counted.mean():.3f}",
        "Refused": int(np.isnan(scores).sum()),
    }


def ball(frames, boxes, size, shift):
    return [
        iou(frame, oval(box, size, shift), filled(oval(box), frame))
        for frame, box in zip(frames, boxes, strict=True)
    ]


def grabcut(files):
    scores = []
    for file in files:
        mask = np.array(PIL.Image.open(file.parents[1] / f"masks/{file.stem}.png").convert("L"))
        truth = mask > UNKNOWN
        pixels = np.argwhere(truth)[:, ::-1]
        box = np.concatenate([pixels.min(axis=0), np.ptp(pixels, axis=0)])
        scores.append(iou(read_image(file), oval(box, 1.3), truth, mask != UNKNOWN))
    return scores


def evaluate(data):
    frames, boxes = public_sets.vot(data, "ball")
    yield row("Ball, first half (tuned on), 1.35×", ball(frames[:301:3], boxes[:301:3], 1.35, 0))
    frames = frames[301::3]
    boxes = boxes[301::3]
    for name, (size, shift) in STARTS.items():
        yield row(f"Ball, second half, {name}", ball(frames, boxes, size, shift))
    yield row("Ball, second half in grey, 1.35×", ball(map(to_grey, frames), boxes, 1.35, 0))

    files = image_files(find_set(data, "grabcut/images"))
    yield row("GrabCut, every other photo (tuned on), 1.3×", grabcut(files[::2]))
    yield row("GrabCut, the rest, 1.3×", grabcut(files[1::2]))
