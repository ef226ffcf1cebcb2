"""Simulated plants, simulated cameras that trace any skeleton, and marks for a reconstruction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from probvision._support.arrays import Floats, Seed
from probvision.curves import ROOT, Camera, CurveTrees, Prior, Skeleton, triangulate
from probvision.geometry.polylines import along, arc_lengths, nearest

PRIOR = Prior(noise=1.0)  # the plants' true smoothness, and the tracings' true noise
TRUNK_LENGTH = 150  # millimetres
ROOT_SPREAD = 10  # millimetres; the standard deviation of the trunk's start
MARKED_POINTS = 30  # along each stem
CHI_SQUARED_95 = -2 * np.log(0.05)  # holds 95% of a 2-D standard normal's squared lengths


def plant(stems: int = 8, rng: Seed = 0) -> Skeleton:
    """Grow a plant upwards from near the origin.

    Each stem keeps a speed of 1 while its direction takes a random walk. A branch is 45 to 90 mm
    long, and leaves the middle 70% of a random earlier stem, at 35° to 80° from it.

    Parameters
    ----------
    stems : int
        How many, with the trunk.
    rng : int or Generator
        A seed, or the source of random numbers.

    Returns
    -------
    Skeleton
        In millimetres, with a point at each.
    """
    rng = np.random.default_rng(rng)
    upwards = np.array([0.0, 0, 1])
    curves = [_grow(rng.normal(0, ROOT_SPREAD, 3), upwards, TRUNK_LENGTH, rng)]
    parents = [ROOT]
    while len(curves) < stems:
        lengths = np.array([len(curve) for curve in curves])
        parent = int(rng.choice(len(curves), p=lengths / lengths.sum()))
        curve = curves[parent]
        joint = round(len(curve) * rng.uniform(0.15, 0.85))
        angle = np.radians(rng.uniform(35, 80))
        ahead = curve[joint + 1] - curve[joint]
        aside = np.cross(ahead, rng.standard_normal(3))
        heading = np.cos(angle) * ahead + np.sin(angle) * aside / np.linalg.norm(aside)
        length = int(rng.integers(45, 90))
        curves.append(_grow(curve[joint], heading, length, rng))
        parents.append(parent)
    return Skeleton(curves, parents)


def _grow(start: Floats, heading: Floats, length: int, rng: np.random.Generator) -> Floats:
    points = [start]
    for push in rng.normal(0, PRIOR.smoothness**0.5, (length, 3)):
        points.append(points[-1] + heading)
        heading = (heading + push) / np.linalg.norm(heading + push)
    return np.array(points)


def cameras_around(skeleton: Skeleton, count: int = 4, zoom: float = 2) -> list[Camera]:
    """Stand cameras on half a circle, low and high in turn, at four times a skeleton's size.

    Parameters
    ----------
    skeleton : Skeleton
        The true stems.
    count : int
        How many cameras.
    zoom : float
        The pixels in a unit of length, at its middle.

    Returns
    -------
    list of Camera
        Each shows that middle at the pixel (320, 320).
    """
    points = np.vstack(skeleton.curves)
    middle = points.mean(axis=0)
    distance = 4 * float(np.ptp(points, axis=0).max())
    azimuths = np.pi * np.arange(count) / count + 0.3  # radians; so that none looks along an axis
    elevations = np.resize([0.15, 0.45], count)
    directions = np.column_stack([np.cos(azimuths), np.sin(azimuths), np.tan(elevations)])
    directions *= np.cos(elevations)[:, None]  # which gives them a length of 1
    return [
        Camera.looking_at(middle, middle + distance * direction, zoom * distance, (320, 320))
        for direction in directions
    ]


def trace(
    skeleton: Skeleton,
    cameras: Sequence[Camera],
    noise: float = 1,
    spacing: float = 1.5,
    rng: Seed = 0,
) -> list[list[Floats]]:
    """Trace each stem in each view, as a person might.

    The views sample a stem at different places, and run either way. Up to a tenth of a branch is
    hidden where it joins its parent.

    Parameters
    ----------
    skeleton : Skeleton
        The true stems.
    cameras : list of Camera
        One for each view.
    noise : float
        The standard deviation of each coordinate, in pixels.
    spacing : float
        The usual distance between a polyline's points, in pixels.
    rng : int or Generator
        A seed, or the source of random numbers.

    Returns
    -------
    list of lists of (n, 2) arrays
        For each stem, its pixels in each camera.
    """
    rng = np.random.default_rng(rng)
    tracings = []
    for curve, parent in zip(skeleton.curves, skeleton.parents, strict=True):
        length = arc_lengths(curve)[-1]
        hidden = 0 if parent == ROOT else rng.uniform(0, 0.1) * length
        visible = along(curve, np.linspace(hidden, length, 400))  # finer than any tracing
        images = [camera.project(visible) for camera in cameras]
        tracings.append([_trace_image(image, noise, spacing, rng) for image in images])
    return tracings


def _trace_image(image: Floats, noise: float, spacing: float, rng: np.random.Generator) -> Floats:
    length = arc_lengths(image)[-1]
    step = spacing * rng.uniform(2 / 3, 4 / 3)
    step = min(step, length / 4)  # a stem that points at the camera still gets four points
    polyline = along(image, np.arange(rng.uniform(0, step), length, step))
    polyline += rng.normal(0, noise, polyline.shape)
    backwards = rng.choice([False, True])
    return polyline[::-1] if backwards else polyline


@dataclass(frozen=True)
class Marks:
    """How well trees match the truth.

    Attributes
    ----------
    right : float
        The share of stems whose parent and direction are both right.
    error : float
        The mean distance of the reconstruction from the true stems.
    coverage : float
        The share of its 95% regions, across the stem, that hold the truth.
    """

    right: float
    error: float
    coverage: float


def mark(trees: CurveTrees, truth: Skeleton) -> Marks:
    """Compare the observed part of each reconstructed stem with the true one.

    Parameters
    ----------
    trees : CurveTrees
        What was found.
    truth : Skeleton
        With its stems in the same order.

    Returns
    -------
    Marks
    """
    curves = trees.posterior([np.linspace(0, stem.length, MARKED_POINTS) for stem in trees.stems])
    right = []
    errors = []
    inside = []
    for index, (found, true_curve) in enumerate(zip(curves, truth.curves, strict=True)):
        distances_along, distances_away = nearest(true_curve, found.points)
        runs_outwards = distances_along[0] < distances_along[-1]
        right.append(runs_outwards and trees.links[index].parent == truth.parents[index])
        errors.append(distances_away)

        # A tangent's last two singular vectors span the plane across the stem.
        across = np.linalg.svd(found.tangents[:, None]).Vh[:, 1:]
        misses = np.matvec(across, along(true_curve, distances_along) - found.points)
        precisions = np.linalg.inv(across @ found.covariances @ across.mT)
        inside.append(np.vecdot(misses, np.matvec(precisions, misses)) < CHI_SQUARED_95)
    return Marks(float(np.mean(right)), float(np.mean(errors)), float(np.mean(inside)))


def triangulation_error(
    truth: Skeleton, cameras: Sequence[Camera], noise: float = 1, rng: Seed = 0
) -> float:
    """Mark the baseline, which triangulates each point alone and is given perfect matches.

    Parameters
    ----------
    truth : Skeleton
        The true stems and their parents.
    cameras : list of Camera
        One for each view.
    noise : float
        The standard deviation of each coordinate, in pixels.
    rng : int or Generator
        A seed, or the source of random numbers.

    Returns
    -------
    float
        The mean distance of its points from the true stems.
    """
    rng = np.random.default_rng(rng)
    errors = []
    for curve in truth.curves:
        points = along(curve, np.linspace(0, arc_lengths(curve)[-1], MARKED_POINTS))
        pixels = [rng.normal(camera.project(points), noise) for camera in cameras]
        _, distances_away = nearest(curve, triangulate(cameras, pixels))
        errors.append(distances_away)
    return float(np.mean(errors))
