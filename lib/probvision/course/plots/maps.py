"""Drawing features, matches, likelihoods and fixes."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Mask, Samples
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.course.plots._sketch import Pinhole, arrow, label, line, on_page
from probvision.course.simulated.flight_trials import Trial
from probvision.course.simulated.flights import AerialView
from probvision.geometry.homography import depths, project
from probvision.localisation import (
    CHANNEL_NAMES,
    Fix,
    Guess,
    Keypoints,
    NoFix,
    Registration,
    Tile,
    channels,
    predict,
)
from probvision.localisation._features import BITS, RADIUS, RING_X, RING_Y
from probvision.localisation.features import BRIEF_PATTERN
from probvision.localisation.settings import DENSE

RIGHT = "C5"
WRONG = "C1"
MARK = "C6"
TICK = 7  # the length of a feature's tick, in pixels of its level
RING_VIEW = 5  # pixels shown on each side of a corner, with its ring
PAIRS_SHOWN = 24
HIGHEST_SCORE = 230  # in nats, at the top of a chart of candidates
BRIGHTEST = 0.45  # the correlation at the top of the colour map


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
    edges = np.linspace(0.3, 1, 29).tolist()
    ax.hist([values[right], values[~right]], edges, color=[RIGHT, WRONG], label=["right", "wrong"])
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


def fix(ax: Axes, sheet: Tile, found: Fix | NoFix, color: str = MARK) -> None:
    """Draw a fix's centre and outline, with the photo's top edge thick. A refusal draws nothing.

    Parameters
    ----------
    ax : Axes
        Showing the sheet's picture.
    sheet : Tile
        The map.
    found : Fix or NoFix
        The result to draw.
    color : str
        Any colour that Matplotlib knows.
    """
    if isinstance(found, NoFix):
        return
    _outline(ax, sheet.to_pixels(found.outline), color)
    ax.plot(*sheet.to_pixels(found.place), "o", color=color, scalex=False, scaley=False)


def true_outline(ax: Axes, sheet: Tile, ground: Tile, view: AerialView) -> None:
    """Draw where a simulated photo really lies, with its top edge thick.

    Parameters
    ----------
    ax : Axes
        Showing the sheet's picture.
    sheet : Tile
        The map.
    ground : Tile
        What the photo is a view of.
    view : AerialView
        The photo, and the truth.
    """
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * view.photo.shape[::-1] - 0.5
    places = ground.to_degrees(project(view.homography, corners))
    _outline(ax, sheet.to_pixels(places), MARK)


def _outline(ax: Axes, corners: Samples, color: str) -> None:
    style: dict[str, Any] = {"color": color, "scalex": False, "scaley": False}
    ax.plot(*corners[[0, 1, 2, 3, 0]].T, linewidth=1.2, **style)
    ax.plot(*corners[:2].T, linewidth=4, **style)


def pose_diagram() -> Figure:
    """Draw the four numbers of a level photo's pose, and how height sets its footprint.

    Returns
    -------
    Figure
    """
    alt = (
        "On the left, a photo's outline on a map, with its centre, its heading clockwise from "
        "north, and its diagonal, the footprint. On the right, a camera above the ground: the film "
        "and the footprint are the bases of similar triangles"
    )
    figure, (left, right) = subplots(1, 2, size=(8, 3.4), alt=alt)
    _pose_from_above(left)
    _pose_from_the_side(right)
    left.set(title="from above", aspect="equal")
    right.set(title="from the side: $D = Z d / f$", aspect="equal")
    left.set_axis_off()
    right.set_axis_off()
    return figure


def _pose_from_above(ax: Axes) -> None:
    heading = np.radians(35)
    turn = np.array([[np.cos(heading), -np.sin(heading)], [np.sin(heading), np.cos(heading)]])
    corners = np.array([[-2, 1.4], [2, 1.4], [2, -1.4], [-2, -1.4]]) @ turn
    ax.fill(*corners.T, facecolor=("C0", 0.12), edgecolor="C0")
    ax.plot(*corners[:2].T, "C0", linewidth=4)
    ax.plot(*corners[[1, 3]].T, "C1")
    ahead = 2.7 * turn[1]
    arrow(ax, (0, 0), (0, 2.7), "black")
    arrow(ax, (0, 0), ahead, "C0")
    angles = np.linspace(0, heading)
    ax.plot(0.8 * np.sin(angles), 0.8 * np.cos(angles), "k", linewidth=1)
    ax.plot(0, 0, "ko")
    label(ax, (0, 2.7), "north", (0, 8))
    label(ax, ahead, "the photo's top", (34, 8), color="C0")
    label(ax, (0.33, 1.03), r"$\phi$", (0, 0))
    label(ax, (0, 0), r"centre $\mathbf{c}$", (4, -14))
    label(ax, corners[3], "footprint $D$", (-36, 0), color="C1")
    ax.set(xlim=(-4, 3.4), ylim=(-2.5, 3.2))


def _pose_from_the_side(ax: Axes) -> None:
    ax.plot([-2.4, 0, 2.4], [0, 4, 0], color=plots.GREY)
    ax.plot([-3, 3], [0, 0], "C2", linewidth=1)
    ax.plot([-2.4, 2.4], [0, 0], "C1", linewidth=3)
    ax.plot([-0.78, 0.78], [2.7, 2.7], "C0", linewidth=3)
    ax.plot(0, 4, "ko")
    ax.plot([1.1, 1.1], [2.7, 4], "k_-", linewidth=1)
    ax.plot([-2.8, -2.8], [0, 4], "k_-", linewidth=1)
    label(ax, (0, 4), "camera", (0, 12))
    label(ax, (0, 2.7), "film $d$", (0, -12), color="C0")
    label(ax, (0, 0), "footprint $D$", (0, -12), color="C1")
    label(ax, (1.1, 3.35), "focal length $f$", (44, 0))
    label(ax, (-2.8, 2), "height $Z$", (-30, 0))
    ax.set(xlim=(-4.4, 3.6), ylim=(-0.7, 4.7))


def hamming(ax: Axes, to_partner: Floats, to_stranger: Floats) -> None:
    """Draw how far features' descriptors are from their partners', and from the best strangers'.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    to_partner, to_stranger : (N,) array
        Hamming distances, in bits.
    """
    edges = list(range(0, 3 * BITS // 4, 8))
    names = ["true partner", "luckiest stranger"]
    ax.hist([to_partner, to_stranger], edges, color=[RIGHT, WRONG], label=names)
    ax.set(xlabel="Hamming distance (bits)", ylabel="features")
    ax.legend(loc="upper right")


def compared_channels(mapped: Image, photo: Image, names: list[str]) -> Figure:
    """Show some channels of the map and of a photo of the same ground, and how they correlate.

    Parameters
    ----------
    mapped, photo : (H, W) array
        In line with each other, and already reduced.
    names : list of str
        Some of `CHANNEL_NAMES`.

    Returns
    -------
    Figure
    """
    alt = "The map and the photo differ in their tones, but their channels have the same pattern"
    figure, axes = subplots(2, 1 + len(names), alt=alt, size=(8, 3.5))
    plots.picture(axes[0, 0], mapped, "map")
    plots.picture(axes[1, 0], photo, "photo")
    described = np.array([channels(image, DENSE.coarse_blur) for image in (mapped, photo)])
    for (top, bottom), name in zip(axes.T[1:], names, strict=True):
        above, below = described[:, CHANNEL_NAMES.index(name)]
        correlation = np.corrcoef(above.ravel(), below.ravel())[0, 1]
        plots.heat_map(top, above, name, limits=(-2, 2), colours="gray")
        title = f"correlation {correlation:.2f}"
        plots.heat_map(bottom, below, title, limits=(-2, 2), colours="gray")
    return figure


def correlations(ax: Axes, values: Floats, title: str, label: str = "") -> None:
    """Show the correlation at every position, with a ring round the highest.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : (rows, columns) array
        From `correlation_map`.
    title : str
        Shown above it.
    label : str
        For a colour bar. Without it there is none.
    """
    plots.heat_map(ax, values, title, limits=(0, BRIGHTEST), label=label, colours="magma")
    row, column = np.unravel_index(values.argmax(), values.shape)
    ax.plot(
        column, row, "o", color=RIGHT, fillstyle="none", markersize=16, scalex=False, scaley=False
    )


def contest(ax: Axes, candidates: list[Fix], verdict: Fix | NoFix) -> None:
    """Draw the candidates' scores, the score of luck, and the score that a fix needs.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    candidates : list of Fix
        What `judge` was given.
    verdict : Fix or NoFix
        What it returned.
    """
    ranked = sorted((candidate.score for candidate in candidates), reverse=True)
    ax.bar(range(1, len(ranked) + 1), ranked, color=RIGHT if verdict else WRONG)
    ax.axhline(DENSE.margin * verdict.runner_up, color="black", label="needed")
    ax.axhline(DENSE.luck, color="black", linestyle=":", label="luck")
    ax.set(title="fixed" if verdict else "refused", xlabel="candidate")
    ax.set(ylabel="score (nats)", ylim=(0, HIGHEST_SCORE))
    ax.legend(loc="upper center", ncols=2, fontsize="small")
    ax.set(xlim=(0.3, DENSE.candidates + 0.7), xticks=range(1, DENSE.candidates + 1))


def flight(views: list[AerialView], fixes: list[Fix | NoFix], sheet: Tile, step: int) -> Figure:
    """Show one photo of a flight, its prior and its fix on the map, and every photo's error.

    Parameters
    ----------
    views : list of AerialView
        The photos, and the truth.
    fixes : list of Fix or NoFix
        One for each.
    sheet : Tile
        The map.
    step : int
        Which photo to show.

    Returns
    -------
    Figure
    """
    alt = (
        "A simulated photo, its outline on a path across an estate of identical houses, and "
        "errors well inside the error bars"
    )
    figure, (left, middle, right) = subplots(1, 3, alt=alt, size=(9, 3.8), width_ratios=[4, 4, 3])
    plots.picture(left, views[step].photo, f"simulated photo {step}")

    plots.picture(middle, sheet.image, "map")
    middle.plot(*sheet.to_pixels([view.place for view in views]).T, ".", color=RIGHT)
    if prior := predict(fixes[:step]):
        x, y = sheet.to_pixels(prior.place)
        radius = prior.reach / float(sheet.pixel_metres.mean())
        middle.add_artist(Circle((x, y), radius, fill=False, color="white", linewidth=1.5))
    fix(middle, sheet, fixes[step])

    errors = np.full(len(fixes), np.nan)
    error_bars = errors.copy()
    for index, (view, found) in enumerate(zip(views, fixes, strict=True)):
        if isinstance(found, Fix):
            errors[index] = np.linalg.norm(found.offset(view.place))
            error_bars[index] = found.uncertainty
    right.axhspan(1, 2, color=plots.GREY, alpha=0.5, linewidth=0, label="GPS, open sky")
    right.plot(error_bars, "_", color=WRONG, markersize=10, mew=2, label="stated ±")
    right.plot(errors, "o", markersize=4, label="true error")
    right.axvline(step, ymax=0.65, color="black", linewidth=1)
    right.set(xlabel="photo", ylabel="metres", ylim=(0, 9))
    right.legend(loc="upper left", fontsize="small")
    return figure


def curves(trials: dict[float, list[Trial]], name: str, step: int) -> Figure:
    """Show one photo, and the right matches and fixes at each value of a setting.

    Parameters
    ----------
    trials : dict of float to list of Trial
        The trials at each value.
    name : str
        Of the setting.
    step : int
        The position of the value whose first photo is shown. Beyond the last, that is shown.

    Returns
    -------
    Figure
    """
    alt = f"A simulated photo, and how the right matches and the fixes vary with {name}"
    figure, (left, middle, right) = subplots(1, 3, alt=alt, size=(9, 3.3), width_ratios=[4, 3, 3])
    groups = list(trials.values())
    step = min(step, len(groups) - 1)
    shown = groups[step][0]
    found = shown.found
    verdict = f"accepted, {100 * shown.error:.1f} cm out" if found.accepted else found.reason
    plots.picture(left, shown.view.photo, fill(verdict, 32))
    if found.accepted and found.matches is not None:
        plots.points(left, found.matches.source[found.inliers], MARK)

    right_matches = []
    fixed = []
    for group in groups:
        right_matches.append(np.mean([trial.right for trial in group]))
        fixed.append(sum(trial.found.accepted for trial in group))
    middle.plot(right_matches, "o-")
    middle.set(ylabel="right matches (mean)", ylim=(0, None))
    right.bar(range(len(groups)), fixed)
    right.set(ylabel="photos accepted", yticks=range(len(groups[0]) + 1))
    for ax in (middle, right):
        ax.axvline(step, color="black", linewidth=1)
        ax.set_xticks(range(len(groups)), [f"{value:g}" for value in trials], fontsize="small")
        ax.set_xlabel(name)
    return figure
