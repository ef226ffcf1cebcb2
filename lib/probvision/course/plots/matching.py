"""Drawing features, their matches and homographies."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Mask, Samples
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.course.plots._sketch import Pinhole, arrow, label, line, on_page
from probvision.geometry.homography import depths, project
from probvision.localisation import (
    Guess,
    Keypoints,
    Registration,
)
from probvision.localisation._features import BITS, RADIUS, RING_X, RING_Y
from probvision.localisation.features import BRIEF_PATTERN

RIGHT = "C5"
WRONG = "C1"
MARK = "C6"
TICK = 7  # the length of a feature's tick, in pixels of its level
RING_VIEW = 5  # pixels shown on each side of a corner, with its ring
PAIRS_SHOWN = 24


def keypoints(ax: Axes, features: Keypoints, chosen: Mask) -> None:
    """Draw some features as dots, each with a tick that points the way it faces.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    features : Keypoints
        Those of the picture shown.
    chosen : (N,) array of bool
        Which of them to draw.
    """
    points = features.points[chosen]
    angles = features.angles[chosen]
    ticks = TICK * features.scales[chosen, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    plots.segments(ax, points, points + ticks, MARK)
    plots.points(ax, points, MARK, size=9)


def corner(axes: list[Axes], features: Keypoints, index: int) -> None:
    """Show one feature's ring, its direction, and some of its comparisons.

    Parameters
    ----------
    axes : three Axes
        One for each of those.
    features : Keypoints
        Those of the picture shown.
    index : int
        Which feature to show.
    """
    level_scales = features.size[0] / np.array([grey.shape[1] for grey in features.pyramid])
    grey = features.pyramid[abs(level_scales - features.scales[index]).argmin()]
    place = (features.points[index] + 0.5) * grey.shape[::-1] / features.size - 0.5
    x, y = np.rint(place).astype(int)
    turn = np.exp(1j * features.angles[index])

    def show_patch(ax: Axes, reach: int, title: str) -> None:
        patch = grey[y - reach : y + reach + 1, x - reach : x + reach + 1]
        plots.heat_map(ax, patch, title, limits=(0, 255), colours="gray")

    ring, direction, pairs = axes
    show_patch(ring, RING_VIEW, "FAST's ring")
    plots.points(ring, np.column_stack([RING_X, RING_Y]) + RING_VIEW, RIGHT, size=40)
    plots.points(ring, [[RING_VIEW, RING_VIEW]], WRONG, size=40)

    show_patch(direction, RADIUS, "towards the bright side")
    direction.arrow(RADIUS, RADIUS, 10 * turn.real, 10 * turn.imag, width=0.5, color=WRONG)

    show_patch(pairs, RADIUS, f"{PAIRS_SHOWN} of the {BITS} pairs")
    turned = turn * BRIEF_PATTERN[:PAIRS_SHOWN]
    ends = np.dstack([turned.real, turned.imag]) + RADIUS
    plots.segments(pairs, ends[:, 0], ends[:, 1], RIGHT, 1.5)


def side_by_side(ax: Axes, a: Image, b: Image, title: str = "") -> None:
    """Show two pictures as one.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    a, b : arrays
        The left and right pictures, of one height.
    title : str
        Shown above the picture.
    """
    plots.picture(ax, np.hstack([a, b]), title)


def matches(ax: Axes, source: Samples, target: Samples, right: Mask, shift: float) -> None:
    """Join matches across `side_by_side` pictures: blue if they are right, and otherwise orange.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    source, target : (M, 2) array
        Each in its own picture's pixels.
    right : (M,) array of bool
        Which matches are right.
    shift : float
        The left picture's width.
    """
    for chosen, colour in [(right, RIGHT), (~right, WRONG)]:
        plots.segments(ax, source[chosen], target[chosen] + [shift, 0], colour, 0.7)


def ratios(ax: Axes, values: Floats, right: Mask, limit: float) -> None:
    """Draw the ratio test's histograms for right and wrong matches, and its limit.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : (M,) array
        Each match's ratio.
    right : (M,) array of bool
        Which matches are right.
    limit : float
        The greatest ratio that is kept.
    """
    edges = np.linspace(0.3, 1, 29)
    for chosen, colour, name in [(right, RIGHT, "right"), (~right, WRONG, "wrong")]:
        counts, _ = np.histogram(values[chosen], edges)
        ax.stairs(counts, edges, fill=True, color=colour, alpha=0.7, label=name)
    ax.axvline(limit, color="black")
    ax.set(xlabel="nearest distance over its rival's", ylabel="matches")
    ax.legend(loc="upper left")


def two_views_of_a_plane() -> Figure:
    """Draw a pinhole camera from the side, and the homography that a plane induces between two.

    Returns
    -------
    Figure
    """
    alt = (
        "On the left, a ray from a point to a camera's centre crosses the picture, and makes two "
        "similar triangles. On the right, two cameras see one point of the ground, and arrows "
        "lead from its pixel in the first picture to the ground, and on to the second picture"
    )
    figure, (left, right) = subplots(1, 2, size=(9, 3.8), width_ratios=[2, 3], alt=alt)
    _pinhole(left)
    _ground_plane(right)
    left.set(title="one camera: $x = f X / Z$", aspect="equal")
    right.set(title="two views of a plane", aspect="equal")
    left.set_axis_off()
    right.set_axis_off()
    return figure


def _pinhole(ax: Axes) -> None:
    focal = 2
    depth = 5
    height = 3
    pixel = focal * height / depth
    ax.plot([0, depth + 0.5], [0, 0], ":", color="black", linewidth=1)
    ax.plot([0, depth], [0, height], "C1")
    ax.plot([focal, focal], [-0.4, 2.4], "C0")
    ax.plot([focal, focal], [0, pixel], "k", linewidth=3)
    ax.plot([depth, depth], [0, height], "k", linewidth=3)
    ax.plot([0, focal, depth], [0, pixel, height], "ko")
    label(ax, (0, 0), "centre", (0, 20))
    label(ax, (focal, 2.4), "picture", (0, 10), color="C0")
    label(ax, (depth, height), "point", (0, 13))
    label(ax, (3.6, 2.16), "ray", (-8, 12), color="C1")
    label(ax, (focal, pixel / 2), "$x$", (10, 0))
    label(ax, (depth, height / 2), "$X$", (11, 0))
    for length, level, text in [(focal, -0.6, "focal length $f$"), (depth, -1.5, "depth $Z$")]:
        ax.plot([0, length], [level, level], "|-", color="black", linewidth=1)
        label(ax, (length / 2, level), text, (0, -13))
    ax.set(xlim=(-0.8, 5.8), ylim=(-2.3, 3.8))


def _ground_plane(ax: Axes) -> None:
    ground = np.array([[-4.4, -1.7, 0], [4.4, -1.7, 0], [3, 1.4, 0], [-3, 1.4, 0]])
    ax.fill(*on_page(ground).T, facecolor=("C2", 0.15), edgecolor="C2")
    label(ax, on_page(ground[0]), "ground", (42, 10))
    point = np.array([0, 0, 0])
    line(ax, [point], "ko")
    label(ax, on_page(point), "$(X, Y)$", (0, -13))
    pixels = []
    for number, side, name in [(1, -1, r"$\mathbf{x}$"), (2, 1, r"$\mathbf{u}$")]:
        centre = np.array([3.6 * side, -2.5, 7])
        camera = Pinhole(centre, -0.4 * centre)
        camera.draw(ax, 0.9, 1.1)
        line(ax, [centre, point], "C1")
        line(ax, [camera.image(point)], "ko")
        pixels.append(on_page(camera.image(point)))
        label(ax, on_page(centre), f"camera {number}", (0, 12))
        label(ax, pixels[-1], name, (11 * side, -5))
    first, second = pixels
    arrow(ax, first, on_page(point), "black", bend=0.45)
    arrow(ax, on_page(point), second, "black", bend=0.45)
    arrow(ax, first, second, "black", bend=-0.25)
    label(ax, first / 2, r"$\mathbf{H}_1^{-1}$", (-48, -2))
    label(ax, second / 2, r"$\mathbf{H}_2$", (46, -2))
    label(ax, (first + second) / 2, r"$\mathbf{H} = \mathbf{H}_2 \mathbf{H}_1^{-1}$", (0, 32))
    ax.set(ylim=(-1.1, 5.4))


def scores(ax: Axes, steps: list[tuple[Guess, Guess]], draws: int) -> None:
    """Draw the scores of RANSAC's first draws, and the best so far.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    steps : list
        What `ransac_steps` yielded. The axes leave room for all of it.
    draws : int
        How many to show.
    """
    each = [guess.score for guess, _ in steps[:draws]]
    best_so_far = [best.score for _, best in steps[:draws]]
    numbers = range(1, len(each) + 1)
    ax.plot(numbers, each, ".", color=plots.GREY, label="each draw")
    ax.step(numbers, best_so_far, where="post", label="best so far")
    _, winner = steps[-1]
    ax.set(xlabel="draw", ylabel="score (nats)", xscale="log")
    ax.set(xlim=(0.8, 1.2 * len(steps)), ylim=(0, 1.1 * winner.score))
    ax.legend(loc="upper left")


def frame(ax: Axes, homography: Floats, size: ArrayLike, **style: Any) -> None:
    """Draw where a homography sends a picture's edge, leaving out any part behind the camera.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    homography : (3, 3) array
        From that picture's pixels to those of the axes.
    size : (width, height)
        Of the picture.
    **style
        For `ax.plot`.
    """
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * np.asarray(size)
    edge = np.linspace(corners[:-1], corners[1:], 30, axis=1).reshape(-1, 2)
    outline = project(homography, edge)
    depth = depths(homography, edge)
    behind = depth * depth.mean() <= 0
    far_away = (abs(outline) > 3 * corners.max()).any(axis=1)
    outline[behind | far_away] = np.nan
    ax.plot(*outline.T, scalex=False, scaley=False, **style)


def patches(ax: Axes, image: Image, found: Registration, title: str) -> None:
    """Mark the patches that turned up in the right place with dots, and the rest with crosses.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    image : array
        The picture from which they were cut.
    found : Registration
        The result to draw.
    title : str
        Shown above the picture.
    """
    plots.picture(ax, image, title)
    ax.plot(*found.patches[found.agreeing].T, "o", color=RIGHT, markersize=5)
    ax.plot(*found.patches[~found.agreeing].T, "x", color=WRONG, markersize=6, mew=2)
