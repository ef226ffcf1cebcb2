"""Changes of exposure."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.color import rgb2xyz

from probvision.skin import auto_expose, expose

PHOTO = np.random.default_rng(0).integers(256, size=(30, 50, 3), dtype=np.uint8)


def test_two_stops_darker_is_a_quarter_of_the_light():
    assert rgb2xyz(expose(PHOTO, -2)) == pytest.approx(rgb2xyz(PHOTO) / 4, abs=0.003)


def test_each_channel_can_have_its_own_gain():
    tinted = expose(PHOTO, [0, -1, 1])
    assert np.array_equal(tinted[..., 0], PHOTO[..., 0])
    assert np.array_equal(tinted[..., 2], expose(PHOTO, 1)[..., 2])


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.floats(-3.5, 0))
def test_auto_exposure_undoes_dim_light(stops):
    difference = auto_expose(expose(PHOTO, stops)).astype(int) - auto_expose(PHOTO)
    assert abs(difference).mean() < 2


def test_darkness_is_not_brightened_without_limit():
    assert auto_expose(np.full((4, 4, 3), 1, dtype=np.uint8)).max() < 20


@pytest.mark.parametrize("stops", [np.nan, [1, 2]])
def test_bad_stops_are_named(stops):
    with pytest.raises(ValueError, match="stops"):
        expose(PHOTO, stops)
