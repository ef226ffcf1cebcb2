from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from probvision.course import datasets
from probvision.detection import Cascade, Network, cut_out, descend, integral_image
from probvision.detection.cascade import PRETRAINED
from probvision.geometry import iou
from probvision.image import resize

LAYERS = [(3, 2, 4), (2, 2, 5), (2, 1, 1)]  # The strides leave a row and a column unused.
WINDOWS = np.random.default_rng(1).integers(30, 200, (6, 12, 12)).astype(np.uint8)
LABELS = np.array([True, False, False, True, False, False])
NETWORK = Network.random(12, LAYERS)
NETWORK = replace(NETWORK, biases=tuple(filters[0, 0, 0] for filters in NETWORK.filters))


def slow_log_odds(weights, window):
    maps = ((window - window.mean()) / np.sqrt(window.var() + 36))[..., None]
    for filters, biases, stride in zip(weights[:3], weights[3:], NETWORK.strides, strict=True):
        each = [
            signal.correlate(maps, one, "valid", "direct") for one in np.moveaxis(filters, 3, 0)
        ]
        responses = np.dstack(each)[::stride, ::stride] + biases
        maps = np.maximum(responses, 0)
    return responses.item()


def slow_loss(weights):
    log_odds = np.array([slow_log_odds(weights, window) for window in WINDOWS])
    return np.logaddexp(0, np.where(LABELS, -log_odds, log_odds)).mean()


def test_the_layers_agree_with_scipy_s_correlation():
    expected = [slow_log_odds([*NETWORK.filters, *NETWORK.biases], window) for window in WINDOWS]
    assert NETWORK.log_odds(WINDOWS) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("k", range(6))
def test_backpropagation_agrees_with_a_finite_difference(k):
    weights = [array.astype(float) for array in (*NETWORK.filters, *NETWORK.biases)]
    direction = np.random.default_rng(k).normal(size=weights[k].shape)
    before = slow_loss(weights)
    weights[k] += 1e-7 * direction
    slope = np.sum(NETWORK.gradients(WINDOWS, LABELS)[k] * direction)
    assert slope == pytest.approx((slow_loss(weights) - before) / 1e-7, rel=1e-3)


def test_descent_learns_the_labels():
    *_, last = descend(NETWORK, repeat((WINDOWS, LABELS)), 300)
    assert np.array_equal(last.log_odds(WINDOWS) > 0, LABELS)
    assert not np.array_equal(NETWORK.log_odds(WINDOWS) > 0, LABELS)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 8), st.integers(0, 3), st.integers(1, 22), st.integers(1, 16))
def test_each_pixel_of_a_cut_out_is_the_mean_of_what_it_covers(x, y, width, height):
    picture = np.random.default_rng(0).integers(256, size=(19, 30)).astype(np.uint8)
    fine = np.kron(picture[y : y + height, x : x + width], np.ones((3, 3)))
    expected = fine.reshape(3, height, 3, width).mean(axis=(1, 3))
    window = cut_out(integral_image(picture), [[x, y, width, height]], 3)[0]
    assert window == pytest.approx(expected, abs=0.501)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strides": [2, 2, 1, 1, 0]}, "stride from 1"),
        ({"side": 40}, "one number"),
        ({"side": 10**6}, "values a window"),
        ({"biases_1": np.zeros(3)}, "must suit"),
    ],
)
def test_a_damaged_network_is_refused(change, message, tmp_path):
    with np.load(PRETRAINED) as arrays:
        np.savez(tmp_path / "bad.npz", **{**arrays, **change})
    with pytest.raises(ValueError, match=message):
        Cascade.load(tmp_path / "bad.npz")


def test_an_enlarged_group_gives_its_faces_and_nothing_else():
    solvay = datasets.solvay()
    part = solvay.image[190:340, 420:720]
    found = Cascade.pretrained().detect(resize(part, 1200, 600))
    truths = 4 * (solvay.boxes - [420, 190, 0, 0])
    is_whole = ((truths[:, :2] >= 0) & (truths[:, :2] + truths[:, 2:] <= [1200, 600])).all(axis=1)
    overlaps = iou(found.boxes[:, None], truths)
    assert is_whole.sum() >= 2
    assert (overlaps.max(axis=1) > 0.4).all()
    assert (overlaps.max(axis=0)[is_whole] > 0.4).all()


def test_the_same_face_scores_less_where_there_are_more_places_to_look():
    cascade = Cascade.pretrained()
    face = np.pad(datasets.portraits().images[0], 10, "edge")
    alone = cascade.detect(face).scores[0]
    assert 0 < cascade.detect(np.pad(face, [(0, 500), (0, 500)])).scores[0] < alone - 1
