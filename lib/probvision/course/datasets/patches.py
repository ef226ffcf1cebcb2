"""The small square patches that notebooks 03 and 04 classify."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Image, Mask
from probvision.course import datasets
from probvision.image import crop, random_crops, resize, to_grey

SIZE = 60
FACE_BOX = (6, 26, 80, 80)  # from brow to chin, in the frame of the bundled faces
PER_SCENE = 10


@dataclass(frozen=True, eq=False)
class LabelledPatches:
    """Grey patches of faces and of clutter.

    Attributes
    ----------
    images : (I, 60, 60) uint8 array
    is_face : (I,) boolean array
    source : (I,) array
        A number for the person or scene that each came from.
    """

    images: Image
    is_face: Mask
    source: NDArray[np.int64]


def face_patches() -> tuple[LabelledPatches, LabelledPatches, LabelledPatches]:
    """Cut patches of faces and clutter. No person and no scene is in both training and test.

    Returns
    -------
    train, test : LabelledPatches
    old_test : LabelledPatches
        The test set's clutter, with the old portraits as its faces.
    """
    faces = datasets.faces()
    portraits = datasets.portraits()
    rng = np.random.default_rng(0)
    clutter = [random_crops(to_grey(scene), PER_SCENE, SIZE, rng) for scene in datasets.scenes()]
    even = faces.person % 2 == 0
    return (
        _patches(faces.images[even], faces.person[even], clutter[::2]),
        _patches(faces.images[~even], faces.person[~even], clutter[1::2]),
        _patches(portraits.images, portraits.person, clutter[1::2]),
    )


def _patches(faces: Image, person: NDArray[np.int64], clutter: list[Image]) -> LabelledPatches:
    crops = np.array([resize(crop(face, FACE_BOX), SIZE, SIZE) for face in faces])
    scene = person.max() + 1 + np.arange(len(clutter)).repeat(PER_SCENE)
    is_face = np.arange(len(person) + len(scene)) < len(person)
    return LabelledPatches(np.vstack([crops, *clutter]), is_face, np.append(person, scene))
