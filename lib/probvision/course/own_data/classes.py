"""Notebook 04: read the reader's two folders of pictures."""

from pathlib import Path

import numpy as np

from probvision._support.arrays import Image
from probvision.course.datasets.patches import SIZE
from probvision.image import centre_crop, to_grey, to_rgb
from probvision.io import image_files, read_image


def read_two_classes(folder: str | Path, *, colour: bool = True) -> dict[str, Image]:
    """Read the central squares of the pictures in a folder's two subfolders.

    Parameters
    ----------
    folder : str or Path
        It has a subfolder for each class, with at least ten pictures.
    colour : bool
        Whether to keep colour. If either class has none, both are grey all the same.

    Returns
    -------
    dict of (N, 60, 60) or (N, 60, 60, 3) arrays
        By the subfolders' names.
    """
    if not Path(folder).expanduser().is_dir():
        raise ValueError(f"{folder} is not a folder; give one that has a subfolder for each class")
    inside = sorted(Path(folder).expanduser().iterdir())
    subfolders = [path for path in inside if path.is_dir() and path.name[0] not in "._"]
    if len(subfolders) != 2:
        raise ValueError(f"{folder} needs two subfolders, one a class, but has {len(subfolders)}")
    classes = {}
    for subfolder in subfolders:
        files = image_files(subfolder)
        if len(files) < 10:
            raise ValueError(f"{subfolder} has {len(files)} pictures, and needs at least 10")
        squares = [to_rgb(centre_crop(read_image(file), SIZE)) for file in files]
        if not np.ptp(squares, axis=0).any():
            raise ValueError(f"the central squares of the pictures in {subfolder} are all the same")
        classes[subfolder.name] = np.array(squares)
    if colour and all(np.ptp(images, axis=-1).any() for images in classes.values()):
        return classes
    return {name: np.array(list(map(to_grey, images))) for name, images in classes.items()}
