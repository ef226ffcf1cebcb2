"""Diagrams of Markov random fields and of their cuts, for notebook 15."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from probvision._support.arrays import Floats, Image, Mask
from probvision.course.plots.common import GREY, picture, segments

OBJECT = "#f5c26b"
BACKGROUND = "#b5d3ee"
PAPER = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}  # behind a label on a line


def field(ax: Axes, labels: Mask) -> None:
    """Draw a small grid of labels, with a heavy line between each pair that differs.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    labels : (H, W) bool array
        A few pixels each way.
    """
    rows, columns = np.indices(labels.shape)
    places = np.stack([columns, -rows], axis=-1).astype(float)
    for here, there in [(np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1, :], np.s_[1:, :])]:
        parted = labels[here] != labels[there]
        segments(ax, places[here][~parted], places[there][~parted])
        segments(ax, places[here][parted], places[there][parted], "black", 4)
    names = [str(int(label)) for label in labels.flat]
    _nodes(ax, places.reshape(-1, 2), names, labels.ravel(), 450)
    height, width = labels.shape
    ax.set(xlim=(-0.5, width - 0.5), ylim=(0.5 - height, 0.5), aspect="equal")


def network(ax: Axes, capacity: Floats, room: Floats, path: Sequence[int], reached: Mask) -> None:
    """Draw a row of pixels between a source and a sink, with "flow / capacity" on each pipe.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    capacity, room : (N + 2, N + 2) arrays
        Of the pipe from each node to each other: all of it, and what is left. The last two nodes
        are the source and the sink.
    path : list of int
        The nodes of a path to pick out.
    reached : (N + 2,) bool array
        The nodes on the source's side.
    """
    count = len(capacity) - 2
    middle = (count - 1) / 2
    places = np.array([*([pixel, 0] for pixel in range(count)), [middle, 1], [middle, -1]])
    flow = capacity - room
    on_path = set(pairwise(path))
    for start, end in np.argwhere(capacity > 0):
        is_two_way = capacity[end, start] > 0
        if flow[start, end] < 0 or (is_two_way and flow[start, end] == 0 and start > end):
            continue  # It is drawn from its other end.
        chosen = (start, end) in on_path or (end, start) in on_path
        arrow = FancyArrowPatch(
            places[start],
            places[end],
            arrowstyle="-" if is_two_way and flow[start, end] == 0 else "-|>",
            mutation_scale=16,
            shrinkA=17,
            shrinkB=17,
            color="C1" if chosen else "black",
            linewidth=3 if chosen else 1.2,
            linestyle="--" if room[start, end] == 0 else "-",
        )
        ax.add_artist(arrow)
        x, y = (places[start] + places[end]) / 2
        label = f"{flow[start, end]:g} / {capacity[start, end]:g}"
        ax.text(x, y + 0.13 * is_two_way, label, ha="center", va="center", bbox=PAPER)
    names = [*(str(pixel + 1) for pixel in range(count)), "source", "sink"]
    _nodes(ax, places, names, reached, [700] * count + [1500] * 2)
    ax.set(xlim=(-0.4, count - 0.6), ylim=(-1.3, 1.3))


def _nodes(
    ax: Axes, places: Floats, names: Sequence[str], is_object: Mask, size: int | list[int]
) -> None:
    colours = np.where(is_object, OBJECT, BACKGROUND).tolist()
    ax.scatter(places[:, 0], places[:, 1], s=size, c=colours, edgecolors=GREY, zorder=2)
    for (x, y), name in zip(places, names, strict=True):
        ax.text(x, y, name, ha="center", va="center")
    ax.set_axis_off()


def stroked(ax: Axes, image: Image, strokes: Floats, title: str = "") -> None:
    """Show a colour photo with its object's strokes in white and its background's in blue.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    image : (H, W, 3) uint8 array
        The picture.
    strokes : (H, W) array
        Positive on the object, negative on the background, and 0 elsewhere.
    title : str
        Shown above it.
    """
    painted = image.copy()
    painted[strokes > 0] = (255, 255, 255)
    painted[strokes < 0] = (0, 90, 255)
    picture(ax, painted, title)
