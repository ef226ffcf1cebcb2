"""Drawing helpers. Each takes an axes and draws one kind of thing on it."""

from collections.abc import Callable, Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Mask, Samples
from probvision.image import shrink, to_grey
from probvision.models import Confusion, GaussianMixture, Normal, Roc
from probvision.models.densities import Density

GREY = "#b4b4b4"
LONGEST_SIDE = 640  # no panel is wider, and drawing more pixels only slows a slider down
CURVE_POINTS = 1000
NAME_LENGTH = 14  # letters in a line of a class's name


def picture(ax: Axes, image: Image, title: str = "") -> None:
    """Show a photo or a mask, with x and y counted in its own pixels.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    image : (H, W) or (H, W, 3) array
        uint8, booleans, or floats in [0, 1].
    title : str
        Shown above it.
    """
    height, width = image.shape[:2]
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    ax.imshow(shrink(image, LONGEST_SIDE), cmap="gray", vmin=0, vmax=255, extent=extent)
    _as_panel(ax, title)


def heat_map(
    ax: Axes,
    values: ArrayLike,
    title: str = "",
    *,
    limits: tuple[float, float] = (0, 1),
    label: str = "",
    colours: str = "viridis",
) -> AxesImage:
    """Show a number for every pixel.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : (H, W) array
        One for each pixel.
    title : str
        Shown above it.
    limits : (float, float)
        The values at the two ends of the colour map.
    label : str
        What the values are. Without it there is no colour bar.
    colours : str
        The name of a matplotlib colour map.

    Returns
    -------
    AxesImage
        For a colour bar that several panels share.
    """
    shown = ax.imshow(
        np.asarray(values), colours, vmin=limits[0], vmax=limits[1], interpolation_stage="data"
    )
    _as_panel(ax, title)
    if label:
        ax.figure.colorbar(shown, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=label)
    return shown


def cut_out(ax: Axes, image: Image, mask: Mask, title: str = "") -> None:
    """Show a colour photo where the mask is true, and a pale blue ghost of it elsewhere.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    image : (H, W, 3) uint8 array
        The picture.
    mask : (H, W) boolean array
        True on what to keep.
    title : str
        Shown above it.
    """
    ghost = to_grey(image)[..., None] // 5 + np.array([165, 185, 204], dtype=np.uint8)
    picture(ax, np.where(mask[..., None], image, ghost), title)


def _as_panel(ax: Axes, title: str) -> None:
    ax.set_axis_off()
    ax.set_title(title, parse_math=False)  # a file's name may hold a dollar sign


def gallery(
    ax: Axes, images: Sequence[Image] | Image, title: str = "", *, columns: int = 10
) -> None:
    """Show equal-sized images side by side. Floats are stretched, each to its own range.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    images : (N, H, W) or (N, H, W, 3) array
        The pictures, in reading order.
    title : str
        Shown above it.
    columns : int
        The most images in a row.
    """
    tiles = np.array([tile if tile.dtype == np.uint8 else _stretch(tile) for tile in images])
    columns = min(columns, len(tiles))
    blanks = -len(tiles) % columns  # to fill the last row
    margins = [(0, blanks), (1, 1), (1, 1)]
    if tiles.ndim == 4:
        margins.append((0, 0))  # none along the colours
    tiles = np.pad(tiles, margins, constant_values=255)
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(tiles, len(tiles) // columns)])
    ax.imshow(sheet, cmap="gray", vmin=0, vmax=255)
    _as_panel(ax, title)


def _stretch(tile: Floats) -> Image:
    # Not rint: whole levels land on halves, which machines round differently.
    return (255.999 * (tile - tile.min()) / (np.ptp(tile) or 1)).astype(np.uint8)


def box(ax: Axes, boxes: ArrayLike, color: str = "C6", **style: Any) -> None:
    """Outline one box or many on a picture.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    boxes : (4,) or (N, 4) array
        Each is (x, y, width, height), in pixels.
    color : str
        Any matplotlib colour.
    **style
        Passed to matplotlib.
    """
    rows = np.asarray(boxes, dtype=float).reshape(-1, 1, 4)
    top_lefts = rows[..., :2] - 0.5  # a pixel's corner is half a pixel from its centre
    corners = top_lefts + rows[..., 2:] * [[0, 0], [1, 0], [1, 1], [0, 1]]
    style = {"linewidth": 2, "facecolor": "none", "edgecolor": color, **style}
    ax.add_collection(PolyCollection(list(corners), **style), autolim=False)


def histogram(ax: Axes, x: ArrayLike, bins: ArrayLike, color: str = GREY, **style: Any) -> None:
    """Draw a histogram on the scale of a density: all of the samples together have area 1.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    x : (I,) array
        The samples, one a row.
    bins : array
        The edges of the bins.
    color : str
        Any matplotlib colour.
    **style
        Passed to matplotlib.
    """
    counts, edges = np.histogram(np.asarray(x), np.asarray(bins))
    heights = counts / np.size(x) / np.diff(edges)
    ax.stairs(heights, edges, fill=True, color=color, alpha=0.6, **style)


def density(ax: Axes, model: Density, span: ArrayLike, weight: float = 1, **style: Any) -> None:
    """Draw a one-dimensional density.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    model : Density
        What to draw.
    span : array
        The curve runs from its least value to its greatest.
    weight : float
        Multiplies the density, as a prior or a weight in a mixture does.
    **style
        Passed to matplotlib.
    """
    span = np.asarray(span)
    x = np.linspace(span.min(), span.max(), 400)
    ax.plot(x, weight * np.exp(model.log_pdf(x)), **style)


def points(ax: Axes, x: ArrayLike, color: Any = GREY, size: float = 8, **style: Any) -> None:
    """Draw points as dots.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    x : (I, 2) array
        The samples, one a row.
    color : a colour, or one for each point
        Any matplotlib colour.
    size : float
        The area of a marker, in square points.
    **style
        Passed to matplotlib.
    """
    across, up = np.transpose(x)
    ax.scatter(across, up, s=size, color=color, linewidths=0, **style)


def segments(
    ax: Axes, starts: ArrayLike, ends: ArrayLike, color: str = GREY, width: float = 1
) -> None:
    """Join each point to its partner. A picture keeps its limits.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    starts, ends : (I, 2) arrays
        The two ends of each segment.
    color : str
        Any matplotlib colour.
    width : float
        In points.
    """
    pairs = np.stack([np.asarray(starts), np.asarray(ends)], axis=1)
    lines = LineCollection(list(pairs), color=color, linewidth=width, zorder=0.9)
    ax.add_collection(lines, autolim=not ax.images)


def ellipse(ax: Axes, normal: Normal, radius: float = 2, **style: Any) -> None:
    """Draw the points at one Mahalanobis distance from a two-dimensional normal's mean.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    normal : Normal
        Two-dimensional.
    radius : float
        That distance, in standard deviations.
    **style
        Passed to matplotlib.
    """
    angles = np.linspace(0, 2 * np.pi, 100)
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    ax.plot(*(normal.mean + circle @ normal.root.T).T, **style)


def mixture(ax: Axes, model: GaussianMixture, x: Samples) -> None:
    """Draw a 2-D mixture's ellipses, and points that blend their colours by responsibility.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    model : GaussianMixture
        What to draw.
    x : (I, 2) array
        The samples, one a row.
    """
    palette = to_rgba_array([f"C{k}" for k in range(len(model.weights))])[:, :3]
    points(ax, x, (model.expect(x)[0] @ palette).clip(0, 1), size=12, alpha=0.7)
    for component, colour in zip(model.components, palette, strict=True):
        ellipse(ax, component, color=colour)


def contours(
    ax: Axes, function: Callable[[Samples], Floats], levels: ArrayLike, **style: Any
) -> None:
    """Draw level curves of a function, over the axes' present limits.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    function : function
        From (I, 2) points to (I,) values.
    levels : array
        In rising order.
    **style
        Passed to matplotlib.
    """
    x, y = np.meshgrid(np.linspace(*ax.get_xlim(), 120), np.linspace(*ax.get_ylim(), 120))
    values = function(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    ax.contour(x, y, values, levels, colors="black", **style)


def roc_curve(ax: Axes, curve: Roc, label: str = "", **style: Any) -> None:
    """Draw a ROC curve, with its AUC in the legend and the diagonal that guessing gives.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    curve : Roc
        From `models.roc`.
    label : str
        Its name, if the axes will hold several.
    **style
        Passed to matplotlib.
    """
    if not ax.lines:
        ax.plot([0, 1], [0, 1], ":", color=GREY)
        ax.set(xlabel="false positive rate", ylabel="true positive rate")
    # The points of a long curve are spread evenly along it: fpr + tpr measures the way gone.
    way = curve.fpr + curve.tpr
    stops = np.linspace(0, 2, CURVE_POINTS) if len(way) > CURVE_POINTS else way
    fpr = np.interp(stops, way, curve.fpr)
    tpr = np.interp(stops, way, curve.tpr)
    ax.plot(fpr, tpr, label=f"{label or 'AUC'}: {curve.auc:.3f}", **style)
    ax.legend(loc="lower right", title="AUC" if label else None)


def confusion(ax: Axes, counts: Confusion, positive: str, negative: str) -> None:
    """Draw the four outcomes as a table, shaded by each one's share of its row.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    counts : Confusion
        From `curve.at(threshold)`.
    positive, negative : str
        The classes' names. Long ones are wrapped.
    """
    positives = [counts.true_positives, counts.false_negatives]
    negatives = [counts.false_positives, counts.true_negatives]
    table = np.array([positives, negatives])
    shares = table / table.sum(axis=1, keepdims=True)
    ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.2, edgecolor="white")
    for (row, column), count in np.ndenumerate(table):
        ink = "white" if shares[row, column] > 0.7 else "black"
        ax.text(column + 0.5, row + 0.5, f"{count:,}", ha="center", va="center", color=ink)
    names = [fill(name, NAME_LENGTH, max_lines=3, placeholder="…") for name in (positive, negative)]
    ax.set_xticks([0.5, 1.5], names, parse_math=False)
    ax.set_yticks([0.5, 1.5], names, parse_math=False, rotation=90, va="center", ma="center")
    ax.set(xlabel="decision", ylabel="truth", ylim=(2, 0))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
