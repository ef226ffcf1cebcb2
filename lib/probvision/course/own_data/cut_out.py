"""Notebook 15: cut the reader's object out quickly on a small copy, and save it at full size."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
from numpy.typing import NDArray

from probvision._support.arrays import Image, Mask
from probvision.course.own_data.results import announce, unused
from probvision.course.pickers.strokes import Stroke
from probvision.image import shrink, to_rgb
from probvision.io import read_image
from probvision.segmentation import refine_edge, save_cut_out

LONGEST_SIDE = 480  # pixels of the small copy
SURROUNDINGS = 0.12  # on each side of the box, as a share of its mean side


class CloseUp:
    """A small copy of the part of a photo that lies round a box.

    Parameters
    ----------
    photo : Path
        The picture's file.
    box : (x, y, width, height)
        In the photo's pixels.
    strokes : list of Stroke
        Likewise.

    Attributes
    ----------
    image, box, strokes : arrays
        The arguments of `grab_cut`, for the small copy.
    """

    def __init__(self, photo: Path, box: Sequence[float], strokes: Sequence[Stroke]) -> None:
        stamp = photo.stat().st_mtime_ns
        self._photo = _read(photo, stamp)
        self._drawn = strokes
        corner = np.array(box[:2])
        held = [corner, corner + box[2:]]
        held += [np.array(point) for one in strokes if one.label > 0 for point in one.points]
        margin = SURROUNDINGS * np.sqrt(np.ptp(held, axis=0).prod())
        size = self._photo.shape[1::-1]
        self._first = np.floor(np.min(held, axis=0) - margin).clip(0, size).astype(int)
        self._last = np.ceil(np.max(held, axis=0) + margin).clip(0, size).astype(int)

        self.image = _reduced(photo, stamp, *self._first.tolist(), *self._last.tolist())
        scale = np.divide(self.image.shape[1::-1], self._last - self._first)
        self.box = np.append((corner - self._first) * scale, box[2:] * scale)
        self.strokes = self._paint(self.image.shape[:2])

    def save(self, mask: Mask, path: str | Path) -> None:
        """Save the object as a PNG of the whole photo's size, under a name that is still free.

        Parameters
        ----------
        mask : bool array
            The object in the small copy.
        path : str or Path
            The name wanted. ".png" is added if it is missing.
        """
        left, top = self._first
        right, bottom = self._last
        part = refine_edge(self._photo[top:bottom, left:right], mask)
        strokes = self._paint(part.shape)
        whole = np.zeros(self._photo.shape[:2], dtype=bool)
        whole[top:bottom, left:right] = np.where(strokes == 0, part, strokes > 0)
        is_png = str(path).lower().endswith(".png")
        (free,) = unused(Path(path if is_png else f"{path}.png"))
        save_cut_out(free, self._photo, whole)
        announce(free)

    def _paint(self, shape: tuple[int, ...]) -> NDArray[np.int8]:
        """Paint the strokes on the close-up at any size, later ones over earlier ones."""
        scale = np.divide(shape[::-1], self._last - self._first)
        canvas = PIL.Image.new("I", (shape[1], shape[0]))
        pen = PIL.ImageDraw.Draw(canvas)
        for stroke in self._drawn:
            points = ((stroke.points - self._first) * scale).tolist()
            width = max(round(stroke.width * scale.mean()), 1)
            pen.line(points, stroke.label, width)
            for point in points:
                pen.circle(point, width / 2, stroke.label)
        return np.asarray(canvas).astype(np.int8)


@lru_cache(maxsize=1)
def _read(photo: Path, _stamp: int) -> Image:
    return to_rgb(read_image(photo))


@lru_cache(maxsize=1)
def _reduced(photo: Path, stamp: int, left: int, top: int, right: int, bottom: int) -> Image:
    return shrink(_read(photo, stamp)[top:bottom, left:right], LONGEST_SIDE)
