"""Stages of project 2: from landmarks to a face fitter."""

from typing import Any

import numpy as np
from numpy.random import Generator

from probvision._support.arrays import Floats, Image
from probvision.course import datasets
from probvision.course.exercises import _face_fitter as right
from probvision.course.exercises import _face_fitter_mistakes as wrong
from probvision.course.exercises._face_fitter import Experts, Model
from probvision.course.exercises.stage import Case, Stage

TARGET = 4.7  # the largest mean error that passes, in per cent of the eye distance
FIRST_TEST_PERSON = 30
START_JITTER = 6  # pixels, each way
LEFT_EYE = 36  # the landmarks at the outer corners
RIGHT_EYE = 45
ALIGNED_WITHIN = 1e-3  # of the mean shape's radius


def _rotation(angle: float) -> Floats:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _cell(rng: Generator) -> Floats:
    return rng.uniform(1.2, 1.8) * _rotation(rng.uniform(0.2, 0.6))


def _picture(rng: Generator) -> Image:
    return rng.integers(0, 256, (46, 57), dtype=np.uint8)


def _form(rng: Generator, count: int) -> Floats:
    """Return a lopsided ring of landmarks, centred and of radius 1."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    ring = np.column_stack([1.5 * np.cos(angles), np.sin(angles)])
    ring += rng.normal(0, 0.15, ring.shape)
    return (ring - ring.mean(axis=0)) / wrong.radius(ring)


def _placed(rng: Generator, form: Floats, noise: float) -> Floats:
    """Disturb a form, and put it near the middle of a `_picture`."""
    disturbed = form + rng.normal(0, noise, form.shape)
    return disturbed @ (7 * _cell(rng)).T + rng.uniform(20, 28, 2)


def _model(rng: Generator, count: int) -> Model:
    return _form(rng, count).ravel(), rng.normal(0, 0.08, (2 * count, 3)), rng.uniform(0.005, 0.01)


def _experts(rng: Generator, count: int) -> Experts:
    """Return experts so unsure that every place has some weight."""
    return rng.normal(0, 0.6, (count, right.PATCH_SIDE**2)), rng.uniform(3, 6, count)


def _masks(rng: Generator) -> list[Case]:
    two_pixels = np.zeros((rng.integers(6, 9), rng.integers(10, 13)), dtype=bool)
    two_pixels[-1, rng.integers(1, 4)] = True
    two_pixels[rng.integers(2, 4), -2] = True
    one_row = np.arange(9)[None] == rng.integers(9)
    return [(two_pixels,), (rng.random((17, 11)) < 0.06,), (one_row,), (np.zeros((3, 4), bool),)]


def _readings(rng: Generator) -> list[Case]:
    image = _picture(rng)
    height, width = image.shape
    corners = np.array([[0.0, 0], [width - 1, 0], [0, height - 1], [width - 1, height - 1]])
    return [
        (rng.normal(50, 20, (5, 7)), rng.uniform(0, 4, (6, 2))),
        (image, rng.uniform(0, 45, (3, 4, 5, 2))),
        (image, corners),
        (image, rng.uniform(-30, 90, (40, 2))),
    ]


def _chamfers(rng: Generator) -> list[Case]:
    distances = rng.uniform(0, 8, (30, 41))
    return [
        (distances, rng.uniform(3, 26, (9, 2)), 1, rng.uniform(2.5, 4)),
        (distances, rng.uniform(-2, 42, (12, 2)), 4, rng.uniform(2.5, 6)),
    ]


def _pairs(rng: Generator) -> list[Case]:
    source = 4 * _form(rng, 6) + rng.uniform(5, 9, 2)
    turned = source @ _rotation(rng.uniform(2, 4)).T
    target = _placed(rng, _form(rng, 6), 0.1)
    return [(source, target), (turned, target), (source, source[:, ::-1].copy())]


def _crowds(rng: Generator) -> list[Case]:
    cases = []
    for count, landmarks in [(8, 9), (15, 12)]:
        form = _form(rng, landmarks)
        turns = [_rotation(angle) for angle in rng.uniform(0, 2 * np.pi, count)]
        cases.append((np.array([_placed(rng, form, 0.2) @ turn for turn in turns]),))
    return cases


def _alignment_fault(case: Case, result: Any) -> str:
    """Accept the aligned shapes at any common rotation."""
    (shapes,) = case
    aligned = np.asarray(result, dtype=float)
    if aligned.shape != shapes.shape or not np.isfinite(aligned).all():
        return f"Return finite numbers in an array of shape {shapes.shape}, like the argument."
    for before, after in zip(shapes, aligned, strict=True):
        if not np.allclose(wrong.laid_on(after, before[None])[0], after, atol=1e-6):
            return "A shape has been distorted. Only turn, scale and shift each one."
    if abs(aligned.mean(axis=1)).max() > ALIGNED_WITHIN:
        return "The shapes are not centred on the origin. Centre the reference in every round."

    mean = aligned.mean(axis=0)
    expected = wrong.laid_on(mean / wrong.radius(mean), shapes)
    size = wrong.radius(aligned[0]) / wrong.radius(expected[0])
    if abs(aligned / size - expected).max() > ALIGNED_WITHIN:
        return (
            "The shapes are not yet in the poses that best lay them on their own mean. "
            "Make that mean the new reference, and repeat."
        )
    if not 0.85 < size < 1.15:
        return (
            f"The shapes are {size:.2g} times as large as they should be. In every round, "
            "give the reference a root mean square radius of 1."
        )
    return ""


def _samples(rng: Generator) -> list[Case]:
    spreads = rng.uniform(1, 9, (6, 2))
    middle = rng.uniform(10, 40, (6, 2))
    many = rng.normal(middle, spreads, (30, 6, 2))
    fewer_than_coordinates = rng.normal(middle, spreads, (7, 6, 2))
    return [(many, 2), (fewer_than_coordinates, 3)]


def _same_density(first: Model, second: Model) -> bool:
    """Compare the noise and ΦΦᵀ, which does not depend on the signs or order of the modes."""
    same_modes = np.allclose(first[1] @ first[1].T, second[1] @ second[1].T)
    return bool(same_modes and np.isclose(first[2], second[2]))


def _ppca_fault(case: Case, result: Any) -> str:
    mean, factors, noise = result
    expected = right.fit_shape_ppca(*case)
    if np.shape(mean) != expected[0].shape or not np.allclose(mean, expected[0]):
        return "The mean must be one flat vector, in the order x₁, y₁, x₂, y₂ and so on."
    if np.shape(factors) != expected[1].shape:
        return f"The factors must have shape {expected[1].shape}, with a mode in each column."
    if _same_density(result, expected):
        return ""
    for hint, mistake in wrong.PPCA.items():
        if _same_density(result, mistake(*case)):
            return hint
    if np.isclose(noise, expected[2]):
        return "The noise is right, but not the factors. The SVD gives the axes as rows."
    return (
        f"The noise is {noise:.4g}, not {expected[2]:.4g}. Centre the data, square the singular "
        "values and divide by I. Then share the discarded variance among all D - K axes."
    )


def _rough_landmarks(rng: Generator) -> list[Case]:
    model = _model(rng, 8)
    points = _placed(rng, model[0].reshape(-1, 2), 0.2)
    return [(points, model, rng.uniform(1.5, 3)), (-5 * points, model, 0.0)]


def _patch_places(rng: Generator) -> list[Case]:
    image = _picture(rng)
    blank = np.full_like(image, rng.integers(50, 200))
    return [
        (image, rng.uniform(15, 30, (2, 2)), _cell(rng), 0),
        (image, rng.uniform(0, 45, (3, 2)), _cell(rng), 2),
        (blank, rng.uniform(15, 30, (2, 2)), _cell(rng), 1),
    ]


def _labelled_pictures(rng: Generator) -> list[Case]:
    form = _form(rng, 5)
    images = np.array([_picture(rng) for _ in range(7)])
    shapes = np.array([_placed(rng, form, 0.1) for _ in images])
    return [(images, shapes, form.ravel(), rng.uniform(0.1, 0.2))]


def _looks(rng: Generator) -> list[Case]:
    templates, variances = _experts(rng, 4)
    look = _picture(rng), rng.uniform(15, 30, (4, 2)), _cell(rng)
    # The second experts are so sure, and one so much surer, that a plain exponential underflows.
    tiny = variances * [1e-3, 1e-3, 1e-3, 1e-4]
    return [(*look, (templates, variances)), (*look, (templates, tiny))]


def _searches(rng: Generator) -> list[Case]:
    model = _model(rng, 6)
    start = _placed(rng, model[0].reshape(-1, 2), 0.05)
    levels = tuple((pitch, _experts(rng, 6)) for pitch in (0.15, 0.08))
    return [(_picture(rng), start, model, levels, rng.uniform(1, 2))]


def _unseen_people(rng: Generator) -> list[Case]:
    faces = datasets.faces()
    known = faces.person < FIRST_TEST_PERSON
    shapes = datasets.face_landmarks()[known]
    new_images = faces.images[~known]
    jitter = rng.uniform(-START_JITTER, START_JITTER, (len(new_images), 1, 2))
    return [(faces.images[known], shapes, new_images, shapes.mean(axis=0) + jitter)]


def _target_fault(case: Case, result: Any) -> str:
    truth = datasets.face_landmarks()[datasets.faces().person >= FIRST_TEST_PERSON]
    found = np.asarray(result, dtype=float)
    if found.shape != truth.shape or not np.isfinite(found).all():
        return f"Return finite numbers in an array of shape {truth.shape}, like the starts."
    eye_distances = np.linalg.norm(truth[:, LEFT_EYE] - truth[:, RIGHT_EYE], axis=-1)
    errors = 100 * np.linalg.norm(found - truth, axis=-1).mean(axis=-1) / eye_distances
    if errors.mean() <= TARGET:
        return ""
    if np.median(errors) <= TARGET:
        advice = (
            "Most faces are fitted well, but some are lost. Does the first level see far enough?"
        )
    else:
        advice = "Even the typical face is off. Try a finer last level, and tune k and tau."
    return (
        f"The mean error is {errors.mean():.2f}% of the eye distance, and the target is "
        f"{TARGET}%. {advice}"
    )


_STAGES = [
    Stage(right.city_block_table, _masks, wrong.DISTANCE_TABLE),
    Stage(right.read_bilinear, _readings, wrong.BILINEAR),
    Stage(right.chamfer_costs, _chamfers, wrong.CHAMFER),
    Stage(right.similarity_pose, _pairs, wrong.POSE),
    Stage(right.generalised_procrustes, _crowds, wrong.PROCRUSTES, _alignment_fault),
    Stage(right.fit_shape_ppca, _samples, wrong.PPCA, _ppca_fault),
    Stage(right.explain_landmarks, _rough_landmarks, wrong.EXPLANATION),
    Stage(right.patches_around, _patch_places, wrong.PATCHES),
    Stage(right.train_patch_experts, _labelled_pictures, wrong.EXPERTS),
    Stage(right.propose_landmarks, _looks, wrong.PROPOSALS),
    Stage(right.active_shape_search, _searches, wrong.SEARCH),
    Stage(right.fit_new_faces, _unseen_people, wrong.FITTER, _target_fault),
]
EXERCISES = {stage.answer.__name__: stage for stage in _STAGES}
