"""Face windows and background for training a small detector, and others for testing it."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Image
from probvision.course.datasets.bundled import faces, portraits, scenes
from probvision.course.datasets.detection_sets import face_picture
from probvision.course.datasets.landmark_sets import face_landmarks
from probvision.detection import jittered
from probvision.image import resize, to_grey

WINDOW = (24, 24)
COPIES = 3  # jittered windows of each face
TURN = 4  # the jitter's standard deviation, in degrees
TEST_EVERY = 4  # every fourth person and every fourth scene is held out
TILE = (320, 240)  # the width and height of a scene in the mosaic


@dataclass(frozen=True)
class DetectorExamples:
    """What a detector should accept, and what it should reject. The arrays are read-only.

    Attributes
    ----------
    faces : (I, 24, 24) uint8 array
        Face windows, each a little shifted, turned and scaled, and some mirrored.
    person : (I,) int array
        Whose face each is.
    background : (H, W) uint8 array
        A mosaic of scenes without people, each at full size and at half size.
    """

    faces: Image
    person: NDArray[Any]
    background: Image


@cache
def detector_examples() -> tuple[DetectorExamples, DetectorExamples]:
    """Split the faces, the portraits and the scenes, so that no person or scene is in both parts.

    Returns
    -------
    training : DetectorExamples
        53 people and 36 scenes.
    test : DetectorExamples
        17 people and 11 scenes.
    """
    windows, person = _face_windows()
    grey_scenes = np.array([_tile(scene) for scene in scenes()])
    is_test_face = person % TEST_EVERY == TEST_EVERY - 1
    is_test_scene = np.arange(len(grey_scenes)) % TEST_EVERY == TEST_EVERY - 1
    training = _examples(windows[~is_test_face], person[~is_test_face], grey_scenes[~is_test_scene])
    test = _examples(windows[is_test_face], person[is_test_face], grey_scenes[is_test_scene])
    return training, test


def _face_windows() -> tuple[Image, NDArray[Any]]:
    modern = faces()
    old = portraits()
    shapes = face_landmarks()
    pictures = list(map(face_picture, modern.images, shapes, strict=True))
    mean_shape = shapes.mean(axis=0)  # The portraits are already aligned with it.
    pictures += [face_picture(image, mean_shape) for image in old.images]
    person = np.concatenate([modern.person, old.person + modern.person.max() + 1])
    return jittered(pictures, WINDOW, COPIES, turn=TURN), np.repeat(person, COPIES)


def _tile(scene: Image) -> Image:
    """Put a scene beside two half-size copies, one mirrored and one upside down."""
    width, height = TILE
    full = resize(to_grey(scene), width, height)
    half = resize(full, width // 2, height // 2)
    return np.hstack([full, np.vstack([half[:, ::-1], half[::-1]])])


def _examples(windows: Image, person: NDArray[Any], tiles: Image) -> DetectorExamples:
    background = np.vstack(list(tiles))
    for array in (windows, person, background):
        array.setflags(write=False)  # Every caller shares them, the checks included.
    return DetectorExamples(windows, person, background)
