"""Labelled diagrams of cameras and their rays, and a view of coloured 3-D points."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from probvision._support.arrays import Floats
from probvision.course.display import Figure, subplots
from probvision.course.plots._sketch import Pinhole, arrow, label, line, on_page

CELLS = (200, 320)  # the rows and columns in which a cloud of points is painted


def pinhole() -> Figure:
    """Draw the similar triangles of a pinhole camera, and its three sets of coordinates.

    Returns
    -------
    Figure
    """
    alt = (
        "From above, a ray from the camera's centre to a point makes two similar triangles with "
        "the optical axis. Beside it are the axes of the world, the camera and the picture"
    )
    figure, (above, aside) = subplots(1, 2, size=(9, 3.6), alt=alt)
    _similar_triangles(above)
    _three_frames(aside)
    for ax in (above, aside):
        ax.set_aspect("equal")
        ax.set_axis_off()
    return figure


def _similar_triangles(ax: Axes) -> None:
    focal = 3
    depth = 8
    side = 3.2
    seen = focal * side / depth
    ax.fill([0, depth, depth], [0, 0, side], color="C1", alpha=0.1)
    ax.fill([0, focal, focal], [0, 0, seen], color="C1", alpha=0.25)
    ax.plot([0, depth + 0.8], [0, 0], "k--", linewidth=1)
    ax.plot([0, depth], [0, side], "C1")
    ax.plot([focal, focal], [-0.4, 2.8], "C0", linewidth=3)
    ax.plot([depth, depth], [0, side], "k:")
    ax.plot([0, focal, depth], [0, seen, side], "ko")
    label(ax, (0, 0), "centre", (-4, 14))
    label(ax, (focal, 2.8), "picture", (0, 10), color="C0")
    label(ax, (depth, side), "point", (0, 12))
    label(ax, (depth, side / 2), "$X_c$", (14, 0))
    label(ax, (focal, seen / 2), "$f X_c / Z_c$", (28, 3))
    label(ax, (6, 0), "optical axis", (0, -10))
    label(ax, (5.5, 2.2), "ray", (-6, 10), color="C1")
    for end, height, text in [(focal, -0.8, "focal length $f$"), (depth, -1.9, "depth $Z_c$")]:
        arrow(ax, (0, height), (end, height), "black")
        label(ax, (end / 2, height), text, (0, -11))
    ax.set(xlim=(-0.8, 9), ylim=(-2.7, 4))


def _three_frames(ax: Axes) -> None:
    centre = np.zeros(2)
    principal = np.array([4.2, 1.2])
    right = np.array([0.8, -0.4])
    down = np.array([0, -1])
    pane = principal + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ [1.9 * right, 1.5 * down]
    ax.fill(*pane.T, facecolor=("C5", 0.2), edgecolor="C0", linewidth=1)
    ax.plot(*np.transpose([centre, 1.8 * principal]), "k--", linewidth=1)
    ax.plot(*np.transpose([centre, principal]), "ko")
    label(ax, centre, r"centre $\mathbf{c}$", (-8, 16))
    label(ax, principal, "principal point\n$(x_0, y_0)$", (92, -6))
    ax.plot(*np.transpose([principal, principal + np.array([1.7, 0])]), "k:", linewidth=1)

    world = np.array([6.8, -2.4])
    frames = [
        (centre, "C1", {"$X_c$": 1.4 * right, "$Y_c$": 1.4 * down, "$Z_c$": 0.33 * principal}),
        (pane[0], "C0", {"$x$": 1.3 * right, "$y$": 1.1 * down}),
        (world, "C2", {"$X$": (1.3, 0), "$Y$": (0.8, 0.7), "$Z$": (0, 1.3)}),
    ]
    for origin, colour, axes in frames:
        for name, step in axes.items():
            arrow(ax, origin, origin + step, colour)
            label(ax, origin + 1.1 * np.array(step), name, (9, 10), color=colour)
    label(ax, (0, -2.2), "camera (mm)", (8, 0), color="C1")
    label(ax, pane[0], "picture (pixels)", (20, 12), color="C0")
    label(ax, world, "world (mm)", (-42, 0), color="C2")
    ax.set(xlim=(-1.4, 9.4), ylim=(-2.9, 4.3))


def epipolar_plane() -> Figure:
    """Draw the plane through two cameras' centres and a point, and where it cuts their pictures.

    Returns
    -------
    Figure
    """
    alt = (
        "A triangle joins two cameras' centres and a point. It cuts each picture in an epipolar "
        "line, which runs from the pixel to the epipole, where the baseline crosses the picture"
    )
    figure, ax = subplots(size=(8, 3.8), alt=alt)
    first = Pinhole(np.array([-4.5, -5, 0]), np.array([1.3, 1.3, 0]))
    second = Pinhole(np.array([4.5, -5, 0]), np.array([-1.3, 1.3, 0]))
    point = np.array([0, 0, 0.7])
    triangle = [first.centre, point, second.centre]
    ax.fill(*on_page(triangle).T, color="C2", alpha=0.12)
    line(ax, triangle, "C2")
    line(ax, [first.centre, second.centre], "k--", linewidth=1)
    for camera, other, side, prime in [(first, second, -1, ""), (second, first, 1, "'")]:
        camera.draw(ax, 2.3, 1)
        pixel = camera.image(point)
        epipole = camera.image(other.centre)
        line(ax, epipole + np.outer([-0.18, 1.8], pixel - epipole), "C1", linewidth=2.5)
        line(ax, [pixel, epipole], "ko")
        label(ax, on_page(camera.centre), rf"centre $\mathbf{{c}}{prime}$", (14 * side, -13))
        label(ax, on_page(pixel), rf"$\mathbf{{x}}{prime}$", (0, 13))
        label(ax, on_page(epipole), rf"epipole $\mathbf{{e}}{prime}$", (-42 * side, 11))
        end = epipole + 1.8 * (pixel - epipole)
        label(ax, on_page(end), "epipolar line", (62 * side, 4), color="C1")
    line(ax, [point], "ko")
    label(ax, on_page(point), r"point $\mathbf{h}$", (0, 12))
    label(ax, (0, -1), "epipolar plane", (0, 0), color="C2")
    label(ax, on_page([0, -5, 0]), "baseline", (0, -11))
    ax.set(aspect="equal", xlim=(-6.4, 6.4), ylim=(-4.1, 1.2))
    ax.set_axis_off()
    return figure


def observation() -> Figure:
    """Draw how a traced pixel becomes a point on its ray, and which part of its miss is measured.

    Returns
    -------
    Figure
    """
    alt = (
        "A traced pixel's ray passes close to a stem, inside a tube of likely places. The point y "
        "is on the ray, beside the stem. In the picture, the pixel misses across the stem's image"
    )
    figure, (space, picture) = subplots(1, 2, size=(9, 3.4), alt=alt, width_ratios=(3, 2))
    space.plot(7, 0, "o", color="C2", markersize=16)
    space.fill([0, 10, 10], [0, 0.2, 2.3], color="C1", alpha=0.12, linewidth=0)
    space.plot([0, 10], [0, 1.25], "C1")
    space.plot([2.5, 2.5], [-1.3, 1.6], "C0", linewidth=3)
    on_stem = np.array([7, 0])
    direction = np.array([10, 1.25]) / np.hypot(10, 1.25)
    on_ray = (on_stem @ direction) * direction
    space.plot(*np.transpose([(0, 0), on_stem, on_ray]), "k:", linewidth=1)
    space.plot(*np.transpose([(0, 0), (2.5, 0.3125), on_stem, on_ray]), "ko")
    label(space, (0, 0), r"centre $\mathbf{c}$", (0, -14))
    label(space, (2.5, 0.3125), r"pixel $\mathbf{x}_i$", (-28, 13))
    label(space, (2.5, 1.6), "picture", (0, 10), color="C0")
    label(space, on_ray, r"$\mathbf{y}_i$", (-10, 12))
    label(space, on_stem, r"$\mathbf{h}(u_i)$", (28, -6))
    label(space, on_stem, "the stem, which\nruns out of the page", (0, -34), color="C2")
    label(space, (9, 1.125), "ray", (0, 11), color="C1")
    space.set(title="in space, from above", xlim=(-1, 10.2), ylim=(-2.2, 2.8))

    heights = np.linspace(-2, 2.6, 50)
    picture.plot(0.1 * heights**2, heights, "C2", linewidth=3)
    others = np.array([[0.7, -1.7], [-0.4, -0.9], [0.5, 1], [0.1, 2.1]])
    picture.plot(*others.T, "o", color="grey")
    picture.plot([0, -1.2], [0, 0], "ko")
    arrow(picture, (0, 0), (-1.15, 0), "black")
    arrow(picture, (0, 0), (0, 1.4), "C0")
    label(picture, (-1.2, 0), r"$\mathbf{x}_i$", (-12, 0))
    label(picture, (-1.4, 0), "across:\nmeasured", (-8, -26))
    label(picture, (0, 1.2), "along:\nchosen", (-30, 4), color="C0")
    label(picture, (0, 0), r"image of $\mathbf{h}(u_i)$", (54, 0))
    label(picture, others[0], "other pixels", (46, 0), color="grey")
    picture.set(title="in the picture", xlim=(-3, 3.6), ylim=(-2.2, 2.8))
    for ax in (space, picture):
        ax.set_aspect("equal")
        ax.set_axis_off()
    return figure


def cloud(
    ax: Axes, points: Floats, colours: NDArray[np.uint8], degrees: float, reach: float
) -> None:
    """Paint coloured 3-D points as seen from one side, with near ones hiding far ones.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    points : (N, 3) array
        In millimetres from the place to turn about, with Z upwards.
    colours : (N, 3) uint8 array
        One for each point.
    degrees : float
        How far round the Z axis the viewer has walked. At 0, the view is along Y.
    reach : float
        Half of the width that is shown, in millimetres.
    """
    angle = np.radians(degrees)
    x, y, z = points.T
    across = x * np.cos(angle) + y * np.sin(angle)
    away = y * np.cos(angle) - x * np.sin(angle)
    height, width = CELLS
    cell = 2 * reach / width
    rows = np.floor(height / 2 - z / cell).astype(int)
    columns = np.floor(width / 2 + across / cell).astype(int)
    shown = np.flatnonzero((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width))
    # Rounded, so that points at one depth are painted in the same order on every machine.
    far_first = shown[np.argsort(-away[shown].round(), kind="stable")]
    canvas = np.full((height, width, 3), 255, np.uint8)
    canvas[rows[far_first], columns[far_first]] = colours[far_first]
    ax.imshow(canvas, extent=(-reach, reach, -cell * height / 2, cell * height / 2))
    ax.set(xlabel="across (mm)", ylabel="height (mm)")
    ax.grid(visible=False)
