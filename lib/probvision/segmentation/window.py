"""The part of a photo that GrabCut searches: the box and a ring round it, reduced."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Image, Mask, as_box, as_unmasked
from probvision.image import as_uint8, lab
from probvision.segmentation.settings import SETTINGS

type Place = tuple[slice, slice]  # rows and columns
type Strokes = NDArray[np.int8]  # 1 is object, -1 is background, and 0 is unmarked

LEAST_SIDE = 3  # pixels: a box's rim, and something inside it


@dataclass(frozen=True, eq=False)
class Window:
    """A reduced copy of a box and its surroundings, and where it came from.

    Parameters
    ----------
    photo : (H, W) or (H, W, 3) uint8 array
        The whole photo.
    photo_strokes : (H, W) int8 array
        The strokes on it.
    box, place : (slice, slice)
        The photo's rows and columns in the box, and in the window.
    colours : (h, w, 3) uint8 array
        The reduced window, in RGB.
    """

    photo: Image
    photo_strokes: Strokes
    box: Place
    place: Place
    colours: Image

    @classmethod
    def of(cls, image: Image, box: ArrayLike, strokes: ArrayLike | None) -> Self:
        """Check GrabCut's arguments, and cut the window out.

        Parameters
        ----------
        image, box, strokes
            As for `grab_cut`.

        Returns
        -------
        Window
        """
        photo = as_uint8(image)
        marks = _as_strokes(strokes, photo.shape[:2])
        inner = _holding(_as_place(box, marks.shape), marks > 0)
        area = marks[inner].size
        place = _widened(inner, math.ceil(SETTINGS.ring * math.sqrt(area)), marks.shape)
        part = PIL.Image.fromarray(photo[place])
        scale = min(1, math.sqrt(SETTINGS.working_pixels / area))
        size = [max(round(side * scale), LEAST_SIDE) for side in part.size]
        reduced = part.resize((size[0], size[1]), PIL.Image.Resampling.BOX)
        window = cls(photo, marks, inner, place, np.array(reduced.convert("RGB")))
        if window.outside.all():
            raise ValueError("Background strokes cover the whole box, which leaves no object")
        if not window.outside.any():
            raise ValueError("Object strokes cover all of the background; leave some unmarked")
        return window

    @cached_property
    def lab(self) -> Floats:
        """The colours in L*a*b*, shape (h, w, 3)."""
        return lab(self.colours)

    @cached_property
    def strokes(self) -> Strokes:
        """The kind of stroke that has more of each reduced pixel, shape (h, w)."""
        marks = self.photo_strokes[self.place]
        height, width = self.colours.shape[:2]
        rows, columns = np.nonzero(marks)
        cells = rows * height // marks.shape[0] * width + columns * width // marks.shape[1]
        votes = np.bincount(cells, marks[rows, columns], minlength=height * width)
        return np.sign(votes).astype(np.int8).reshape(height, width)

    @cached_property
    def outside(self) -> Mask:
        """What is known to be background, shape (h, w)."""
        down, across = self._offsets()
        beyond = (down > 1) | (across > 1)
        if not beyond.any():  # The box is the whole photo, so its rim must stand in.
            beyond = np.ones_like(beyond)
            beyond[1:-1, 1:-1] = False
        return np.where(self.strokes == 0, beyond, self.strokes < 0)

    @cached_property
    def radius(self) -> Floats:
        """From 0 at the box's centre to 1 mid-side, in rounded rectangles. Shape (h, w)."""
        down, across = self._offsets()
        return np.cbrt(down**3 + across**3)

    def in_photo(self, part: Mask) -> Mask:
        """Put a mask of the window into the photo, and make it obey the box and the strokes.

        Parameters
        ----------
        part : bool array
            The size of the window before it was reduced.

        Returns
        -------
        (H, W) bool array
        """
        found = np.zeros(self.photo_strokes.shape, dtype=bool)
        found[self.place] = part
        mask = np.zeros_like(found)
        mask[self.box] = found[self.box]
        return np.where(self.photo_strokes == 0, mask, self.photo_strokes > 0)

    def _offsets(self) -> tuple[Floats, Floats]:
        """Return how far each row and column is from the box's centre, in half sides."""
        offsets = []
        for box, place, count in zip(self.box, self.place, self.colours.shape[:2], strict=True):
            borders = np.linspace(place.start, place.stop, count + 1)
            centres = (borders[:-1] + borders[1:]) / 2
            offsets.append(abs(2 * (centres - box.start) / (box.stop - box.start) - 1))
        return offsets[0][:, None], offsets[1][None, :]


def _as_strokes(strokes: ArrayLike | None, shape: tuple[int, ...]) -> Strokes:
    if strokes is None:
        return np.zeros(shape, np.int8)
    marks = as_unmasked(strokes, "strokes")
    if marks.shape != shape:
        raise ValueError(f"strokes must have the photo's shape, {shape}, not {marks.shape}")
    if not ((marks == 0) | (marks == 1) | (marks == -1)).all():
        raise ValueError("strokes must be 1 on the object, -1 on the background, and 0 elsewhere")
    return marks.astype(np.int8, copy=False)


def _as_place(box: ArrayLike, shape: tuple[int, ...]) -> Place:
    """Return the rows and columns of the photo that lie in a box."""
    x, y, width, height = as_box(box)
    top, bottom = np.rint([y, y + height]).clip(0, shape[0]).astype(int).tolist()
    left, right = np.rint([x, x + width]).clip(0, shape[1]).astype(int).tolist()
    if min(bottom - top, right - left) < LEAST_SIDE:
        raise ValueError(
            f"The box ({x:g}, {y:g}, {width:g}, {height:g}) must hold at least {LEAST_SIDE} × "
            f"{LEAST_SIDE} pixels of a photo that is {shape[1]} wide and {shape[0]} high. "
            "It is (x, y, width, height), in pixels"
        )
    return slice(top, bottom), slice(left, right)


def _holding(place: Place, marked: Mask) -> Place:
    """Stretch a place until it holds every marked pixel."""
    spans = []
    for span, is_marked in zip(place, [marked.any(axis=1), marked.any(axis=0)], strict=True):
        held = [span.start, span.stop - 1, *np.flatnonzero(is_marked).tolist()]
        spans.append(slice(min(held), max(held) + 1))
    return spans[0], spans[1]


def _widened(place: Place, margin: int, shape: tuple[int, ...]) -> Place:
    rows, columns = (
        slice(max(span.start - margin, 0), min(span.stop + margin, side))
        for span, side in zip(place, shape, strict=True)
    )
    return rows, columns
