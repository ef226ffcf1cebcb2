"""Drawing Kalman filters, messages on a tree, and tracings that are grouped across views."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats
from probvision.course.display import Figure, subplots
from probvision.course.plots._sketch import arrow, label
from probvision.course.plots.common import GREY, ellipse, picture
from probvision.course.plots.curves import colour
from probvision.curves.association import Group
from probvision.models import Normal

ANGLES = np.linspace(0, 2 * np.pi, 40)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def room(ax: Axes, frame: Floats, pillar: tuple[float, float], measured: Floats) -> None:
    """Show a frame of the ball's clip, with a pillar drawn in and the measurements on top.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    frame : (H, W, 3) array
        The picture.
    pillar : (left, right)
        Its edges, in pixels.
    measured : (T, 2) array
        The ball's positions, with NaN where it is hidden.
    """
    picture(ax, frame)
    ax.axvspan(*pillar, color="0.25")
    ax.plot(*measured.T, "o", color="white", mec="black", markersize=5)


def beliefs(
    ax: Axes, run: Sequence[Normal], pillar: tuple[float, float], measured: Floats, truth: Floats
) -> None:
    """Draw each frame's belief about the position, as an ellipse of two standard deviations.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    run : list of Normal
        Over states that begin with x and y.
    pillar : (left, right)
        Its edges, in pixels.
    measured, truth : (T, 2) arrays
        The measurements, and the reference positions.
    """
    means = np.array([belief.mean[:2] for belief in run])
    factors = np.linalg.cholesky([belief.covariance[:2, :2] for belief in run])
    outlines = means[:, None] + 2 * CIRCLE @ factors.mT
    ax.axvspan(*pillar, color="0.9")
    ax.add_collection(LineCollection(list(outlines), colors="C0", linewidths=0.7))
    ax.plot(*truth.T, "k--", linewidth=1, label="reference")
    ax.plot(*measured.T, ".", color="C1", label="measured")
    ax.plot(*means.T, color="C0", label="mean")
    ax.set(xlim=(50, 270), ylim=(220, 0), aspect="equal", xlabel="x (px)", ylabel="y (px)")


def candidates(ax: Axes, forecast: Normal, blobs: Mapping[str, ArrayLike], ratios: Floats) -> None:
    """Draw a forecast over a picture, and label some blobs with their scores.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    forecast : Normal
        Of the next measurement.
    blobs : dict
        The (x, y) of each, under its name.
    ratios : (N,) array
        Their log-likelihood ratios, in nats.
    """
    ellipse(ax, forecast, color="yellow")
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 2}
    for (name, place), ratio in zip(blobs.items(), ratios, strict=True):
        ax.plot(*np.asarray(place), "o", color="red", mec="white", markersize=9)
        label(ax, place, f"{name}: {ratio:+.1f}", (0, -17), bbox=backing)


def kalman_step() -> Figure:
    """Draw one prediction and one update, in the plane of a position and its velocity.

    Returns
    -------
    Figure
    """
    alt = (
        "An upright ellipse over position and velocity moves right and shears. A measurement of "
        "position is an upright band. Their product is a small ellipse, at a higher velocity"
    )
    figure, ax = subplots(size=(7.5, 3.6), alt=alt)
    transition = np.array([[1, 1], [0, 1]])
    last = Normal(np.array([0.0, 5]), np.diag([0.2, 1]))
    pushes = 0.2 * np.array([[1 / 3, 1 / 2], [1 / 2, 1]])
    covariance = transition @ last.covariance @ transition.T + pushes
    predicted = Normal(transition @ last.mean, covariance)
    measured = 6.4
    noise = 0.09
    gain = covariance[0] / (covariance[0, 0] + noise)
    mean = predicted.mean + gain * (measured - predicted.mean[0])
    updated = Normal(mean, covariance - np.outer(gain, covariance[0]))

    reach = 2 * np.sqrt(noise)
    ax.axvspan(measured - reach, measured + reach, color="C1", alpha=0.2, linewidth=0)
    for belief, shade in [(last, GREY), (predicted, "C0"), (updated, "C2")]:
        ellipse(ax, belief, color=shade)
        ax.plot(*belief.mean, "o", color=shade)
    arrow(ax, last.mean, predicted.mean, "C0")
    arrow(ax, predicted.mean, updated.mean, "C2")
    label(ax, (0, 7), r"last belief: $\mathbf{m}, \mathbf{P}$", (0, 12))
    label(ax, (2, 5), "predict", (0, 10), color="C0")
    label(ax, (3.4, 2.8), r"prediction: $\mathbf{m}^-, \mathbf{P}^-$", (0, -10), color="C0")
    label(ax, (7, 6), "updated belief", (48, 0), color="C2")
    label(ax, (7, 3), "measurement of\nposition alone", (50, 0), color="C1")
    ax.set(xlabel="position", ylabel="velocity", xlim=(-1.6, 9.6), ylim=(2, 8))
    return figure


def messages() -> Figure:
    """Draw the messages that pass from the tips of a small tree to its root.

    Returns
    -------
    Figure
    """
    alt = (
        "A chain of states with one side branch. Pixels send messages to their states, arrows "
        "carry them from both tips towards the root, and they multiply at the branch point"
    )
    figure, ax = subplots(size=(8, 3.2), alt=alt)
    parent = np.array([[0, 0], [2, 0], [4, 0], [6, 0], [8, 0]])
    child = np.array([parent[2], [5.6, 1.2], [7.6, 1.6]])
    for stem, states in enumerate([parent, child]):
        for inner, outer in pairwise(states):
            clear = 0.15 * (outer - inner) / np.linalg.norm(outer - inner)
            arrow(ax, outer - clear, inner + clear, colour(stem))
    observed = np.vstack([parent[[1, 3, 4]], child[1:]])
    to_pixels = np.array([[0, -1]] * 3 + [[0, 1]] * 2)
    for state, step in zip(observed, to_pixels, strict=True):
        arrow(ax, state + 0.9 * step, state + 0.15 * step, "black")
    states = np.vstack([parent, child[1:]])
    ax.plot(*states.T, "o", color="white", mec="black", markersize=16, label="state")
    ax.plot(*(observed + to_pixels).T, "s", color="black", markersize=10, label="pixel")

    label(ax, parent[0], "root:\n$c = \\log p$", (0, 30))
    label(ax, parent[2], "branch point:\nmultiply", (0, -30))
    label(ax, (7, 0), "gap:\naverage", (0, -20), color=colour(0))
    label(ax, (2, -0.6), "pixel:\nmultiply", (-34, 0))
    label(ax, (4.8, 0.6), "average over the\nchild's first tangent", (-62, 22), color=colour(1))
    label(ax, parent[-1], "parent's tip", (48, 0))
    label(ax, child[-1], "child's tip", (44, 0))
    ax.legend(loc="upper left", ncols=2)
    ax.set(xlim=(-0.8, 9.7), ylim=(-1.3, 2.9))
    ax.set_axis_off()
    return figure


def panels(views: int, alt: str) -> tuple[Figure, list[Axes]]:
    """Make a row of empty pictures, one for each camera, at one scale.

    Parameters
    ----------
    views : int
        How many; at least two.
    alt : str
        What the figure shows, for a reader who cannot see it.

    Returns
    -------
    figure : Figure
    axes : list of Axes
    """
    figure, axes = subplots(1, views, size=(9, 3.6), sharex=True, sharey=True, alt=alt)
    for view, ax in enumerate(axes):
        ax.set(title=f"view {view}", aspect="equal", xticks=[], yticks=[], xmargin=0.01)
        ax.spines[:].set_visible(False)
    axes[0].invert_yaxis()
    return figure, list(axes)


def groups(
    axes: Sequence[Axes], polylines: Sequence[Sequence[Floats]], found: Sequence[Group]
) -> None:
    """Draw each view's numbered tracings, in their group's colour or else in grey.

    Parameters
    ----------
    axes : list of Axes
        From `panels`.
    polylines : list of lists of (n, 2) arrays
        For each view, its tracings.
    found : list of tuples
        For each stem, its tracing's index in each view, or None.
    """
    for view, (ax, lines) in enumerate(zip(axes, polylines, strict=True)):
        colours = {group[view]: colour(stem) for stem, group in enumerate(found)}
        shades = [colours.get(index, GREY) for index in range(len(lines))]
        widths = [1.8 if index in colours else 1 for index in range(len(lines))]
        ax.add_collection(LineCollection(lines, colors=shades, linewidths=widths))
        middle = np.vstack(lines).mean(axis=0)
        for index, line in enumerate(lines):
            x, y = max(line[0], line[-1], key=lambda end: np.linalg.norm(end - middle))
            ax.text(x, y, str(index), fontsize="small", in_layout=False)
        ax.autoscale_view()


def ratio_bars(ax: Axes, ratios: Sequence[float], right: int | None) -> None:
    """Draw some candidates' log-likelihood ratios, on a scale that is logarithmic beyond ±10.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    ratios : list of float
        In nats.
    right : int, optional
        The true candidate, which is green.
    """
    places = range(len(ratios))
    ax.bar(places, ratios, color=["C2" if place == right else GREY for place in places])
    ax.axhline(0, color="black", linewidth=0.8)
    ax.set_yscale("symlog", linthresh=10)
    ax.set_xticks(places)
    ax.yaxis.set_major_formatter("{x:g}")
