from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_t

from probvision.course import datasets
from probvision.detection import Cascade
from probvision.geometry import Pose
from probvision.image import resize, to_grey
from probvision.shape import ActiveShapeModel, Regressors, regressors
from probvision.shape._networks import FREEDOM, loss_gradients
from probvision.shape._regressors import pool_cells, split_gradients
from probvision.shape.active import PRETRAINED
from probvision.shape.descriptors import Surroundings

PHOTO = datasets.photo("astronaut")
BOX = np.array([178, 88, 92, 88])


@pytest.fixture(scope="module")
def model():
    return ActiveShapeModel.pretrained()


def error(found, truth):
    return np.linalg.norm(found - truth, axis=-1).mean()


def test_a_ramp_fills_two_directions_that_add_up_to_its_gradient():
    y, x = np.indices((30, 40), dtype=np.float32)
    cells = pool_cells(split_gradients(3 * x - y), np.array([[17.3, 14.8]])).reshape(16, 8)
    expected = [4, 0, 0, 0, 0, 0, 2 * 2**0.5, 0]  # (6, -2) is 4 steps right and 2 diagonally up
    assert cells == pytest.approx(np.tile(expected, (16, 1)), abs=1e-4)


def test_points_far_outside_are_described_from_the_border():
    shape = np.array([[200.0, 100], [250, 150]])
    around = Surroundings.of(PHOTO, shape, Pose(40 * np.eye(2), np.zeros(2)), 0.1)
    assert np.isfinite(around.describe(np.array([[-1e9, 1e9], [1e9, -1e9]]))).all()
    with pytest.raises(ValueError, match="finite"):
        around.describe(np.full((2, 2), np.nan))


def test_combine_agrees_with_conditioning_a_joint_normal():
    rng = np.random.default_rng(1)
    mean, proposals = rng.normal(3, 5, (2, 4, 2))
    factors, roots = rng.normal(size=(8, 11)), rng.normal(size=(4, 2, 3))
    covariance, noises = factors @ factors.T, roots @ roots.mT
    gain = covariance @ np.linalg.inv(covariance + block_diag(*noises))
    found = regressors.combine(mean, np.linalg.inv(covariance), proposals, np.linalg.inv(noises))
    assert found.ravel() == pytest.approx(mean.ravel() + gain @ (proposals - mean).ravel())


def test_the_gradients_are_those_of_a_t_density():
    rng = np.random.default_rng(2)
    layers = [rng.normal(0, 0.5, size) for size in [(1, 3, 4), (1, 1, 4), (1, 4, 5), (1, 1, 5)]]
    inputs, targets = rng.normal(size=(1, 6, 3)), rng.normal(size=(1, 6, 2))

    def loss(weights, biases, readouts, constants):
        outputs = np.maximum(inputs @ weights + biases, 0) @ readouts + constants
        total = 0
        for (x, y, log_a, log_c, b), target in zip(outputs[0], targets[0], strict=True):
            root = np.array([[np.exp(log_a), b], [0, np.exp(log_c)]])
            total -= multivariate_t([x, y], np.linalg.inv(root.T @ root), FREEDOM).logpdf(target)
        return total

    for index, gradient in enumerate(loss_gradients(layers, inputs, targets)):
        nudge = rng.normal(0, 1e-7, gradient.shape)
        nudged = layers.copy()
        nudged[index] = layers[index] + nudge
        assert loss(*nudged) - loss(*layers) == pytest.approx(np.vdot(gradient, nudge), rel=1e-3)


def test_regressors_learn_a_new_shape(monkeypatch):
    monkeypatch.setattr(regressors, "ACTIVE", replace(regressors.ACTIVE, views_per_round=400))
    images, shapes = datasets.faces().images, datasets.face_landmarks()[:, [30, 36, 45, 48, 54]]
    experts = partial(Regressors.fit, rounds=2)
    model = ActiveShapeModel.fit(images[:290:3], shapes[:290:3], experts=experts, pitches=[0.3])
    found = [model.search(images[i], shapes[i] + (3, -3)) for i in range(300, 398, 10)]
    assert error(found, shapes[300::10]) < 2


def test_the_shipped_model_is_small_and_comes_back_whole(model, tmp_path):
    assert PRETRAINED.stat().st_size < 3_000_000
    model.save(tmp_path / "copy.npz")
    first = model.match(PHOTO, model.start(BOX))
    second = ActiveShapeModel.load(tmp_path / "copy.npz").match(PHOTO, model.start(BOX))
    assert np.array_equal(first.shape, second.shape)
    assert first.score == second.score


def test_the_shipped_model_finds_the_eyes_nose_and_mouth_of_other_people(model):
    images, shapes = datasets.faces().images[::20], datasets.face_landmarks()[::20]
    matches = [model.match(image, model.start((12, 40, 68, 64))) for image in images]
    assert np.mean([match.found for match in matches]) >= 0.95
    assert error(np.array([match.shape for match in matches])[:, 27:], shapes[:, 27:]) < 2.5


def test_any_fair_box_size_or_colour_gives_the_same_face(model):
    expected = model.search(PHOTO, model.start(BOX))
    for box in Cascade.pretrained().detect(PHOTO).boxes[0], (155, 60, 130, 130):
        assert error(model.search(to_grey(PHOTO), model.start(box)), expected) < 1
    for factor in 0.5, 4:
        side = int(512 * factor)
        found = model.search(resize(PHOTO, side, side), model.start(factor * BOX))
        assert error((found + 0.5) / factor - 0.5, expected) < 1.5


def test_a_cup_a_blank_and_a_misplaced_face_are_not_found(model):
    start = model.start(BOX)
    face = model.match(PHOTO, start)
    assert face.found
    assert model.score(PHOTO, face.shape) == face.score
    assert model.score(PHOTO, np.add(face.shape, (12, 9))) < 0.5
    assert not model.match(datasets.photo("coffee"), start).found
    assert model.match(0 * PHOTO, start).score == 0
