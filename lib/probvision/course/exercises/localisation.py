"""Exercises of notebook 12."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats
from probvision.course.exercises.exercise import Exercise
from probvision.geometry.homography import project

LEANING = np.array([[1, 0, 0], [0, 1, 0], [0.01, 0, 1]])
TURNED = np.array([[1.6, -0.6, 40], [0.5, 1.8, -12], [0.001, -0.002, 2]])
BOUNDS = (36.2, -115.3, 36.1, -115.1)
SCORES = np.array(
    [[1.0, 8, 7, 2, 0, 1], [2, 9, 8, 3, 1, 5], [1, 7, 6, 2, 0, 2], [0, 2, 3, 6, 1, 0]]
)


def _centre(homography: Floats, width: float, height: float) -> Floats:
    return project(homography, [width / 2, height / 2])


def _corner_mean(homography: Floats, width: float, height: float) -> Floats:
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    return project(homography, corners).mean(axis=0)


def _undivided_centre(homography: Floats, width: float, height: float) -> Floats:
    return homography[:2] @ [width / 2, height / 2, 1]


def _draws(share: float, confidence: float, sample: int = 4) -> float:
    return np.ceil(np.log1p(-confidence) / np.log1p(-(share**sample)))


def _chance(miss: float, noise: float, area: float, share: float, dimensions: int = 2) -> float:
    peak = (2 * np.pi * noise**2) ** (-dimensions / 2)
    inlier = share * peak * np.exp(-(miss**2) / (2 * noise**2))
    outlier = (1 - share) / area
    return inlier / (inlier + outlier)


def _chance_without_prior(miss: float, noise: float, area: float, _share: float) -> float:
    return _chance(miss, noise, area, share=0.5)


def _degrees(point: ArrayLike, size: ArrayLike, bounds: Floats, half: float = 0.5) -> Floats:
    north, west, south, east = bounds
    across, down = np.add(point, half) / size
    return np.array([north - down * (north - south), west + across * (east - west)])


def _degrees_from_south(point: ArrayLike, size: ArrayLike, bounds: Floats) -> Floats:
    north, west, south, east = bounds
    return _degrees(point, size, np.array([south, west, north, east]))


def _runner_up(scores: Floats, radius: float, norm: float = 2) -> float:
    best = np.unravel_index(scores.argmax(), scores.shape)
    places = np.moveaxis(np.indices(scores.shape), 0, -1)
    distances = np.linalg.norm(places - best, norm, axis=-1)
    return scores[distances > radius].max()


EXERCISES = {
    "mapped_centre": Exercise(
        _centre,
        [(LEANING, 100, 100), (TURNED, 400, 300)],
        {
            "That is the mean of the mapped corners. Map the centre itself.": _corner_mean,
            "Divide by the third coordinate.": _undivided_centre,
        },
    ),
    "draws_needed": Exercise(
        _draws,
        [(0.5, 0.99), (0.1, 0.95)],
        {
            "All four matches of a draw must be right.": partial(_draws, sample=1),
            "Round up, or the confidence falls just short.": lambda *case: _draws(*case) - 1,
        },
    ),
    "chance_right": Exercise(
        _chance,
        [(6.0, 2.0, 5e3, 0.2), (7.0, 1.5, 5e5, 0.1)],
        {
            "The miss is in two dimensions, so the normal's peak is 1/(2πσ²).": (
                partial(_chance, dimensions=1)
            ),
            "Weigh each density by its prior.": _chance_without_prior,
        },
    ),
    "pixel_to_degrees": Exercise(
        _degrees,
        [((0, 0), (20, 10), BOUNDS), ((15, 2), (20, 10), BOUNDS)],
        {
            "The bounds are outer edges, half a pixel beyond the first pixel's centre.": (
                partial(_degrees, half=0)
            ),
            "Give the latitude first.": lambda *case: _degrees(*case)[::-1],
            "Rows run southwards from the north edge.": _degrees_from_south,
        },
    ),
    "runner_up": Exercise(
        _runner_up,
        [(SCORES, 2.5), (SCORES.T - 10, 3.5)],
        {
            "That is the shoulder of the best peak. Leave out all within the radius.": (
                lambda scores, _radius: _runner_up(scores, 0)
            ),
            "Leave out a disc, not a square.": partial(_runner_up, norm=np.inf),
            "Scores can be negative, so setting the disc to 0 does not leave it out.": (
                lambda *case: max(_runner_up(*case), 0)
            ),
        },
    ),
}
