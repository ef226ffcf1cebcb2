"""What is wrong with a tree, a forest, some stumps or a cascade, however it was drawn."""

from typing import Any

import numpy as np

from probvision.course import datasets
from probvision.course.exercises import _face_detector as right
from probvision.course.exercises._face_detector import SIDE, Array, Tree
from probvision.course.exercises.stage import Case

ROUNDING = 1e-9
LEAST_DETECTION_RATE = 0.88
WINDOWS_PER_FALSE_POSITIVE = 5000
MOST_STUMPS_PER_WINDOW = 25
TEST_STEP = 2  # pixels between the test background's windows


def _least_impurity(x: Array, y: Array, weights: Array, columns: Any) -> float:
    sweeps = [right.gini_sweep(x[:, column], y, weights)[1] for column in columns]
    return float(np.concatenate(sweeps).min(initial=np.inf))


def _is_best(x: Array, y: Array, weights: Array, split: Any, columns: Any) -> bool:
    """Say whether a (column, threshold) is as good as any split on these columns."""
    column, threshold = split
    thresholds, impurities = right.gini_sweep(x[:, column], y, weights)
    its_own = impurities[np.isclose(thresholds, threshold, rtol=ROUNDING)]
    return bool(np.any(its_own <= _least_impurity(x, y, weights, columns) + ROUNDING))


def split_fault(case: Case, result: Any) -> str:
    """Accept any of the splits that tie for the least impurity."""
    x, y, weights, columns = case
    column, threshold = result
    if _least_impurity(x, y, weights, columns) == np.inf:
        return "" if column == -1 else "None of these columns varies, so return (-1, 0.0)."
    if not isinstance(column, int | np.integer) or column not in columns:
        return "Return a whole number from `columns`: a column of x, not its place in that list."
    if not _is_best(x, y, weights, (column, threshold), [column]):
        return "That is not the column's best threshold. Sweep with the weights, and take argmin."
    if not _is_best(x, y, weights, (column, threshold), columns):
        return "Another of the columns has a split with a lower impurity."
    return ""


def _node_fault(tree: Tree, x: Array, y: Array, depth: int, splits: list[tuple[int, bool]]) -> str:
    """Walk a tree with its rows. `splits` gains each node's column, and whether it is the best."""
    share = np.mean(y == 1)
    weights = np.ones(len(y))
    every_column = range(x.shape[1])
    is_finished = depth == 0 or share in (0, 1) or not np.ptp(x, axis=0).any()
    if isinstance(tree, list):
        return "A node is a tuple, not a list."
    if not isinstance(tree, tuple):
        if not np.isclose(tree, share):
            return (
                f"A leaf says {tree:.3g}, but faces are {share:.3g} of the rows that reach it. "
                "A leaf is the share of y == 1, and the subtree below the threshold comes first."
            )
        return "" if is_finished else "A mixed group became a leaf, with depth still to spare."
    if is_finished:
        return "A node was split although it was pure, or had no depth left. Depth 0 is a leaf."
    column, threshold, below, above = tree
    if not _is_best(x, y, weights, (column, threshold), [column]):
        return (
            "A node's threshold is not the best for the rows that reach it. Grow each subtree "
            "on its own rows, and put the one below the threshold first."
        )
    splits.append((column, _is_best(x, y, weights, (column, threshold), every_column)))
    is_above = x[:, column] > threshold
    fault_below = _node_fault(below, x[~is_above], y[~is_above], depth - 1, splits)
    return fault_below or _node_fault(above, x[is_above], y[is_above], depth - 1, splits)


def _draw_fault(splits: list[tuple[int, bool]], may_try_all: bool) -> str:
    """Say whether the splits look like choices among freshly drawn columns."""
    all_best = all(is_best for _, is_best in splits)
    if may_try_all:
        return "" if all_best else "A better column was missed. Draw them without replacement."
    if all_best:
        return "Every split is the best of all the columns. Offer each only `tries` of them."
    if len({column for column, _ in splits}) == 1:
        return "Every split uses the same column. Draw the columns afresh for each split."
    return ""


def tree_fault(case: Case, tree: Tree) -> str:
    """Accept any greedy tree, whichever columns it drew."""
    x, y, depth, tries, _ = case
    splits: list[tuple[int, bool]] = []
    return _node_fault(tree, x, y, depth, splits) or _draw_fault(splits, tries == x.shape[1])


def forest_fault(case: Case, result: Any) -> str:
    """Accept any bootstrap samples, if each tree is a full tree of its own sample."""
    x, y, count, tries, _ = case
    trees, bags = result
    bags = np.asarray(bags)
    if len(trees) != count or bags.shape != (count, len(y)):
        return "Return a list of `count` trees, and the bags as a (count, I) array."
    if bags.max() == 1:
        return "No row is in a bag twice. Draw with replacement, and count the repeats."
    if np.any(bags.sum(axis=1) != len(y)):
        return "Each bag counts how often each row was drawn, in I draws, so it adds up to I."
    if len(np.unique(bags, axis=0)) < count:
        return "Two trees share a bag. Draw a new one for each, from the `rng` that you are given."
    splits: list[tuple[int, bool]] = []
    for tree, bag in zip(trees, bags, strict=True):
        rows = np.repeat(np.arange(len(y)), bag.astype(int))
        if _node_fault(tree, x[rows], y[rows], len(y), splits):
            return "Grow each tree on the rows of its own bag, repeats included, to full depth."
    return _draw_fault(splits, tries == x.shape[1])


def boosting_fault(case: Case, result: Any) -> str:
    """Replay the rounds, and find the first stump that its weights would not have given."""
    x, y, rounds, tries, _ = case
    stumps = np.asarray(result, dtype=float)
    if stumps.shape != (rounds, 4):
        return "Return a (rounds, 4) array: column, threshold, vote below and vote above."
    if not np.isfinite(stumps).all():
        return "A perfect stump got an infinite say. Raise its error to LEAST_ERROR."
    weights = np.where(y == 1, 0.5 / np.sum(y == 1), 0.5 / np.sum(y == -1))
    advice = "Each class starts with half of the weight."
    splits = []
    for number, stump in enumerate(stumps, 1):
        split = (int(stump[0]), stump[1])
        if not _is_best(x, y, weights, split, split[:1]):
            return f"Round {number}'s threshold is not the best for that round's weights. {advice}"
        splits.append((split[0], _is_best(x, y, weights, split, range(x.shape[1]))))
        is_above = x[:, split[0]] > split[1]
        leads = np.bincount(is_above, weights * y)  # of the faces, below and above
        if np.any(leads * stump[2:] < -ROUNDING):
            return f"In round {number}, a side votes against its heavier class. {advice}"
        error = max((1 - np.abs(leads).sum()) / 2, right.LEAST_ERROR)
        say = 0.5 * np.log((1 - error) / error)
        if not np.allclose(np.abs(stump[2:]), say, atol=1e-6):
            return (
                f"Round {number} has error {error:.3g}, so the say ½ log((1 − ε) / ε) is "
                f"{say:.3g}. Your votes are {stump[2]:.3g} and {stump[3]:.3g}. {advice}"
            )
        weights = weights * np.exp(-y * right.stump_scores(stump[None], x))
        weights /= weights.sum()
        advice = "Multiply each weight by exp(−y × vote), and then divide them all by their sum."
    return _draw_fault(splits, tries == x.shape[1])


def target_fault(_: Case, cascade: Any) -> str:
    """Score a cascade on the people and scenes that its training was not given."""
    test = datasets.detector_examples()[1]
    column_of_faces = test.faces.reshape(-1, SIDE)
    face_corners = right.window_corners(column_of_faces.shape, SIDE)
    survived = right.stages_survived(cascade, right.integral_tables(column_of_faces), face_corners)
    detection_rate = np.mean(survived == len(cascade))
    if detection_rate < LEAST_DETECTION_RATE:
        return (
            f"It finds {detection_rate:.1%} of the new faces, short of {LEAST_DETECTION_RATE:.0%}. "
            "The stages' losses multiply: raise each one's recall, or use fewer, larger stages."
        )
    tables = right.integral_tables(test.background)
    alive = right.window_corners(test.background.shape, TEST_STEP)
    windows = len(alive)
    cost = 0.0
    for stage in cascade:
        cost += len(stage[1]) * len(alive) / windows
        if cost > MOST_STUMPS_PER_WINDOW:
            return (
                f"The average window needs over {MOST_STUMPS_PER_WINDOW} stumps. Put small stages "
                "first, and see that each rejects much of what reaches it."
            )
        alive = alive[right.stages_survived([stage], tables, alive) == 1]
    allowed = windows // WINDOWS_PER_FALSE_POSITIVE
    if len(alive) > allowed:
        return (
            f"It accepts {len(alive):,} of {windows:,} new background windows, and {allowed} are "
            "allowed. Add larger stages, each trained on what fooled all those before it."
        )
    return ""
