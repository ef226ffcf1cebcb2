"""A few lines of text that stand for the data in a figure, so that nbval can compare figures.

Pixels differ between builds of matplotlib, and the last digits of the data between processors.
A summary must ignore both and still change when one point moves.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.category import StrCategoryFormatter
from matplotlib.collections import Collection, EllipseCollection, QuadMesh
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, FancyArrowPatch, Patch
from matplotlib.path import Path
from matplotlib.quiver import Quiver
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedFormatter, FuncFormatter
from mpl_toolkits.mplot3d.art3d import Line3D, Path3DCollection
from numpy.typing import ArrayLike, NDArray

# The smallest change noticed, as a share of the data's range. It is not a round number, so that
# round data (a range of exactly 1) does not sit on the boundary between two powers of ten.
RESOLUTION = 2.371e-3
NEGLIGIBLE = 1.371e-9  # Anything smaller may be rounding error in a sum that cancels.
NAMED_TICKS = (FixedFormatter, FuncFormatter, StrCategoryFormatter)


def fingerprint(values: Any) -> str:
    """Reduce an array to a weighted sum, rounded far above the noise and below a visible change.

    The weights are random, so order matters and the sum of round numbers is not itself round,
    which would put it on a rounding boundary. The rounding step follows the range of the data,
    not the size of the sum, which may cancel to nothing.

    Parameters
    ----------
    values : array
        Of any shape. NaN, infinity and masked entries count too.

    Returns
    -------
    str
    """
    flat: NDArray[np.float64] = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan).ravel()
    weights = 1 + np.random.default_rng(0).random(flat.size)
    finite = np.isfinite(flat)
    if not finite.all():
        kinds = np.nan_to_num(np.where(finite, 0, flat), nan=1, posinf=2, neginf=3)
        return f"{fingerprint(np.where(finite, flat, 0))} with gaps {fingerprint(kinds)}"
    if flat.size == 0:
        return "empty"
    spread = max(np.ptp(flat), np.abs(flat).max() / 100)
    noise_growth = max(1, math.sqrt(flat.size) / 30)
    exponent = math.floor(math.log10(max(RESOLUTION * spread * noise_growth, NEGLIGIBLE)))
    return f"{round(float(np.sum(weights * flat)) / 10.0**exponent)}e{exponent}"


def summarise(figure: Figure) -> list[str]:
    """Describe the labels and the data of every panel, one line for each thing drawn.

    Parameters
    ----------
    figure : Figure
        Any matplotlib figure.

    Returns
    -------
    list of str
    """
    lines = [f"text {text.get_text()}" for text in figure.texts]
    for ax in figure.findobj(Axes):
        titles = ax.get_title("left") + ax.get_title() + ax.get_title("right")
        lines.append(f"axes {titles} | {ax.get_xlabel()} | {ax.get_ylabel()}")
        lines += [
            "ticks " + " | ".join(label.get_text() for label in axis.get_ticklabels())
            for axis in (ax.xaxis, ax.yaxis)
            if isinstance(axis.get_major_formatter(), NAMED_TICKS)
        ]
        artists = (*ax.lines, *ax.images, *ax.collections, *ax.texts)
        lines += [" ".join(_describe(artist, ax)) for artist in artists]
        if ax.patches:  # Together, because a histogram has a patch for every bar.
            outlines = np.concatenate([_outline(patch) for patch in ax.patches])
            lines.append(f"patches {_points(outlines, ax)}")
    entries = [text for legend in figure.findobj(Legend) for text in legend.get_texts()]
    return lines + [f"legend {text.get_text()}" for text in entries]


def _describe(artist: Artist, ax: Axes) -> Iterator[str]:
    match artist:
        case Line3D():
            yield f"line {fingerprint(artist.get_data_3d())}"
        case Path3DCollection():
            yield f"points {fingerprint(vars(artist)['_offsets3d'])}"
        case Line2D():
            yield f"line {_points(artist.get_xydata(), ax)}"
        case Text():
            places = [
                artist.get_position(),
                *([artist.xy] if isinstance(artist, Annotation) else []),
            ]
            numbers = [(ax.convert_xunits(x), ax.convert_yunits(y)) for x, y in places]
            yield f"text {artist.get_text()} at {_points(numbers, ax)}"
        case AxesImage():
            pixels: Any = artist.get_array()
            yield f"image {pixels.shape} {fingerprint(pixels)}"
            yield f"at {fingerprint(artist.get_extent())}"
        case QuadMesh():
            values: Any = artist.get_array()
            yield f"mesh {fingerprint(values)} at {_points(artist.get_coordinates(), ax)}"
        case ContourSet():
            yield f"contours {fingerprint(artist.levels)}"
            yield fingerprint([_length_and_centre(path) for path in artist.get_paths()])
        case Quiver():
            yield f"arrows {fingerprint([artist.U, artist.V])} at {_points(artist.XY, ax)}"
        case EllipseCollection():
            yield f"ellipses {fingerprint([artist.get_widths(), artist.get_heights()])}"
            yield f"turned {fingerprint(np.exp(2j * np.radians(artist.get_angles())).view(float))}"
            yield f"at {_points(artist.get_offsets(), ax)}"
        case Collection():
            vertices = [np.empty((0, 2)), *(path.vertices for path in artist.get_paths())]
            shades = artist.get_array()
            colours: Any = [*artist.get_facecolor(), *artist.get_edgecolor()]
            yield f"collection {_points(np.concatenate(vertices), ax)}"
            yield f"at {_points(artist.get_offsets(), ax)}"
            yield f"sizes {fingerprint(artist.get_transforms())}"
            yield f"colours {fingerprint(colours if shades is None else shades)}"


def _points(points: ArrayLike, ax: Axes) -> str:
    """Fingerprint x and y apart, as their units differ, and in logs where the axis is."""
    columns: Any = np.ma.asarray(points, dtype=float).reshape(-1, 2).T
    x, y = (
        fingerprint(np.log10(np.maximum(column, NEGLIGIBLE)) if scale == "log" else column)
        for column, scale in zip(columns, (ax.get_xscale(), ax.get_yscale()), strict=True)
    )
    return f"{columns.shape[1]}×({x}, {y})"


def _outline(patch: Patch) -> NDArray[np.float64]:
    """Points that fix the patch's shape."""
    if isinstance(patch, FancyArrowPatch):  # Its path depends on the layout; its ends do not.
        return np.reshape(vars(patch)["_posA_posB"] or [], (-1, 2))
    transform = patch.get_patch_transform()
    if isinstance(patch, Ellipse):
        # An eigenvector's sign, or any angle of a circle, is arbitrary: use how far it reaches.
        axes = transform.get_matrix()[:2, :2]
        reach = np.linalg.norm([*axes, axes[0] + axes[1], axes[0] - axes[1]], axis=1)
        return np.vstack([patch.get_center(), reach.reshape(2, 2)])
    return transform.transform(patch.get_path().vertices)


def _length_and_centre(path: Path) -> list[float]:
    """Integrals along a contour: its vertices come and go when a level meets a grid value."""
    vertices = np.asarray(path.vertices)
    lengths = np.linalg.norm(np.diff(vertices, axis=0), axis=1)
    if path.codes is not None:
        lengths[np.asarray(path.codes)[1:] == Path.MOVETO] = 0
    if lengths.sum() < NEGLIGIBLE:
        return [0, 0, 0]
    midpoints = (vertices[:-1] + vertices[1:]) / 2
    return [lengths.sum(), *np.average(midpoints, axis=0, weights=lengths)]
