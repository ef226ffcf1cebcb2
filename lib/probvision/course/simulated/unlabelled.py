"""Simulated tracings with no labels: shuffled, reversed, some missing, and some clutter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from probvision._support.arrays import Floats, Seed
from probvision.course.simulated import plants
from probvision.curves import Camera, Skeleton
from probvision.curves.association import Group


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """What `associate` is given, and what it should find.

    Attributes
    ----------
    cameras : list of Camera
    polylines : list of lists of (n, 2) arrays
        For each view, its tracings.
    groups : list of tuples
        For each true stem in order, its tracing's index in each view, or None.
    """

    cameras: list[Camera]
    polylines: list[list[Floats]]
    groups: list[Group]

    @property
    def findable(self) -> list[Group]:
        """The groups of the stems that two or more views show."""
        return [group for group in self.groups if len(group) - group.count(None) >= 2]

    def share_right(self, found: Sequence[Group]) -> float:
        """Mark an association.

        Parameters
        ----------
        found : list of tuples
            From `associate`.

        Returns
        -------
        float
            The share of the findable stems that have exactly their own tracings.
        """
        return float(np.mean([group in found for group in self.findable]))


def scene(
    skeleton: Skeleton,
    views: int = 4,
    noise: float = 1,
    missing: float = 0.2,
    clutter: int = 2,
    trimmed: float = 0,
    rng: Seed = 0,
) -> Unlabelled:
    """Trace a skeleton in several views, and lose the labels.

    Clutter is a stretch of one of its stems, turned at random and laid across the picture.

    Parameters
    ----------
    skeleton : Skeleton
        The true stems.
    views : int
        How many cameras stand round it.
    noise : float
        The standard deviation of each coordinate, in pixels.
    missing : float
        The chance that a view lacks a stem.
    clutter : int
        The tracings in each view that show no stem.
    trimmed : float
        Each end of each tracing loses up to this share of its points. It is below a half.
    rng : int or Generator
        A seed, or the source of random numbers.

    Returns
    -------
    Unlabelled
    """
    rng = np.random.default_rng(rng)
    cameras = plants.cameras_around(skeleton, views)
    tracings = plants.trace(skeleton, cameras, noise, rng=rng)
    polylines = []
    indices = []
    for in_view in zip(*tracings, strict=True):
        seen = np.flatnonzero(rng.random(len(in_view)) >= missing).tolist()
        lines = [_trim(in_view[stem], trimmed, rng) for stem in seen]
        lines += [_stray(tracings, np.vstack(in_view), rng) for _ in range(clutter)]
        order = rng.permutation(len(lines))
        polylines.append([lines[index] for index in order])
        indices.append(dict(zip(seen, np.argsort(order).tolist(), strict=False)))
    groups = [tuple(index.get(stem) for index in indices) for stem in range(len(tracings))]
    return Unlabelled(cameras, polylines, groups)


def _trim(polyline: Floats, share: float, rng: np.random.Generator) -> Floats:
    head, tail = (len(polyline) * rng.uniform(0, share, 2)).astype(int)
    return polyline[head : len(polyline) - tail]


def _stray(tracings: list[list[Floats]], picture: Floats, rng: np.random.Generator) -> Floats:
    stem = tracings[rng.integers(len(tracings))]
    shape = _trim(stem[rng.integers(len(stem))], 0.2, rng)
    angle = rng.uniform(0, 2 * np.pi)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    middle = rng.uniform(picture.min(axis=0), picture.max(axis=0))
    return (shape - shape.mean(axis=0)) @ rotation + middle
