import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import match_template

from probvision.geometry import project
from probvision.localisation import Orb
from probvision.localisation._patches import _peaks, find_patches, patch_grid
from probvision.localisation._sliding import correlations, details


def test_correlations_are_those_of_scikit_image():
    rng = np.random.default_rng(0)
    window = rng.uniform(30, 200, (32, 32))
    patch = window[3:21, 9:27] + rng.normal(0, 20, (18, 18))
    # Whole numbers, with a mean of exactly 0 in the patch, lose nothing in single precision.
    window = np.rint(window - 115)
    patch = np.rint(patch - patch.mean())
    patch[0, 0] -= patch.sum()
    (found,) = correlations(np.float32([patch]), np.float32([window]))
    assert found == pytest.approx(match_template(window, patch))


@pytest.mark.parametrize("shape", [(90, 130), (1, 40), (40, 1)])
def test_detail_is_the_warped_picture_less_its_blur_even_beyond_the_edges(shape):
    grey = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    homography = np.array([[0.9, 0.3, 4], [-0.2, 1.1, 7], [1e-3, -2e-3, 1]])
    centres = np.array([[40.0, 30], [-3, 2], [120, 95]])
    steps = 1.3 * (np.arange(24) - 11.5)
    points = project(homography, centres[:, None, None] + np.dstack(np.meshgrid(steps, steps)))
    warped = ndimage.map_coordinates(grey, points.T[::-1], float, order=1, mode="nearest").T
    expected = (warped - ndimage.uniform_filter(warped, 7, axes=(1, 2)))[:, 3:-3, 3:-3]
    assert details(grey, homography, centres, 18, 1.3) == pytest.approx(expected, abs=0.02)


def test_a_peak_is_placed_between_samples_and_counts_for_nothing_at_the_edge():
    y, x = np.mgrid[-7:8, -7:8]
    inside = 0.9 - 0.01 * (x - 2.3) ** 2 - 0.02 * (y + 4.4) ** 2
    beyond = 0.9 - 0.01 * (x - 9) ** 2 - 0.02 * y**2
    shifts, heights = _peaks(np.array([inside, beyond]))
    assert shifts[0] == pytest.approx([2.3, -4.4])
    assert heights.tolist() == [inside.max(), 0]


def test_patches_follow_faint_detail_and_not_strong_shading():
    rng = np.random.default_rng(0)
    detail = ndimage.gaussian_filter(rng.normal(0, 12, (200, 260)), 0.7)
    y, x = np.indices(detail.shape)
    a = Orb(1)(np.uint8(128 + detail + 80 * np.sin(x / 20)))
    b = Orb(1)(np.uint8(128 + np.roll(detail, (2, -3), axis=(0, 1)) + 80 * np.sin(y / 20)))
    centres, places, heights = find_patches(a, b, np.eye(3), patch_grid(a, b, np.eye(3)), 1)
    assert np.median(places - centres, axis=0) == pytest.approx([-3, 2], abs=0.1)
    assert np.median(heights) > 0.8
