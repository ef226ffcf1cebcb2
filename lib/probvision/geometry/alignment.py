"""Generalised Procrustes analysis: removing position, size and rotation from a set of shapes."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
from numpy.typing import ArrayLike

from probvision.arrays import Floats
from probvision.geometry.pose import rigid, similarity


def as_shapes(shapes: ArrayLike) -> Floats:
    """Return `shapes` as (I, N, 2 or 3) finite floats, each with some extent."""
    counts = [len(shape) for shape in shapes] if isinstance(shapes, list | tuple) else []
    for index, count in enumerate(counts):
        if count != counts[0]:
            raise ValueError(f"shape {index} has {count} points, but shape 0 has {counts[0]}")
    stack = np.asarray(shapes, dtype=float)
    if stack.ndim != 3 or stack.shape[2] not in (2, 3) or len(stack) < 1 or stack.shape[1] < 3:
        raise ValueError(f"shapes must be (shapes, 3 or more points, 2 or 3), not {stack.shape}")
    if (gaps := ~np.isfinite(stack).all(axis=(1, 2))).any():
        raise ValueError(f"shape {gaps.argmax()} has a missing landmark; drop or complete it")
    if (flat := ~np.ptp(stack, axis=1).any(axis=1)).any():
        raise ValueError(f"the points of shape {flat.argmax()} all coincide")
    return stack


def standardised(shape: Floats) -> Floats:
    """Centre a shape, or each of a stack, and give it a root-mean-square radius of 1."""
    centred = shape - shape.mean(axis=-2, keepdims=True)
    return centred / np.sqrt((centred**2).sum(axis=(-2, -1), keepdims=True) / shape.shape[-2])


def procrustes_steps(shapes: ArrayLike) -> Iterator[Floats]:
    """Align every shape to the mean and average again, for ever. Yield the aligned shapes."""
    shapes = standardised(as_shapes(shapes))
    mean = shapes[0]
    while True:
        aligned = similarity(shapes, mean)(shapes)  # a pose for each shape
        # Left alone the mean would shrink, since smaller shapes agree better.
        aligned /= np.sqrt((aligned.mean(axis=0) ** 2).sum(axis=1).mean())
        # Its rotation is free too: keep the one that is nearest to the shapes as given.
        aligned = rigid(aligned.mean(axis=0), shapes.mean(axis=0) + 1e-6 * shapes[0])(aligned)
        yield aligned
        mean = aligned.mean(axis=0)


def procrustes(shapes: ArrayLike) -> Floats:
    """Align (I, N, 2 or 3) shapes, without reflection, so that only their form differs.

    Their mean is centred, with a root-mean-square radius of 1.
    """
    for before, after in islice(pairwise(procrustes_steps(shapes)), 100):
        if abs(after - before).max() < 1e-9:
            break
    return after
