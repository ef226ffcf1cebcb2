"""From pictures and boxes to a cascade: the choices that `Cascade.fit` makes for the reader."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image
from probvision._support.progress import with_progress
from probvision.detection.framing import Framing, reduced
from probvision.detection.merging import Detections
from probvision.detection.scoring import PrecisionRecall, are_right, as_boxes
from probvision.detection.settings import FITTING
from probvision.detection.stages import Stages
from probvision.detection.training import Recipe, grow_stages, jittered, why_stopped
from probvision.image import to_grey
from probvision.image.resampling import sample_points

FEWEST_BOXES = 4  # so that some can be held out
SMALLEST_SIDE = 6  # pixels, of a typical box
SHEET = 4  # crops along each side of a sheet of them
ROOM = 4  # pixels on each side of a window, for jitter to move into

# The stage thresholds are lenient, since a few boxes cannot show how low a true object may score.
RECIPE = Recipe(
    sizes=(4, 8, 12, 16, 24, 32, 48, 64, 80, 100),
    negatives=5000,
    features=3000,
    leniency=0.1,
    upright=0.6,
)


class Example(NamedTuple):
    """A picture, with a box round each object in it.

    Attributes
    ----------
    grey : (H, W) uint8 array
    boxes : (N, 4) array
        Each is (x, y, width, height).
    """

    grey: Image
    boxes: Floats


def as_examples(images: Sequence[Image], boxes: Sequence[ArrayLike]) -> list[Example]:
    """Check pictures and their boxes, and pair them up.

    Parameters
    ----------
    images, boxes
        As for `Cascade.fit`.

    Returns
    -------
    list of Example
    """
    if len(images) != len(boxes):
        raise ValueError(
            f"images has {len(images)} entries and boxes has {len(boxes)}. Give a list of "
            "pictures and a list of their boxes, with [] for a picture without the object"
        )
    examples = []
    for index, (image, some) in enumerate(zip(images, boxes, strict=True)):
        example = Example(to_grey(image), as_boxes(some, f"boxes[{index}]"))
        outside = example.boxes[_shares_inside(example.boxes, example.grey) < 0.25]
        if len(outside) > 0:
            height, width = example.grey.shape
            raise ValueError(
                f"boxes[{index}] has {outside[0].tolist()}, which lies mostly outside its "
                f"{width}×{height} picture. A box is (x, y, width, height), in pixels"
            )
        examples.append(example)
    sizes = _every_box(examples)[:, 2:]
    if len(sizes) < FEWEST_BOXES:
        raise ValueError(f"training needs {FEWEST_BOXES} boxes or more, not {len(sizes)}; try 20")
    width, height = np.median(sizes, axis=0)
    if min(width, height) < SMALLEST_SIDE:
        raise ValueError(
            f"a typical box is {width:g}×{height:g}, and needs {SMALLEST_SIDE} pixels a side. "
            "Boxes are in pixels, not shares of the picture"
        )
    return examples


def choose_window(examples: list[Example]) -> tuple[tuple[int, int], Framing]:
    """Give the window the boxes' usual shape, and a margin if the pictures have room for one.

    Parameters
    ----------
    examples : list of Example
        The training pictures.

    Returns
    -------
    size : (int, int)
        The window's width and height in pixels.
    framing : Framing
    """
    # Round a whole crop the margin would be made up, and boosting would learn to look for that.
    zoom = 1 + 2 * FITTING.margin
    shares = [_shares_inside(_zoomed(boxes, zoom), grey) for grey, boxes in examples]
    if np.median(np.concatenate(shares)) < FITTING.least_room:
        zoom = 1

    sizes = _every_box(examples)[:, 2:]
    aspect = np.exp(np.median(np.log(sizes[:, 0] / sizes[:, 1])))
    small_side = np.quantile(np.sqrt(sizes.prod(axis=1)), FITTING.small_quantile)
    smallest_sought = FITTING.smaller_by * small_side
    side = np.clip(smallest_sought, FITTING.least_box_side, FITTING.most_window_side / zoom)
    box_size = np.maximum(np.rint(side * aspect ** np.array([0.5, -0.5])), SMALLEST_SIDE)
    margin = round(side * (zoom - 1) / 2)

    width, height = (int(length) + 2 * margin for length in box_size)
    picture_sides = [max(grey.shape) for grey, boxes in examples if len(boxes) > 0]
    framing = Framing(
        margin=margin,
        overhang=round(FITTING.overhang * side),
        reduction=float(max(1, smallest_sought / side)),
        picture_side=float(np.median(picture_sides)),
        dense=True,
    )
    return (width, height), framing


def hold_out(
    examples: list[Example], rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Set aside about a quarter of the pictures with boxes, and of those without.

    If one picture has most of the boxes, it is first cut in two.

    Parameters
    ----------
    examples : list of Example
        With at least four boxes in all.
    rng : Generator
        Chooses the pictures.

    Returns
    -------
    training, held_out : list of Example
        Each has some boxes.
    """
    shuffled = [examples[index] for index in rng.permutation(len(examples))]
    empty = [example for example in shuffled if len(example.boxes) == 0]
    boxed = [example for example in shuffled if len(example.boxes) > 0]
    total = len(_every_box(boxed))
    boxed.sort(key=lambda example: len(example.boxes) > total / 2)  # Such a one comes last.
    if len(boxed[-1].boxes) > (1 - FITTING.held_out / 2) * total:
        boxed += _cut_in_two(boxed.pop())

    so_far = np.cumsum([len(example.boxes) for example in boxed[:-1]])
    boxed_count = 1 + np.argmin(abs(so_far - FITTING.held_out * total))
    empty_count = int(FITTING.held_out * len(empty))
    return boxed[boxed_count:] + empty[empty_count:], boxed[:boxed_count] + empty[:empty_count]


def learn_stages(
    examples: list[Example],
    size: tuple[int, int],
    framing: Framing,
    recipe: Recipe,
    mirror: bool,
    rng: np.random.Generator,
) -> tuple[Stages, str]:
    """Train on jittered copies of the boxes, against every window that is not on a box.

    Parameters
    ----------
    examples : list of Example
        The training pictures.
    size, framing
        From `choose_window`.
    recipe, mirror, rng
        As for `Cascade.fit`.

    Returns
    -------
    stages : Stages
    stopped : str
        Why there are fewer than the recipe asks for, or "".
    """
    cuttings = np.concatenate([_cuttings(example, size, framing) for example in examples])
    copies = max(FITTING.fewest_copies, FITTING.positives // len(cuttings))
    objects = jittered(
        rng.permutation(cuttings), size, copies, turn=FITTING.turn, mirror=mirror, rng=rng
    )

    examples = _with_crops_joined(examples, np.multiply(size, framing.reduction), rng)
    # Where time allows, mining sees finer detail than the scan will, to have more to choose from.
    pixels = sum(grey.size for grey, _ in examples)
    scale = float(np.clip(math.sqrt(pixels / FITTING.mined_pixels), 1, framing.reduction))
    backgrounds = [reduced(grey, scale) for grey, _ in examples]
    avoided = [_windows(boxes / scale, size, framing) for _, boxes in examples]
    affordable_passes = recipe.passes * FITTING.mined_pixels * scale**2 / pixels
    recipe = replace(recipe, passes=min(recipe.passes, max(1, affordable_passes)))

    growing = grow_stages(
        objects, backgrounds, avoided, recipe, Stages.none(size, recipe.carry), rng
    )
    states = list(with_progress(growing, len(recipe.sizes), "stage"))
    if not states:
        raise ValueError(
            "the pictures show too little besides the boxes; add some without the object"
        )
    return states[-1].stages, why_stopped(states[-1].stages, recipe)


def typical_score(detect: Callable[[Image], Detections], examples: list[Example]) -> float:
    """Measure the scale of a cascade's scores, which differs from one training to the next.

    Parameters
    ----------
    detect : function
        Gives every detection in a picture.
    examples : list of Example
        Pictures that the cascade was trained on. The first few with boxes are used.

    Returns
    -------
    float
        The median score of its right detections.
    """
    boxed = [example for example in examples if len(example.boxes) > 0]
    scores: list[float] = []
    for grey, boxes in boxed[: FITTING.scored_pictures]:
        found = detect(grey)
        scores.extend(found.scores[are_right(found, boxes)])
    return float(np.median(scores or [1]))


def best_threshold(curve: PrecisionRecall, typical: float) -> tuple[float, float, float]:
    """Choose the threshold with the best F1, midway between the scores on either side of it.

    Parameters
    ----------
    curve : PrecisionRecall
        On held-out pictures.
    typical : float
        From `typical_score`. The threshold stays well below it, since a few held-out objects may
        all be easy ones.

    Returns
    -------
    threshold, precision, recall : float
    """
    threshold = FITTING.highest_threshold * typical
    if curve.recall.any():
        f1 = 2 * curve.precision * curve.recall / (curve.precision + curve.recall + 1e-12)
        best = np.argmax(f1)
        accepted = curve.scores[best]
        # New pictures will hold worse false alarms than these few, so a wide gap is not trusted.
        refused = curve.scores[best + 1 :].max(initial=accepted / FITTING.widest_gap)
        threshold = min(threshold, math.sqrt(accepted * refused))
    kept = np.count_nonzero(curve.scores >= threshold)
    if kept == 0:
        return threshold, 0.0, 0.0
    return threshold, float(curve.precision[kept - 1]), float(curve.recall[kept - 1])


def _every_box(examples: list[Example]) -> Floats:
    return np.concatenate([np.zeros((0, 4)), *(example.boxes for example in examples)])


def _shares_inside(boxes: Floats, grey: Image) -> Floats:
    """Return the share of each box's area that lies in the picture."""
    first = np.maximum(boxes[:, :2], 0)
    last = np.minimum(boxes[:, :2] + boxes[:, 2:], grey.shape[::-1])
    return np.prod(np.maximum(last - first, 0) / boxes[:, 2:], axis=1)


def _zoomed(boxes: Floats, factor: float) -> Floats:
    sizes = factor * boxes[:, 2:]
    return np.hstack([_centres(boxes) - sizes / 2, sizes])


def _centres(boxes: Floats) -> Floats:
    return boxes[:, :2] + boxes[:, 2:] / 2


def _windows(boxes: Floats, size: tuple[int, int], framing: Framing) -> Floats:
    """Return the window that frames each box: its inner part has the box's centre and area."""
    scales = np.sqrt(boxes[:, 2:].prod(axis=1) / math.prod(framing.box_size(size)))
    sizes = np.outer(scales, size)
    return np.hstack([_centres(boxes) - sizes / 2, sizes])


def _cuttings(example: Example, size: tuple[int, int], framing: Framing) -> Image:
    """Cut out each box's window at the window's size, with room round it."""
    width, height = np.add(size, 2 * ROOM)
    y, x = np.indices((height, width))
    offsets = np.dstack([x - (width - 1) / 2, y - (height - 1) / 2])
    windows = _windows(example.boxes, size, framing)
    cuttings = np.zeros((len(windows), height, width), np.uint8)
    for cutting, centre, window in zip(cuttings, _centres(windows), windows, strict=True):
        scale = window[2] / size[0]
        reach = scale * np.array([width, height]) / 2
        left, top = np.maximum(centre - reach, 0).astype(int)
        right, bottom = np.ceil(centre + reach).astype(int)
        part = example.grey[top:bottom, left:right]
        small = reduced(part, max(1, scale / 2))  # so that sampling skips no pixel
        zoom = np.divide(small.shape, part.shape)[::-1]
        places = zoom * (centre - [left, top] + scale * offsets) - 0.5
        cutting[:] = np.rint(sample_points(small, places))
    return cuttings


def _with_crops_joined(
    examples: list[Example], window: Floats, rng: np.random.Generator
) -> list[Example]:
    """Lay small pictures side by side, so that mining also meets windows half on an object."""
    crops: list[Example] = []
    others: list[Example] = []
    for index in rng.permutation(len(examples)):
        is_crop = (examples[index].grey.shape[::-1] < FITTING.crop_windows * window).all()
        (crops if is_crop else others).append(examples[index])
    rows = [_joined(some, axis=1) for some in batched(crops, SHEET, strict=False)]
    return others + [_joined(some, axis=0) for some in batched(rows, SHEET, strict=False)]


def _joined(examples: Sequence[Example], axis: int) -> Example:
    """Join pictures along an axis, repeating the edges of the smaller ones."""
    breadth = max(grey.shape[1 - axis] for grey, _ in examples)
    greys = []
    moved = []
    offset = np.zeros(4)
    for grey, boxes in examples:
        padding = [(0, 0), (0, 0)]
        padding[1 - axis] = (0, breadth - grey.shape[1 - axis])
        greys.append(np.pad(grey, padding, "edge"))
        moved.append(boxes + offset)
        offset[1 - axis] += grey.shape[axis]
    return Example(np.concatenate(greys, axis), np.concatenate(moved))


def _cut_in_two(example: Example) -> list[Example]:
    """Cut off a part with about a quarter of the boxes, across as few boxes as possible."""
    grey, boxes = example
    cuts = []
    for axis in (0, 1):
        starts = boxes[:, axis]
        ends = starts + boxes[:, axis + 2]
        for end in np.unique(ends[ends <= starts.max()]):
            place = round((end + starts[starts >= end].min()) / 2)  # midway to the next box
            share = np.mean(_centres(boxes)[:, axis] < place)
            crossed = np.mean((starts < place) & (ends > place))
            if 0 < share < 1 and 0 < place < grey.shape[1 - axis]:
                cuts.append((abs(share - FITTING.held_out) + crossed, axis, place))
    if not cuts:
        raise ValueError("the boxes all lie on one spot; box the object in other pictures too")
    _, axis, place = min(cuts)
    is_before = _centres(boxes)[:, axis] < place
    before, after = np.split(grey, [place], axis=1 - axis)
    moved = boxes[~is_before]
    moved[:, axis] -= place
    return [Example(before, boxes[is_before]), Example(after, moved)]
