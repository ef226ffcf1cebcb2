"""The bundled stereo pair, against its source and against its own photos."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from skimage.data import stereo_motorcycle

from probvision.course import datasets
from probvision.curves import Camera, triangulate


def test_the_source_s_matches_triangulate_to_the_bundled_depths():
    pair = datasets.motorcycle()
    left, right, shifts = stereo_motorcycle()
    assert_array_equal(pair.left, left)
    assert_array_equal(pair.right, right)
    assert_array_equal(np.isfinite(pair.depths), np.isfinite(shifts))

    cameras = [
        Camera.looking_at([x, 1, 0], [x, 0, 0], pair.focal, middle)
        for x, middle in zip((0, pair.baseline), pair.principal_points, strict=True)
    ]
    rows, columns = np.argwhere(np.isfinite(shifts))[::97].T
    partners = columns - shifts[rows, columns]
    points = triangulate(cameras, [np.c_[columns, rows], np.c_[partners, rows]])
    assert_allclose(points[:, 1], pair.depths[rows, columns], rtol=1e-3)


def test_the_true_depths_carry_the_left_photo_onto_the_right():
    pair = datasets.motorcycle()
    rows, columns = np.nonzero(np.isfinite(pair.depths))
    disparities = pair.focal * pair.baseline / pair.depths[rows, columns]
    left_x, right_x = pair.principal_points[:, 0]
    partners = np.rint(columns - left_x - disparities + right_x).astype(int)

    def mismatch(offset):
        carried = pair.right[rows, (partners + offset).clip(0, 740)].astype(float)
        return abs(carried - pair.left[rows, columns]).mean()

    assert mismatch(0) < min(mismatch(-1), mismatch(1))
