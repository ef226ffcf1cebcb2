"""Geometric morphometrics: the size of specimens, how far apart in shape, and if groups differ."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Seed, as_count, as_floats
from probvision._support.columns import as_labels
from probvision.geometry import procrustes, similarity
from probvision.geometry.alignment import as_shapes, standardised

PERMUTATIONS = 9999
SHUFFLES_AT_ONCE = 100  # which bounds the memory
TIE = 1e-10  # shares of the variance that differ by less are equal, but for rounding
NEGLIGIBLE = 1e-9  # a variation that is only rounding, as a share of the largest value


def centroid_size(shapes: ArrayLike) -> Floats:
    """Return the root of the summed squared distances of the landmarks from their centroid.

    Parameters
    ----------
    shapes : (N, D) or (I, N, D) array
        Before they are aligned, since aligning removes size.

    Returns
    -------
    float or (I,) array
        In the landmarks' units.

    Examples
    --------
    >>> float(centroid_size([[0, 0], [3, 0], [3, 4], [0, 4]]))
    5.0
    """
    points = _as_one_or_many(shapes)
    centred = points - points.mean(axis=-2, keepdims=True)
    return np.sqrt((centred**2).sum(axis=(-2, -1)))


def procrustes_distance(shapes: ArrayLike, other: ArrayLike) -> Floats:
    """Return the full Procrustes distance, which no change of position, size or rotation alters.

    With z and w centred and of centroid size 1, d² is the least Σₙ‖sRzₙ − wₙ‖² over the scale s and
    the rotation R, which never reflects. The Riemannian distance ρ is arcsin d.

    Parameters
    ----------
    shapes : (N, D) or (I, N, D) array
        In any poses.
    other : (N, D) array
        The shape to compare them with, such as a mean.

    Returns
    -------
    float or (I,) array
        From 0 to 1.

    Examples
    --------
    >>> square = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    >>> round(float(procrustes_distance(square, square * [2, 1])), 3)
    0.316
    """
    points = standardised(_as_one_or_many(shapes))
    target = standardised(_as_one_or_many(other))
    if target.shape != points.shape[-2:]:
        raise ValueError(f"other must be one shape of {points.shape[-2:]}, not {target.shape}")
    gaps = similarity(points, target)(points) - target
    return np.sqrt((gaps**2).sum(axis=-1).mean(axis=-1))


@dataclass(frozen=True, eq=False)
class GroupTest:
    """How much some groups differ, and how often chance does as much.

    Parameters
    ----------
    names : (G,) array
        The groups, sorted.
    counts : (G,) array of int
        How many specimens each has.
    means : (G, ...) array
        Each group's mean.
    explained : float
        R², the share of the summed squares that lies between the groups' means.
    shuffled : (P,) array
        R² after each shuffle of the labels.
    """

    names: NDArray[Any]
    counts: NDArray[np.intp]
    means: Floats
    explained: float
    shuffled: Floats

    @property
    def p_value(self) -> float:
        """The share of labellings with an R² at least as large. The real one counts among them."""
        as_large = int((self.shuffled >= self.explained - TIE).sum())
        return (as_large + 1) / (len(self.shuffled) + 1)

    @property
    def f_ratio(self) -> float:
        """The F of an analysis of variance. For aligned shapes it is called Goodall's F."""
        between = self.explained / (len(self.names) - 1)
        within = (1 - self.explained) / int(self.counts.sum() - len(self.names))
        return between / within if within > 0 else np.inf


def permutation_test(
    values: ArrayLike, groups: ArrayLike, permutations: int = PERMUTATIONS, rng: Seed = 0
) -> GroupTest:
    """Test whether groups differ in their means, by shuffling their labels.

    The statistic is R² = Σ_g I_g‖m_g − m‖² / Σᵢ‖xᵢ − m‖², where group g has I_g members and the
    mean m_g, and m is the mean of all. The specimens must be independent of one another.

    Parameters
    ----------
    values : (I, ...) array
        A number for each specimen, such as its size, or an array, such as its aligned shape.
    groups : (I,) array
        Each specimen's label, of two or more.
    permutations : int
        How many shuffles. The least possible p-value is 1 / (permutations + 1).
    rng : int or Generator
        The seed, or the source of random numbers.

    Returns
    -------
    GroupTest

    Examples
    --------
    Of the 20 ways to split six values in half, 2 part them as well as this.

    >>> round(permutation_test([1, 2, 3, 7, 8, 9], list("aaabbb")).p_value, 1)
    0.1
    """
    values = np.atleast_1d(as_floats(values, "values"))
    permutations = as_count(permutations, "permutations")
    names, members, counts = _as_groups(groups, len(values))
    x = (values - values.mean(axis=0)).reshape(len(values), -1)
    if abs(x).max() <= NEGLIGIBLE * abs(values).max():
        raise ValueError("the specimens are all alike, so there is no difference to test")
    total = (x**2).sum()

    def explained(labellings: NDArray[np.intp]) -> Floats:
        between = np.zeros(len(labellings))
        for group, count in enumerate(counts):
            means = (labellings == group) @ x / count
            between += count * (means**2).sum(axis=1)
        return np.asarray(between / total)

    generator = np.random.default_rng(rng)
    shuffled = []
    for done in range(0, permutations, SHUFFLES_AT_ONCE):
        copies = np.tile(members, (min(SHUFFLES_AT_ONCE, permutations - done), 1))
        shuffled.append(explained(generator.permuted(copies, axis=1)))
    means = np.array([values[members == group].mean(axis=0) for group in range(len(names))])
    observed = float(explained(members[None])[0])
    return GroupTest(names, counts, means, observed, np.concatenate(shuffled))


def compare_shapes(
    shapes: ArrayLike, groups: ArrayLike, permutations: int = PERMUTATIONS, rng: Seed = 0
) -> GroupTest:
    """Align specimens, and test whether their groups differ in mean shape: a Procrustes ANOVA.

    Parameters
    ----------
    shapes : (I, N, 2 or 3) array
        In any poses.
    groups, permutations, rng
        As for `permutation_test`.

    Returns
    -------
    GroupTest
        Its means are (G, N, 2 or 3), in the frame of `procrustes(shapes)`.
    """
    return permutation_test(procrustes(shapes), groups, permutations, rng)


def pairwise_p_values(
    values: ArrayLike, groups: ArrayLike, permutations: int = PERMUTATIONS, rng: Seed = 0
) -> dict[tuple[Any, Any], float]:
    """Run `permutation_test` on each pair of groups, with Holm's correction for their number.

    The smallest of T p-values is multiplied by T, the next by T − 1, and so on, keeping their
    order. The chance of any false finding below some level is then at most that level.

    Parameters
    ----------
    values, groups, permutations, rng
        As for `permutation_test`. Shapes must be aligned.

    Returns
    -------
    dict of float
        By the pair's two names. A pair with only one specimen in each group is left out.
    """
    values = np.atleast_1d(as_floats(values, "values"))
    names, members, counts = _as_groups(groups, len(values))
    labels = names.tolist()
    p_values = {}
    for first, second in combinations(range(len(names)), 2):
        if counts[first] + counts[second] > 2:
            chosen = np.isin(members, [first, second])
            test = permutation_test(values[chosen], members[chosen], permutations, rng)
            p_values[labels[first], labels[second]] = test.p_value

    largest = 0.0
    for rank, pair in enumerate(sorted(p_values, key=lambda pair: p_values[pair])):
        largest = max(largest, (len(p_values) - rank) * p_values[pair])
        p_values[pair] = min(largest, 1.0)
    return p_values


def _as_one_or_many(shapes: ArrayLike) -> Floats:
    """Check one shape or a stack of them, and return it with the axes that it had."""
    points = np.ma.asarray(shapes, dtype=float)
    return as_shapes(points[None])[0] if points.ndim == 2 else as_shapes(points)


def _as_groups(
    groups: ArrayLike, specimens: int
) -> tuple[NDArray[Any], NDArray[np.intp], NDArray[np.intp]]:
    """Return the groups' names, the number of each specimen's group, and the groups' sizes."""
    labels = as_labels(groups)
    if labels.shape != (specimens,):
        raise ValueError(f"groups needs a label for each of {specimens} specimens")
    names, members, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(names) < 2:
        raise ValueError("there is only one group, and a comparison needs two or more")
    if len(names) == specimens:
        raise ValueError("every specimen is in a group of its own; groups need several members")
    return names, members, counts
