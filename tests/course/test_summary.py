import numpy as np
import pytest
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.patches import Ellipse, FancyArrowPatch, Polygon

from probvision.course.display import subplots
from probvision.course.display.summary import fingerprint, summarise

X = np.linspace(0, 1, 36)
Y = np.random.default_rng(1).uniform(0.1, 1, 36)

PLOTS = {
    "line": lambda ax, y: ax.plot(X, y),
    "line's x": lambda ax, y: ax.plot(y, X),
    "log tail": lambda ax, y: ax.semilogy(X, np.where(X > 0.9, 1, 1e-6 * y)),
    "scatter": lambda ax, y: ax.scatter(X, y),
    "scatter sizes": lambda ax, y: ax.scatter(X, X, s=50 * y),
    "scatter shades": lambda ax, y: ax.scatter(X, X, c=y),
    "scatter colours": lambda ax, y: ax.scatter(X, X, c=np.c_[X, X, y / 2]),
    "image": lambda ax, y: ax.imshow(y.reshape(6, 6)),
    "mesh": lambda ax, y: ax.pcolormesh(y.reshape(6, 6)),
    "segments": lambda ax, y: ax.add_collection(LineCollection(np.c_[X, y].reshape(-1, 2, 2))),
    "bars": lambda ax, y: ax.bar(np.arange(36), y),
    "stairs": lambda ax, y: ax.stairs(y),
    "band": lambda ax, y: ax.fill_between(X, 0, y),
    "contour": lambda ax, y: ax.contour(y.reshape(6, 6), np.linspace(0.2, 0.9, 8)),
    "filled contour": lambda ax, y: ax.contourf(y.reshape(6, 6), np.linspace(0.2, 0.9, 8)),
    "arrows": lambda ax, y: ax.quiver(X, X, X, y),
    "arrow": lambda ax, y: ax.add_patch(FancyArrowPatch((0, 0), (1, y[14]))),
    "polygon": lambda ax, y: ax.add_patch(Polygon(np.c_[X, y])),
    "ellipse": lambda ax, y: ax.add_patch(Ellipse((0, 0), 2, y[14])),
    "ellipse angle": lambda ax, y: ax.add_patch(Ellipse((0, 0), 2, 1, angle=90 * y[14])),
    "ellipses": lambda ax, y: ax.add_collection(EllipseCollection(y, X, X, offsets=np.c_[X, X])),
    "text place": lambda ax, y: ax.text(0, y[14], "a"),
    "annotation": lambda ax, y: ax.annotate("a", (0, y[14]), (1, 1), arrowprops={}),
    "annotation's tail": lambda ax, y: ax.annotate("", (0, 0), (1, y[14]), arrowprops={}),
    "text": lambda ax, y: ax.text(0, 0, f"{y[14]:.2f}"),
    "label": lambda ax, y: ax.set_xlabel(f"{y[14]:.2f}"),
    "tick label": lambda ax, y: ax.set_xticks([0], [f"{y[14]:.2f}"]),
    "category": lambda ax, y: ax.bar([f"{y[14]:.2f}"], [1]),
    "title": lambda ax, y: ax.set_title(f"{y[14]:.2f}", loc="left"),
    "figure title": lambda ax, y: ax.figure.suptitle(f"{y[14]:.2f}"),
    "legend": lambda ax, y: ax.legend(ax.plot(X), [f"{y[14]:.2f}"]),
    "inset": lambda ax, y: ax.inset_axes((0, 0, 0.5, 0.5)).plot(y),
    "3-D line": lambda ax, y: ax.figure.add_subplot(projection="3d").plot(X, X, y),
    "3-D scatter": lambda ax, y: ax.figure.add_subplot(projection="3d").scatter(X, X, y),
}


def summary_of(plot, *data):
    fig, ax = subplots(alt="")
    plot(ax, *data)
    return summarise(fig)


def jitter(values, size, seed=0):
    return values + size * np.random.default_rng(seed).normal(size=np.shape(values))


@pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)
def test_one_changed_value_shows_and_rounding_error_does_not(plot):
    moved = Y.copy()
    moved[14] += 0.05
    assert summary_of(plot, jitter(Y, 1e-12)) == summary_of(plot, Y) != summary_of(plot, moved)


@pytest.mark.parametrize(
    "values",
    [
        [0.0] * 9,
        [0.5],
        [1.0] * 900,
        [0, 1],
        [0, 10],
        [-1, 1],
        [0.125, 0.375],
        [1e3, 1e3],
        X,
        X - 0.5,
    ],
)
def test_round_numbers_and_sums_that_cancel_are_not_on_a_boundary(values):
    assert {fingerprint(jitter(values, 1e-14, seed)) for seed in range(20)} == {fingerprint(values)}


@pytest.mark.parametrize("scale", [1e-5, 1, 1e8])
def test_any_of_many_points_moved_by_a_hundredth_of_the_range_shows(scale):
    values = scale * np.random.default_rng(0).random(5000)
    for i in range(0, 5000, 97):
        assert fingerprint(values + scale / 100 * (np.arange(5000) == i)) != fingerprint(values)


def test_a_small_patch_of_a_photograph_shows():
    photo = np.random.default_rng(0).integers(0, 240, (480, 640, 3), dtype=np.uint8)
    changed = photo.copy()
    changed[100:102, 200:202] += 10
    assert fingerprint(changed) != fingerprint(photo)


def test_order_matters():
    assert fingerprint(Y) != fingerprint(Y[::-1])


def test_gaps_are_told_apart_by_kind_and_place():
    cases = [[1, 0], [1, np.nan], [np.nan, 1], [1, np.inf], [1, -np.inf], [2, np.nan], []]
    assert len({fingerprint(case) for case in cases}) == len(cases)
    assert fingerprint(np.ma.masked_greater([1, 7], 5)) == fingerprint([1, np.nan])


def test_the_arbitrary_angle_of_an_ellipse_does_not_show():
    def ellipse(ax, height, angle):
        ax.add_patch(Ellipse((1, 2), 2, height, angle=angle))

    assert summary_of(ellipse, 1, 30) == summary_of(ellipse, 1, 210) != summary_of(ellipse, 1, -30)
    assert summary_of(ellipse, 2, 30) == summary_of(ellipse, 2, 77)


def test_a_contour_through_grid_points_is_stable():
    def contour(ax, seed):
        ax.contour(X, X, jitter(X[:, None] - X, 1e-15, seed), [0])

    assert all(summary_of(contour, seed) == summary_of(contour, 0) for seed in range(1, 6))
