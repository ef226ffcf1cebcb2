"""A canvas that sets each piece of text once.

Setting text is a third of the time that matplotlib takes to draw a plot, and from one move of a
slider to the next, nearly all the text is the same.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import NDArray

REMEMBERED = 2048  # pieces of text, of a few kilobytes each


class Canvas(FigureCanvasAgg):
    """matplotlib's own canvas for pixels, but for the way that it draws text."""

    _size: tuple[int, int, float] | None = None

    def get_renderer(self) -> RendererAgg:
        """Return a renderer of the figure's present size."""
        size = (*self.get_width_height(physical=True), self.figure.dpi)
        if size != self._size:
            self.renderer = _Renderer(*size)  # type: ignore[no-untyped-call]
            self._size = size
        return self.renderer


class _Renderer(RendererAgg):
    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        return _measure(s, prop.copy(), ismath, self.dpi)

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        pixels, left, bottom = _typeset(s, prop.copy(), ismath, self.dpi, angle, gc.get_rgb())
        opaque = self.new_gc()
        opaque.copy_properties(gc)
        opaque.set_alpha(1)  # The pixels are as transparent as the text already.
        self.draw_image(opaque, round(x) + left, round(self.height - y) + bottom, pixels)


@lru_cache(REMEMBERED)
def _measure(
    text: str, font: FontProperties, is_math: Any, dpi: float
) -> tuple[float, float, float]:
    """Return the width, height and descent of a line of text, in pixels."""
    return _scratch(1, 1, dpi).get_text_width_height_descent(text, font, is_math)


@lru_cache(REMEMBERED)
def _typeset(
    text: str, font: FontProperties, is_math: Any, dpi: float, angle: float, colour: Any
) -> tuple[NDArray[np.uint8], int, int]:
    """Return RGBA pixels, bottom row first, and their corner's place from the baseline's start."""
    width, height, descent = _measure(text, font, is_math, dpi)
    # Letters overhang their measured box, and leading spaces are not always in it.
    margin = font.get_size_in_points() * dpi / 72 * (1 + len(text) - len(text.lstrip()))
    corners = Bbox.from_bounds(0, -descent, width, height).padded(margin).corners()
    turned = Affine2D().rotate_deg(angle).transform(corners)
    left, bottom = map(math.floor, turned.min(axis=0))
    right, top = map(math.ceil, turned.max(axis=0))
    scratch = _scratch(right - left, top - bottom, dpi)
    pen = scratch.new_gc()
    pen.set_foreground(colour)
    scratch.draw_text(pen, -left, top, text, font, angle, is_math)
    return np.asarray(scratch.buffer_rgba())[::-1].copy(), left, bottom


def _scratch(width: int, height: int, dpi: float) -> RendererAgg:
    renderer = RendererAgg(width, height, dpi)
    renderer.mathtext_parser = _PARSER  # It remembers a formula between measuring and drawing.
    return renderer


_PARSER = RendererAgg(1, 1, 1).mathtext_parser
