import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_curve

from probvision.course import datasets
from probvision.detection import (
    Cascade,
    Detections,
    Recipe,
    average_precision,
    fitting,
    precision_recall,
)
from probvision.detection.training import _Background, _disguised
from probvision.image import crop, resize

QUICK = Recipe(sizes=(4, 8, 16, 24), negatives=600, features=250, passes=2, leniency=0.15)
COINS = datasets.photo("coins")
FRAMES = datasets.pedestrians()


@pytest.fixture(scope="module")
def walkers():
    """Trained on frames at twice their size, so that the scan has to shrink them."""
    images = [resize(frame.image, 1024, 768) for frame in FRAMES[:6]]
    return Cascade.fit(images, [2 * frame.boxes for frame in FRAMES[:6]], recipe=QUICK)


@pytest.mark.parametrize("zoom", [1, 2])
def test_later_pedestrians_are_found_at_either_size(walkers, zoom):
    later = FRAMES[6:9]
    images = [resize(frame.image, 512 * zoom, 384 * zoom) for frame in later]
    found = [walkers.detect(image, least_score=0) for image in images]
    assert average_precision(found, [zoom * frame.boxes for frame in later]) > 0.6
    assert 8 <= sum(len(some.above(walkers.least_score)) for some in found) <= 20  # of 16


def test_a_fitted_cascade_is_saved_whole(walkers, tmp_path):
    walkers.save(tmp_path / "walkers.npz")
    loaded = Cascade.load(tmp_path / "walkers.npz")
    assert (loaded.report, loaded.framing) == (walkers.report, walkers.framing)
    found = walkers.detect(FRAMES[9].image)
    assert len(found) > 0
    np.testing.assert_array_equal(loaded.detect(FRAMES[9].image).boxes, found.boxes)


def test_whole_crops_get_no_margin_and_keep_their_shape():
    crops = fitting.as_examples([COINS[:40, :100]] * 4, [[[0, 0, 100, 40]]] * 4)
    (width, height), framing = fitting.choose_window(crops)
    assert framing.margin == 0
    assert width / height == pytest.approx(2.5, abs=0.1)


@pytest.mark.filterwarnings("ignore:Training stopped")
def test_stopping_early_is_explained():
    picture = np.random.default_rng(0).uniform(0, 0.3, (40, 200))
    squares = [(x, 10, 16, 16) for x in range(10, 180, 30)]
    for square in squares:
        crop(picture, square)[:] += 0.7
    recipe = Recipe(sizes=[16] * 6, negatives=2000, features=100, passes=1)
    with pytest.warns(UserWarning, match="stopped after . of 6 stages: fewer than 40"):
        cascade = Cascade.fit([picture], [squares], recipe=recipe)
    assert "add pictures without the object" in str(cascade.report)


@pytest.mark.parametrize("counts", [[20], [1, 1, 1, 1], [19, 1], [7, 0, 6, 0, 0, 0, 7]])
def test_no_pixel_or_box_is_both_held_out_and_trained_on(counts):
    boxes = [[[12 * index, 5, 10, 30] for index in range(count)] for count in counts]
    examples = fitting.as_examples([COINS] * len(counts), boxes)
    parts = fitting.hold_out(examples, np.random.default_rng(0))
    training, held_out = (sum(len(example.boxes) for example in part) for part in parts)
    assert training + held_out == sum(counts)
    assert 0 < held_out < training
    assert sum(grey.size for part in parts for grey, _ in part) == len(counts) * COINS.size


def test_a_disguise_moves_the_boxes_with_the_picture():
    grey = np.zeros((90, 140), np.uint8)
    grey[10:30, 70:120] = 255
    for seed in range(16):
        background = _Background(grey, np.array([[70.0, 10, 50, 20]]))
        moved, (box,) = _disguised(background, 8, 0.3, np.random.default_rng(seed))
        assert crop(moved, box).mean() > 230


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ([[0, 0, 20, 20]] * 5, "images has 1 entries and boxes has 5"),
        ([[[0, 0, 20, 20]]], "4 boxes or more"),
        ([[0, 0, 20, 20]], r"must be \(N, 4\)"),
        ([[[0, 0, -20, 20]]], "not above 0"),
        ([[[900, 0, 20, 20]]], "mostly outside"),
        ([[[0.1, 0.2, 0.3, 0.3]] * 5], "not shares"),
        ([[[0, 0, 20, 20]] * 5], "on one spot"),
    ],
)
def test_bad_boxes_are_named(boxes, message):
    with pytest.raises(ValueError, match=message):
        Cascade.fit([COINS], boxes)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 6), st.booleans()), max_size=12))
def test_the_curve_is_scikit_learn_s_with_one_more_object_missed(outcomes):
    scores, right = np.array([*outcomes, (3, True)]).T
    truth = [[4, 7, 20, 30]]
    found = [
        Detections(np.array([[5 if hit else 16, 7, 20, 30]]), np.array([score]))
        for score, hit in zip(scores, right, strict=True)
    ]
    found.append(Detections(np.zeros((0, 4)), np.zeros(0)))
    boxes = [truth if hit else [] for hit in [*right, True]]
    precision, recall, _ = precision_recall_curve(right, scores)
    recall *= right.sum() / (right.sum() + 1)
    curve = precision_recall(found, boxes)
    np.testing.assert_allclose(curve.precision, precision[-2::-1])
    np.testing.assert_allclose(curve.recall, recall[-2::-1])
    levels = np.arange(1, right.sum() + 1) / (right.sum() + 1)
    area = sum(precision[recall > level - 1e-9].max() for level in levels) / (right.sum() + 1)
    assert curve.average_precision == pytest.approx(area)
