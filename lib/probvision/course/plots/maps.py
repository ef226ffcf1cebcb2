"""Drawing poses, likelihoods and fixes on a map."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from probvision._support.arrays import Floats, Image, Samples
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.course.plots._sketch import arrow, label
from probvision.course.plots.matching import MARK, RIGHT, WRONG
from probvision.course.simulated.flight_trials import Trial
from probvision.course.simulated.flights import AerialView
from probvision.geometry.homography import project
from probvision.localisation import (
    CHANNEL_NAMES,
    Fix,
    NoFix,
    Tile,
    channels,
    predict,
)
from probvision.localisation._features import BITS
from probvision.localisation.settings import DENSE

HIGHEST_SCORE = 230  # in nats, at the top of a chart of candidates
BRIGHTEST = 0.45  # the correlation at the top of the colour map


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
