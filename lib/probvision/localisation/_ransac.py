"""The compiled loop behind `ransac.consistent_matches`. Points and poses are complex numbers."""

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Mask
from probvision._support.compiling import njit

type Complex = NDArray[np.complex128]


@njit(cache=True, nogil=True)
def consistency_table(
    source: Complex,
    target: Complex,
    poses: Complex,
    reaches: Floats,
    pose_slack: float,
    step_slack: float,
) -> Mask:
    """Whether each match has about the pose of each other one, and lands about where that says."""
    count = len(poses)
    consistent = np.zeros((count, count), np.bool_)
    for i in range(count):
        for j in range(count):
            pose = (poses[j] + poses[i]) / 2
            poses_agree = _squared(poses[j] - poses[i]) < pose_slack**2 * _squared(pose)
            step = pose * (source[j] - source[i])
            miss = target[j] - target[i] - step
            places_agree = _squared(miss) < step_slack**2 * _squared(step) + reaches[j] ** 2
            consistent[i, j] = poses_agree & places_agree
    return consistent


@njit(cache=True)
def _squared(number: complex) -> float:
    return number.real**2 + number.imag**2
