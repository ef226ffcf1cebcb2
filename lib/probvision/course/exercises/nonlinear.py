"""Exercises of notebook 08."""

import numpy as np

from probvision._support.arrays import Floats
from probvision.course.exercises.exercise import Exercise
from probvision.geometry import barycentric
from probvision.models import StudentT

FACTORS = np.array([[2.0, 0.5], [-1, 3], [4, 1], [0, -2]])
NOISE = np.array([0.5, 2, 1.5, 4])
VALUES = np.array([11.0, 14, 9, 40])
SHARES = np.array([0.9, 0.5, 0.8, 0.3])
TRIANGLES = np.array([[[0.0, 0], [4, 0], [0, 4]], [[10, 20], [30, 24], [6, 50]]])
LATENTS = np.array([-1.0, 0.2, 0.5, 2])


def _distance(offset: Floats, factors: Floats, noise: Floats) -> float:
    return float(offset @ np.linalg.solve(factors @ factors.T + np.diag(noise), offset))


def _t_step(x: Floats, r: Floats, mean: float, scale: float, dof: float) -> tuple[float, float]:
    new = StudentT(np.array([mean]), np.array([[scale]]), dof).refit(x[:, None], r, np.ones(1) / 99)
    return new.mean.item(), new.scale.item()


def _over_trust(x: Floats, r: Floats, mean: float, scale: float, dof: float) -> tuple[float, float]:
    trust = (dof + 1) / (dof + (x - mean) ** 2 / scale)
    mean, scale = _t_step(x, r, mean, scale, dof)
    return mean, float(scale * r.sum() / (r @ trust))


def _gp(h: Floats, y: Floats, new: float, noise: float) -> tuple[float, float]:
    links = np.exp(-((h - new) ** 2) / 2)
    blend = np.linalg.solve(np.exp(-((h[:, None] - h) ** 2) / 2) + noise * np.eye(len(h)), links)
    return float(blend @ y), float(1 + noise - blend @ links)


def _without_noise(h: Floats, y: Floats, new: float, noise: float) -> tuple[float, float]:
    mean, variance = _gp(h, y, new, noise)
    return mean, variance - noise


def _source(pixel: Floats, source: Floats, target: Floats) -> Floats:
    return barycentric(pixel, target) @ source


EXERCISES = {
    "woodbury_distance": Exercise(
        _distance,
        [(np.array([3.0, -1, 2, 5]), FACTORS, NOISE), (VALUES, 3 * FACTORS[:, :1], NOISE[::-1])],
        {
            "Moving along the factors costs something too: add hᵀh.": lambda x, f, noise: float(
                noise @ np.linalg.solve(f @ f.T + np.diag(noise), x) ** 2
            ),
            "The noise is a variance already: do not square it.": (
                lambda x, f, noise: _distance(x, f, noise**2)
            ),
        },
    ),
    "t_component_step": Exercise(
        _t_step,
        [(VALUES, SHARES, 12.0, 6.0, 3.0), (-2 * VALUES, SHARES[::-1], -30.0, 50.0, 1.5)],
        {
            "Divide the scatter by Σr, not by Σru.": _over_trust,
            "Weight each sample by its responsibility as well as its trust.": (
                lambda x, r, *old: _t_step(x, np.ones_like(r), *old)
            ),
        },
    ),
    "sheet_at": Exercise(
        _gp,
        [(LATENTS, VALUES - 18.5, 1.0, 0.1), (2 * LATENTS, NOISE - 2, -3.0, 0.4)],
        {
            "A new sample has noise of its own: add it to the variance.": _without_noise,
            "The noise belongs on the diagonal of C.": lambda h, y, new, _: _gp(h, y, new, 0),
        },
    ),
    "source_of_pixel": Exercise(
        _source,
        [(np.array([1.0, 2]), *TRIANGLES[::-1]), (np.array([15.0, 28]), *TRIANGLES)],
        {
            "The pixel lies in the target: find its weights there, and apply them to the source.": (
                lambda pixel, source, target: _source(pixel, target, source)
            ),
            "Those are the weights. Now blend the source's corners with them.": (
                lambda pixel, _, target: barycentric(pixel, target)
            ),
        },
    ),
}
