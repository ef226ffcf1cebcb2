"""Colour spaces."""

import numpy as np
import PIL.Image
import pytest
from skimage.color import rgb2lab

from probvision.image import lab, log_opponent, ycbcr


def test_lab_agrees_with_scikit_image():
    colours = np.random.default_rng(0).integers(256, size=(500, 3), dtype=np.uint8)
    np.testing.assert_allclose(lab(colours), rgb2lab(colours), atol=0.05)


def test_ycbcr_matches_pillow():
    photo = np.random.default_rng(0).integers(256, size=(30, 50, 3), dtype=np.uint8)
    expected = np.array(PIL.Image.fromarray(photo).convert("YCbCr"))
    assert ycbcr(photo) == pytest.approx(expected, abs=1.1)


def test_log_opponent_does_not_wrap_around():
    expected = [np.log(263 * 108 * 8) / 3, np.log(263 / 108), np.log(8 / 108)]
    assert log_opponent(np.array([255, 100, 0], dtype=np.uint8)) == pytest.approx(expected)


@pytest.mark.parametrize("space", [ycbcr, log_opponent])
def test_a_grey_picture_is_refused(space):
    with pytest.raises(ValueError, match="red, green and blue"):
        space(np.ones((5, 4)))
