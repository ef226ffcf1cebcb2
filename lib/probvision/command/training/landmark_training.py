"""Training the model of face landmarks that comes with the course, from the public sets."""

from pathlib import Path

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision.command.training import public_sets
from probvision.geometry import procrustes
from probvision.image import as_uint8, resize, to_grey
from probvision.shape import ActiveShapeModel, Regressors
from probvision.shape.active import PRETRAINED

TRAIN = slice(700)  # of LFPW's faces
TEST = slice(705, None)  # the gap keeps a person from being on both sides
PITCHES = (0.45, 0.25, 0.14, 0.085)  # in radii
UNUSUAL = 0.12  # the share of the shapes, mostly turned heads, that count three times
SMALL_EVERY = 5  # one face in so many is also learned at a third of its size

# The landmark that each one becomes in a mirror.
MIRRORED = [
    *range(16, -1, -1),  # jaw
    *range(26, 16, -1),  # brows
    *(27, 28, 29, 30, 35, 34, 33, 32, 31),  # nose
    *(45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40),  # eyes
    *(54, 53, 52, 51, 50, 49, 48, 59, 58, 57, 56, 55),  # outside of the lips
    *(64, 63, 62, 61, 60, 67, 66, 65),  # inside
]


def train_landmarks(data: Path, out: Path | None = None) -> Path:
    """Train the model that `ActiveShapeModel.pretrained` returns, and save it.

    Parameters
    ----------
    data : Path
        The folder of public sets.
    out : Path, optional
        Where to save the model. By default, over the one that comes with the course.

    Returns
    -------
    Path
        The file written.
    """
    images, shapes = public_sets.lfpw(data)
    images, shapes = more_examples(images[TRAIN], shapes[TRAIN])
    model = ActiveShapeModel.fit(images, shapes, experts=Regressors.fit, pitches=PITCHES)
    path = out or PRETRAINED
    model.save(path)
    return path


def more_examples(images: list[Image], shapes: Floats) -> tuple[list[Image], Floats]:
    """Repeat the unusual faces, add small copies of some, and then mirror them all.

    Parameters
    ----------
    images : list of I pictures
        Grey or colour.
    shapes : (I, 68, 2) array
        Their landmarks, in pixels.

    Returns
    -------
    images, shapes
        More of each. The pictures are grey.
    """
    aligned = procrustes(shapes)
    distances = np.linalg.norm(aligned - aligned.mean(axis=0), axis=(1, 2))
    unusual = distances > np.quantile(distances, 1 - UNUSUAL)

    examples = []
    for i, (image, shape) in enumerate(zip(images, shapes, strict=True)):
        grey = as_uint8(to_grey(image))
        examples += [(grey, shape)] * (3 if unusual[i] else 1)
        if i % SMALL_EVERY == 0:
            height, width = grey.shape
            small = resize(grey, width // 3, height // 3)
            factors = (width // 3 / width, height // 3 / height)
            examples.append((small, (shape + 0.5) * factors - 0.5))

    for grey, shape in examples.copy():
        reflected = shape * (-1, 1) + (grey.shape[1] - 1, 0)
        examples.append((np.fliplr(grey).copy(), reflected[MIRRORED]))
    return [grey for grey, _ in examples], np.array([shape for _, shape in examples])
