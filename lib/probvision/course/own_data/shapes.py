"""Notebook 08: check the reader's shapes against their number of factors."""

import numpy as np

from probvision.arrays import Floats, as_count
from probvision.geometry import procrustes
from probvision.models import PCA

LEAST_SHAPES = 20


def split_shapes(shapes: Floats, factors: int) -> tuple[Floats, Floats, PCA]:
    """Align the whole shapes. Return two thirds as rows, the rest, and axes for the models."""
    whole = shapes[~np.isnan(shapes).any(axis=(1, 2))]
    if len(whole) < LEAST_SHAPES:
        raise ValueError(
            f"landmarks needs {LEAST_SHAPES} shapes with no missing point, but has {len(whole)}"
        )
    train, test = np.split(procrustes(whole).reshape(len(whole), -1), [2 * len(whole) // 3])
    pose = 4 if whole.shape[2] == 2 else 7  # the directions that aligning removes
    different = len(np.unique(train.round(9), axis=0))
    directions = min(different - 1, train.shape[1] - pose)
    if directions < 3:
        raise ValueError("landmarks needs shapes that differ, with four points or more")
    if as_count(factors, "factors") >= directions:
        raise ValueError(
            f"factors is {factors}, but {different} training shapes of {whole.shape[1]} landmarks "
            f"allow at most {directions - 1}"
        )
    return train, test, PCA.fit(train, min(2 * factors + 2, directions))
