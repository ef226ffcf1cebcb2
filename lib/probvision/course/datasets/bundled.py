"""The small real data sets that come with the course.

Every call reads the files again and returns fresh arrays, so changing them is safe.
Sources, licences and credits are in the data folder's README.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from probvision._support.arrays import Floats, Mask
from probvision.course.workspace import installed_folder
from probvision.io import Table, read_frames, read_image, read_table

type Pixels = NDArray[np.uint8]

DATA = installed_folder() / "data"
FACE_SHAPE = (112, 92)


@dataclass(frozen=True, eq=False)
class Faces:
    """Grey faces, grouped by person. Split them by person, never by picture.

    Attributes
    ----------
    images : (N, 112, 92) uint8 array
    person : (N,) array
        Who each picture shows, counted from 0 within the set.
    """

    images: Pixels
    person: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class SkinPhoto:
    """A photograph with model-labelled skin. Train and score only where `known` is true.

    Attributes
    ----------
    image : (H, W, 3) uint8 array
    skin : (H, W) boolean array
        True on skin, and false wherever `known` is false.
    known : (H, W) boolean array
        False on a 2-pixel band along the outlines, and on ambiguous areas.
    """

    image: Pixels
    skin: Mask
    known: Mask

    @property
    def other(self) -> Mask:
        """True where the pixel is known not to be skin."""
        return self.known & ~self.skin

    def thinned(self, step: int) -> SkinPhoto:
        """Return the same photo with fewer pixels.

        Parameters
        ----------
        step : int
            One row and one column in every `step` is kept.

        Returns
        -------
        SkinPhoto
        """
        kept = np.s_[::step, ::step]
        return SkinPhoto(self.image[kept], self.skin[kept], self.known[kept])


@dataclass(frozen=True, eq=False)
class Ball:
    """A red ball that is thrown, bounces twice at the bottom edge, and leaves on the right.

    Attributes
    ----------
    frames : (T, 240, 320, 3) uint8 array
    box : (x, y, width, height)
        Round the ball in the first frame.
    centres : (T, 2) array
        Its (x, y), found by a program. NaN where the frame's edge cuts it off.
    """

    frames: Pixels
    box: tuple[int, int, int, int]
    centres: Floats


@dataclass(frozen=True, eq=False)
class Boxed:
    """A grey photograph with a box round each object.

    Attributes
    ----------
    image : (H, W) uint8 array
    boxes : (N, 4) array
        Each is (x, y, width, height).
    """

    image: Pixels
    boxes: Floats


def faces() -> Faces:
    """Load the ORL faces, from AT&T Laboratories Cambridge.

    Returns
    -------
    Faces
        398 pictures of 40 people.
    """
    return _read_people("faces")


def portraits() -> Faces:
    """Load the CSU ScrapShots: old portraits, framed like `faces()`.

    Returns
    -------
    Faces
        173 pictures of 30 other people, with the eyes at (x, y) = (28, 51.5) and (63, 51.5).
    """
    return _read_people("portraits")


def scenes() -> list[Pixels]:
    """Load 47 scenes without people.

    Returns
    -------
    list of (H, W, 3) uint8 arrays
        Each is 320 pixels on its long side.
    """
    return [_read(path, "RGB") for path in data_files("scenes", "*.webp")]


def photo_path(name: str) -> Path:
    """Find a bundled photo's PNG file.

    Parameters
    ----------
    name : str
        As for `photo`.

    Returns
    -------
    Path
    """
    paths = {path.stem: path for path in data_files("photos", "*.png")}
    if name not in paths:
        raise ValueError(f"There is no photo named {name!r}. Choose from: {', '.join(paths)}.")
    return paths[name]


def photo(name: str) -> Pixels:
    """Load a bundled photo.

    Parameters
    ----------
    name : str
        In colour: "astronaut", "cat", "coffee", "hand" or "hopper". In grey: "coins", or
        "horse", a black silhouette on white.

    Returns
    -------
    (H, W, 3) or (H, W) uint8 array

    Examples
    --------
    >>> photo("coffee").shape
    (400, 600, 3)
    """
    return read_image(photo_path(name))


def skin_photos() -> dict[str, SkinPhoto]:
    """Load three photos with their skin masks.

    Returns
    -------
    dict of SkinPhoto
        "astronaut", "hand" and "hopper", in that order.
    """
    labels = {path.stem: _read(path, "L") for path in data_files("skin", "*.png")}
    return {
        name: SkinPhoto(photo(name), skin=label == 255, known=label != 128)
        for name, label in labels.items()
    }


def ball_path() -> Path:
    """Find the video file of `ball()`.

    Returns
    -------
    Path
    """
    return data_files("ball", "*.avi")[0]


def ball() -> Ball:
    """Load a bouncing ball, filmed from a fixed camera by Benoît Markey (CC BY-SA 3.0).

    Returns
    -------
    Ball
        295 frames.
    """
    frames = list(read_frames(ball_path()))
    centres = np.loadtxt(data_files("ball", "*.csv")[0], delimiter=",", skiprows=1)
    return Ball(np.array(frames), (81, 120, 14, 14), centres)


def heart() -> Table:
    """Load the Cleveland Clinic's table of heart disease.

    Returns
    -------
    Table
        303 patients: 13 findings, with 6 gaps, and "disease" (no or yes).
    """
    return read_table(data_files("heart", "*.csv")[0])


def solvay() -> Boxed:
    """Load the photograph of the Solvay conference of 1927, by Benjamin Couprie.

    Returns
    -------
    Boxed
        Its 29 face boxes are model-labelled.
    """
    return _read_boxed("solvay")[0]


def crowns() -> list[Boxed]:
    """Load two aerial photos of forest, from DeepForest.

    Returns
    -------
    list of Boxed
        With 574 and 279 tree crowns.
    """
    return _read_boxed("crowns")


def pedestrians() -> list[Boxed]:
    """Load 11 frames of people walking past a fixed camera, from OpenCV's samples.

    Returns
    -------
    list of Boxed
        In order of time, each 512×384. Their boxes are model-labelled.
    """
    return _read_boxed("pedestrians")


def data_files(folder: str, pattern: str) -> list[Path]:
    """Find the bundled files whose names match a pattern.

    Parameters
    ----------
    folder : str
        Within the data folder.
    pattern : str
        Such as "*.png".

    Returns
    -------
    list of Path
        In order of name.
    """
    paths = sorted(path for path in (DATA / folder).glob(pattern) if not path.name.startswith("."))
    if not paths:
        raise FileNotFoundError(
            f"The bundled data is missing from {DATA / folder}. "
            "Reinstall probvision or, in a checkout, run `git restore data`."
        )
    return paths


def _read(path: Path, mode: str) -> Pixels:
    with Image.open(path) as image:
        return np.array(image.convert(mode))


def _read_boxed(folder: str) -> list[Boxed]:
    return [
        Boxed(_read(path, "L"), np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1))
        for path in data_files(folder, "*.webp")
    ]


def _read_people(folder: str) -> Faces:
    """Read one file per person, each a column of that person's pictures."""
    stacks = [_read(path, "L").reshape(-1, *FACE_SHAPE) for path in data_files(folder, "*.webp")]
    person = np.repeat(np.arange(len(stacks), dtype=np.int64), [len(stack) for stack in stacks])
    return Faces(np.concatenate(stacks), person)
