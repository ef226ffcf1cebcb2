"""Readers for the public sets that train the shipped models: see docs/public-sets.md."""

from pathlib import Path

import numpy as np

from probvision._support.arrays import Floats, Image, Mask
from probvision.image import to_grey, to_rgb
from probvision.io import image_files, read_annotated, read_image

MID_GREY = 127


def find_set(data: Path, name: str) -> Path:
    """Return a set's file or folder, or say what is missing.

    Parameters
    ----------
    data : Path
        The folder of public sets.
    name : str
        A path inside it.

    Returns
    -------
    Path
    """
    if not (data / name).exists():
        raise ValueError(f"{data / name} is missing; docs/public-sets.md gives the layout expected")
    return data / name


def pratheepan(data: Path) -> tuple[list[Image], list[Mask]]:
    """Return the Pratheepan photos and their skin masks.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    photos : list of (H, W, 3) uint8 arrays
    masks : list of (H, W) bool arrays
    """
    photos = image_files(find_set(data, "pratheepan/images"))
    masks = [find_set(data, f"pratheepan/masks/{photo.stem}.png") for photo in photos]
    return (
        [to_rgb(read_image(photo)) for photo in photos],
        [to_grey(read_image(mask)) > MID_GREY for mask in masks],
    )


def lfpw(data: Path) -> tuple[list[Image], Floats]:
    """Return the LFPW faces and their landmarks.

    People repeat in neighbouring files, so split this set into runs and not at random.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    images : list of I (H, W, 3) uint8 arrays
    shapes : (I, 68, 2) array
        The landmarks, as (x, y).
    """
    images, shapes = read_annotated(find_set(data, "lfpw-train"))
    return [to_rgb(image) for image in images], shapes


def face_crops(data: Path) -> Image:
    """Return Viola and Jones's faces.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    (I, 24, 24) uint8 array
    """
    with np.load(find_set(data, "face-crops/viola-jones-24.npz")) as crops:
        return crops["faces"]


def fddb_faces(data: Path) -> Image:
    """Return the training faces among the crops from FDDB.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    (I, 20, 20, 3) uint8 array
    """
    with np.load(find_set(data, "face-crops/fddb-20-colour.npz")) as crops:
        return crops["train_faces"]


def half_of(data: Path, name: str, half: int) -> list[Image]:
    """Return every second picture of a folder, in grey.

    Parameters
    ----------
    data : Path
        The folder of public sets.
    name : str
        A folder inside it.
    half : int
        0 to start with the first picture, and 1 with the second.

    Returns
    -------
    list of (H, W) uint8 arrays
    """
    return [to_grey(read_image(file)) for file in image_files(find_set(data, name))[half::2]]


def backgrounds(data: Path) -> list[Image]:
    """Return grey pictures that are meant to hold no faces.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    list of (H, W) uint8 arrays
    """
    return [to_grey(read_image(file)) for file in image_files(find_set(data, "backgrounds"))]
