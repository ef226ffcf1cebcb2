"""Drawing particles and tracks over frames, and the diagrams that explain the filter."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Mask
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.tracking import Belief, State, inverse_cdf

YELLOW = "#f0e442"
FOUND = "#56b4e9"
LOST = "#e69f00"


def trail(ax: Axes, path: ArrayLike, color: str = FOUND) -> None:
    """Draw a path over a picture, which keeps its limits.

    Parameters
    ----------
    ax : Axes
        A panel that shows the picture.
    path : (T, 2) array
        Its (x, y), in pixels.
    color : str
        Of the line, which has a white rim.
    """
    x, y = np.transpose(path)
    rim = withStroke(linewidth=2.5, foreground="white")
    ax.plot(x, y, color=color, path_effects=[rim], scalex=False, scaley=False, lw=1.5)


def trajectory(
    axes: Sequence[Axes], frame: Image, times: Floats, centres: Floats, lost: Mask
) -> None:
    """Draw a track over a frame, and its x and y against time, with gaps where it was lost.

    Parameters
    ----------
    axes : three Axes
        Empty panels.
    frame : (H, W, 3) array
        The clip's first.
    times : (T,) array
        In seconds.
    centres : (T, 2) array
        The target's (x, y), in pixels.
    lost : (T,) boolean array
        Those times are shaded.
    """
    over_frame, across, down = axes
    seen = np.where(lost[:, None], np.nan, centres)
    plots.picture(over_frame, frame, "trajectory")
    trail(over_frame, seen)
    for ax, name, values in zip([across, down], "xy", seen.T, strict=True):
        ax.plot(times, values, ".-", markersize=2)
        ax.set(xlabel="time (s)", ylabel=f"{name} (px)")
        if lost.any():
            full_height = ax.get_xaxis_transform()
            ax.fill_between(times, 0, 1, where=lost, color=LOST, alpha=0.3, transform=full_height)
            ax.set_title("shaded while lost")
    down.invert_yaxis()  # as in the picture


def particles(ax: Axes, belief: Belief, size: float) -> None:
    """Draw every particle as a dot, and the heavy ones as discs whose area is their weight.

    Parameters
    ----------
    ax : Axes
        A panel that shows the frame.
    belief : Belief
        Its particles start with (x, y).
    size : float
        The area of a dot, in square points. A disc with 1% of the weight is as large.
    """
    ax.autoscale(False)
    plots.points(ax, belief.particles[:, :2], YELLOW, size)
    heavy = belief.weights > 2 * belief.weights.mean()
    areas = 100 * size * belief.weights[heavy]
    x, y = belief.particles[heavy, :2].T
    ax.scatter(x, y, areas, FOUND, edgecolors="white", linewidths=0.5)


def close_up(ax: Axes, frame: Image, belief: Belief, reach: float) -> None:
    """Show the part of a frame around the particles' mean, titled with their effective number.

    Parameters
    ----------
    ax : Axes
        An empty panel.
    frame : (H, W, 3) array
        The whole frame.
    belief : Belief
        Its particles start with (x, y).
    reach : float
        How many pixels to show on each side of the mean.
    """
    plots.picture(ax, frame, f"effective sample size {belief.effective_size:.1f}")
    particles(ax, belief, size=6)
    x, y = belief.mean[:2]
    ax.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach))


def state(ax: Axes, frame: Image, now: State, title: str) -> None:
    """Show a frame with the tracker's particles, and its box unless the target is lost.

    Parameters
    ----------
    ax : Axes
        An empty panel.
    frame : (H, W, 3) array
        The whole frame.
    now : State
        What `track` gave for that frame.
    title : str
        The word "lost" is added if the target is.
    """
    plots.picture(ax, frame, f"{title}: lost" if now.lost else title)
    ax.autoscale(False)
    plots.points(ax, now.particles[:, :2], YELLOW, size=1.5)
    if not now.lost:
        plots.box(ax, now.box, FOUND)


def model_diagram() -> Figure:
    """Draw the tracker's graphical model: a chain of hidden states, each with its frame.

    Returns
    -------
    Figure
    """
    alt = (
        "Three hidden states in a row are joined by arrows, the motion model. An arrow, the "
        "likelihood, leads from each down to its observed frame"
    )
    figure, ax = subplots(size=(7, 2.7), alt=alt)
    arrow = {"arrowstyle": "-|>", "color": "black", "shrinkA": 23, "shrinkB": 23}
    for x, time in enumerate(["t-2", "t-1", "t"]):
        ax.scatter([x, x], [1, 0], 1900, ["white", "lightgrey"], edgecolors="black")
        ax.text(x, 1, rf"$\mathbf{{h}}_{{{time}}}$", ha="center", va="center")
        ax.text(x, 0, rf"$\mathbf{{x}}_{{{time}}}$", ha="center", va="center")
        ax.annotate("", (x, 0), (x, 1), arrowprops=arrow)
        ax.annotate("", (x, 1), (x - (1 if x else 0.6), 1), arrowprops=arrow)
    ax.text(1.5, 1.1, "motion model\n" r"$p(\mathbf{h}_t \mid \mathbf{h}_{t-1})$", ha="center")
    ax.text(2.07, 0.5, "likelihood\n" r"$p(\mathbf{x}_t \mid \mathbf{h}_t)$", va="center")
    ax.text(-0.5, 1, "hidden …", ha="right", va="center")
    ax.text(-0.5, 0, "observed", ha="right", va="center")
    ax.set(xlim=(-1.1, 2.7), ylim=(-0.35, 1.55))
    ax.set_axis_off()
    return figure


def cycle_diagram() -> Figure:
    """Draw ten particles on a line, through one cycle of moving, weighing and resampling.

    Returns
    -------
    Figure
    """
    alt = (
        "Four rows of particles: equal ones move apart, grow or shrink under the likelihood's two "
        "bumps, and are resampled into stacks of equal copies, which begin the next cycle"
    )
    figure, ax = subplots(size=(8, 4), alt=alt)
    old = np.array([2.2, 2.9, 3.4, 3.9, 4.3, 4.7, 5.2, 5.7, 6.3, 7.0])
    moved = np.array([1.0, 3.3, 2.4, 4.9, 4.1, 6.2, 5.6, 7.6, 6.8, 8.8])
    line = np.linspace(0, 10, 200)
    curve = np.exp(-((line - 6.4) ** 2)) + 0.45 * np.exp(-2 * (line - 2.5) ** 2) + 0.02
    weights = np.interp(moved, line, curve)
    weights /= weights.sum()
    count = len(old)
    chosen = inverse_cdf(weights, (np.arange(count) + 0.5) / count)
    area = 70  # of a particle of average weight, in square points

    ax.plot([old, moved], [3, 2], color=plots.GREY, linewidth=1, zorder=0)
    ax.scatter(old, np.full(count, 3), area, "C0")
    ax.scatter(moved, np.full(count, 2), area, "C0")
    ax.fill_between(line, 1, 1 + 0.7 * curve, color="C1", alpha=0.3, linewidth=0)
    ax.text(7.2, 1.5, "likelihood")
    ax.scatter(moved, np.ones(count), area * count * weights, "C0")
    for parent, copies in zip(*np.unique(chosen, return_counts=True), strict=True):
        ax.plot([moved[parent]] * 2, [1, 0], color=plots.GREY, linewidth=1, zorder=0)
        ax.scatter([moved[parent]] * copies, 0.15 * np.arange(copies), area, "C0")

    for y, name in enumerate(["new belief", "weighted samples", "prediction", "old belief"]):
        ax.text(-0.3, y, name, ha="right", va="center")
    for y, step in enumerate(["3. resample", "2. weigh", "1. move"]):
        ax.text(-0.3, y + 0.5, f"{step} ↓", ha="right", va="center", weight="bold")
    back = {"arrowstyle": "-|>", "color": "black", "connectionstyle": "arc3,rad=0.3"}
    ax.annotate("", (9.8, 3), (9.8, 0), arrowprops=back)
    ax.text(11, 1.5, "next frame", rotation=90, va="center")
    ax.set(xlim=(-3.3, 11.5), ylim=(-0.2, 3.2))
    ax.set_axis_off()
    return figure
