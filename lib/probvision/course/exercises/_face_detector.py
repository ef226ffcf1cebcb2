"""Worked answers to project 3. Labels are +1 for a face and -1 for background."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from probvision.image.pixels import resize

type Array = NDArray[Any]
Tree = Any  # a leaf's share of faces, or (column, threshold, tree below, tree above)
type CascadeStage = tuple[Array, Array, float]  # features, stumps, stage threshold

SIDE = 24  # of a window, in pixels
LEAST_SPREAD = 5  # grey levels: dividing by less would blow noise up into a pattern
LEAST_ERROR = 1e-6  # keeps a perfect stump's say finite


def gini_sweep(values: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """Return each threshold on one feature, and the weighted Gini impurity after it."""
    order = np.argsort(values)
    values = values[order]
    faces = np.cumsum((weights * (y == 1))[order])
    others = np.cumsum((weights * (y == -1))[order])
    cuts = np.flatnonzero(values[:-1] < values[1:])

    def weighted_gini(a: Array, b: Array) -> Array:
        return 2 * a * b / np.maximum(a + b, 1e-300)  # Rounding can leave a side no weight.

    below = weighted_gini(faces[cuts], others[cuts])
    above = weighted_gini(faces[-1] - faces[cuts], others[-1] - others[cuts])
    thresholds = (values[cuts] + values[cuts + 1]) / 2
    return thresholds, (below + above) / weights.sum()


def best_gini_split(x: Array, y: Array, weights: Array, columns: Array) -> tuple[int, float]:
    """Return the best column and threshold, or (-1, 0.0) if none of the columns varies."""
    best = (-1, 0.0)
    least = np.inf
    for column in columns:
        thresholds, impurities = gini_sweep(x[:, column], y, weights)
        if len(thresholds) > 0 and impurities.min() < least:
            least = impurities.min()
            best = (int(column), float(thresholds[impurities.argmin()]))
    return best


def grow_gini_tree(x: Array, y: Array, depth: int, tries: int, rng: Generator) -> Tree:
    """Grow a tree whose every node chooses among `tries` random columns."""
    share = float(np.mean(y == 1))
    if depth == 0 or share in (0, 1):
        return share
    columns = rng.choice(x.shape[1], tries, replace=False)
    column, threshold = best_gini_split(x, y, np.ones(len(y)), columns)
    if column == -1:
        return share
    above = x[:, column] > threshold
    tree_below = grow_gini_tree(x[~above], y[~above], depth - 1, tries, rng)
    tree_above = grow_gini_tree(x[above], y[above], depth - 1, tries, rng)
    return column, threshold, tree_below, tree_above


def tree_face_shares(tree: Tree, x: Array) -> Array:
    """Return the share of faces in the leaf that each row reaches."""
    if not isinstance(tree, tuple):
        return np.full(len(x), tree)
    column, threshold, tree_below, tree_above = tree
    above = x[:, column] > threshold
    shares = np.empty(len(x))
    shares[~above] = tree_face_shares(tree_below, x[~above])
    shares[above] = tree_face_shares(tree_above, x[above])
    return shares


def grow_bagged_forest(
    x: Array, y: Array, count: int, tries: int, rng: Generator
) -> tuple[list[Tree], Array]:
    """Return `count` full trees, and how often each row is in each tree's bag."""
    trees = []
    bags = np.zeros((count, len(y)), dtype=int)
    for number in range(count):
        rows = rng.integers(len(y), size=len(y))
        bags[number] = np.bincount(rows, minlength=len(y))
        trees.append(grow_gini_tree(x[rows], y[rows], len(y), tries, rng))
    return trees, bags


def stump_scores(stumps: Array, x: Array) -> Array:
    """Add up the votes of stumps, each (column, threshold, vote below, vote above)."""
    scores = np.zeros(len(x))
    for column, threshold, below, above in stumps:
        scores += np.where(x[:, int(column)] > threshold, above, below)
    return scores


def adaboost_stumps(x: Array, y: Array, rounds: int, tries: int, rng: Generator) -> Array:
    """Run discrete AdaBoost, with the two classes starting at equal weight."""
    weights = np.where(y == 1, 0.5 / np.sum(y == 1), 0.5 / np.sum(y == -1))
    stumps = []
    for _ in range(rounds):
        columns = rng.choice(x.shape[1], tries, replace=False)
        column, threshold = best_gini_split(x, y, weights, columns)
        above = x[:, column] > threshold
        vote_below = 1 if np.sum((weights * y)[~above]) > 0 else -1
        vote_above = 1 if np.sum((weights * y)[above]) > 0 else -1
        votes = np.where(above, vote_above, vote_below)
        error = max(weights[votes != y].sum(), LEAST_ERROR)
        say = 0.5 * np.log((1 - error) / error)
        stumps.append((column, threshold, say * vote_below, say * vote_above))
        weights = weights * np.exp(-say * y * votes)
        weights /= weights.sum()
    return np.array(stumps)


def integral_tables(picture: Array) -> Array:
    """Return the integral images of the levels and of their squares, as (2, H + 1, W + 1)."""
    height, width = picture.shape
    levels = picture.astype(np.int64)
    tables = np.zeros((2, height + 1, width + 1), dtype=np.int64)
    tables[0, 1:, 1:] = levels.cumsum(axis=0).cumsum(axis=1)
    tables[1, 1:, 1:] = (levels**2).cumsum(axis=0).cumsum(axis=1)
    return tables


def box_totals(table: Array, corners: Array, box: Any) -> Array:
    """Sum the same box, (x, y, width, height) from a window's corner, in every window."""
    x, y, width, height = box
    left = corners[:, 0] + x
    top = corners[:, 1] + y
    right = left + width
    bottom = top + height
    return table[bottom, right] - table[bottom, left] - table[top, right] + table[top, left]


def haar_values(tables: Array, corners: Array, features: Array) -> Array:
    """Return the (N, D) values of the features, corrected for each window's lighting."""
    window = (0, 0, SIDE, SIDE)
    mean = box_totals(tables[0], corners, window) / SIDE**2
    variance = box_totals(tables[1], corners, window) / SIDE**2 - mean**2
    spread = np.sqrt(np.maximum(variance, LEAST_SPREAD**2))
    values = np.zeros((len(features), len(corners)))
    for number, rectangles in enumerate(features):
        for x, y, width, height, sign in rectangles:
            if sign != 0:
                total = box_totals(tables[0], corners, (x, y, width, height))
                values[number] += sign * (total - mean * width * height)
    return (values / spread).T


def window_corners(shape: tuple[int, int], step: int) -> Array:
    """Return the (x, y) of every window that fits in a picture, row by row."""
    height, width = shape
    lefts = np.arange(0, width - SIDE + 1, step)
    tops = np.arange(0, height - SIDE + 1, step)
    x, y = np.meshgrid(lefts, tops)
    return np.column_stack([x.ravel(), y.ravel()])


def make_cascade_stage(
    features: Array, stumps: Array, face_values: Array, recall: float
) -> CascadeStage:
    """Keep only the stumps' features, and set the highest threshold that passes enough faces."""
    scores = np.sort(stump_scores(stumps, face_values))
    needed = int(np.ceil(recall * len(scores)))
    columns = stumps[:, 0].astype(int)
    renumbered = stumps.copy()
    renumbered[:, 0] = np.arange(len(stumps))
    return features[columns], renumbered, float(scores[-needed])


def stages_survived(cascade: Sequence[CascadeStage], tables: Array, corners: Array) -> Array:
    """Count the stages that each window passes before its first failure."""
    survived = np.zeros(len(corners), dtype=int)
    alive = np.arange(len(corners))
    for features, stumps, stage_threshold in cascade:
        scores = stump_scores(stumps, haar_values(tables, corners[alive], features))
        alive = alive[scores >= stage_threshold]
        survived[alive] += 1
    return survived


def train_face_cascade(
    faces: Array,
    background: Array,
    features: Array,
    rng: Generator,
    sizes: Sequence[int] = (5, 10, 20, 40, 60, 80),
    recall: float = 0.995,
    negatives: int = 1500,
    tries: int = 40,
) -> list[CascadeStage]:
    """Train each stage on the background windows that fooled the stages before it."""
    column_of_faces = faces.reshape(-1, SIDE)
    face_corners = window_corners(column_of_faces.shape, SIDE)
    face_values = haar_values(integral_tables(column_of_faces), face_corners, features)
    tables = integral_tables(background)
    hard = window_corners(background.shape, 2)
    cascade = []
    for rounds in sizes:
        if len(hard) == 0:
            break
        chosen = rng.choice(len(hard), min(negatives, len(hard)), replace=False)
        x = np.vstack([face_values, haar_values(tables, hard[chosen], features)])
        y = np.repeat([1, -1], [len(faces), len(chosen)])
        stumps = adaboost_stumps(x, y, rounds, tries, rng)
        stage = make_cascade_stage(features, stumps, face_values, recall)
        cascade.append(stage)
        hard = hard[stages_survived([stage], tables, hard) == 1]
    return cascade


def pyramid_hits(cascade: Sequence[CascadeStage], picture: Array, widths: Any, step: int) -> Array:
    """Return the (N, 4) boxes, in the picture's pixels, of the windows that pass every stage."""
    height, width = picture.shape
    boxes = []
    for face_width in widths:
        scale = face_width / SIDE
        level = resize(picture, round(width / scale), round(height / scale))
        corners = window_corners(level.shape, step)
        survived = stages_survived(cascade, integral_tables(level), corners)
        hits = corners[survived == len(cascade)]
        boxes.append(np.hstack([hits * scale, np.full(hits.shape, face_width)]))
    return np.vstack(boxes)


def pairwise_iou(boxes: Array) -> Array:
    """Return the (N, N) intersection over union of every pair of boxes."""
    near = boxes[:, :2]
    far = near + boxes[:, 2:]
    sides = np.minimum(far[:, None], far) - np.maximum(near[:, None], near)
    shared = np.maximum(sides, 0).prod(axis=2)
    areas = boxes[:, 2:].prod(axis=1)
    return shared / (areas[:, None] + areas - shared)


def suppress_non_maxima(boxes: Array, scores: Array, limit: float) -> Array:
    """Return the indices, best first, of the boxes that no better kept box overlaps."""
    ious = pairwise_iou(boxes)
    suppressed = np.zeros(len(boxes), dtype=bool)
    kept = []
    for index in np.argsort(-scores, kind="stable"):
        if not suppressed[index]:
            kept.append(index)
            suppressed |= ious[index] > limit
    return np.array(kept, dtype=int)
