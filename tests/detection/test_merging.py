import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probvision.detection import Detections, merge


def test_merging_averages_clusters_and_drops_covered_boxes():
    boxes = [[100, 20, 40, 30], [104, 22, 40, 30], [110, 25, 12, 9], [10, 90, 40, 30]]
    found = merge(Detections(np.array(boxes, dtype=float), np.array([3.0, 1, 2, 5])))
    assert found.boxes.tolist() == [[10, 90, 40, 30], [101, 20.5, 40, 30]]
    assert found.scores.tolist() == [5, 4]


@pytest.mark.parametrize(
    "far", [[86, 50, 24, 10], [100, 36, 10, 24], [105.8, 50, 4.2, 10], [100, 55.8, 10, 4.2]]
)
def test_a_cluster_reaches_the_furthest_windows_whose_iou_is_enough(far):
    found = merge(Detections(np.array([[100, 50, 10, 10], far]), np.array([99, 1])))
    assert found.scores.tolist() == [100]


def shared_area(box, others):
    x, y, width, height = others.T
    across = np.minimum(x + width, box[0] + box[2]) - np.maximum(x, box[0])
    down = np.minimum(y + height, box[1] + box[3]) - np.maximum(y, box[1])
    return np.maximum(across, 0) * np.maximum(down, 0)


def merged_slowly(boxes, scores):
    """Compare each window with all the others, and each detection with all the better ones."""
    free, found, kept = np.ones(len(boxes), bool), [], []
    areas = boxes[:, 2] * boxes[:, 3]
    for best in np.argsort(-scores):
        if free[best]:
            box = boxes[best]
            for _ in range(3):
                shared = shared_area(box, boxes)
                cluster = free & (shared > 0.4 * (box[2] * box[3] + areas - shared))
                cluster[best] = True
                box = scores[cluster] @ boxes[cluster] / scores[cluster].sum()
            free &= ~cluster
            found.append((scores[cluster].sum(), box))
    for _, box in sorted(found, key=lambda pair: -pair[0]):
        better = np.reshape(kept, (-1, 4))
        smaller = np.minimum(better[:, 2] * better[:, 3], box[2] * box[3])
        if (shared_area(box, better) <= 0.55 * smaller).all():
            kept.append(box)
    return np.array(kept)


@pytest.mark.parametrize("seed", range(4))
def test_merging_a_crowd_misses_no_neighbour(seed):
    rng = np.random.default_rng(seed)
    sizes = np.exp(rng.uniform(2, 4.5, (900, 1))) * [1, 0.7]
    boxes, scores = np.c_[rng.uniform(0, (500, 200), (900, 2)), sizes], rng.uniform(1, 9, 900)
    assert merge(Detections(boxes, scores)).boxes == pytest.approx(merged_slowly(boxes, scores))


@given(st.lists(st.tuples(*[st.integers(1, 30)] * 4), min_size=1, max_size=25), st.integers(0, 99))
def test_boxes_of_any_shape_are_merged_as_by_brute_force(whole_boxes, seed):
    rng = np.random.default_rng(seed)
    boxes = whole_boxes + rng.random((len(whole_boxes), 4))
    scores = rng.uniform(1, 9, len(boxes))
    assert merge(Detections(boxes, scores)).boxes == pytest.approx(merged_slowly(boxes, scores))


@pytest.mark.parametrize(
    ("boxes", "scores", "message"),
    [
        ([[0, 0, 5]], [1], "boxes need"),
        ([[0, np.nan, 5, 5]], [1], "NaN"),
        ([[0, 0, 5, 5]], [0], "positive"),
        (np.ones((200_001, 4)), np.ones(200_001), "limited to 200,000"),
    ],
)
def test_windows_that_cannot_be_merged_are_refused(boxes, scores, message):
    with pytest.raises(ValueError, match=message):
        merge(Detections(np.array(boxes), np.array(scores)))
