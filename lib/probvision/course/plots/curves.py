"""Drawing tracings, and 3-D curves with their uncertainty from any side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats
from probvision.course.display import Figure, subplots
from probvision.course.plots._sketch import Pinhole, arrow, label, line, on_page
from probvision.curves import Curve, Skeleton, Surface, ordered_matches
from probvision.curves.settings import SETTINGS

COLOURS = ("C0", "C1", "C2", "C3", "C4", "C5", "#8c564b", "#6a3d9a")  # yellow is too faint
COLOUR_BAR = (1.03, 0, 0.04, 1)  # x, y, width and height, as shares of its plot
MAGNIFY = 8  # so that a band can be seen on a whole plant
CLOSE_UP = 12  # the zoom on a joint


def colour(stem: int) -> str:
    """Return the colour that a stem has in every figure.

    Parameters
    ----------
    stem : int
        The stem's number.

    Returns
    -------
    str
    """
    return COLOURS[stem % len(COLOURS)]


def views(tracings: Sequence[Sequence[ArrayLike]], alt: str, *, key: bool = True) -> Figure:
    """Show each camera's polylines.

    Parameters
    ----------
    tracings : list of lists of (n, 2) arrays
        For each stem, its pixels in each camera.
    alt : str
        What the figure shows, for a reader who cannot see it.
    key : bool
        Whether to give each colour's stem number.

    Returns
    -------
    Figure
    """
    colours = [colour(stem) for stem in range(len(tracings))]
    figure, axes = subplots(1, len(tracings[0]), size=(9, 3.8), sharex=True, sharey=True, alt=alt)
    for view, ax in enumerate(axes):
        polylines = [stem[view] for stem in tracings]
        ax.add_collection(LineCollection(polylines, colors=colours, linewidths=1.2))
        ax.set(title=f"view {view}", xlabel="x (px)", aspect="equal")
    axes[0].set_ylabel("y (px)")
    axes[0].invert_yaxis()
    if key:
        entries = [Line2D([], [], color=c, label=str(stem)) for stem, c in enumerate(colours)]
        axes[-1].legend(handles=entries, title="stem", loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def indices() -> Figure:
    """Draw a child on its parent, with the lengths that say where it is attached.

    Returns
    -------
    Figure
    """
    alt = (
        "A child leaves its parent at the branch index b. Its first part, of length t0, is "
        "hidden. To a point on it, t counts from the joint and u from the first observed point"
    )
    figure, ax = subplots(size=(7, 3.4), alt=alt)
    joint = np.array([3.5, 0])
    direction = np.array([0.88, 0.47])
    first_seen = joint + 2 * direction
    point = joint + 5 * direction
    tip = joint + 6 * direction
    ax.plot([0, 9.5], [0, 0], colour(0), linewidth=3)
    ax.plot(*np.transpose([joint, first_seen]), ":", color=colour(1), linewidth=3)
    ax.plot(*np.transpose([first_seen, tip]), color=colour(1), linewidth=3)
    ax.plot(*np.transpose([(0, 0), joint, first_seen, point]), "ko")
    label(ax, (9.5, 0), "parent", (-20, 12), color=colour(0))
    label(ax, tip, "child", (22, 0), color=colour(1))
    label(ax, first_seen, "first observed point", (66, -10))
    label(ax, joint, "branch point", (44, -13))
    label(ax, point, "a point", (28, -10))
    label(ax, (0, 0), "parent's $u = 0$", (26, 14))

    above = 0.35 * np.array([-direction[1], direction[0]])
    below = np.array([0, -0.35])
    for start, end, text, shift in [
        (below, joint + below, "branch index $b$", (0, -12)),
        (joint + above, first_seen + above, "start index $t_0$", (-5, 9)),
        (first_seen + above, point + above, "$u$", (-5, 9)),
        (joint + 3.2 * above, point + 3.2 * above, "arc length $t = t_0 + u$", (-5, 9)),
    ]:
        arrow(ax, start, end, "black")
        dx, dy = end - start
        label(ax, (start + end) / 2, text, shift, rotation=np.degrees(np.arctan2(dy, dx)))
    ax.set(aspect="equal", xlim=(-0.4, 10), ylim=(-1, 3.6))
    ax.set_axis_off()
    return figure


def two_rays() -> Figure:
    """Draw two pinhole cameras whose rays meet at a point, and one ray's epipolar line.

    Returns
    -------
    Figure
    """
    alt = (
        "Two cameras see one point. Three places on the first camera's ray share a pixel in its "
        "picture, and lie along a line in the second picture. The second ray picks out one"
    )
    figure, ax = subplots(size=(8, 3.8), alt=alt)
    first = Pinhole(np.array([-4.5, -5, 0]), np.array([1.3, 1.7, 0]))
    second = Pinhole(np.array([4.5, -5, 0]), np.array([-1.3, 1.7, 0]))
    point = np.array([0, 0, 0.7])
    on_ray = first.centre + np.outer([0.75, 1, 1.3], point - first.centre)
    for number, camera in enumerate([first, second], 1):
        camera.draw(ax, 1.3, 0.9)
        label(ax, on_page(camera.centre), f"camera {number}", (0, -13))

    line(ax, [first.centre, on_ray[-1]], "C1")
    line(ax, [second.centre, point], "C2")
    for place in on_ray[[0, 2]]:
        line(ax, [second.centre, place], "k:", linewidth=1)
        line(ax, [place, second.image(place)], "o", color="C1", markerfacecolor="white")
    ends = second.image(first.centre + np.outer([0.58, 1.6], point - first.centre))
    line(ax, ends, "C1")
    line(ax, [point, first.image(point), second.image(point)], "ko")
    label(ax, on_page(point), "the rays meet", (-48, 9))
    label(ax, on_page(on_ray[-1]), "the first pixel's ray", (66, 3), color="C1")
    label(ax, on_page(first.image(point)), "pixel", (-12, 13))
    label(ax, on_page(ends[1]), "epipolar line", (56, 5), color="C1")
    ax.set(aspect="equal", xlim=(-5.5, 6.3), ylim=(-3.4, 2))
    ax.set_axis_off()
    return figure


def _screen(degrees: float) -> Floats:
    """Return the rightward and upward directions, for someone this far round the Z axis."""
    angle = np.radians(degrees)
    return np.array([[-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])


def lines(ax: Axes, curves: Sequence[Floats], degrees: float = 0, **style: Any) -> None:
    """Draw 3-D curves as seen from one side.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    curves : list of (n, 3) arrays
        The points of each stem.
    degrees : float
        How far round the Z axis the viewer stands, from the X axis.
    **style
        For matplotlib's `LineCollection`.
    """
    style = {"colors": COLOURS, "linewidths": 1.5, **style}
    ax.add_collection(LineCollection([curve @ _screen(degrees).T for curve in curves], **style))
    ax.set(xlabel="across", ylabel="height", aspect="equal")
    ax.autoscale_view()


def bands(ax: Axes, curves: Sequence[Curve], degrees: float, magnify: float = 1) -> None:
    """Draw posterior means, with bands of two standard deviations across each one's image.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    curves : list of Curve
        Each stem's posterior.
    degrees : float
        How far round the Z axis the viewer stands.
    magnify : float
        How many times too wide to draw the bands.
    """
    screen = _screen(degrees)
    outlines = []
    for curve in curves:
        dx, dy = screen @ curve.tangents.T
        normals = np.column_stack([dy, -dx]) / np.hypot(dx, dy)[:, None]
        in_space = normals @ screen
        deviations = np.sqrt(np.vecdot(in_space, np.matvec(curve.covariances, in_space)))
        middle = curve.points @ screen.T
        reach = 2 * magnify * deviations[:, None] * normals
        outlines.append(np.vstack([middle + reach, (middle - reach)[::-1]]))
    ax.add_collection(PolyCollection(outlines, facecolors=COLOURS, alpha=0.3))
    lines(ax, [curve.points for curve in curves], degrees)


def frame(ax: Axes, middle: Floats, reach: float, degrees: float, unit: str = "mm") -> None:
    """Show a square about a 3-D point, so that turning does not change the scale.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    middle : (3,) array
        The point at the centre.
    reach : float
        Half of the square's side.
    degrees : float
        How far round the Z axis the viewer stands.
    unit : str
        Of length, for the labels.
    """
    x, y = _screen(degrees) @ middle
    ax.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach))
    ax.set(xlabel=f"across ({unit})", ylabel=f"height ({unit})")
    ax.locator_params(nbins=5)


def against_truth(
    curves: Sequence[Curve], truth: Skeleton, degrees: float, joint: int, alt: str, unit: str = "mm"
) -> Figure:
    """Show a whole reconstruction over the truth, and a close-up of one joint.

    Parameters
    ----------
    curves : list of Curve
        Each stem's posterior.
    truth : Skeleton
        The true stems and their parents.
    degrees : float
        How far round the Z axis the viewer stands.
    joint : int
        The stem whose true beginning is enlarged.
    alt : str
        What the figure shows, for a reader who cannot see it.
    unit : str
        Of length, for the labels.

    Returns
    -------
    Figure
    """
    figure, (whole, close) = subplots(1, 2, size=(9, 4.6), alt=alt)
    bands(whole, curves, degrees, MAGNIFY)
    bands(close, curves, degrees)
    for ax in (whole, close):
        lines(ax, truth.curves, degrees, colors="black", linewidths=0.8, linestyles="--")

    middle, reach = _middle_and_reach(np.vstack(truth.curves))
    frame(whole, middle, reach, degrees, unit)
    whole.set_title(f"bands {MAGNIFY} times too wide; truth dashed")

    place = truth.curves[joint][0]
    across, height = _screen(degrees) @ place
    whole.plot(across, height, "ks", markersize=24, fillstyle="none")
    frame(close, place, reach / CLOSE_UP, degrees, unit)
    close.set_title("the square, with bands to scale")
    return figure


def turning(curves: Sequence[Curve], degrees: float) -> Figure:
    """Show a reconstruction from one side, at a scale that holds all of it from any side.

    Parameters
    ----------
    curves : list of Curve
        Each stem's posterior.
    degrees : float
        How far round the Z axis the viewer stands, from the X axis.

    Returns
    -------
    Figure
    """
    alt = "The reconstructed stems, with bands of two standard deviations"
    figure, ax = subplots(size=(5.5, 4.6), alt=alt)
    bands(ax, curves, degrees)
    frame(ax, *_middle_and_reach(np.vstack([curve.points for curve in curves])), degrees)
    ax.set(xlabel="across", ylabel="Z")
    return figure


def _middle_and_reach(points: Floats) -> tuple[Floats, float]:
    """Return the middle of some points, and the half side of a square that always holds them."""
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    x, y, z = (points - middle).T
    return middle, 1.1 * max(z.max(), np.hypot(x, y).max())  # with a margin


def matching(ax: Axes, costs: Floats) -> None:
    """Show the cost of each pair of samples, and the cheapest match that keeps them in order.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    costs : (M, N) array
        From `pair_costs`, in pixels².
    """
    match = min(ordered_matches(costs, SETTINGS.pair_leap), key=lambda way: way.cost)
    shown = ax.imshow(np.sqrt(costs), "Greys", aspect="auto", origin="lower", vmin=0)
    ax.plot(match.columns, range(len(costs)), ".", color="C1", markersize=4)
    ax.figure.colorbar(shown, cax=ax.inset_axes(COLOUR_BAR), label="miss (px), capped")


def scores(ax: Axes, surface: Surface, truth: tuple[float, float], depth: float = 30) -> None:
    """Show the top of a surface of scores, and a cross at the truth.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    surface : Surface
        One child's scores on its parent.
    truth : (branch, start)
        Where the cross goes.
    depth : float
        How many nats below the best the colours reach.
    """
    heights = (surface.scores - surface.scores.max()).clip(min=-depth)
    shown = ax.pcolormesh(surface.branches, surface.starts, heights, vmin=-depth, vmax=0)
    ax.plot(*truth, "+", color="C1", markersize=14, markeredgewidth=2.5)
    ax.set(xlabel="branch index $b$ (mm)", ylabel="start index $t_0$ (mm)")
    ax.figure.colorbar(shown, cax=ax.inset_axes(COLOUR_BAR), label="nats from the best")
