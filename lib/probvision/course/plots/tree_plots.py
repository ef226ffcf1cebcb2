"""Drawing helpers for trees and their votes. The first class is blue and the second orange."""

import textwrap
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from probvision.arrays import Floats, Mask, Samples
from probvision.course import plots
from probvision.models import DecisionTree

TINTS = LinearSegmentedColormap.from_list("tints", ["#9cc8e2", "#ffffff", "#efb88e"])
KINDS = {False: ("well", "C0", "o"), True: ("ill", "C1", "^")}


def patients(ax: Axes, x: Samples, ill: Mask, sizes: ArrayLike = 14) -> None:
    """Draw (I, 2) points as circles for the well and triangles for the ill, with these areas."""
    areas = np.broadcast_to(np.asarray(sizes), len(x))
    for kind, (name, colour, marker) in KINDS.items():
        mine = ill == kind
        across, up = x[mine].T
        ax.scatter(across, up, areas[mine], colour, marker=marker, lw=0, alpha=0.8, label=name)


def regions(ax: Axes, share: Callable[[Samples], Floats], x: Samples) -> None:
    """Tint the plane around (I, 2) points by a function's share of the second class."""
    margin = 0.05 * np.ptp(x, axis=0)
    (left, bottom), (right, top) = x.min(axis=0) - margin, x.max(axis=0) + margin
    across, up = np.meshgrid(np.linspace(left, right, 96), np.linspace(bottom, top, 96))
    shares = share(np.column_stack([across.ravel(), up.ravel()])).reshape(up.shape)
    extent = (left, right, bottom, top)
    ax.imshow(shares, TINTS, vmin=0, vmax=1, extent=extent, origin="lower", aspect="auto")


def stacks(ax: Axes, values: Floats, ill: Mask, bins: ArrayLike) -> None:
    """Draw a histogram of the well upwards, and one of the ill downwards."""
    for kind, (name, colour, _) in KINDS.items():
        counts, edges = np.histogram(values[ill == kind], np.asarray(bins))
        ax.stairs(-counts if kind else counts, edges, fill=True, color=colour, label=name)
    ax.yaxis.set_major_formatter(lambda count, _: f"{abs(count):g}")
    ax.set_ylabel("patients")
    ax.legend(loc="upper left")


def marked_curve(ax: Axes, x: Sequence[float], y: ArrayLike, now: float, label: str = "") -> None:
    """Draw a curve, with a dot where x is `now`."""
    (line,) = ax.plot(x, y, label=label, color=f"C{2 + len(ax.lines)}")
    ax.plot(now, np.asarray(y)[list(x).index(now)], "o", color=line.get_color(), mec="black")


def tree(ax: Axes, model: DecisionTree, names: Sequence[str] = ()) -> None:
    """Draw a shallow tree, with each node's question and class counts. "Yes" goes right."""
    places: dict[int, tuple[float, float]] = {}
    leaves: list[int] = []

    def place(node: int, depth: int) -> float:
        if (child := int(model.child[node])) == node:
            leaves.append(node)
            across = float(len(leaves))
        else:
            across = (place(child, depth + 1) + place(child + 1, depth + 1)) / 2
        places[node] = across, -depth
        return across

    place(0, 0)
    colours = to_rgba_array([f"C{k}" for k in range(len(model.classes))])[:, :3]
    for node, (across, up) in places.items():
        counts, question = model.counts[node], model.question(node)
        for step, answer in enumerate(["no", "yes"] if question else []):
            end = places[int(model.child[node]) + step]
            plots.segments(ax, [(across, up)], [end], "#777777")
            middle, paper = np.add(end, (across, up)) / 2, {"fc": "white", "ec": "none", "pad": 1}
            ax.text(middle[0], middle[1], answer, ha="center", va="center", size=9, bbox=paper)
        tally = " | ".join(map(str, counts)) if len(counts) <= 4 else f"{counts.sum()} rows"
        winner = f"→ {(names or model.classes)[counts.argmax()]}"
        words = textwrap.fill(question or winner, 25 if question else 16, max_lines=2)
        purity = (counts.max() / counts.sum() - 1 / len(counts)) / (1 - 1 / len(counts))
        face = 1 - 0.55 * purity * (1 - colours[counts.argmax()])
        frame = {"boxstyle": "round,pad=0.35", "fc": face, "ec": "#555555"}
        text = ax.text(across, up, f"{words}\n{tally}", ha="center", va="center", bbox=frame)
        text.set(size=10, parse_math=False)
    if len(colours) <= 4:
        key = [Patch(color=colour, alpha=0.55) for colour in colours]
        legend = ax.legend(key, map(str, names or model.classes), loc="upper left", title="counts")
        for text in legend.get_texts():
            text.set_parse_math(False)
    lowest = min(up for _, up in places.values())
    ax.set(xlim=(0.4, len(leaves) + 0.6), ylim=(lowest - 0.3, 0.3))
    ax.set_axis_off()
