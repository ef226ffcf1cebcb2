"""The parts of a labelled sketch of cameras. Points are (X, Y, Z): right, away, and up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats

PAGE = np.array([[1, 0, 0], [0, 0.55, 0.85]])  # seen from the front, and a little above
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def on_page(points: ArrayLike) -> Floats:
    """Return where 3-D points are drawn."""
    return np.asarray(points, float) @ PAGE.T


def line(ax: Axes, points: ArrayLike, *formats: str, **style: Any) -> None:
    """Join or mark 3-D points, as `ax.plot` does."""
    ax.plot(*on_page(points).T, *formats, **style)


def label(ax: Axes, place: ArrayLike, text: str, shift: tuple[float, float], **style: Any) -> None:
    """Centre a text some printer's points away from a place on the page."""
    x, y = np.asarray(place)
    ax.annotate(text, (x, y), shift, textcoords="offset points", ha="center", va="center", **style)


def arrow(ax: Axes, start: ArrayLike, end: ArrayLike, colour: str, bend: float = 0) -> None:
    """Draw an arrow between two places on the page."""
    x0, y0 = np.asarray(start)
    x1, y1 = np.asarray(end)
    style = {"arrowstyle": "-|>", "color": colour, "lw": 1.6, "connectionstyle": f"arc3,rad={bend}"}
    ax.annotate("", (x1, y1), (x0, y0), arrowprops=style)


@dataclass(frozen=True)
class Pinhole:
    """A camera at `centre`, whose picture has its middle at `centre + axis`."""

    centre: Floats
    axis: Floats

    def image(self, points: ArrayLike) -> Floats:
        """Return the 3-D places where the rays to some points cross the picture."""
        rays = np.asarray(points) - self.centre
        depths = rays @ self.axis / (self.axis @ self.axis)
        return self.centre + rays / depths[..., None]

    def draw(self, ax: Axes, half_width: float, half_height: float) -> None:
        """Draw the centre as a dot, and the picture as a pane."""
        across = np.cross(self.axis, [0, 0, 1])
        up = np.cross(across, self.axis)
        across *= half_width / np.linalg.norm(across)
        up *= half_height / np.linalg.norm(up)
        corners = self.centre + self.axis + SQUARE @ [across, up]
        ax.fill(*on_page(corners).T, facecolor=("C5", 0.2), edgecolor="C0", linewidth=1)
        line(ax, [self.centre], "ko")
