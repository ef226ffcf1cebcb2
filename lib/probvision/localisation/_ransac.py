"""The compiled loop behind `ransac.consistent_matches`."""

import numpy as np

from probvision._support.arrays import Floats, Mask
from probvision._support.compiling import njit


@njit(cache=True, nogil=True)
def consistency_table(matches: Floats, pose_slack: float, step_slack: float) -> Mask:
    """Whether each match has about the pose of each other one, and lands about where that says.

    The rows of (7, M) `matches` are the source (x, y), the target (u, v), the pose a + ib and the
    reach. Real numbers vectorise, and complex ones do not.
    """
    x = matches[0]
    y = matches[1]
    u = matches[2]
    v = matches[3]
    a = matches[4]
    b = matches[5]
    reach = matches[6]
    consistent = np.empty((len(x), len(x)), np.bool_)
    for i in range(len(x)):
        for j in range(len(x)):
            mean_a = (a[j] + a[i]) / 2
            mean_b = (b[j] + b[i]) / 2
            squared_pose = _squared(mean_a, mean_b)
            poses_agree = _squared(a[j] - a[i], b[j] - b[i]) < pose_slack**2 * squared_pose
            step_u = mean_a * (x[j] - x[i]) - mean_b * (y[j] - y[i])
            step_v = mean_b * (x[j] - x[i]) + mean_a * (y[j] - y[i])
            allowed = step_slack**2 * _squared(step_u, step_v) + reach[j] ** 2
            places_agree = _squared(u[j] - u[i] - step_u, v[j] - v[i] - step_v) < allowed
            consistent[i, j] = poses_agree & places_agree
    return consistent


@njit(cache=True)
def _squared(across: float, down: float) -> float:
    return across**2 + down**2
