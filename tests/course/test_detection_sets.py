import hashlib

import numpy as np

from probvision.course import datasets
from probvision.course.datasets.detection_sets import are_right
from probvision.detection import Detections


def test_the_boxed_photos_are_those_that_the_notebook_was_run_on():
    photos = [datasets.solvay(), *datasets.crowns()]
    assert [len(photo.boxes) for photo in photos] == [29, 574, 279]
    for photo in photos:
        assert (photo.boxes >= 0).all()
        assert (photo.boxes[:, :2] + photo.boxes[:, 2:] <= photo.image.shape[::-1]).all()
    content = b"".join(photo.image.tobytes() + photo.boxes.tobytes() for photo in photos)
    assert hashlib.sha256(content).hexdigest()[:16] == "e5c15650587e5aa5"


def test_a_true_box_is_claimed_once_and_only_by_a_close_detection():
    truths = np.array([[0.0, 0, 10, 20], [50, 5, 10, 10]])
    boxes = np.array([[2.0, 0, 10, 20], [0, 0, 10, 20], [55, 5, 10, 10], [51, 5, 10, 10]])
    found = Detections(boxes, np.array([4.0, 3, 2, 1]))
    assert are_right(found, truths).tolist() == [True, False, False, True]
