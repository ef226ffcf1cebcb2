from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from probvision.geometry import circle
from probvision.image import resize, to_grey, to_rgb
from probvision.shape import trace
from probvision.shape._spokes import best_path
from tests.shape.outlines import KINDS, gap, scene

IMAGE, TRUTH, START = scene("clean", 20)
Y, X = np.indices((120, 160))
RADII = np.hypot(X - 83, Y - 58)
DISC = circle((83, 58), 30)


@pytest.mark.parametrize("kind", KINDS)
def test_trace_is_accurate_to_a_third_of_a_pixel(kind):
    image, truth, start = scene(kind, 21)
    assert gap(trace(image, start), truth) < 1 / 3


@pytest.mark.parametrize("zoom", [0.2, 12.5])
def test_trace_needs_no_settings_at_other_sizes(zoom):
    image = resize(IMAGE, round(320 * zoom), round(240 * zoom))
    found = trace(image, (START + 0.5) * zoom - 0.5)
    assert gap(found, (TRUTH + 0.5) * zoom - 0.5) < 0.2 * max(zoom, 1)


def test_integer_starts_and_colour_or_float_pictures_change_nothing():
    start = np.rint(START)
    expected = trace(IMAGE, start)
    assert_array_equal(start, np.rint(START))  # the caller's array is left alone
    assert_array_equal(trace(to_rgb(IMAGE) / 255, start.astype(np.uint8)), expected)


def test_trace_takes_a_box_that_hangs_over_the_border():
    box = [[-50, -50], [400, -50], [400, 300], [-50, 300]]
    assert gap(trace(IMAGE, box), TRUTH) < 0.5


def test_trace_ignores_a_stronger_edge_just_outside_its_start():
    y, x = np.indices((120, 160))
    radii = np.hypot(x - 80, y - 60)
    image = np.select([radii < 30, radii < 46], [0.6, 0.3], 0.7)
    found = trace(image, circle((80, 60), 42, 250))
    assert found.shape == (250, 2)
    assert gap(found, circle((80, 60), 30)) < 0.5


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.floats(26, 50), st.floats(-5, 5), st.floats(-5, 5), st.sampled_from([1, -1]))
def test_red_on_equally_bright_green_is_found_from_any_near_start(radius, dx, dy, direction):
    image = np.where(RADII[..., None] < 30, [200, 60, 60], [60, 131, 60]).astype(np.uint8)
    assert np.ptp(to_grey(image)) == 0
    start = circle((83 + dx, 58 + dy), radius)[::direction]
    assert gap(trace(image, start), DISC) < 0.3


def test_a_pattern_and_a_shadow_do_not_mislead():
    image = np.full((120, 160, 3), (120.0, 110, 115))
    image *= 1 - 0.7 * np.exp(-((np.hypot(X - 75, Y - 80) / 20) ** 2))[..., None]
    image[RADII < 30] = (200, 50, 40)
    for x, y in circle((83, 58), 22, 5):
        image[(np.hypot(X - x, Y - y) < 9) & (RADII < 30)] = 170
    assert gap(trace(image.astype(np.uint8), circle((83, 58), 41)), DISC) < 0.5


@pytest.mark.parametrize(
    "image",
    [
        np.ones((120, 160, 3)),
        np.random.default_rng(5).random((120, 160, 3)),
        np.random.default_rng(6).random((120, 160)),
        X / 160,
        RADII < 1.5,
    ],
    ids=["blank", "colour noise", "grey noise", "shading", "speck"],
)
def test_a_picture_of_nothing_is_refused(image):
    with pytest.raises(ValueError, match="No object was found"):
        trace(image, circle((83, 58), 40))


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (START + 1000, "320 wide and 240 high"),
        (START * np.nan, "NaN"),
        ([[10, 10], [50, 50], [90, 90]], "collapsed"),
    ],
)
def test_bad_starts_are_refused(start, message):
    with pytest.raises(ValueError, match=message):
        trace(IMAGE, start)


def test_the_best_path_round_a_ring_is_the_one_that_brute_force_finds():
    scores = np.random.default_rng(2).normal(3, 5, (8, 3))
    paths = np.array(list(product(range(3), repeat=8)))
    jumps = paths - np.roll(paths, 1, axis=1)
    totals = scores[np.arange(8), paths].sum(axis=1) - 1.5 * (jumps**2).sum(axis=1)
    assert_array_equal(best_path(scores, 1.5), paths[totals.argmax()])
