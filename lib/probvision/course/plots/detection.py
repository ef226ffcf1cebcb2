"""Drawing Haar features, windows and detections."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle

from probvision._support.arrays import Floats, Image, Mask
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.detection import Features, Level

CELL = 4  # pixels to a side of one cell of a depth map


def four_corners() -> Figure:
    """Draw how four entries of the integral image add up to the sum in a box.

    Returns
    -------
    Figure
    """
    alt = (
        "Four copies of a picture with a box in it. Each shades the part above and to the left "
        "of one corner of the box. Two parts are added and two subtracted, which leaves the box"
    )
    figure, axes = subplots(1, 4, size=(9, 2.3), alt=alt)
    xs = (3, 8)
    ys = (2.5, 6)
    for ax, (i, j) in zip(axes, [(1, 1), (0, 1), (1, 0), (0, 0)], strict=True):
        is_added = i == j
        colour = "C0" if is_added else "C1"
        ax.add_patch(Rectangle((0, 0), xs[i], ys[j], facecolor=(colour, 0.35)))
        ax.add_patch(Rectangle((xs[0], ys[0]), xs[1] - xs[0], ys[1] - ys[0], fill=False, lw=2))
        ax.text(np.mean(xs), np.mean(ys), "box", ha="center", va="center")
        ax.plot(xs[i], ys[j], "o", color=colour, markersize=10, markeredgecolor="black")
        ax.set_title(f"{'add' if is_added else 'subtract'} $T(x_{i}, y_{j})$")
        ax.set(xlim=(0, 10), ylim=(8, 0), aspect="equal")
        ax.set_xticks(xs, ["$x_0$", "$x_1$"])
        ax.set_yticks(ys, ["$y_0$", "$y_1$"])
        ax.spines[:].set_visible(True)
    return figure


def iou(shifts: Sequence[int], side: int = 24) -> Figure:
    """Draw pairs of equal squares, with their intersection and their IoU.

    Parameters
    ----------
    shifts : sequence of int
        For each pair, how far the second square lies to the right and below, in pixels.
    side : int
        Of each square, in pixels.

    Returns
    -------
    Figure
    """
    alt = "Pairs of squares move apart, and the share of their union that both cover falls fast"
    figure, _ = subplots(1, len(shifts), size=(8, 2.4), alt=alt)
    for ax, shift in zip(figure.axes, shifts, strict=True):
        shared_side = max(side - abs(shift), 0)
        intersection = shared_side**2
        union = 2 * side**2 - intersection
        for corner in (0, shift):
            ax.add_patch(Rectangle((corner, corner), side, side, fc=("C0", 0.3), ec="black"))
        middle = (side + shift) / 2
        ax.text(middle, middle, str(intersection), ha="center", va="center")
        ax.set_title(f"shift {shift}: IoU {intersection / union:.2f}")
        reach = (side + np.abs(shifts).max()) / 2 + 1
        ax.set(xlim=(middle - reach, middle + reach), ylim=(middle + reach, middle - reach))
        ax.set(aspect="equal", xticks=[], yticks=[], xlabel=f"union {union:,}")
        ax.spines[:].set_visible(False)
    return figure


def feature(ax: Axes, window: Image, one: Features, title: str = "", marks: bool = False) -> None:
    """Lay a feature's light and dark rectangles over a window.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    window : (H, W) array
        The picture underneath.
    one : Features
        Only the first is drawn.
    title : str
        Shown above it.
    marks : bool
        Whether to write each look-up's weight at its corner.
    """
    plots.picture(ax, window, title)
    for x, y, width, height, weight in one.rectangles[0]:
        if weight != 0:
            fill = "white" if weight > 0 else "black"
            corner = (x - 0.5, y - 0.5)  # half a pixel from the pixel's centre
            ax.add_artist(Rectangle(corner, width, height, fc=(fill, 0.7), ec="C3"))
    if not marks:
        return
    for x, y, weight in one.look_ups[0]:
        if weight != 0:
            label = f"{weight:+}".replace("-", "\N{MINUS SIGN}")
            backing = {"fc": "C6", "pad": 1}
            ax.text(x - 0.5, y - 0.5, label, ha="center", va="center", size=9, bbox=backing)


def two_classes(ax: Axes, values: Floats, is_face: Mask, reach: float, label: str) -> None:
    """Draw one histogram for the faces and one for the background, on the same bins.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : (I,) array
        A number for each window.
    is_face : (I,) bool array
        Each window's class.
    reach : float
        The bins run from minus this to plus this.
    label : str
        What the values are.
    """
    bins = np.linspace(-reach, reach, 32)  # an odd number of bins, so that 0 is not on an edge
    plots.histogram(ax, values[is_face], bins, "C0", label="faces")
    plots.histogram(ax, values[~is_face], bins, "C1", label="background")
    ax.set(xlabel=label, yticks=[])


def marked(ax: Axes, image: Image, found: Floats, right: Mask, title: str) -> None:
    """Show a picture with its right detections in yellow and its false ones in orange.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    image : (H, W) or (H, W, 3) array
        The picture that was searched.
    found : (N, 4) array
        The detections, as (x, y, width, height).
    right : (N,) bool array
        Which of them are right.
    title : str
        The two counts are added to it.
    """
    counts = f"{right.sum()} right (yellow), {(~right).sum()} false (orange)"
    plots.picture(ax, image, f"{title}: {counts}")
    plots.box(ax, found[right], linewidth=1.5)
    plots.box(ax, found[~right], "C1", linewidth=1.5)


def depth_map(image: Image, levels: list[Level], side: int) -> Image:
    """For each small cell of a picture, find the most stages passed by a window centred in it.

    Parameters
    ----------
    image : (H, W) array
        The picture that was scanned.
    levels : list of Level
        What `Cascade.levels` gave for it.
    side : int
        The width of the cascade's square window, in pixels.

    Returns
    -------
    (H // 4, W // 4) integer array
    """
    depths = np.zeros(np.array(image.shape[:2]) // CELL, dtype=np.int16)
    for level in levels:
        centres = level.scale * (level.step * np.indices(level.passed.shape) + side / 2)
        rows, columns = centres.astype(int) // CELL
        cells = np.ravel_multi_index((rows, columns), depths.shape, mode="clip")
        np.maximum.at(depths.ravel(), cells.ravel(), level.passed.ravel())
    return depths


def tinted(ax: Axes, grey: Image, cells: Mask, title: str) -> None:
    """Show a grey picture at half size, with yellow on some cells of its depth map.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    grey : (H, W) uint8 array
        The picture that was scanned.
    cells : (H // 4, W // 4) bool array
        Those to tint.
    title : str
        Shown above it.
    """
    rows, columns = cells.shape
    half = grey[: CELL * rows : 2, : CELL * columns : 2, None]
    chosen = cells.repeat(CELL // 2, axis=0).repeat(CELL // 2, axis=1)[..., None]
    yellow = 0.25 * half + 190 * np.array(to_rgb("C6"))
    dimmed = 0.7 * half
    plots.picture(ax, np.where(chosen, yellow, dimmed).astype(np.uint8), title)
