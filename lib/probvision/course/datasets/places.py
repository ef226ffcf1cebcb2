"""A real map, and a real pair of views of one wall."""

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision.course.datasets import DATA
from probvision.image import to_grey
from probvision.io import read_image
from probvision.localisation import Tile, read_tiles

MAP_TABLE = DATA / "places/las-vegas.csv"


def las_vegas() -> Tile:
    """Load a grey satellite picture of a suburb.

    Returns
    -------
    Tile
        1300×1300 pixels, which are square in degrees, not in metres.
    """
    (tile,) = read_tiles(MAP_TABLE)
    return tile


def graffiti() -> tuple[Image, Image, Floats]:
    """Load two grey photos of a painted wall, taken from different angles.

    Returns
    -------
    first, second : (640, 800) arrays of uint8
    homography : (3, 3) array
        From the first's pixels to the second's.
    """
    first = to_grey(read_image(DATA / "places/graf1.webp"))
    second = to_grey(read_image(DATA / "places/graf3.webp"))
    return first, second, np.loadtxt(DATA / "places/graf1-to-3.csv", delimiter=",")
