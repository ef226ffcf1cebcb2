import hashlib

import numpy as np
import pytest

from probvision.course import datasets
from probvision.course.datasets import landmark_sets


def test_face_landmarks_lie_on_their_own_faces():
    shapes, images = landmark_sets.face_landmarks(), datasets.faces().images
    assert shapes.shape == (398, 68, 2)
    left, right = shapes[:, 36:42].mean(axis=1), shapes[:, 42:48].mean(axis=1)
    np.testing.assert_allclose([left.mean(0), right.mean(0)], [[28, 51.5], [63, 51.5]], atol=2)
    x, y = np.rint(left).astype(int).T
    own, others = (images[np.roll(np.arange(398), shift), y, x].mean() for shift in (0, 1))
    assert own < others - 25
    assert set().union(*landmark_sets.FACE_OUTLINES) == set(range(68))


@pytest.mark.parametrize(
    ("load", "shape", "label", "counts"),
    [
        (landmark_sets.apes, (167, 8, 2), "sex", [80, 87]),
        (landmark_sets.apes, (167, 8, 2), "species", [54, 59, 54]),
        (landmark_sets.brains, (58, 24, 3), "handed", [15, 43]),
        (landmark_sets.mice, (76, 60, 2), "group", [30, 23, 23]),
        (landmark_sets.wings, (127, 18, 2), "genus", [57, 11, 7, 25, 2, 3, 1, 12, 1, 4, 4]),
    ],
)
def test_sets_have_the_sizes_that_their_sources_give(load, shape, label, counts):
    landmarks = load()
    assert landmarks.shapes.shape == shape
    assert np.isfinite(landmarks.shapes).all()
    assert np.unique_counts(landmarks.labels[label]).counts.tolist() == counts
    assert all(max(outline) < shape[1] for outline in landmarks.outlines)


def test_numbers_are_those_that_the_notebooks_were_run_on():
    sets = landmark_sets.apes, landmark_sets.brains, landmark_sets.mice, landmark_sets.wings
    arrays = [landmark_sets.face_landmarks(), *(load().shapes for load in sets)]
    numbers = b"".join(array.tobytes() for array in arrays)
    assert hashlib.sha256(numbers).hexdigest()[:16] == "562001bace7adc8a"
