"""The stages of project 3, from Gini to a face detector: their inputs and usual mistakes."""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from probvision.course import datasets
from probvision.course.exercises import _face_detector as right
from probvision.course.exercises import _face_detector_faults as faults
from probvision.course.exercises._face_detector import SIDE, Array, Tree
from probvision.course.exercises.stage import Case, Stage
from probvision.detection import Features

OFFERED_FEATURES = 600  # to the cascade that must meet the target


def _table(rng: Generator, rows: int, columns: int) -> tuple[Array, Array]:
    """Draw overlapping classes of unequal size, in columns of different scales."""
    y = rng.permutation(np.where(np.arange(rows) < 0.35 * rows, 1, -1))
    x = rng.normal(0.25 * y[:, None], size=(rows, columns))
    return x * rng.uniform(3, 40, columns) + rng.uniform(-50, 90, columns), y


def _picture(rng: Generator, height: int, width: int) -> Array:
    return rng.integers(256, size=(height, width), dtype=np.uint8)


def _stumps(rng: Generator, count: int, columns: int) -> Array:
    chosen = rng.permutation(columns)[:count]
    return np.column_stack([chosen, rng.normal(0, 3, count), rng.normal(0.3, 1, (count, 2))])


def _features(rng: Generator, count: int) -> Array:
    """Draw Haar features. The first has more light than dark, and the second has four parts."""
    features = Features.sample(SIDE, SIDE, count, rng).rectangles.copy()
    features[0] = [[2, 5, 4, 7, 1], [6, 5, 4, 7, -1], [10, 5, 4, 7, 1], [0, 0, 0, 0, 0]]
    features[1] = [[1, 3, 9, 4, 1], [10, 3, 9, 4, -1], [1, 7, 9, 4, -1], [10, 7, 9, 4, 1]]
    return features


def _cascade(rng: Generator, stages: int) -> tuple[right.CascadeStage, ...]:
    """Draw stages that each pass about half of the windows, many of them only just."""
    stumps = np.array([[0, 0.123, -1, 1], [1, -0.321, 1, -1], [2, 0.213, -1, 1]])
    features = [Features.sample(SIDE, SIDE, 3, rng).rectangles for _ in range(stages)]
    return tuple((its_own, stumps, 1.0) for its_own in features)


def _sweep_cases(rng: Generator) -> list[Case]:
    x, y = _table(rng, 9, 1)
    repeated = rng.permutation(np.repeat(x[:3, 0], 3))
    weights = rng.uniform(0.2, 5, 9)
    return [(x[:, 0], y, weights), (repeated, y, weights), (np.full(9, x[0, 0]), y, weights)]


def _sweep_with(part: int, change: Any, *case: Any) -> tuple[Array, ...]:
    """Sweep, and then spoil the thresholds (part 0) or the impurities (part 1)."""
    result = list(right.gini_sweep(*case))
    result[part] = change(result[part], *case)
    return tuple(result)


def _split_cases(rng: Generator) -> list[Case]:
    x, y = _table(rng, 40, 12)
    x[:, [4, 9]] = 7.5
    cases = [(x, y, rng.exponential(3, 40), rng.permutation(range(5, 12))[:5]) for _ in range(12)]
    return [*cases, (x, y, np.ones(40), np.array([4, 2, 9])), (x, y, np.ones(40), np.array([9, 4]))]


def _tree_cases(rng: Generator) -> list[Case]:
    x, y = _table(rng, 90, 8)
    twins = np.repeat(x[:2], 3, axis=0)  # Equal rows with different labels cannot be split.
    twin_labels = np.array([1, -1, -1, 1, 1, -1])
    return [
        (x, y, 1, 8, rng),
        (x, y, 4, 8, rng),
        (x, y, 90, 1, rng),
        (twins, twin_labels, 5, 8, rng),
    ]


def _mirrored(tree: Tree) -> Tree:
    if not isinstance(tree, tuple):
        return tree
    column, threshold, below, above = tree
    return column, threshold, _mirrored(above), _mirrored(below)


def _share_cases(rng: Generator) -> list[Case]:
    x = rng.normal(20, 9, (8, 3))
    shares = rng.random(4).tolist()
    stump = (1, float(np.sort(x[:, 1])[3]), shares[0], shares[1])  # One row is on the threshold.
    tree = (2, 18.5, (0, 23.0, stump, shares[2]), (0, 1000.0, shares[3], stump))
    return [(stump, x), (tree, rng.normal(20, 9, (30, 3))), (shares[0], x)]


def _forest_with(bags: Any, x: Array, y: Array, *settings: Any) -> tuple[list[Tree], Array]:
    trees, true_bags = right.grow_bagged_forest(x, y, *settings)
    return trees, bags(true_bags)


def _score_cases(rng: Generator) -> list[Case]:
    x = rng.normal(0, 5, (8, 6))
    stumps = _stumps(rng, 4, 6)
    stumps[0, 1] = np.sort(x[:, int(stumps[0, 0])])[3]  # One row is on the threshold.
    return [(stumps, x), (stumps[1:2], x)]


def _boosting_cases(rng: Generator) -> list[Case]:
    x, y = _table(rng, 60, 8)
    separable = x + 500 * y[:, None]
    return [(x, y, 6, 8, rng), (x, y, 20, 1, rng), (separable, y, 2, 8, rng)]


def _running_sums(*layers: Array) -> Array:
    return np.array([np.pad(layer.cumsum(axis=0).cumsum(axis=1), (1, 0)) for layer in layers])


def _box_cases(rng: Generator) -> list[Case]:
    table = right.integral_tables(_picture(rng, 40, 45))[0]
    corners = np.column_stack([rng.integers(1, 8, 4), rng.integers(8, 15, 4)])
    at_the_edges = np.array([[0, 0], [21, 16]])
    return [(table, corners, (2, 5, 7, 3)), (table, at_the_edges, (0, 0, SIDE, SIDE))]


def _haar_cases(rng: Generator) -> list[Case]:
    picture = _picture(rng, 40, 70)
    picture[:, 45:] = 90 + picture[:, 45:] % 3
    corners = rng.integers(16, size=(4, 2))
    nearly_blank = np.array([[46, 3], [45, 16]])
    tables = right.integral_tables(picture)
    return [(tables, corners, _features(rng, 3)), (tables, nearly_blank, _features(rng, 5))]


def _haar_from_pixels(lighting: Any, tables: Array, corners: Array, features: Array) -> Array:
    """Compute the features on each window's pixels, after `lighting` has corrected them."""
    picture = np.diff(np.diff(tables[0], axis=0), axis=1)
    masks = np.zeros((len(features), SIDE, SIDE))
    for mask, rectangles in zip(masks, features, strict=True):
        for x, y, width, height, sign in rectangles:
            mask[y : y + height, x : x + width] += sign
    windows = [lighting(picture[y : y + SIDE, x : x + SIDE]) for x, y in corners]
    return np.einsum("nyx,dyx->nd", windows, masks)


def _corner_cases(rng: Generator) -> list[Case]:
    step = int(rng.integers(2, 6))
    exact_fit = (SIDE + step, SIDE + 2 * step)
    any_shape = tuple(rng.integers(SIDE, 60, 2).tolist())
    return [(exact_fit, step), (any_shape, step), ((3 * SIDE, SIDE), SIDE), ((SIDE - 1, 40), 1)]


def _stage_cases(rng: Generator) -> list[Case]:
    features = _features(rng, 50)
    values = rng.normal(0, 5, (37, 50))
    return [(features, _stumps(rng, 30, 50), values, recall) for recall in (0.9, 0.995)]


def _stage_with(threshold: Any, *case: Any) -> right.CascadeStage:
    _, stumps, face_values, recall = case
    features, renumbered, _ = right.make_cascade_stage(*case)
    return features, renumbered, threshold(right.stump_scores(stumps, face_values), recall)


def _survival_cases(rng: Generator) -> list[Case]:
    tables = right.integral_tables(_picture(rng, 50, 60))
    corners = right.window_corners((50, 60), 2)
    first, *rest = _cascade(rng, 3)
    impassable = (first[0], first[1], 99.0)
    return [((first, *rest), tables, corners), ((impassable, *rest), tables, corners)]


def _target_cases(rng: Generator) -> list[Case]:
    training, _ = datasets.detector_examples()
    features = Features.sample(SIDE, SIDE, OFFERED_FEATURES, rng).rectangles
    return [(training.faces, training.background, features, rng)]


def _pyramid_cases(rng: Generator) -> list[Case]:
    cascade = _cascade(rng, 2)
    picture = _picture(rng, 61, 83)
    widths = [int(rng.integers(27, 33)), int(rng.integers(34, 42))]
    return [(cascade, picture, widths, 2), (cascade, picture, [SIDE, 70], 3)]


def _unscaled_hits(cascade: Any, picture: Array, widths: Any, step: int) -> Array:
    hits = right.pyramid_hits(cascade, picture, widths, step)
    hits[:, :2] *= SIDE / hits[:, 2:]
    return hits


def _box_set(rng: Generator, count: int) -> Array:
    return np.hstack([rng.uniform(0, 60, (count, 2)), rng.uniform(15, 50, (count, 2))])


def _iou_cases(rng: Generator) -> list[Case]:
    corner_to_corner = np.array([[10, 20, 30, 14], [18, 25, 40, 21], [62, 50, 9, 12]])
    return [(corner_to_corner + rng.random((3, 4)),), (_box_set(rng, 7),), (np.zeros((0, 4)),)]


def _iou_with(clip: Any, whole: Any, boxes: Array) -> Array:
    near = boxes[:, :2]
    far = near + boxes[:, 2:]
    shared = clip(np.minimum(far[:, None], far) - np.maximum(near[:, None], near)).prod(axis=2)
    areas = boxes[:, 2:].prod(axis=1)
    return shared / whole(areas[:, None] + areas, shared)


def _suppression_cases(rng: Generator) -> list[Case]:
    # Each overlaps the next, but the third does not overlap the first.
    chain = np.array([[10, 5, 30, 30], [22, 5, 30, 30], [34, 5, 30, 30], [90, 70, 20, 25]])
    scores = np.array([30, 20, 10, 40]) + rng.random(4)
    crowd = (_box_set(rng, 25), rng.normal(0, 9, 25), rng.uniform(0.15, 0.4))
    return [(chain + rng.random((4, 4)), scores, 0.3), crowd, (np.zeros((0, 4)), np.zeros(0), 0.3)]


def _suppressed_by_any(boxes: Array, scores: Array, limit: float) -> Array:
    beaten = (right.pairwise_iou(boxes) > limit) & (scores > scores[:, None])
    order = np.argsort(-scores)
    return order[~beaten[order].any(axis=1)]


_STAGES = [
    Stage(
        right.gini_sweep,
        _sweep_cases,
        {
            "Add up the weights, where you would count rows.": (
                lambda values, y, _: right.gini_sweep(values, y, np.ones(len(y)))
            ),
            "Put the labels and the weights in the order of the sorted values too.": (
                lambda values, y, weights: right.gini_sweep(np.sort(values), y, weights)
            ),
            "Divide by the total weight, which need not be 1.": partial(
                _sweep_with, 1, lambda impurities, _, __, weights: impurities * weights.sum()
            ),
            "The Gini impurity of two classes is 2p(1 − p). The 2 is missing.": partial(
                _sweep_with, 1, lambda impurities, *_: impurities / 2
            ),
            "A threshold lies midway between two values.": partial(
                _sweep_with, 0, lambda _, values, *__: np.unique(values)[:-1]
            ),
        },
    ),
    Stage(
        right.best_gini_split,
        _split_cases,
        {
            "The place in the list is returned.": lambda x, y, weights, columns: (
                right.best_gini_split(x[:, columns], y, weights, np.arange(len(columns)))
            ),
            "The weights are ignored.": lambda x, y, _, columns: right.best_gini_split(
                x, y, np.ones(len(y)), columns
            ),
            "Only the last column counts.": lambda x, y, weights, columns: right.best_gini_split(
                x, y, weights, columns[-1:]
            ),
        },
        faults.split_fault,
    ),
    Stage(
        right.grow_gini_tree,
        _tree_cases,
        {
            "It goes one level too deep.": lambda x, y, depth, tries, rng: right.grow_gini_tree(
                x, y, depth + 1, tries, rng
            ),
            "The subtrees are swapped.": lambda x, y, depth, tries, rng: _mirrored(
                right.grow_gini_tree(x, y, depth, tries, rng)
            ),
            "Every column is tried.": lambda x, y, depth, _, rng: right.grow_gini_tree(
                x, y, depth, x.shape[1], rng
            ),
        },
        faults.tree_fault,
    ),
    Stage(
        right.tree_face_shares,
        _share_cases,
        {
            "The subtree for values below the threshold comes first.": (
                lambda tree, x: right.tree_face_shares(_mirrored(tree), x)
            ),
            "A value equal to the threshold is not above it.": (
                lambda tree, x: right.tree_face_shares(tree, np.nextafter(x, np.inf))
            ),
            "Return each leaf's share, not a decision. Is your array of whole numbers?": (
                lambda tree, x: right.tree_face_shares(tree, x).astype(int)
            ),
        },
    ),
    Stage(
        right.grow_bagged_forest,
        lambda rng: [(*_table(rng, 50, 8), 6, 2, rng)],
        {
            "The bags only say who is in.": partial(_forest_with, lambda bags: bags > 0),
            "The trees did not grow on these bags.": partial(_forest_with, np.flipud),
            "Every column is tried.": lambda x, y, count, _, rng: right.grow_bagged_forest(
                x, y, count, x.shape[1], rng
            ),
        },
        faults.forest_fault,
    ),
    Stage(
        right.stump_scores,
        _score_cases,
        {
            "The vote below the threshold comes first.": (
                lambda stumps, x: right.stump_scores(stumps[:, [0, 1, 3, 2]], x)
            ),
            "A value equal to the threshold is not above it.": (
                lambda stumps, x: right.stump_scores(stumps, np.nextafter(x, np.inf))
            ),
            "Return the sum of the votes, not its sign.": (
                lambda stumps, x: np.sign(right.stump_scores(stumps, x))
            ),
        },
    ),
    Stage(
        right.adaboost_stumps,
        _boosting_cases,
        {
            "The say lacks its half.": lambda *case: right.adaboost_stumps(*case) * [1, 1, 2, 2],
            "The votes are reversed.": lambda *case: right.adaboost_stumps(*case) * [1, 1, -1, -1],
            "The weights never change.": lambda x, y, rounds, *rest: np.repeat(
                right.adaboost_stumps(x, y, 1, *rest), rounds, axis=0
            ),
        },
        faults.boosting_fault,
    ),
    Stage(
        right.integral_tables,
        lambda rng: [(_picture(rng, 2, 3) | 16,), (_picture(rng, 300, 330) | 240,)],
        {
            "Start each table with a row and a column of zeros.": (
                lambda picture: right.integral_tables(picture)[:, 1:, 1:]
            ),
            "Squares do not fit in 8 bits. Convert, then square.": (
                lambda picture: _running_sums(picture, picture**2)
            ),
            "Square the levels, and not their sums.": (
                lambda picture: right.integral_tables(picture)[0] ** [[[1]], [[2]]]
            ),
            "The sums overflow 32 bits. Use np.int64.": (
                lambda picture: right.integral_tables(picture).astype(np.int32)
            ),
        },
    ),
    Stage(
        right.window_corners,
        _corner_cases,
        {
            "A window may touch the right or the bottom edge.": (
                lambda shape, step: right.window_corners((shape[0] - 1, shape[1] - 1), step)
            ),
            "A corner is (x, y), with x first.": lambda shape, step: right.window_corners(
                shape, step
            )[:, ::-1],
            "A shape is (height, width).": lambda shape, step: right.window_corners(
                shape[::-1], step
            ),
            "List the windows row by row, so that x changes fastest.": (
                lambda shape, step: right.window_corners(shape[::-1], step)[:, ::-1]
            ),
        },
    ),
    Stage(
        right.box_totals,
        _box_cases,
        {
            "A table is indexed [y, x], but a corner is (x, y).": (
                lambda table, corners, box: right.box_totals(table.T, corners, box)
            ),
            "The box's own x and y are added to the window's corner.": (
                lambda table, corners, box: right.box_totals(table, corners, (0, 0, *box[2:]))
            ),
            "The far edges are at x + width and y + height, with no −1.": (
                lambda table, corners, box: right.box_totals(
                    table, corners, np.subtract(box, (0, 0, 1, 1))
                )
            ),
        },
    ),
    Stage(
        right.haar_values,
        _haar_cases,
        {
            "Take the window's mean, times the area, from each rectangle's sum.": partial(
                _haar_from_pixels, lambda window: window / window.std()
            ),
            "Divide by the standard deviation, not the variance.": partial(
                _haar_from_pixels, lambda window: (window - window.mean()) / window.var()
            ),
            "Where the standard deviation is below LEAST_SPREAD, divide by that instead.": partial(
                _haar_from_pixels, lambda window: (window - window.mean()) / window.std()
            ),
            "Give each window a row, and each feature a column.": (
                lambda *case: right.haar_values(*case).T
            ),
        },
    ),
    Stage(
        right.make_cascade_stage,
        _stage_cases,
        {
            "Renumber the stumps' columns 0, 1, 2 and so on, to match the features kept.": (
                lambda features, stumps, *rest: (
                    features[stumps[:, 0].astype(int)],
                    stumps,
                    right.make_cascade_stage(features, stumps, *rest)[2],
                )
            ),
            "The threshold is one face's own score. A quantile lies between two.": partial(
                _stage_with, lambda scores, recall: np.quantile(scores, 1 - recall)
            ),
            "The faces that pass are at or above the threshold: count from the top.": partial(
                _stage_with, lambda scores, recall: np.sort(scores)[int(recall * len(scores))]
            ),
            "Too few faces pass. Round the number that must pass up.": partial(
                _stage_with, lambda scores, recall: np.sort(scores)[-int(recall * len(scores))]
            ),
        },
    ),
    Stage(
        right.stages_survived,
        _survival_cases,
        {
            "A window that fails a stage is out for good.": lambda cascade, *windows: sum(
                right.stages_survived([stage], *windows) for stage in cascade
            ),
            "A score equal to the stage threshold passes.": lambda cascade, *windows: (
                right.stages_survived(
                    [(*stage[:2], stage[2] + 1e-9) for stage in cascade], *windows
                )
            ),
            "Return how many stages each window passes, not whether it passes them all.": (
                lambda cascade, *windows: right.stages_survived(cascade, *windows) == len(cascade)
            ),
        },
    ),
    Stage(
        right.train_face_cascade,
        _target_cases,
        {
            "There are too few stages.": partial(right.train_face_cascade, sizes=(5, 10)),
            "The stages lose too many faces.": partial(
                right.train_face_cascade, sizes=(5, 10), recall=0.8
            ),
        },
        faults.target_fault,
    ),
    Stage(
        right.pyramid_hits,
        _pyramid_cases,
        {
            "Multiply the corners by the scale, to return to the picture's pixels.": _unscaled_hits,
            "A box is as wide and as high as the face that its level looks for.": (
                lambda *case: np.minimum(right.pyramid_hits(*case), [np.inf, np.inf, SIDE, SIDE])
            ),
            "A hit passes every stage.": (
                lambda cascade, *rest: right.pyramid_hits(cascade[:1], *rest)
            ),
        },
    ),
    Stage(
        right.pairwise_iou,
        _iou_cases,
        {
            "Boxes that are apart share nothing. Clip each side at 0 before multiplying.": partial(
                _iou_with, np.asarray, np.subtract
            ),
            "The union counts the shared part once, so subtract it from the two areas.": partial(
                _iou_with, lambda sides: sides.clip(0), lambda both, _: both
            ),
        },
    ),
    Stage(
        right.suppress_non_maxima,
        _suppression_cases,
        {
            "Start from the highest score.": (
                lambda boxes, scores, limit: right.suppress_non_maxima(boxes, -scores, limit)
            ),
            "Only a box that is kept can suppress another.": _suppressed_by_any,
            "Return the indices best first.": (
                lambda boxes, scores, limit: np.sort(
                    right.suppress_non_maxima(boxes, scores, limit)
                )
            ),
        },
    ),
]

EXERCISES = {stage.answer.__name__: stage for stage in _STAGES}
