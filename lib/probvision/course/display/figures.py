"""Figures in the house style, which show as a small picture with a summary that nbval checks."""

import html
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np
from IPython.display import publish_display_data
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from probvision.course.display.summary import summarise
from probvision.course.mime import DESCRIPTION, SUMMARY, Bundle

CSS_PIXELS_PER_INCH = 96
FLAT_COLOURS = 4096  # Line plots stay below this, blended edges included.

matplotlib.style.use(Path(__file__).with_name("house.mplstyle"))


class Figure(matplotlib.figure.Figure):
    """A matplotlib figure that says in `alt` what it shows, and needs no pyplot to display."""

    alt = ""

    def picture(self) -> Image.Image:
        """Render the figure."""
        canvas: Any = FigureCanvasAgg(self)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def bundle(self) -> tuple[Bundle, Bundle]:
        """The data and metadata of a notebook output that shows the figure."""
        summary = summarise(self)
        picture = self.picture()
        # Notebooks are committed with their outputs, so every picture has to be small.
        if any(ax.images for ax in self.axes) or picture.getcolors(FLAT_COLOURS) is None:
            mime, content = "image/jpeg", encode(picture, "jpeg", quality=82, subsampling=0)
        else:
            mime, content = "image/png", encode(picture.quantize(), "png")
        data = {mime: b64encode(content).decode(), "text/plain": self.alt, SUMMARY: summary}
        width = round(self.get_figwidth() * CSS_PIXELS_PER_INCH)
        return data, {mime: {"alt": self.alt, "width": width}}

    def _ipython_display_(self) -> None:
        publish(*self.bundle())


def publish(data: Bundle, metadata: Bundle) -> None:
    """Show a picture, then its description for screen readers: JupyterLab drops alt text."""
    publish_display_data(data, metadata)
    unseen = "height:1px;margin:0;overflow:hidden;opacity:0"
    description = f'<p style="{unseen}">{html.escape(data["text/plain"])}</p>'
    publish_display_data({"text/html": description}, {DESCRIPTION: True})


def subplots(
    rows: int = 1,
    cols: int = 1,
    *,
    alt: str,
    size: tuple[float, float] | None = None,
    **options: Any,
) -> tuple[Figure, Any]:
    """Make a figure and its axes. End the cell with the figure to show it.

    `alt` describes the figure to a reader who cannot see it. `size` is (width, height) in inches;
    beyond a width of 9, labels are too small on a phone. `options` go to `Figure.subplots`.
    """
    width = min(4 + 2 * cols, 9)
    height = 0.6 + rows * min(3.2, 0.8 * width / cols)
    figure = Figure(size or (width, height), layout="constrained")
    figure.alt = alt
    return figure, figure.subplots(rows, cols, **options)


def encode(picture: Image.Image, file_format: str, **options: Any) -> bytes:
    """The bytes of an image file holding the picture."""
    file = BytesIO()
    picture.save(file, file_format, **options)
    return file.getvalue()
