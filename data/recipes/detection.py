"""A group photo, and pictures with their pedestrians or tree crowns boxed."""

from itertools import islice
from pathlib import Path
from xml.etree import ElementTree as ET

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from recipes.ball import EXACT
from recipes.packages import DEEPFOREST, OPENCV_DOC, VISP, Packages
from recipes.pictures import save

SOLVAY = (
    "usr/share/visp-images-data/ViSP-images/Solvay/Solvay_conference_1927_Version2_1280x881.png"
)
FORESTS = ["2019_YELL_2_528000_4978000_image_crop2", "2019_YELL_2_541000_4977000_image_crop"]
REDUCTION = 2
STREET = "usr/share/doc/opencv-doc/examples/data/vtest.avi"
STREET_FRAMES = [0, 20, 180, 380, 400, 440, 470, 540, 600, 650, 670]  # where nobody overlaps
STREET_SIZE = (512, 384)


def solvay(packages: Packages, out: Path) -> None:
    """The Solvay conference of 1927, without the top and bottom. `solvay.csv` is not rebuilt."""
    save(Image.open(packages.deb(VISP) / SOLVAY).crop((0, 200, 1280, 680)), out / "solvay.webp")


def moving_boxes(change: NDArray[np.float64]) -> NDArray[np.int64]:
    """A box round each large patch that differs from the empty street."""
    solid = ndimage.binary_opening(np.abs(change).max(axis=2) > 40, np.ones((3, 3)))
    patches, _ = ndimage.label(ndimage.binary_closing(solid, np.ones((11, 3))))
    spans = ndimage.find_objects(patches)
    boxes = np.array([[x.start, y.start, x.stop - x.start, y.stop - y.start] for y, x in spans])
    return boxes[boxes[:, 2] * boxes[:, 3] > 400]


def pedestrians(packages: Packages, out: Path) -> None:
    """Frames from a fixed camera, grey and reduced, with a box round each person."""
    with av.open(packages.deb(OPENCV_DOC) / STREET) as container:
        tenths = [
            frame.to_ndarray(format="rgb24", interpolation=EXACT)
            for frame in islice(container.decode(video=0), 0, None, 10)
        ]
    street = np.median(tenths[::3], axis=0)
    for number in STREET_FRAMES:
        frame = tenths[number // 10]
        grey = Image.fromarray(frame).convert("L")
        save(grey.resize(STREET_SIZE, Image.Resampling.BOX), out / f"{number:03}.webp")
        boxes = moving_boxes(frame - street) * STREET_SIZE[0] / grey.width
        header = "x,y,width,height"
        np.savetxt(out / f"{number:03}.csv", boxes, "%.1f", ",", header=header, comments="")


def crowns(packages: Packages, out: Path) -> None:
    """Each photo in grey and reduced, and its boxes in the reduced photo's pixels."""
    source = packages.wheel(DEEPFOREST) / "deepforest/data"
    for number, name in enumerate(FORESTS):
        photo = Image.open(source / f"{name}.png").convert("L")
        save(photo.reduce(REDUCTION), out / f"{number}.webp")
        marks = ET.parse(source / f"{name}.xml").iter("bndbox")
        sides = [[box.findtext(side) for side in ("xmin", "ymin", "xmax", "ymax")] for box in marks]
        first, last = np.hsplit(np.array(sides, dtype=float) / REDUCTION, 2)
        boxes, header = np.hstack([first, last - first]), "x,y,width,height"
        np.savetxt(out / f"{number}.csv", boxes, "%g", ",", header=header, comments="")
