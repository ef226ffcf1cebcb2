"""The compiled loop behind `warp`."""

from probvision._support.arrays import Floats, Image
from probvision._support.compiling import njit
from probvision.image._resampling import bilinear, neighbours

EDGE = 1e-9  # a pixel on a shared edge must not be lost to rounding by both triangles


@njit(cache=True)
def paint_triangles(
    result: Image, image: Image, source: Floats, target: Floats, gradients: Floats, half: float
) -> None:
    """Fill each of the (T, 3, 2) target triangles of `result` from its source in `image`.

    `gradients` (T, 2, 3) says how the weights of the corners a, b and c change with x and y.
    Adding `half` makes a level round to the nearest.
    """
    height, width, channels = result.shape
    for t in range(len(target)):
        (ax, ay), (bx, by), (cx, cy) = target[t]
        (au, av), (bu, bv), (cu, cv) = source[t]
        (_, b_per_x, c_per_x), (_, b_per_y, c_per_y) = gradients[t]
        top = max(int(min(ay, by, cy)), 0)
        left = max(int(min(ax, bx, cx)), 0)
        bottom = min(int(max(ay, by, cy)) + 1, height - 1)
        right = min(int(max(ax, bx, cx)) + 1, width - 1)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                b = b_per_x * (x - ax) + b_per_y * (y - ay)
                c = c_per_x * (x - ax) + c_per_y * (y - ay)
                a = 1 - b - c
                if min(a, b, c) < -EDGE:
                    continue  # outside the triangle
                column = neighbours(a * au + b * bu + c * cu, image.shape[1])
                row = neighbours(a * av + b * bv + c * cv, image.shape[0])
                for channel in range(channels):
                    result[y, x, channel] = int(bilinear(image, row, column, channel) + half)
