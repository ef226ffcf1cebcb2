"""The prior over plants: a Gaussian process for each stem, and the links that join the stems."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats
from probvision._support.saving import Saveable

ROOT = -1  # the parent of a stem that is attached to nothing
SMOOTH_VARIANCES = ("smoothness", "rate", "offset", "noise")
VARIANCES = (*SMOOTH_VARIANCES, "roughness")


@dataclass(frozen=True)
class Prior(Saveable):
    """The five variances of the model, with defaults for smooth plants in millimetres.

    Each coordinate of a stem is the integral of its tangent, and the tangent takes a random walk.
    A jagged stem adds a second random walk, Brownian motion, to the position itself.

    Parameters
    ----------
    smoothness : float
        σs², the variance that a coordinate of the tangent gains in a unit of length. A larger
        value allows more bending.
    rate : float
        σr², the variance of a coordinate of a stem's first tangent, whose length is about 1.
    offset : float
        σo², the variance of a coordinate of a root's start, in units of length squared.
    noise : float
        σn², the variance of a coordinate of a traced pixel, in pixels².
    mean : (X, Y, Z)
        μ, where a root is expected to start.
    roughness : float
        σb², the variance that a coordinate of the position gains in a unit of length, whatever
        the tangent does. It is 0 for a smooth stem.

    Examples
    --------
    >>> Prior(smoothness=3, rate=1).kernel([1, 2], [1, 2]).tolist()
    [[2.0, 4.5], [4.5, 12.0]]
    """

    smoothness: float = 0.0035
    rate: float = 0.27
    offset: float = 1300.0
    noise: float = 0.35
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    roughness: float = 0.0

    def __post_init__(self) -> None:
        variances = as_floats([getattr(self, name) for name in VARIANCES], "a variance")
        mean = as_floats(self.mean, "mean")
        if variances.ndim != 1 or variances[:-1].min() <= 0 or mean.shape != (3,):
            raise ValueError("a prior needs four variances above 0, and a mean of (X, Y, Z)")
        if variances[-1] < 0:
            raise ValueError(f"roughness is a variance, so it cannot be {self.roughness}")
        for name, variance in zip(VARIANCES, variances.tolist(), strict=True):
            object.__setattr__(self, name, variance)
        object.__setattr__(self, "mean", tuple(mean.tolist()))

    def kernel(self, t: ArrayLike, other: ArrayLike) -> Floats:
        """Return the covariance of one coordinate between places on a stem that starts at 0.

        κ(t, t′) = σr² t t′ + σs² (|t − t′| m²/2 + m³/3) + σb² m, where m = min(t, t′).

        Parameters
        ----------
        t : (M,) array
            Arc lengths from the stem's start. None may be negative.
        other : (N,) array
            The t′, measured in the same way.

        Returns
        -------
        (M, N) array
            In units of length squared.
        """
        m = np.minimum.outer(t, other)
        if (m < 0).any():
            raise ValueError("the kernel holds only for t ≥ 0, where the curve exists")
        apart = abs(np.subtract.outer(t, other))
        bending = self.smoothness * (apart * m**2 / 2 + m**3 / 3)
        return bending + self.rate * np.multiply.outer(t, other) + self.roughness * m


@dataclass(frozen=True)
class Link(Saveable):
    """Where a stem is attached.

    A stem's u counts from its first observed point, and its t = u + start from where it begins.

    Parameters
    ----------
    parent : int
        The index of the stem that it grows from, or `ROOT`.
    branch : float
        b, the parent's u at the joint. It is negative in the parent's own unseen gap.
    start : float
        t₀, the length of the unseen gap from the joint to the first observed point.
    """

    parent: int = ROOT
    branch: float = 0.0
    start: float = 0.0


def children_of(parents: Sequence[int]) -> dict[int, list[int]]:
    """List the stems that grow from each stem.

    Parameters
    ----------
    parents : list of int
        Each stem's parent, or `ROOT`.

    Returns
    -------
    dict
        The children of each stem, and under `ROOT` the stems that have no parent.
    """
    children: dict[int, list[int]] = {index: [] for index in range(ROOT, len(parents))}
    for index, parent in enumerate(parents):
        if parent not in children:
            raise ValueError(f"stem {index} has the parent {parent}, which does not exist")
        children[parent].append(index)
    return children


def parents_first(parents: Sequence[int]) -> list[int]:
    """Order the stems so that each comes after its parent, or refuse a cycle.

    Parameters
    ----------
    parents : list of int
        Each stem's parent, or `ROOT`.

    Returns
    -------
    list of int
    """
    children = children_of(parents)
    order = list(children[ROOT])
    for index in order:  # breadth first: the list grows as it is read
        order.extend(children[index])
    stranded = set(range(len(parents))) - set(order)
    if stranded:
        raise ValueError(f"the parents of stems {sorted(stranded)} run into a cycle")
    return order


def require_trees(links: Sequence[Link]) -> None:
    """Refuse links that do not form trees, or that put a joint before its parent's start.

    Parameters
    ----------
    links : list of Link
        One for each stem.
    """
    for index in parents_first([link.parent for link in links]):
        link = links[index]
        valid = 0 <= link.start < np.inf
        if link.parent != ROOT:
            valid &= 0 <= link.branch + links[link.parent].start < np.inf
        if not valid:
            raise ValueError(f"stem {index} needs a start ≥ 0, and a branch on its parent: {link}")
