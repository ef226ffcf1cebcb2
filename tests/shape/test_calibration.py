from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2

from probvision.course.datasets import landmark_sets
from probvision.geometry import Pose, procrustes, similarity
from probvision.shape import PointDistributionModel
from probvision.shape.calibration import Fold, calibrated_covariances, held_out_errors

WINGS = landmark_sets.wings().shapes
MODEL = PointDistributionModel.fit(WINGS[:100], k=5)


def without(shape, hidden):
    points = np.array(shape, dtype=float)
    points[hidden] = np.nan
    return points


def share_inside(misses, covariances):
    squared_distances = np.vecdot(misses, np.matvec(np.linalg.inv(covariances), misses))
    return np.mean(squared_distances < chi2.ppf(0.95, misses.shape[-1]))


@pytest.mark.parametrize("name", ["apes", "brains", "mice", "wings"])
def test_regions_hold_real_unseen_landmarks(name):
    shapes = getattr(landmark_sets, name)().shapes
    by_the_other_half = [PointDistributionModel.fit(half) for half in (shapes[1::2], shapes[::2])]
    rng = np.random.default_rng(0)
    count = shapes.shape[1]
    shares = []
    for number, truth in enumerate(shapes):
        model = by_the_other_half[number % 2]
        hidden = (rng.integers(count) + np.arange(count // 2)) % count
        filled, covariances = model.complete(without(truth, hidden))
        shares.append(share_inside((filled - truth)[hidden], covariances[hidden]))
    assert 0.9 < np.mean(shares) < 0.98


@pytest.mark.parametrize("freedom", [3, 1000])
def test_errors_with_light_or_heavy_tails_are_covered(freedom):
    rng = np.random.default_rng(0)
    errors = rng.standard_t(freedom, (2000, 10, 2)) @ [[30, 5], [0, 8]]
    covariances = calibrated_covariances(errors[:200])
    assert share_inside(errors[200:], covariances) == pytest.approx(0.95, abs=0.012)


def test_the_linear_step_errs_as_the_full_search_does():
    seen = np.arange(18) > 5
    truth = procrustes(WINGS)[110]
    errors, _ = held_out_errors(Fold(MODEL.density, truth[None]), seen)
    to_mean = similarity(truth[seen], MODEL.mean[seen])
    expected = to_mean(truth) - to_mean(MODEL.explain(without(truth, ~seen)).shape)
    assert errors[0] == pytest.approx(expected[~seen], abs=0.05 * abs(expected).max())


def test_regions_follow_the_pose_and_grow_with_the_misfit():
    points = without(WINGS[110], [2, 9])
    pose = Pose(70 * np.array([[0.6, -0.8], [0.8, 0.6]]), np.array([900.0, -40]))
    _, covariances = MODEL.complete(points)
    assert MODEL.complete(pose(points))[1] == pytest.approx(
        pose.matrix @ covariances @ pose.matrix.T
    )
    rough = np.random.default_rng(0).normal(points, 0.05 * np.ptp(WINGS[110]))
    assert np.trace(MODEL.complete(rough)[1][2]) > 4 * np.trace(covariances[2])


@pytest.mark.parametrize("rows", [[0, 1], [0, 1, 2], [0, 0, 0, 0, 1], [0, 0, 1, 2, 2, 3]])
@pytest.mark.parametrize("visible", [2, 17])
def test_the_least_data_still_gives_regions(rows, visible):
    model = PointDistributionModel.fit(WINGS[rows])
    _, covariances = model.complete(without(WINGS[110], slice(visible, None)))
    assert (np.linalg.eigvalsh(covariances[visible:]) > 0).all()


def test_saving_keeps_the_regions_and_a_file_without_examples_completes(tmp_path):
    points = without(WINGS[110], [2, 9])
    filled, covariances = MODEL.complete(points)
    MODEL.save(tmp_path / "wings.npz")
    saved = PointDistributionModel.load(tmp_path / "wings.npz")
    assert saved.complete(points)[1] == pytest.approx(covariances)
    old = PointDistributionModel.load(Path(__file__).with_name("distribution_format_1.npz"))
    assert old.complete(points)[0] == pytest.approx(filled)
    assert (np.linalg.eigvalsh(old.complete(points)[1][[2, 9]]) > 0).all()
