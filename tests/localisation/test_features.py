from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy import ndimage

from probvision.course import datasets
from probvision.image import to_grey
from probvision.localisation import Orb, match, nearest_and_ratio
from probvision.localisation._features import (
    MARGIN,
    PATCH,
    blurred,
    cut_patches,
    fast_candidates,
    fast_scores,
    harris_scores,
    local_maxima,
    orientations,
)
from probvision.localisation.features import _spread_out

GREY = to_grey(datasets.photo("coffee"))


@pytest.mark.parametrize("threshold", [7, 30])
def test_fast_finds_the_same_pixels_as_opencv(threshold):
    theirs = np.zeros(GREY.shape, dtype=bool)
    for point in cv2.FastFeatureDetector_create(threshold, False).detect(GREY):
        theirs[int(point.pt[1]), int(point.pt[0])] = True
    inner = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    candidates = fast_candidates(GREY, threshold)
    ours = np.zeros_like(theirs)
    ours.flat[candidates] = fast_scores(GREY, candidates, threshold) > 0
    assert (ours == theirs)[inner].all()
    assert theirs[inner].sum() > 500


def test_local_maxima_beat_their_neighbours():
    scores = np.pad(np.random.default_rng(0).permutation(600).reshape(20, 30) + 1, 1)
    expected = np.argwhere((scores == ndimage.maximum_filter(scores, 3)) & (scores > 0))
    candidates = np.uint32(np.flatnonzero(scores))
    found, peaks = local_maxima(candidates, np.uint16(scores.flat[candidates]), scores.shape)
    assert (peaks == scores[*expected.T]).all()
    assert found.tolist() == expected[:, ::-1].tolist()


def test_the_blur_is_binomial():
    weights = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]) / 256
    expected = ndimage.convolve(GREY.astype(float), weights)
    assert abs(blurred(GREY.copy()) - expected)[2:-2, 2:-2].max() <= 0.5


def test_harris_is_the_determinant_less_the_squared_trace():
    gradients = 2 * np.array(np.gradient(GREY.astype(float)))[:, 97:104, 247:254].reshape(2, -1)
    moments = gradients @ gradients.T
    expected = np.linalg.det(moments) - 0.04 * moments.trace() ** 2
    assert harris_scores(GREY, np.array([[250, 100]])) == pytest.approx([expected])


def test_orientation_points_along_the_gradient():
    y, x = np.indices((40, 60))
    ramp = np.uint8(150 + 1 * x - 3 * y)
    patches = cut_patches(ramp, np.array([[33, 18]]), PATCH)
    assert orientations(patches) == pytest.approx([np.arctan2(-3, 1)])


def test_spreading_gives_a_quiet_corner_of_the_picture_its_turn():
    crowd = np.random.default_rng(0).integers(50, size=(300, 2))
    points, strengths = np.vstack([crowd, [[900, 400]]]), np.append(np.linspace(10, 9, 300), 6)
    assert [900, 400] in _spread_out(points, strengths, 50, (500, 1000)).tolist()


def test_features_turn_and_shrink_with_the_picture():
    small = ndimage.zoom(ndimage.gaussian_filter(np.rot90(GREY), 0.7), 0.6, order=1)
    a, b = Orb(800)(GREY), Orb(800)(small)
    i, j = match(a, b).T
    expected = 0.6 * np.column_stack([a.points[i, 1], 599 - a.points[i, 0]])
    right = np.hypot(*(b.points[j] - expected).T) < 3
    assert 780 < len(a) <= 800
    assert right.sum() > 80
    assert right.mean() > 0.9
    turns = np.angle(np.exp(1j * (b.angles[j] - a.angles[i])))[right]
    assert np.median(turns) == pytest.approx(-np.pi / 2, abs=0.05)
    assert np.median((b.scales[j] / a.scales[i])[right]) == pytest.approx(0.6, abs=0.06)


def test_every_level_s_corners_are_given_in_the_picture_s_own_pixels():
    a = Orb(800)(GREY)
    b = Orb(800)(GREY[::-1, ::-1])
    i, j = match(a, b).T
    coarse = a.scales[i] > 1.9
    middles = (a.points[i] + b.points[j])[coarse] / 2
    assert np.median(middles, axis=0) == pytest.approx((a.size - 1) / 2, abs=0.01)


def test_the_threshold_follows_the_contrast():
    hazy = GREY // 8 + 150
    assert len(Orb(300)(hazy)) > 250
    assert len(Orb(300, threshold=20)(hazy)) < 100


def test_the_nearest_descriptor_and_its_rival_match_brute_force():
    a, b = Orb(150)(GREY), Orb(333)(GREY[20:, 50:] // 2)
    distances = np.bitwise_count(a.descriptors[:, None] ^ b.descriptors).sum(axis=2)
    nearest, ratios = nearest_and_ratio(a, b)
    assert (nearest == distances.argmin(axis=1)).all()
    gaps = abs(b.points[nearest, None] - b.points).sum(axis=2)
    rivals = np.where(gaps > 4 * (b.scales[nearest, None] + b.scales), distances, 257).min(axis=1)
    assert ratios == pytest.approx((distances.min(axis=1) + 1) / (rivals + 1))


def test_matches_pass_the_ratio_test_come_best_first_and_use_no_corner_twice():
    a = Orb(900)(GREY)
    b = Orb(200)(GREY[20:, 50:] // 2)
    nearest, ratios = nearest_and_ratio(a, b)
    for first, second in [(a, b), (b, a)]:
        i, j = match(first, second, ratio=1).T
        assert len(np.unique(first.points[i] // 4, axis=0)) == len(i)
        assert len(np.unique(second.points[j] // 4, axis=0)) == len(j)
    i, j = match(a, b, ratio=0.9).T
    assert (j == nearest[i]).all()
    assert (np.diff(ratios[i]) >= 0).all()
    assert 0.85 < ratios[i].max() < 0.9


def test_features_whose_arrays_differ_in_length_are_refused():
    features = Orb(50)(GREY)
    with pytest.raises(ValueError, match="need the shapes"):
        replace(features, scales=features.scales[:3])


@pytest.mark.parametrize("image", [np.zeros((300, 200)), GREY[:1, :1], GREY[:20], GREY[:32, :32]])
def test_a_blank_or_tiny_picture_has_no_features(image):
    assert len(Orb()(image)) == 0
    assert match(Orb()(image), Orb()(GREY)).shape == (0, 2)
