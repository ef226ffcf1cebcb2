from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

from probvision.course.datasets import landmark_sets
from probvision.geometry import Pose, procrustes, similarity
from probvision.shape import PointDistributionModel, relax_springs

WINGS = landmark_sets.wings().shapes
MODEL = PointDistributionModel.fit(WINGS[:100], k=5)
TURN = Pose(70 * np.array([[0.6, -0.8], [0.8, 0.6]]), np.array([900.0, -40]))


@pytest.mark.parametrize("noise", [0, 9])
def test_weights_minimise_the_error_plus_the_prior_counted_once(noise):
    pose = Pose(np.array([[80.0, 25], [-10, 50]]), np.array([300.0, 20]))
    points = pose(MODEL.sample(1)[0]) + np.random.default_rng(1).normal(0, 3, (18, 2))

    def residuals(h):
        return np.append(pose(MODEL.shape(h)) - points, noise**0.5 * h)

    expected = least_squares(residuals, np.zeros(5)).x
    assert MODEL.weights(points, pose, noise) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["wings", "brains"])
def test_pose_and_weights_are_recovered(name):
    model = PointDistributionModel.fit(getattr(landmark_sets, name)().shapes, k=3)
    turn = np.eye(model.dimensions) * 70
    turn[:2, :2] = TURN.matrix
    found = model.explain(model.shape([2, -1, 0.5]) @ turn.T + 500, spread=0)
    assert found.weights == pytest.approx([2, -1, 0.5], abs=1e-4)
    assert found.pose.matrix == pytest.approx(turn, abs=1e-3)


@pytest.mark.parametrize(("name", "k", "visible"), [("wings", 25, 7), ("brains", 40, 9)])
def test_an_explanation_is_the_best_even_when_modes_can_mimic_a_pose(name, k, visible):
    *others, points = getattr(landmark_sets, name)().shapes
    model = PointDistributionModel.fit(others, k)
    found = model.explain(np.vstack([points[:visible], np.nan * points[visible:]]), spread=0.002)

    def residuals(h):
        shape = model.shape(h)[:visible]
        misses = similarity(shape, points[:visible])(shape) - points[:visible]
        return np.append(misses, 0.002 * found.pose.scale * h)

    best = least_squares(residuals, np.zeros(k), xtol=1e-14, ftol=1e-14, gtol=1e-14).x
    assert found.weights == pytest.approx(best, abs=1e-4)


def test_completing_is_conditioning_the_full_normal():
    points = WINGS[110].copy()
    points[[2, 9, 10]] = np.nan
    filled, covariances = MODEL.complete(points)
    pose, gaps = MODEL.explain(points).pose, np.isnan(points).ravel()
    every, factors = np.kron(np.eye(18), pose.matrix), MODEL.density.factors
    full = every @ (factors @ factors.T + MODEL.density.noise * np.eye(36)) @ every.T
    gain = np.linalg.solve(full[~gaps][:, ~gaps], full[~gaps][:, gaps]).T
    mean = pose(MODEL.mean).ravel()
    assert filled.ravel()[gaps] == pytest.approx(mean[gaps] + gain @ (points.ravel() - mean)[~gaps])
    if_the_model_were_true = full[gaps][:, gaps] - gain @ full[~gaps][:, gaps]
    assert np.trace(covariances[9]) > np.trace(if_the_model_were_true[2:4, 2:4])
    assert not np.delete(covariances, [2, 9, 10], axis=0).any()
    assert (filled.ravel()[~gaps] == points.ravel()[~gaps]).all()


def test_springs_come_to_rest_at_the_least_energy():
    mean = np.array([[0.0, 0], [40, 0], [45, 30], [-5, 35], [22, 12]])
    points = TURN(np.add(mean, [[2, 1], [-3, 0], [4, 4], [0, -2], [np.nan, np.nan]]))
    lengths = similarity(mean[:4], points[:4]).scale * np.linalg.norm(mean[:4] - mean[4], axis=1)
    best = least_squares(lambda p: np.linalg.norm(points[:4] - p, axis=1) - lengths, TURN(mean)[4])
    assert relax_springs(mean, points) == pytest.approx(np.vstack([points[:4], best.x]), abs=0.05)


def test_samples_stay_within_three_standard_deviations():
    weights = [MODEL.explain(shape, spread=0).weights for shape in MODEL.sample(300)]
    assert 2.9 < np.abs(weights).max() < 3.001
    assert np.std(weights) == pytest.approx(1, abs=0.1)


def test_a_saved_model_opens_now_and_later(tmp_path):
    MODEL.save(tmp_path / "wings.npz")
    for path in tmp_path / "wings.npz", Path(__file__).with_name("distribution_format_1.npz"):
        found = PointDistributionModel.load(path).explain(WINGS[120]).shape
        assert found == pytest.approx(MODEL.explain(WINGS[120]).shape)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: MODEL.shape(np.zeros(36)), "each of the 5 modes"),
        (lambda: MODEL.explain(WINGS[0, :9]), r"shape \(18, 2\)"),
        (lambda: MODEL.explain([*WINGS[0, :4], *WINGS[0, 4:] * np.nan], 0), "4 landmarks cannot"),
        (lambda: MODEL.explain(WINGS[0], spread=np.nan), "standard deviation"),
        (lambda: MODEL.complete(WINGS[0] * np.nan), "2 known landmarks"),
        (lambda: PointDistributionModel.fit([WINGS[0], TURN(WINGS[0])]), "only in pose"),
    ],
)
def test_bad_input_is_named(job, message):
    with pytest.raises(ValueError, match=message):
        job()


def test_the_default_is_the_fewest_modes_that_keep_the_share_and_leave_some_noise():
    x = procrustes(WINGS).reshape(len(WINGS), -1)
    variances = np.linalg.eigvalsh(np.cov(x.T))[::-1]
    k = PointDistributionModel.fit(WINGS, keep=0.8).k
    assert variances[: k - 1].sum() < 0.8 * variances.sum() < variances[:k].sum()
    assert PointDistributionModel.fit(WINGS[:5], keep=1).k == 3


def test_springs_between_missing_landmarks_pull_on_both():
    points = WINGS[110].copy()
    missing = [2, 3, 4]
    points[missing] = np.nan
    known = np.delete(np.arange(18), missing)
    rest = (
        cdist(MODEL.mean[missing], MODEL.mean) * similarity(MODEL.mean[known], points[known]).scale
    )

    def stretches(coordinates):
        shape = points.copy()
        shape[missing] = coordinates.reshape(3, 2)
        return (cdist(shape[missing], shape) - rest).ravel()

    best = least_squares(stretches, WINGS[110, missing].ravel(), xtol=1e-14, ftol=1e-14, gtol=1e-14)
    found = relax_springs(MODEL.mean, points, neighbours=17)
    assert found[missing].ravel() == pytest.approx(best.x, abs=1e-5 * np.ptp(WINGS[110]))
