"""Generalised Procrustes analysis: removing position, size and rotation from a set of shapes."""

import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Mask
from probvision._support.search import converge
from probvision.geometry.pose import rigid, similarity

MAX_ROUNDS = 100
SETTLED = 1e-9  # the largest move in a round, in radii of the mean shape
TIE_BREAK = 1e-6  # a trace of the first shape sets the rotation if the shapes as given cancel out

# What `find_mirrored` asks before it calls a shape a mirror image.
MIRROR_ROUNDS = 3  # of aligning and averaging; only signs and rough sizes are needed
WEAKEST_SHARE = 0.1  # of the shapes may have no clear hand, as when they are badly digitised
SHORTFALL = 0.5  # the rest may fall short of the median handedness by this share of it,
FEW_SHAPES = 16  # or by half as much in a set of this size, where a gap may be chance


def as_shapes(shapes: ArrayLike) -> Floats:
    """Check a set of shapes.

    Parameters
    ----------
    shapes : (I, N, 2 or 3) array_like
        At least three points each, which are finite and do not all coincide.

    Returns
    -------
    (I, N, 2 or 3) ndarray
        The same shapes as floats.
    """
    if isinstance(shapes, list | tuple):
        for index, shape in enumerate(shapes):
            if len(shape) != len(shapes[0]):
                raise ValueError(
                    f"shape {index} has {len(shape)} points, but shape 0 has {len(shapes[0])}"
                )
    stack: Floats = np.ma.asarray(shapes, dtype=float).filled(np.nan)  # masked means missing
    if stack.ndim != 3 or stack.shape[2] not in (2, 3) or len(stack) < 1 or stack.shape[1] < 3:
        raise ValueError(f"shapes must be (shapes, 3 or more points, 2 or 3), not {stack.shape}")
    incomplete = ~np.isfinite(stack).all(axis=(1, 2))
    if incomplete.any():
        raise ValueError(f"shape {incomplete.argmax()} has a missing landmark; drop or complete it")
    collapsed = ~np.ptp(stack, axis=1).any(axis=1)
    if collapsed.any():
        raise ValueError(f"the points of shape {collapsed.argmax()} all coincide")
    return stack


def standardised(shape: Floats) -> Floats:
    """Centre a shape, and give it a root-mean-square radius of 1.

    Parameters
    ----------
    shape : (..., N, D) ndarray
        One shape, or a stack of them.

    Returns
    -------
    (..., N, D) ndarray
    """
    centred = shape - shape.mean(axis=-2, keepdims=True)
    return centred / _radius(centred)


def _radius(centred: Floats) -> Floats:
    """Return the root-mean-square distance of (..., N, D) points from the origin, (..., 1, 1)."""
    return np.sqrt((centred**2).sum(axis=(-2, -1), keepdims=True) / centred.shape[-2])


def procrustes_steps(shapes: ArrayLike) -> Iterator[Floats]:
    """Align every shape to the mean and average again, for ever.

    Parameters
    ----------
    shapes : (I, N, 2 or 3) array_like
        The same N landmarks on each of I specimens, in any units.

    Yields
    ------
    (I, N, 2 or 3) ndarray
        The shapes, only centred and scaled; and then the aligned shapes after each round.
    """
    shapes = standardised(as_shapes(shapes))
    yield shapes
    as_given = shapes.mean(axis=0) + TIE_BREAK * shapes[0]
    mean = shapes[0]
    while True:
        aligned = similarity(shapes, mean)(shapes)  # a pose for each shape
        # Left alone the mean would shrink, since smaller shapes agree better.
        aligned /= _radius(aligned.mean(axis=0))
        # Its rotation is free too: keep the one that is nearest to the shapes as given.
        aligned = rigid(aligned.mean(axis=0), as_given)(aligned)
        yield aligned
        mean = aligned.mean(axis=0)


def procrustes(shapes: ArrayLike) -> Floats:
    """Align shapes, so that only their form differs.

    Finds a similarity pose Tᵢ for each shape xᵢ, and a mean μ of fixed size, that minimise
    Σᵢ ‖Tᵢ(xᵢ) − μ‖². A pose never reflects, so a warning lists any mirror images.

    Parameters
    ----------
    shapes : (I, N, 2 or 3) array_like
        The same N landmarks on each of I specimens, in any units.

    Returns
    -------
    (I, N, 2 or 3) ndarray
        The aligned shapes. Their mean is centred, with a root-mean-square radius of 1.

    Examples
    --------
    >>> triangle = np.array([[0, 0], [4, 0], [1, 2]])
    >>> first, second = procrustes([triangle, 10 * triangle + 7])
    >>> np.allclose(first, second)
    True
    """
    aligned = converge(procrustes_steps(shapes), _largest_move, MAX_ROUNDS, SETTLED)
    _warn_of_mirror_images(aligned)
    return aligned


def _largest_move(before: Floats, after: Floats) -> float:
    return float(abs(after - before).max())


def _warn_of_mirror_images(aligned: Floats) -> None:
    # A quick look clears most sets: no shape lies better on the first one when it is reflected.
    if (np.linalg.det(aligned.mT @ aligned[0]) >= 0).all():
        return
    mirrored = find_mirrored(aligned)
    if mirrored.any():
        warnings.warn(
            f"shapes {np.flatnonzero(mirrored).tolist()}, counting from 0, are mirror images of "
            "the rest and will swamp a model; reflect(shapes, find_mirrored(shapes)) mends them",
            stacklevel=3,
        )


def find_mirrored(shapes: ArrayLike) -> Mask:
    """Find the shapes that are mirror images of the rest, such as left wings among right ones.

    No rotation undoes a reflection, so a few such shapes take over a model's first mode. Shapes
    are reported only if the set falls into two hands, with a gap between them that is wider than
    the scatter within each. So flat shapes, and thin ones that bend both ways with every stage
    between, are left alone. With fewer than about ten shapes, such a gap may be chance.

    Parameters
    ----------
    shapes : (I, N, 2 or 3) array_like
        The same N landmarks on each of I specimens, in any units.

    Returns
    -------
    (I,) ndarray of bool
        True for shapes of the rarer hand. In a tie, the first shape's hand is kept.

    Examples
    --------
    >>> wing = np.array([[0, 0], [9, 1], [7, 4], [2, 3]])
    >>> find_mirrored([wing, wing * [-1, 1], wing + 5])
    array([False,  True, False])
    """
    shapes = standardised(as_shapes(shapes))
    count, points, _ = shapes.shape
    if count == 1:
        return np.zeros(1, dtype=bool)

    # Procrustes analysis in which a pose may reflect. No shape counts towards its own target.
    targets = shapes[0]
    for _ in range(MIRROR_ROUNDS):
        left, singular_values, right = np.linalg.svd(shapes.mT @ targets / points)
        turns = left @ right
        aligned = shapes @ turns
        targets = (aligned.sum(axis=0) - aligned) / (count - 1)
    reflected = np.linalg.det(turns) < 0
    if 2 * reflected.sum() > count:
        reflected = ~reflected

    # The mean squared distance that a shape gains if it is given the wrong hand. That distance is
    # a constant less twice the sum of the singular values, and a reflection negates the last.
    handedness = 4 * singular_values[:, -1]
    weakest, typical = np.quantile(handedness, [WEAKEST_SHARE, 0.5])
    two_hands = typical - weakest < SHORTFALL * typical * count / (count + FEW_SHAPES)
    scatter = np.median(((aligned - targets) ** 2).sum(axis=2).mean(axis=1))
    if not two_hands or typical < scatter + SETTLED:
        return np.zeros(count, dtype=bool)
    return reflected & (handedness > (1 - SHORTFALL) * typical)


def reflect(shapes: ArrayLike, which: ArrayLike) -> Floats:
    """Reflect some shapes from left to right, each about its own centre.

    Parameters
    ----------
    shapes : (I, N, 2 or 3) array_like
        The whole set.
    which : (I,) array_like of bool, or a list of shape numbers
        The shapes to reflect, as `find_mirrored` gives them.

    Returns
    -------
    (I, N, 2 or 3) ndarray
        A copy of all the shapes. Landmarks keep their order.

    Examples
    --------
    >>> reflect([[[0, 0], [5, 0], [1, 2]]], [True])[0, :, 0]
    array([ 4., -1.,  3.])
    """
    result = as_shapes(shapes).copy()
    chosen = np.asarray(which)
    if chosen.size:  # an empty list has no type that can index
        x = result[chosen, :, 0]
        result[chosen, :, 0] = 2 * x.mean(axis=-1, keepdims=True) - x
    return result
