"""Drawing landmark shapes, and the diagrams that explain their search and their warp."""

from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.shape import PointDistributionModel, Votes


def shape(
    ax: Axes, points: ArrayLike, outlines: Sequence[Sequence[int]], color: Any = "C0", **style: Any
) -> None:
    """Draw one shape, or a stack of them, by joining up their landmarks.

    Parameters
    ----------
    ax : Axes
        The panel to draw in. If it holds a picture, its limits stay as they are.
    points : (N, D) or (I, N, D) array
        Only x and y are drawn.
    outlines : lists of int
        The landmarks to join, in order. With none, the landmarks are dots.
    color : str
        Any that matplotlib knows.
    **style
        For matplotlib's `plot`.
    """
    stack = np.asarray(points, dtype=float)[..., :2]
    landmarks = stack.shape[-2]
    stack = stack.reshape(-1, landmarks, 2)
    if outlines:
        style = {"linewidth": 1.5} | style
    else:
        outlines = [range(landmarks)]
        style = {"linestyle": "", "marker": ".", "markersize": 4} | style

    # One line, which NaN breaks after each outline, draws far quicker than many lines.
    gap = np.full((len(stack), 1, 2), np.nan)
    pieces = []
    for outline in outlines:
        pieces += [stack[:, list(outline)], gap]
    x, y = np.concatenate(pieces, axis=1).reshape(-1, 2).T
    ax.plot(x, y, color=color, scalex=not ax.images, scaley=not ax.images, **style)


def stage(ax: Axes, shapes: ArrayLike, title: str = "") -> None:
    """Make a bare panel that just holds some shapes, with y downwards as in a picture.

    Parameters
    ----------
    ax : Axes
        The panel.
    shapes : (..., D) array
        The points that must be in view. NaN is ignored.
    title : str
        Written above the panel.
    """
    points = np.asarray(shapes, dtype=float)[..., :2].reshape(-1, 2)
    left, top = np.nanmin(points, axis=0)
    right, bottom = np.nanmax(points, axis=0)
    margin = 0.06 * max(right - left, bottom - top)
    ax.set(xlim=(left - margin, right + margin), ylim=(bottom + margin, top - margin))
    ax.set_aspect("equal")
    ax.set_axis_off()
    ax.set_title(title, parse_math=False)


def modes(model: PointDistributionModel) -> Figure:
    """Draw each mode as the paths of the landmarks, from -3 to +3 standard deviations.

    Parameters
    ----------
    model : PointDistributionModel
        With few modes, since each gets a panel. Only x and y are drawn.

    Returns
    -------
    Figure
    """
    mean = model.mean[:, :2]
    width, height = np.ptp(mean, axis=0)
    panel_height = min(3, 9 / model.k * height / width)  # in inches, of a figure 9 wide
    alt = "The mean landmarks, with a line through each that shows how a mode moves it"
    figure, axes = subplots(1, model.k, alt=alt, size=(9, 0.7 + panel_height), squeeze=False)
    for k, ax in enumerate(axes.flat):
        move = 3 * model.modes[:, :2, k]
        plots.segments(ax, mean - move, mean + move, "C1")
        shape(ax, mean + move, [], "C1", markersize=3)
        shape(ax, mean, [])
        stage(ax, [mean - move, mean + move], f"mode {k + 1}, from -3 to +3 (dot)")
    return figure


def votes(
    above: Axes, below: Axes, image: Image, found: Votes, landmark: int, title: str = ""
) -> None:
    """Show the part of a picture that one patch expert searched, and the scores that it gave.

    Parameters
    ----------
    above, below : Axes
        The panels for the picture and for the scores.
    image : (H, W) or (H, W, 3) array
        The picture that was searched.
    found : Votes
        From `Patches.look`, whose places form a square grid.
    landmark : int
        Whose expert to show.
    title : str
        Written above the picture.
    """
    places = found.places[landmark]
    side = isqrt(places.shape[1])
    x, y = places.reshape(2, side, side)
    scores = found.log_likelihoods[landmark].reshape(side, side)
    plots.picture(above, image)
    stage(above, places.T, title)
    cells = below.pcolormesh(x, y, scores, vmin=0, shading="nearest")
    stage(below, places.T)
    below.figure.colorbar(cells, ax=below, location="bottom", shrink=0.6, label="score (nats)")


def experts_diagram() -> Figure:
    """Draw the places that each kind of expert tries, round a landmark that is off its corner.

    Returns
    -------
    Figure
    """
    alt = (
        "A profile expert tries places on a line across the outline, and misses the true corner "
        "to one side. A patch expert tries a square grid of places, which includes it"
    )
    figure, (left, right) = subplots(1, 2, size=(8, 3.4), alt=alt)
    x = np.linspace(-8, 8, 50)
    for ax, title in [(left, "profile: a line of places"), (right, "patch: a grid of places")]:
        ax.fill([-8, 3, 8, 8, -8], [1.5, 2, -4, -6, -6], color=plots.GREY, alpha=0.3, linewidth=0)
        ax.plot(x, -0.04 * x**2, color="C0", label="the model's outline")
        ax.plot(0, 0, "o", color="C0", markersize=9, label="its landmark")
        ax.plot(3, 2, "*", color="C1", markersize=15, label="the true corner")
        ax.set(title=title, xlim=(-8, 8), ylim=(-6, 6), aspect="equal")
        ax.set_axis_off()
    left.plot(np.zeros(7), np.arange(-3, 4), "k.", markersize=4, label="places tried")
    left.annotate("normal", (0, 3.2), (0, 5), ha="center", arrowprops={"arrowstyle": "<-"})
    left.text(-7.5, -5.4, "the object")
    right.plot(*np.mgrid[-5:6, -5:6].reshape(2, -1), "k.", markersize=4)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def filter_panels(axes: Sequence[Axes], grids: dict[str, Floats]) -> None:
    """Show a correlation filter's patches, weights and responses, each scaled to its own range.

    Parameters
    ----------
    axes : sequence of Axes
        A panel for each grid.
    grids : dict of (H, W) arrays
        By title. Zero is mid-grey, and positive values are lighter.
    """
    for ax, (title, grid) in zip(axes, grids.items(), strict=True):
        largest = float(abs(grid).max())
        plots.heat_map(ax, grid, title, limits=(-largest, largest), colours="gray")


def barycentric_diagram() -> Figure:
    """Draw a point with the same barycentric coordinates in a warp's two triangles.

    Returns
    -------
    Figure
    """
    alt = (
        "A point cuts a triangle into three parts, with a quarter, a quarter and half of its area. "
        "The matching point cuts a differently shaped triangle into the same shares"
    )
    figure, axes = subplots(1, 2, size=(8, 3.6), alt=alt)
    weights = np.array([0.25, 0.25, 0.5])
    triangles = [
        ("result: find the weights", "", np.array([[0, 0], [4, 0], [0, 4]])),
        ("source: blend the corners", "'", np.array([[-0.5, 0.6], [4.8, 0], [3, 4]])),
    ]
    for ax, (title, prime, corners) in zip(axes, triangles, strict=True):
        point = weights @ corners
        for n, (name, share) in enumerate(zip("abc", "¼¼½", strict=True)):
            opposite = np.vstack([np.delete(corners, n, axis=0), point])
            ax.fill(*opposite.T, facecolor=f"C{n}", edgecolor="black", alpha=0.3)
            x, y = opposite.mean(axis=0)
            ax.text(x, y, rf"$\lambda_{name}$={share}", ha="center", va="center", size="small")
            outwards = corners[n] - point
            x, y = corners[n] + 0.35 * outwards / np.linalg.norm(outwards)
            ax.text(x, y, rf"$\mathbf{{{name}}}{prime}$", ha="center", va="center")
            ax.plot(*corners[n], "o", color=f"C{n}")
        ax.plot(*point, "o", color="black")
        ax.text(point[0], point[1] - 0.5, rf"$\mathbf{{p}}{prime}$", ha="center")
        ax.set(title=title, xlim=(-1.1, 5.4), ylim=(-0.6, 4.6), aspect="equal")
        ax.set_axis_off()
    return figure
