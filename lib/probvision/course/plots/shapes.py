"""Drawing landmark shapes, and the diagrams that explain their search and their warp."""

from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Image
from probvision.course import plots
from probvision.course.display import Figure, subplots
from probvision.shape import GroupTest, PointDistributionModel, Votes

GROUP_COLOURS = 7
GROUP_MARKERS = "o^sxv"
MAGNIFICATIONS = (1, 2, 3, 5, 10, 20, 50)
ARROW_SHARE = 0.15  # of a shape's length, up to which the longest arrow is magnified
MOST_NUMBERED = 30  # landmarks


def shape(
    ax: Axes, points: ArrayLike, outlines: Sequence[Sequence[int]], color: Any = "C0", **style: Any
) -> None:
    """Draw one shape, or a stack of them, by joining up their landmarks.

    Parameters
    ----------
    ax : Axes
        The panel to draw in. If it holds a picture, its limits stay as they are.
    points : (N, D) or (I, N, D) array
        Only x and y are drawn.
    outlines : lists of int
        The landmarks to join, in order. With none, the landmarks are dots.
    color : str
        Any that matplotlib knows.
    **style
        For matplotlib's `plot`.
    """
    stack = np.asarray(points, dtype=float)[..., :2]
    landmarks = stack.shape[-2]
    stack = stack.reshape(-1, landmarks, 2)
    if outlines:
        style = {"linewidth": 1.5} | style
    else:
        outlines = [range(landmarks)]
        style = {"linestyle": "", "marker": ".", "markersize": 4} | style

    # One line, which NaN breaks after each outline, draws far quicker than many lines.
    gap = np.full((len(stack), 1, 2), np.nan)
    pieces = []
    for outline in outlines:
        pieces += [stack[:, list(outline)], gap]
    x, y = np.concatenate(pieces, axis=1).reshape(-1, 2).T
    ax.plot(x, y, color=color, scalex=not ax.images, scaley=not ax.images, **style)


def stage(ax: Axes, shapes: ArrayLike, title: str = "") -> None:
    """Make a bare panel that just holds some shapes, with y downwards as in a picture.

    Parameters
    ----------
    ax : Axes
        The panel.
    shapes : (..., D) array
        The points that must be in view. NaN is ignored.
    title : str
        Written above the panel.
    """
    points = np.asarray(shapes, dtype=float)[..., :2].reshape(-1, 2)
    left, top = np.nanmin(points, axis=0)
    right, bottom = np.nanmax(points, axis=0)
    margin = 0.06 * max(right - left, bottom - top)
    ax.set(xlim=(left - margin, right + margin), ylim=(bottom + margin, top - margin))
    ax.set_aspect("equal")
    ax.set_axis_off()
    ax.set_title(title, parse_math=False)


def modes(model: PointDistributionModel) -> Figure:
    """Draw each mode as the paths of the landmarks, from -3 to +3 standard deviations.

    Parameters
    ----------
    model : PointDistributionModel
        With few modes, since each gets a panel. Only x and y are drawn.

    Returns
    -------
    Figure
    """
    mean = model.mean[:, :2]
    width, height = np.ptp(mean, axis=0)
    panel_height = min(3, 9 / model.k * height / width)  # in inches, of a figure 9 wide
    alt = "The mean landmarks, with a line through each that shows how a mode moves it"
    figure, axes = subplots(1, model.k, alt=alt, size=(9, 0.7 + panel_height), squeeze=False)
    for k, ax in enumerate(axes.flat):
        move = 3 * model.modes[:, :2, k]
        plots.segments(ax, mean - move, mean + move, "C1")
        shape(ax, mean + move, [], "C1", markersize=3)
        shape(ax, mean, [])
        stage(ax, [mean - move, mean + move], f"mode {k + 1}, from -3 to +3 (dot)")
    return figure


def votes(
    above: Axes, below: Axes, image: Image, found: Votes, landmark: int, title: str = ""
) -> None:
    """Show the part of a picture that one patch expert searched, and the scores that it gave.

    Parameters
    ----------
    above, below : Axes
        The panels for the picture and for the scores.
    image : (H, W) or (H, W, 3) array
        The picture that was searched.
    found : Votes
        From `Patches.look`, whose places form a square grid.
    landmark : int
        Whose expert to show.
    title : str
        Written above the picture.
    """
    places = found.places[landmark]
    side = isqrt(places.shape[1])
    x, y = places.reshape(2, side, side)
    scores = found.log_likelihoods[landmark].reshape(side, side)
    plots.picture(above, image)
    stage(above, places.T, title)
    cells = below.pcolormesh(x, y, scores, vmin=0, shading="nearest")
    stage(below, places.T)
    below.figure.colorbar(cells, ax=below, location="bottom", shrink=0.6, label="score (nats)")


def experts_diagram() -> Figure:
    """Draw the places that each kind of expert tries, round a landmark that is off its corner.

    Returns
    -------
    Figure
    """
    alt = (
        "A profile expert tries places on a line across the outline, and misses the true corner "
        "to one side. A patch expert tries a square grid of places, which includes it"
    )
    figure, (left, right) = subplots(1, 2, size=(8, 3.4), alt=alt)
    x = np.linspace(-8, 8, 50)
    for ax, title in [(left, "profile: a line of places"), (right, "patch: a grid of places")]:
        ax.fill([-8, 3, 8, 8, -8], [1.5, 2, -4, -6, -6], color=plots.GREY, alpha=0.3, linewidth=0)
        ax.plot(x, -0.04 * x**2, color="C0", label="the model's outline")
        ax.plot(0, 0, "o", color="C0", markersize=9, label="its landmark")
        ax.plot(3, 2, "*", color="C1", markersize=15, label="the true corner")
        ax.set(title=title, xlim=(-8, 8), ylim=(-6, 6), aspect="equal")
        ax.set_axis_off()
    left.plot(np.zeros(7), np.arange(-3, 4), "k.", markersize=4, label="places tried")
    left.annotate("normal", (0, 3.2), (0, 5), ha="center", arrowprops={"arrowstyle": "<-"})
    left.text(-7.5, -5.4, "the object")
    right.plot(*np.mgrid[-5:6, -5:6].reshape(2, -1), "k.", markersize=4)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def filter_panels(axes: Sequence[Axes], grids: dict[str, Floats]) -> None:
    """Show a correlation filter's patches, weights and responses, each scaled to its own range.

    Parameters
    ----------
    axes : sequence of Axes
        A panel for each grid.
    grids : dict of (H, W) arrays
        By title. Zero is mid-grey, and positive values are lighter.
    """
    for ax, (title, grid) in zip(axes, grids.items(), strict=True):
        largest = float(abs(grid).max())
        plots.heat_map(ax, grid, title, limits=(-largest, largest), colours="gray")


def barycentric_diagram() -> Figure:
    """Draw a point with the same barycentric coordinates in a warp's two triangles.

    Returns
    -------
    Figure
    """
    alt = (
        "A point cuts a triangle into three parts, with a quarter, a quarter and half of its area. "
        "The matching point cuts a differently shaped triangle into the same shares"
    )
    figure, axes = subplots(1, 2, size=(8, 3.6), alt=alt)
    weights = np.array([0.25, 0.25, 0.5])
    triangles = [
        ("result: find the weights", "", np.array([[0, 0], [4, 0], [0, 4]])),
        ("source: blend the corners", "'", np.array([[-0.5, 0.6], [4.8, 0], [3, 4]])),
    ]
    for ax, (title, prime, corners) in zip(axes, triangles, strict=True):
        point = weights @ corners
        for n, (name, share) in enumerate(zip("abc", "¼¼½", strict=True)):
            opposite = np.vstack([np.delete(corners, n, axis=0), point])
            ax.fill(*opposite.T, facecolor=f"C{n}", edgecolor="black", alpha=0.3)
            x, y = opposite.mean(axis=0)
            ax.text(x, y, rf"$\lambda_{name}$={share}", ha="center", va="center", size="small")
            outwards = corners[n] - point
            x, y = corners[n] + 0.35 * outwards / np.linalg.norm(outwards)
            ax.text(x, y, rf"$\mathbf{{{name}}}{prime}$", ha="center", va="center")
            ax.plot(*corners[n], "o", color=f"C{n}")
        ax.plot(*point, "o", color="black")
        ax.text(point[0], point[1] - 0.5, rf"$\mathbf{{p}}{prime}$", ha="center")
        ax.set(title=title, xlim=(-1.1, 5.4), ylim=(-0.6, 4.6), aspect="equal")
        ax.set_axis_off()
    return figure


def groups(
    aligned: Floats,
    labels: NDArray[np.str_],
    test: GroupTest,
    scores: Floats,
    sizes: Floats | None,
) -> Figure:
    """Draw shapes by group, the difference between the groups' means, and the test of it.

    Parameters
    ----------
    aligned : (I, N, 2 or 3) array
        Shapes in 3-D are drawn from two sides.
    labels : (I,) array of str
        Each one's group.
    test : GroupTest
        Of these shapes and labels.
    scores : (I, 2 or more) array
        Their principal components.
    sizes : (I,) array or None
        Their centroid sizes, if they are known.

    Returns
    -------
    Figure
    """
    alt = (
        "Aligned landmarks coloured by group, arrows between the groups' mean shapes, the "
        "specimens' principal components and sizes, and the real R² beside those of shuffled labels"
    )
    views = {"": [0, 1]} if aligned.shape[2] == 2 else {"x and y: ": [0, 1], "x and z: ": [0, 2]}
    width, height = np.ptp(aligned, axis=(0, 1))[:2]
    heights = [np.clip(4.5 * height / width, 2, 3.6)] * len(views) + [2.8]  # in inches
    figure, unused = subplots(alt=alt, size=(9, sum(heights) + 0.6))
    unused.remove()
    grid = figure.add_gridspec(len(heights), 6, height_ratios=heights)
    for row, (name, view) in enumerate(views.items()):
        left = figure.add_subplot(grid[row, :3])
        right = figure.add_subplot(grid[row, 3:])
        for index, group in enumerate(test.names):
            landmarks = aligned[labels == group][..., view]
            shape(left, landmarks, [], markersize=2.5, alpha=0.6, **_group_style(index))
        stage(left, aligned[..., view], f"{name}aligned specimens")
        mean_differences(right, test.means[..., view], test.names[0], name)

    on_map = figure.add_subplot(grid[-1, :2])
    by_size = figure.add_subplot(grid[-1, 2:4])
    by_chance = figure.add_subplot(grid[-1, 4:])
    for index, group in enumerate(test.names):
        members = labels == group
        style: dict[str, Any] = {"linestyle": "", "markersize": 4} | _group_style(index)
        on_map.plot(*scores[members, :2].T, **style)
        if sizes is not None:
            jitter = np.random.default_rng(index).uniform(-0.25, 0.25, members.sum())
            by_size.plot(index + jitter, sizes[members], **style)
    on_map.set(xlabel="PC 1", ylabel="PC 2")
    on_map.set_aspect("equal", adjustable="datalim")
    by_size.set(xticks=[], xlabel="group", ylabel="centroid size", visible=sizes is not None)
    shuffles(by_chance, test)

    longest = max(map(len, test.names))
    columns = max(80 // (longest + 8), 1)
    legend = figure.legend(on_map.lines, test.names, loc="outside upper center", ncols=columns)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _group_style(index: int) -> dict[str, Any]:
    """Give each group a colour, and a new marker each time that the colours run out."""
    lap, colour = divmod(index, GROUP_COLOURS)
    return {"color": f"C{colour}", "marker": GROUP_MARKERS[lap % len(GROUP_MARKERS)]}


def mean_differences(ax: Axes, means: Floats, first: str, prefix: str = "") -> None:
    """Draw an arrow from each landmark of the first mean shape to its place in each other one.

    Parameters
    ----------
    ax : Axes
        The panel.
    means : (G, N, 2) array
        Aligned. Small differences are magnified, and the title says by how much.
    first : str
        The name of the first group.
    prefix : str
        Put before the title.
    """
    start = means[0]
    moves = means[1:] - start
    longest = np.linalg.norm(moves, axis=2).max()
    wanted = ARROW_SHARE * np.ptp(start, axis=0).max()
    times = max(factor for factor in MAGNIFICATIONS if factor == 1 or factor * longest <= wanted)
    shape(ax, start, [], "C0", markersize=7)
    for index, move in enumerate(times * moves, 1):
        colour = _group_style(index)["color"]
        ax.quiver(
            *start.T, *move.T, color=colour, angles="xy", scale_units="xy", scale=1, width=0.007
        )
    if len(start) <= MOST_NUMBERED:
        for number, place in enumerate(start, 1):
            ax.annotate(str(number), place, (-4, 4), textcoords="offset points", ha="right", size=8)
    stage(ax, [start, *(start + times * moves)], f"{prefix}from the mean of {first}, ×{times}")


def shuffles(ax: Axes, test: GroupTest) -> None:
    """Draw the R² of shuffled labels as a histogram, and that of the real ones as a line.

    Parameters
    ----------
    ax : Axes
        The panel.
    test : GroupTest
        From `permutation_test` or `compare_shapes`.
    """
    largest = max(float(test.shuffled.max()), test.explained)
    counts, edges = np.histogram(test.shuffled, 50, (0, 1.05 * largest))
    ax.stairs(counts, edges, fill=True, color=plots.GREY, label="shuffled")
    ax.axvline(test.explained, color="black", label="real")
    ax.set(xlabel="R² of shape", ylabel="shuffles", title=f"p = {test.p_value:.4f}")
    ax.locator_params(axis="x", nbins=3)
    ax.set_ymargin(0.4)  # room for the legend
    ax.legend(loc="upper center", ncols=2, columnspacing=0.8, handlelength=1, framealpha=1)


def predictions(ax: Axes, guesses: Floats, means: Floats, covariances: Floats) -> None:
    """Draw a line from each guess to the 95% ellipse of the normal that an expert predicts.

    Parameters
    ----------
    ax : Axes
        A panel that shows the picture.
    guesses, means : (N, 2) arrays
        In pixels.
    covariances : (N, 2, 2) array
        In square pixels.
    """
    angles = np.linspace(0, 2 * np.pi, 40)
    circle = np.sqrt(-2 * np.log(0.05)) * np.column_stack([np.cos(angles), np.sin(angles)])
    ellipses = means[:, None] + circle @ np.linalg.cholesky(covariances).mT
    shape(ax, np.stack([guesses, means], axis=1), [[0, 1]], "white", linewidth=1)
    shape(ax, guesses, [], "white")
    shape(ax, ellipses, [range(len(angles))], "C6", linewidth=1.2)
