"""Project 1's three trials. Each is the arguments of a student's function, and the hidden truth."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Image, Mask
from probvision.course import datasets

RADIUS = 6  # px: a disc that lies inside the ball
STRIDE = 3  # the clip is in slow motion
LAST_FRAME = 230  # soon after it, the ball drops out of view
DECOY = (285, 40)  # (x, y), far from the ball's path

# A check draws a new trial every time, but need not decode the pictures again.
_ball = cache(datasets.ball)
_face_patches = cache(datasets.face_patches)
_scenes = cache(datasets.scenes)
_skin_photos = cache(datasets.skin_photos)


def face_trial(
    rng: np.random.Generator,
) -> tuple[tuple[Floats, Mask, NDArray[np.int64], Floats], Mask]:
    """Split faces and clutter so that no person or scene is on both sides.

    Parameters
    ----------
    rng : Generator
        Shuffles the new patches.

    Returns
    -------
    arguments : (patches, is_face, source, new_patches)
        Patches are (20, 20), in grey levels. `source` numbers each one's person or scene. Nearly
        half of the new faces are old portraits, unlike any in training.
    truth : (J,) boolean array
        Which new patches are faces.
    """
    train, test, old = _face_patches()
    new = np.vstack([test.images, old.images[old.is_face]])
    truth = np.append(test.is_face, old.is_face[old.is_face])
    order = rng.permutation(len(new))
    training = (_thumbnails(train.images), train.is_face.copy(), train.source.copy())
    return (*training, _thumbnails(new[order])), truth[order]


def _thumbnails(patches: Image) -> Floats:
    return patches.reshape(-1, 20, 3, 20, 3).mean(axis=(2, 4))


def skin_trial(name: str, rng: np.random.Generator) -> tuple[tuple[Floats, Floats, Floats], Mask]:
    """Hold out one photograph, and draw training colours from the other two and from the scenes.

    Parameters
    ----------
    name : str
        The one to hold out: "astronaut", "hand" or "hopper".
    rng : Generator
        Draws and shuffles the pixels.

    Returns
    -------
    arguments : (skin, other, new_colours)
        Rows of RGB levels from 0 to 255, as floats: 2,000 of skin and about 4,000 of other things
        to learn from, and 8,000 from the held-out photograph.
    truth : (8000,) boolean array
        Which new colours are skin. Half are.
    """
    held = _skin_photos()[name]
    seen = [photo for photo in _skin_photos().values() if photo is not held]
    skin = _draw([photo.image[photo.skin] for photo in seen], 1000, rng)
    beside_skin = _draw([photo.image[photo.other] for photo in seen], 1000, rng)
    scenery = _draw(_scenes(), 42, rng)
    new = _draw([held.image[held.skin], held.image[held.other]], 4000, rng)
    order = rng.permutation(len(new))
    other = np.vstack([beside_skin, scenery])
    return (rng.permutation(skin), rng.permutation(other), new[order]), order < len(new) // 2


def _draw(pictures: list[Image], each: int, rng: np.random.Generator) -> Floats:
    return np.vstack([rng.choice(pixels.reshape(-1, 3), each) for pixels in pictures]).astype(float)


def ball_trial(rng: np.random.Generator) -> tuple[tuple[Image, Floats, int], Floats]:
    """Disguise the clip of the ball, so that nothing about it can be typed into a tracker.

    It starts at a random frame, its colour channels are rotated, and it may be mirrored. From its
    second frame on, a decoy stands in a top corner: a copy of the ball, twice the size.

    Parameters
    ----------
    rng : Generator
        Chooses the disguise.

    Returns
    -------
    arguments : (frames, centre, radius)
        The (F, 240, 320, 3) uint8 frames, and a disc inside the ball in the first of them.
    truth : (F, 2) array
        The ball's (x, y) in each frame, or NaN where the frame's edge cuts it off.
    """
    kept = np.s_[rng.integers(10, 60) : LAST_FRAME : STRIDE]
    frames = _ball().frames[kept][..., np.roll([0, 1, 2], rng.integers(3))]
    truth = _ball().centres[kept].copy()
    x, y = np.rint(truth[0]).astype(int)
    ball = frames[0][_square(x, y, RADIUS + 2)]
    frames[1:, *_square(*DECOY, len(ball))] = ball.repeat(2, axis=0).repeat(2, axis=1)
    if rng.random() < 0.5:
        frames = frames[:, :, ::-1]
        truth[:, 0] = frames.shape[2] - 1 - truth[:, 0]
    return (np.ascontiguousarray(frames), truth[0].copy(), RADIUS), truth


def _square(x: int, y: int, reach: int) -> tuple[slice, slice]:
    return np.s_[y - reach : y + reach, x - reach : x + reach]
