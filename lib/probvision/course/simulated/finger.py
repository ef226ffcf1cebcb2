"""A simulated finger: a shape whose valid forms are known, and lie on a curved sheet."""

import numpy as np

from probvision._support.arrays import Floats, Samples, Seed

BONES = np.array([45.0, 28.0, 22.0])  # in millimetres
OUTLINES = [[0, 1, 2, 3]]


def fingers(count: int, rng: Seed = 0) -> Samples:
    """Draw fingers, bent at random.

    The knuckle bends by up to 90°. The middle joint bends by up to 100°, and the last follows it
    by two thirds. Each coordinate has 0.5 mm of noise.

    Parameters
    ----------
    count : int
        How many to draw.
    rng : int or Generator
        The source of random numbers, or its seed.

    Returns
    -------
    (count, 8) array
        The (x, y) of the knuckle, two joints and the tip, in millimetres.
    """
    rng = np.random.default_rng(rng)
    knuckle, middle = np.radians(rng.uniform(0, [90, 100], (count, 2))).T
    headings = np.cumsum([knuckle, middle, middle * 2 / 3], axis=0).T
    bones = BONES[:, None] * np.stack([np.cos(headings), np.sin(headings)], axis=-1)
    joints = np.pad(bones.cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])
    return rng.normal(joints, 0.5).reshape(count, -1)


def stretch(x: Samples) -> Floats:
    """Return the worst relative error in any bone's length, for each finger.

    Parameters
    ----------
    x : (I, 8) array
        As from `fingers`.

    Returns
    -------
    (I,) array
    """
    lengths = np.linalg.norm(np.diff(x.reshape(len(x), -1, 2), axis=1), axis=-1)
    return np.asarray(abs(lengths / BONES - 1).max(axis=1))
