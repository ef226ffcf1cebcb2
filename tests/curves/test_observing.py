"""From polylines to observations."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.stats import multivariate_normal

from probvision.course.simulated import plants
from probvision.course.simulated.plants import PRIOR
from probvision.curves import (
    ROOT,
    Camera,
    as_views,
    observe,
    ordered_matches,
    pair_costs,
    rough_curve,
    solve,
)
from probvision.curves.observing import smoothed
from probvision.curves.settings import SETTINGS
from probvision.geometry.polylines import arc_lengths, nearest

PLANT = plants.plant(4, rng=3)
CAMERAS = plants.cameras_around(PLANT)
TRACINGS = plants.trace(PLANT, CAMERAS)


@given(st.integers(0, 999), st.integers(0, 5))
def test_matching_in_order_is_the_best_of_all_orders(seed, leap):
    costs = np.random.default_rng(seed).exponential(30, (4, 6))
    rising = [c for c in combinations_with_replacement(range(6), 4) if max(np.diff(c)) <= leap]
    falling = [columns[::-1] for columns in rising]
    for match, orders in zip(ordered_matches(costs, leap), [rising, falling], strict=True):
        totals = {columns: costs[range(4), columns].sum() for columns in orders}
        assert tuple(match.columns) == min(totals, key=totals.get)
        assert match.cost == pytest.approx(min(totals.values()))


@pytest.mark.parametrize("costs", [np.ones((0, 3)), np.ones((3, 0)), [1, 2], [[1, np.nan]]])
def test_costs_are_checked_before_the_compiled_loop(costs):
    with pytest.raises(ValueError, match="costs"):
        ordered_matches(costs, 2)


@pytest.mark.parametrize("kept", [[0, 1, 2, 3], [0, 2]])
def test_polylines_in_any_direction_triangulate_to_the_stem(kept):
    views = as_views(CAMERAS, [line if i in kept else None for i, line in enumerate(TRACINGS[0])])
    assert nearest(PLANT.curves[0], rough_curve(views))[1].mean() < 1
    assert observe(views, PRIOR).length == pytest.approx(150, rel=0.03)


def test_a_jacobian_s_first_row_measures_only_across_the_stem():
    true_curve = PLANT.curves[0]
    stem = observe(as_views(CAMERAS, TRACINGS[0]), PRIOR, true_curve)
    tangents = np.diff(true_curve, axis=0)[stem.u.astype(int).clip(max=149)]
    across, along = abs(np.matvec(stem.jacobians, tangents)).mean(axis=0)
    assert across < 0.15 * along


def test_the_null_score_is_that_of_plain_gaussian_processes_in_each_picture():
    zoom = 3
    curve = PLANT.curves[0]
    middle = curve.mean(axis=0)
    cameras = [Camera.looking_at(middle, middle + at, zoom * 1e6) for at in 1e6 * np.eye(2, 3)]
    polylines = [camera.project(curve[::5]) for camera in cameras]
    in_pixels = replace(PRIOR, smoothness=PRIOR.smoothness / zoom)
    expected = 0
    for polyline in polylines:
        t = arc_lengths(polyline)
        covariance = in_pixels.kernel(t, t) + PRIOR.offset * zoom**2 + PRIOR.noise * np.eye(len(t))
        expected += multivariate_normal(cov=covariance).logpdf(polyline.T).sum()
    assert observe(as_views(cameras, polylines), PRIOR).null == pytest.approx(expected, abs=0.05)


def test_a_mislabelled_stem_is_refused_in_large_pictures_too():
    cameras = [Camera(np.diag([12, 12, 1]) @ camera.matrix) for camera in CAMERAS]
    assert solve(cameras, [[12 * line for line in TRACINGS[0]]], replace(PRIOR, noise=144)).stems
    with pytest.raises(ValueError, match="do not show one curve"):
        solve(cameras, [[12 * TRACINGS[i][i] for i in range(4)]], replace(PRIOR, noise=144))


def test_a_third_view_settles_a_stem_that_lies_along_the_epipolar_lines():
    angles = np.linspace(0.2, 1.5, 60)
    level = np.column_stack([60 * angles, 25 * np.sin(4 * angles), np.zeros(60)])
    places = [(300, -500, 0), (-200, -500, 0), (100, -300, 400)]  # two are in the stem's plane
    cameras = [Camera.looking_at([50, 0, 0], place, 1200) for place in places]
    views = as_views(cameras, [camera.project(level) for camera in cameras])
    assert pair_costs(views[0], views[1])[1].max() < 1e-6
    points, costs = pair_costs(views[0], views[1], views[2:])
    cheapest = points[np.arange(len(points)), costs.argmin(axis=1)]
    assert np.median(nearest(level, cheapest)[1]) < 0.5


def test_dense_noisy_tracing_does_not_stretch_a_stem():
    stalk = replace(PLANT, curves=[PLANT.curves[0][:41]], parents=[ROOT])
    polylines = plants.trace(stalk, CAMERAS, noise=2, spacing=0.3)[0]
    stem = observe(as_views(CAMERAS, polylines), replace(PRIOR, noise=4), stalk.curves[0])
    assert stem.length == pytest.approx(40, abs=1.5)


@pytest.mark.parametrize(("pieces", "window"), [(4, 11), (1, 39)])
def test_smoothing_fits_a_line_to_each_window(pieces, window):
    polyline = np.random.default_rng(0).normal([3, -1], 2, (40, 2)).cumsum(axis=0)
    expected = savgol_filter(polyline, window, polyorder=1, axis=0)
    assert smoothed(polyline, pieces * SETTINGS.straight) == pytest.approx(expected)
