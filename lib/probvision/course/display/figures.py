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
from PIL import Image

from probvision.course.display._canvas import Canvas
from probvision.course.display.summary import summarise
from probvision.course.mime import DESCRIPTION, SUMMARY, Bundle

CSS_PIXELS_PER_INCH = 96
FLAT_COLOURS = 4096  # Line plots stay below this, blended edges included.

matplotlib.style.use(Path(__file__).with_name("house.mplstyle"))


class Figure(matplotlib.figure.Figure):
    """A matplotlib figure that needs no pyplot to display.

    Attributes
    ----------
    alt : str
        What it shows, for a reader who cannot see it.
    """

    alt = ""

    def _ipython_display_(self) -> None:
        publish(*bundle(self))


def subplots(
    rows: int = 1,
    cols: int = 1,
    *,
    alt: str,
    size: tuple[float, float] | None = None,
    **options: Any,
) -> tuple[Figure, Any]:
    """Make a figure and its axes. End the cell with the figure to show it.

    Parameters
    ----------
    rows, cols : int
        The grid of panels.
    alt : str
        What the figure shows, for a reader who cannot see it.
    size : (width, height), optional
        In inches. Beyond a width of 9, labels are too small on a phone.
    **options
        Passed to matplotlib's `Figure.subplots`, as `sharex` is.

    Returns
    -------
    figure : Figure
    axes : Axes, or an array of them
    """
    width = min(4 + 2 * cols, 9)
    height = 0.6 + rows * min(3.2, 0.8 * width / cols)
    figure = Figure(size or (width, height), layout="constrained")
    figure.alt = alt
    return figure, figure.subplots(rows, cols, **options)


def render(figure: matplotlib.figure.Figure) -> Image.Image:
    """Draw a figure's pixels.

    Parameters
    ----------
    figure : Figure
        Ours, or pyplot's.

    Returns
    -------
    PIL.Image.Image
        In RGB.
    """
    canvas: Any = Canvas(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def bundle(figure: matplotlib.figure.Figure) -> tuple[Bundle, Bundle]:
    """Turn a figure into a notebook output: a small picture, its description and its summary.

    Parameters
    ----------
    figure : Figure
        Ours, or pyplot's.

    Returns
    -------
    data, metadata : dict
        By MIME type.
    """
    summary = summarise(figure)
    return as_output(figure, render(figure), summary)


def as_output(
    figure: matplotlib.figure.Figure, picture: Image.Image, summary: object
) -> tuple[Bundle, Bundle]:
    """Make the output of a figure that is already rendered and summarised.

    Parameters
    ----------
    figure : Figure
        It gives the description and the width.
    picture : PIL.Image.Image
        Its pixels.
    summary : list or dict
        What nbval will compare.

    Returns
    -------
    data, metadata : dict
        By MIME type.
    """
    # Notebooks are committed with their outputs, so every picture has to be small.
    if any(ax.images for ax in figure.axes) or picture.getcolors(FLAT_COLOURS) is None:
        mime = "image/jpeg"
        content = encode(picture, "jpeg", quality=82, subsampling=0)
    else:
        mime = "image/png"
        content = encode(picture.quantize(method=Image.Quantize.MEDIANCUT), "png")
    alt = getattr(figure, "alt", "A figure")
    data = {mime: b64encode(content).decode(), "text/plain": alt, SUMMARY: summary}
    width = round(figure.get_figwidth() * CSS_PIXELS_PER_INCH)
    return data, {mime: {"alt": alt, "width": width}}


def publish(data: Bundle, metadata: Bundle) -> None:
    """Show a picture, then its description for screen readers: JupyterLab drops alt text.

    Parameters
    ----------
    data, metadata : dict
        As from `bundle`.
    """
    publish_display_data(data, metadata)
    unseen = "height:1px;margin:0;overflow:hidden;opacity:0"
    description = f'<p style="{unseen}">{html.escape(data["text/plain"])}</p>'
    publish_display_data({"text/html": description}, {DESCRIPTION: True})


def encode(picture: Image.Image, file_format: str, **options: Any) -> bytes:
    """Return the bytes of an image file that holds a picture.

    Parameters
    ----------
    picture : PIL.Image.Image
        What to store.
    file_format : str
        Such as "png".
    **options
        Passed to Pillow, as `quality` is.

    Returns
    -------
    bytes
    """
    file = BytesIO()
    picture.save(file, file_format, **options)
    return file.getvalue()
