"""Drawing helpers for trees and their votes. The first class is blue and the second orange."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Mask, Samples
from probvision.course import plots
from probvision.models import DecisionTree

TINTS = LinearSegmentedColormap.from_list("tints", ["#9cc8e2", "#ffffff", "#efb88e"])
KINDS = {False: ("well", "C0", "o"), True: ("ill", "C1", "^")}

# The picture of a tree. Lengths are in points.
POINTS_AN_INCH = 72
FONT_SIZE = 10
LINE_HEIGHT = 13
PADDING = 14  # round the text of a box, both sides together
BRANCH_HEIGHT = 34  # between two levels of boxes
SWATCH_WIDTH = 50  # of a colour in the key, with its margins
WIDEST_BOX = 0.4  # as a share of the figure's width
MOST_LINES = 8  # of one name
TINT = 0.55  # the strength of a pure node's colour
FEW = 4  # Up to so many classes, a box lists the count of each.


def patients(ax: Axes, x: Samples, ill: Mask, sizes: ArrayLike = 14) -> None:
    """Draw patients, as circles for the well and triangles for the ill.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    x : (I, 2) array
        Two findings of each patient.
    ill : (I,) boolean array
        Who is ill.
    sizes : float or (I,) array
        The areas of the markers, in square points.
    """
    areas = np.broadcast_to(np.asarray(sizes), len(x))
    for kind, (name, colour, marker) in KINDS.items():
        mine = ill == kind
        across, up = x[mine].T
        ax.scatter(across, up, areas[mine], colour, marker=marker, lw=0, alpha=0.8, label=name)


def regions(ax: Axes, share: Callable[[Samples], Floats], x: Samples) -> None:
    """Tint the plane by what a classifier says of it.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    share : function
        From (I, 2) points to each one's share of the second class.
    x : (I, 2) array
        The points around which to tint.
    """
    margin = 0.05 * np.ptp(x, axis=0)
    left, bottom = x.min(axis=0) - margin
    right, top = x.max(axis=0) + margin
    across, up = np.meshgrid(np.linspace(left, right, 96), np.linspace(bottom, top, 96))
    shares = share(np.column_stack([across.ravel(), up.ravel()])).reshape(up.shape)
    extent = (left, right, bottom, top)
    ax.imshow(shares, TINTS, vmin=0, vmax=1, extent=extent, origin="lower", aspect="auto")


def stacks(ax: Axes, values: Floats, ill: Mask, bins: ArrayLike) -> None:
    """Draw a histogram of the well upwards, and one of the ill downwards.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : (I,) array
        One finding of each patient.
    ill : (I,) boolean array
        Who is ill.
    bins : array
        The edges of the bins.
    """
    for kind, (name, colour, _) in KINDS.items():
        counts, edges = np.histogram(values[ill == kind], np.asarray(bins))
        ax.stairs(-counts if kind else counts, edges, fill=True, color=colour, label=name)
    ax.yaxis.set_major_formatter(lambda count, _: f"{abs(count):g}")
    ax.set_ylabel("patients")
    ax.legend(loc="upper left")


def marked_curve(ax: Axes, x: Sequence[float], y: ArrayLike, now: float, label: str = "") -> None:
    """Draw a curve, with a dot where x is `now`.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    x, y : (N,) arrays
        The points of the curve.
    now : float
        One of `x`.
    label : str
        For the legend.
    """
    (line,) = ax.plot(x, y, label=label, color=f"C{2 + len(ax.lines)}")
    ax.plot(now, np.interp(now, x, np.asarray(y)), "o", color=line.get_color(), mec="black")


def tree(
    ax: Axes, model: DecisionTree, names: Sequence[str] = (), splits: int | None = None
) -> None:
    """Draw a shallow tree, with each node's question and class counts. "Yes" goes right.

    Long names are wrapped, and the figure is made as tall as they need.

    Parameters
    ----------
    ax : Axes
        The only axes of its figure.
    model : DecisionTree
        What to draw.
    names : sequence of str, optional
        What to call the classes. By default, their labels.
    splits : int, optional
        Show the tree as it was after so many splits. By default, show it all.
    """
    figure = ax.get_figure(root=True)
    assert figure is not None
    names = [str(name) for name in names or model.classes]
    across, depths = _layout(model)
    width = figure.get_figwidth() * POINTS_AN_INCH - 2 * PADDING
    shown = len(across) if splits is None else min(2 * splits + 1, len(across))

    texts = []
    for node, counts in enumerate(model.counts):
        is_split = node < model.child[node] < shown
        words = model.question(node) if is_split else f"→ {names[counts.argmax()]}"
        tally = " | ".join(map(str, counts)) if len(counts) <= FEW else f"{counts.sum()} rows"
        room = _room(node, across, depths) * width - PADDING
        texts.append(f"{_wrapped(words, room)}\n{_wrapped(tally, room)}")
    lines = max(text.count("\n") + 1 for text in texts)
    box_height = lines * LINE_HEIGHT + PADDING
    level_height = box_height + BRANCH_HEIGHT
    places = np.column_stack([across, depths * level_height])

    colours = to_rgba_array([f"C{k}" for k in range(len(names))])[:, :3]
    for node in range(shown):
        _box(ax, places[node], texts[node], model.counts[node], colours)
        child = model.child[node]
        if node < child < shown:
            _branch(ax, places[node], places[child], "no")
            _branch(ax, places[node], places[child + 1], "yes")
    top = -box_height / 2
    bottom = places[:, 1].max() + box_height / 2
    key_height = _key(figure, names, colours, width) if len(names) <= FEW else 0
    figure.set_figheight((bottom - top + key_height + PADDING) / POINTS_AN_INCH)
    ax.set(xlim=(0, 1), ylim=(bottom, top))
    ax.set_axis_off()


def _layout(model: DecisionTree) -> tuple[Floats, NDArray[np.intp]]:
    """Space the leaves evenly from 0 to 1, and centre each parent. Give those places and depths."""
    across = np.zeros(len(model.child))
    depths = np.zeros(len(model.child), np.intp)
    leaves: list[int] = []

    def place(node: int, depth: int) -> None:
        depths[node] = depth
        child = int(model.child[node])
        if child == node:
            across[node] = len(leaves) + 0.5
            leaves.append(node)
        else:
            place(child, depth + 1)
            place(child + 1, depth + 1)
            across[node] = (across[child] + across[child + 1]) / 2

    place(0, 0)
    return across / len(leaves), depths


def _room(node: int, across: Floats, depths: NDArray[np.intp]) -> float:
    """Return the share of the width that a box may take, clear of its neighbours and the edges."""
    distances = abs(across[depths == depths[node]] - across[node])
    return min(2 * across[node], 2 * (1 - across[node]), *distances[distances > 0], WIDEST_BOX)


def _wrapped(text: str, room: float) -> str:
    """Break a text into lines that fit the room, in points. A threshold is always kept whole."""
    if _width(text) <= room:
        return text
    name, sign, threshold = text.rpartition(" > ")
    if sign:
        return f"{_wrapped(name, room)}\n> {threshold}"
    for letters in range(min(len(text), int(room)), 1, -1):
        lines = textwrap.wrap(text, letters, max_lines=MOST_LINES, placeholder="…")
        if all(_width(line) <= room for line in lines):
            return "\n".join(lines)
    return text


def _width(line: str) -> float:
    font = FontProperties(size=FONT_SIZE)
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]


def _box(ax: Axes, place: Floats, text: str, counts: NDArray[Any], colours: Floats) -> None:
    """Draw a node, white for an even mix and tinted as its commonest class takes over."""
    even = 1 / len(counts)
    purity = (counts.max() / counts.sum() - even) / (1 - even)
    face = 1 - TINT * purity * (1 - colours[counts.argmax()])
    frame = {"boxstyle": "round,pad=0.35", "fc": face, "ec": "#555555"}
    label = ax.text(place[0], place[1], text, ha="center", va="center", bbox=frame)
    label.set(size=FONT_SIZE, parse_math=False)


def _branch(ax: Axes, start: Floats, end: Floats, answer: str) -> None:
    plots.segments(ax, [start], [end], "#777777")
    across, down = (start + end) / 2
    paper = {"fc": "white", "ec": "none", "pad": 1}
    ax.text(across, down, answer, ha="center", va="center", size=FONT_SIZE - 1, bbox=paper)


def _key(figure: Figure, names: Sequence[str], colours: Floats, width: float) -> float:
    """Name the classes under the tree, in the order of the counts. Return the height taken."""
    room = width / len(names) - SWATCH_WIDTH
    labels = [_wrapped(name, room) for name in names]
    swatches = [Patch(color=colour, alpha=TINT) for colour in colours]
    legend = figure.legend(
        swatches, labels, loc="outside lower center", ncols=len(names), fontsize=FONT_SIZE
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    lines = max(label.count("\n") + 1 for label in labels)
    return lines * LINE_HEIGHT + PADDING
