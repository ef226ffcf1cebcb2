"""Drawing conics, edges and outlines, and the diagrams that explain them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Mask
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.geometry import Conic, Pose, circle
from probvision.image import to_grey
from probvision.image.resampling import sample_points
from probvision.shape import Edges, trace
from probvision.shape.regions import RegionState

EDGE = "#00e5ff"  # cyan
FOUND = "#ffd500"  # yellow


def conic(ax: Axes, curve: Conic, limits: tuple[float, float, float, float], **style: Any) -> None:
    """Draw a conic, and shade the side on which its equation is negative.

    Parameters
    ----------
    ax : Axes
        The panel to draw in.
    curve : Conic
        One that is a single point is drawn as a dot, and an empty one as a note.
    limits : (left, right, bottom, top)
        The part of the plane to show.
    **style
        For matplotlib's `contour`.
    """
    left, right, bottom, top = limits
    x, y = np.meshgrid(np.linspace(left, right, 200), np.linspace(bottom, top, 200))
    values = curve(np.dstack([x, y]))
    if curve.kind == "point":
        ax.plot(*curve.centre, "o", color="C0")
    elif curve.kind == "empty":
        ax.text(0.5, 0.5, "no point satisfies the equation", ha="center", transform=ax.transAxes)
    elif values.min() < 0 < values.max():
        ax.contourf(x, y, values, [values.min(), 0], colors="C0", alpha=0.15)
        ax.contour(x, y, values, [0], colors="C0", **style)
    ax.set(xlim=(left, right), ylim=(bottom, top), xlabel="x", ylabel="y", aspect="equal")


def edges(ax: Axes, image: Image, found: Edges, title: str = "") -> None:
    """Show a dimmed picture with its edge points.

    Parameters
    ----------
    ax : Axes
        The panel to draw in.
    image : (H, W) or (H, W, 3) array
        It is shown in grey.
    found : Edges
        From `canny`.
    title : str
        Written above the panel.
    """
    plots.picture(ax, to_grey(image) // 2, title)
    ax.autoscale(False)
    plots.points(ax, found.points, EDGE, size=2)


def outline(ax: Axes, points: Floats, color: str = FOUND, **style: Any) -> None:
    """Draw points as a closed curve.

    Parameters
    ----------
    ax : Axes
        The panel to draw in.
    points : (N, 2) array
        The last is joined to the first.
    color : str
        Any that matplotlib knows.
    **style
        For matplotlib's `plot`.
    """
    x, y = np.vstack([points, points[0]]).T
    style.setdefault("linewidth", 1.5)
    ax.plot(x, y, color=color, **style)


def traced(ax: Axes, image: Image, starts: list[Floats], title: str = "") -> None:
    """Show a picture with some starts, dashed, and what `trace` makes of each.

    Parameters
    ----------
    ax : Axes
        The panel to draw in.
    image : (H, W) or (H, W, 3) array
        Of any size.
    starts : list of (N, 2) arrays
        A rough outline round each object, in pixels.
    title : str
        Written above the panel.
    """
    plots.picture(ax, image, title)
    ax.autoscale(False)
    for start in starts:
        outline(ax, start, EDGE, linestyle="--", linewidth=1)
        outline(ax, trace(image, start), linewidth=2)


def spokes(on_photo: Axes, unrolled: Axes, state: RegionState) -> None:
    """Draw a step of `region_steps` on its picture, and with its spokes laid side by side.

    Parameters
    ----------
    on_photo : Axes
        A panel that already shows the picture.
    unrolled : Axes
        The panel for the samples' log-likelihood ratios.
    state : RegionState
        From `region_steps`.
    """
    on_photo.autoscale(False)
    plots.segments(on_photo, state.places[::4, 0], state.places[::4, -1], "white")
    outline(on_photo, state.points, linewidth=2)

    limit = float(abs(state.log_ratios).max())
    shown = unrolled.imshow(
        state.log_ratios.T, "RdBu_r", vmin=-limit, vmax=limit, origin="lower", aspect="auto"
    )
    unrolled.plot(state.chosen, color="black", linewidth=4)
    unrolled.plot(state.chosen, color=FOUND, linewidth=2)
    unrolled.set(xlabel="spoke n, clockwise from the right", ylabel="sample j, going outwards")
    unrolled.grid(False)
    unrolled.figure.colorbar(shown, ax=unrolled, label="log-likelihood ratio r")


def numbers(ax: Axes, table: Floats, title: str = "") -> None:
    """Show a small array of distances, with each one written in its cell.

    Parameters
    ----------
    ax : Axes
        The panel to draw in.
    table : (H, W) array
        Whole numbers, or infinity.
    title : str
        Written above the panel.
    """
    shades = np.minimum(table, 8)  # of 12, so that black text shows on the darkest
    ax.pcolormesh(shades, cmap="Blues", vmin=0, vmax=12, edgecolor="white")
    for (row, column), value in np.ndenumerate(table):
        text = "∞" if np.isinf(value) else f"{value:.0f}"
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center")
    ax.set(title=title, ylim=(len(table), 0), aspect="equal")
    ax.set_axis_off()


def basin(ax: Axes, across: ArrayLike, up: ArrayLike, found: Mask) -> None:
    """Mark the starts on a grid that succeeded with dots, and the others with crosses.

    Parameters
    ----------
    ax : Axes
        The panel to draw in.
    across, up : (columns,) and (rows,) arrays
        The grid's values along each axis.
    found : (rows, columns) array of bool
        Whether the search succeeded from each start.
    """
    x, y = np.meshgrid(across, up)
    ax.plot(x[found], y[found], "o", color="C0", label="found")
    ax.plot(x[~found], y[~found], "x", color="C1", label="missed")


def stencil(background: Image, shape: Image, pose: Pose) -> Image:
    """Paint a silhouette in white on a dimmed grey copy of a photo.

    Parameters
    ----------
    background : (H, W) or (H, W, 3) array
        The photo.
    shape : 2-D array of uint8
        The silhouette, black on white.
    pose : Pose
        From the silhouette's pixels to the photo's.

    Returns
    -------
    (H, W) array of uint8
    """
    dimmed = 0.55 * to_grey(background) / 255
    y, x = np.indices(dimmed.shape)
    in_silhouette = pose.inverse(np.dstack([x, y]))
    cover = sample_points(1 - shape / 255, in_silhouette, outside=0)
    painted = cover + (1 - cover) * dimmed
    # A little over 255, so that rounding errors cannot take white down a level.
    return np.asarray(np.floor(255.4 * painted), dtype=np.uint8)


def ray_diagram() -> Figure:
    """Draw a ball from the side, with rays that miss it, touch it and pass through it.

    Returns
    -------
    Figure
    """
    alt = (
        "Three rays leave a camera and cross the image plane: one misses a ball, one touches it "
        "in front of its centre, and one passes through it"
    )
    figure, ax = subplots(size=(7, 3.8), alt=alt)
    depth = 5
    radius = 3
    ax.fill(*circle((depth, 0), radius, 100).T, color="C0", alpha=0.15)
    ax.plot([0, 8.5], [0, 0], ":", color=plots.GREY)
    ax.plot([1, 1], [-0.8, 2.2], color="black")
    ax.plot([0, 3.2], [0, 4.2], color=plots.GREY)
    ax.plot([0, 5.4], [0, 4.05], color="C1")
    ax.plot([0, 8.5], [0, 2.125], color="C0")
    ax.plot([2.070, 7.342], [0.517, 1.835], "o", color="C0")  # where X = Z / 4 meets the ball
    ax.plot([1, 3.2], [0.75, 2.4], "o", color="C1")
    ax.plot([3.2, depth], [2.4, 0], "--", color="black", linewidth=1)
    ax.plot([0, depth], [0, 0], "o", color="black")
    ax.text(-0.2, 0, "camera", ha="right", va="center")
    ax.text(0.9, 2.1, "image plane,\n$Z = 1$", ha="right", va="top")
    ax.text(3.2, 4.3, "misses: no root", ha="right")
    ax.text(5.5, 4.05, "touches: one root", va="center")
    ax.text(8.6, 2.125, "two roots", va="center")
    ax.text(8.6, 0, "$Z$", va="center")
    ax.text(4.0, 1.5, "radius")
    ax.text(depth, -0.25, "centre", ha="center", va="top")
    ax.set(xlim=(-1.8, 10.5), ylim=(-0.9, 4.8), aspect="equal")
    ax.set_axis_off()
    return figure


def canny_diagram() -> Figure:
    """Draw made-up gradient magnitudes across an edge and along two, and mark what Canny keeps.

    Returns
    -------
    Figure
    """
    alt = (
        "Across an edge only the pixel of largest magnitude is kept. Along edges, a stretch above "
        "the low threshold is kept only if part of it passes the high one"
    )
    figure, (across, along) = subplots(1, 2, size=(8, 3), sharey=True, width_ratios=[2, 3], alt=alt)
    ridge = np.array([0.1, 0.3, 0.7, 0.9, 0.55, 0.2, 0.05])
    across.bar(range(len(ridge)), ridge, color=np.where(ridge == ridge.max(), "C0", plots.GREY))
    across.set(title="non-maximum suppression", xlabel="pixels across an edge", xticks=[])
    across.set(ylabel="gradient magnitude", yticks=[], ylim=(0, 1.05))

    strong = [0.4, 0.55, 0.9, 0.8, 0.5, 0.38, 0.45]
    others = [0.15, 0.1, 0.2, 0.42, 0.55, 0.5, 0.4, 0.15]
    along.bar(range(len(strong)), strong, color="C0", label="kept")
    along.bar(len(strong) + np.arange(len(others)), others, color=plots.GREY, label="dropped")
    for name, threshold in [("low", 0.3), ("high", 0.65)]:
        along.axhline(threshold, color="black", linestyle="--", linewidth=1)
        along.text(1.01, threshold, name, va="center", transform=along.get_yaxis_transform())
    along.set(title="hysteresis", xlabel="pixels along an edge", xticks=[])
    along.legend(loc="upper right", ncols=2)
    return figure


def cost_diagram() -> Figure:
    """Draw three neighbouring points of a snake, and the lengths that its cost is made of.

    Returns
    -------
    Figure
    """
    alt = (
        "A snake's point is pulled towards its nearest edge point and towards the midpoint of its "
        "neighbours, while each side is pulled towards the mean length"
    )
    figure, ax = subplots(size=(7, 3.2), alt=alt)
    chain = np.array([[-1, -0.9], [0, 0], [3, 2], [6, 0], [7, -0.9]])
    ax.plot(*chain.T, color="black")
    ax.plot(*chain[1:-1].T, "o", color="black")
    ax.plot([0, 6], [0, 0], ":", color=plots.GREY)
    x = np.linspace(-1, 7, 33)
    ax.plot(x, 3.5 - 0.05 * (x - 3) ** 2, ".", color="C0")
    ax.annotate("", (3, 3.45), (3, 2), arrowprops={"arrowstyle": "->", "color": "C0", "lw": 2})
    ax.annotate("", (3, 0), (3, 2), arrowprops={"arrowstyle": "->", "color": "C1", "lw": 2})
    ax.text(0.1, -0.4, r"$\mathbf{w}_{n-1}$")
    ax.text(3.25, 2, r"$\mathbf{w}_n$")
    ax.text(5.9, -0.4, r"$\mathbf{w}_{n+1}$", ha="right")
    ax.text(3, 3.7, r"nearest edge point $\mathbf{e}_n$", ha="center")
    ax.text(3.15, 2.65, "likelihood")
    ax.text(3.15, 0.5, "curvature")
    ax.text(3, -0.4, "midpoint", ha="center")
    ax.text(1.3, 1.1, "spacing: this side\nwants the length $\\bar d$", ha="right")
    ax.set(xlim=(-2, 8), ylim=(-0.9, 4.2), aspect="equal")
    ax.set_axis_off()
    return figure


def pose_diagram() -> Figure:
    """Draw a letter F as the parts of a pose are added: a shift, a turn, a scale and a shear.

    Returns
    -------
    Figure
    """
    alt = (
        "A letter F is shifted, then also rotated, which is a rigid pose; then also scaled, a "
        "similarity; then also stretched and sheared, an affine pose"
    )
    figure, axes = subplots(1, 4, size=(9, 3), alt=alt)
    across = [0, 0, 3, 3, 1, 1, 2.4, 2.4, 1, 1]
    up = [0, 5, 5, 4, 4, 3, 3, 2, 2, 0]
    letter = np.column_stack([across, up]) / 5
    shift = np.array([1.2, 0.7])
    angle = np.radians(25)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    shear = np.array([[1.3, 0.7], [0, 0.7]])
    matrices = {
        "translation\nshift by $\\mathbf{t}$": np.eye(2),
        "rigid\n+ rotate by $\\theta$": rotation,
        "similarity\n+ scale": 1.5 * rotation,
        "affine\n+ stretch and shear": 1.5 * rotation @ shear,
    }
    for ax, (title, matrix) in zip(axes, matrices.items(), strict=True):
        ax.fill(*letter.T, color=plots.GREY)
        ax.fill(*Pose(matrix, shift)(letter).T, color="C0")
        ax.annotate("", tuple(shift), (0, 0), arrowprops={"arrowstyle": "->", "color": "C1"})
        ax.text(0.75, 0.15, r"$\mathbf{t}$")
        ax.set(title=title, xlim=(-0.2, 3), ylim=(-0.2, 2.8), aspect="equal")
        ax.set_axis_off()
    for direction in np.array([1, 0]), rotation[:, 0]:
        axes[1].plot(*np.transpose([shift, shift + 1.5 * direction]), ":", color="black", lw=1)
    axes[1].text(2.2, 0.8, r"$\theta$")
    axes[0].text(0, 1.1, r"$\mathbf{u}_n$")
    axes[0].text(1.2, 1.8, r"$\mathbf{w}_n$")
    return figure
