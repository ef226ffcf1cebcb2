"""The geometry of spokes across an outline, and the compiled search along them."""

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats
from probvision._support.compiling import njit

TINY = 1e-9
LONGEST_JUMP = 6  # samples between the choices on neighbouring spokes
OVAL_REFITS = 4
OVAL_TOLERANCE = 1.5  # a point that misses by this many median misses has half the weight
LEAST_MISS = 0.003  # in radii


def smoothed(points: Floats, waves: float) -> Floats:
    """Damp the waves that fit more than so many times round, as a snake's curvature term does."""
    spectrum = np.fft.rfft(points, axis=0)
    damping = 1 + (np.arange(len(spectrum)) / waves) ** 4
    return np.fft.irfft(spectrum / damping[:, None], len(points), axis=0)


def signed_area(points: Floats) -> float:
    """Return the area enclosed, which is positive if the points run clockwise in a picture."""
    x, y = points.T
    next_x, next_y = _following(points).T
    return float(x @ next_y - y @ next_x) / 2


def radius_of(points: Floats) -> float:
    """Return twice the area over the perimeter: a circle's radius, or a thin strip's width."""
    perimeter = np.hypot(*(_following(points) - points).T).sum()
    return float(2 * abs(signed_area(points)) / (perimeter + TINY))


def outward_normals(points: Floats) -> Floats:
    """Return a unit vector at each point, whichever way round they run."""
    wrapped = np.concatenate([points[-1:], points, points[:1]])
    dx, dy = (wrapped[2:] - wrapped[:-2]).T
    lengths = np.hypot(dx, dy) + TINY
    return np.asarray(np.sign(signed_area(points)) * np.column_stack([dy, -dx]) / lengths[:, None])


def _following(points: Floats) -> Floats:
    return np.concatenate([points[1:], points[:1]])


def off_oval(points: Floats, places: Floats, dent_discount: float) -> tuple[Floats, float]:
    """Fit a conic to most of an outline, by least squares that reweights the points.

    Return about how far some places lie outside it, and the points' median miss, both in radii.
    """
    centre = points.mean(axis=0)
    radius = radius_of(points)
    x, y = (points - centre).T / radius
    terms = np.column_stack([x * x, x * y, y * y, x, y])
    weights = np.ones(len(points))
    for _ in range(OVAL_REFITS):
        weighted = terms.T * weights
        a, b, c, d, e = np.linalg.solve(weighted @ terms + TINY * np.eye(5), weighted.sum(axis=1))
        gradients = np.hypot(2 * a * x + b * y + d, b * x + 2 * c * y + e)
        misses = (terms @ (a, b, c, d, e) - 1) / (gradients + TINY)
        typical = np.sort(abs(misses))[len(misses) // 2] + LEAST_MISS
        misses[misses < 0] *= dent_discount
        weights = 1 / (1 + (misses / (OVAL_TOLERANCE * typical)) ** 2)

    x, y = np.unstack((places - centre) / radius, axis=-1)
    return (a * x * x + b * x * y + c * y * y + d * x + e * y - 1) / 2, float(typical)


@njit(cache=True)
def best_path(scores: Floats, stiffness: float) -> NDArray[np.int64]:
    """Choose jₙ in each row, to maximise Σ scores[n, jₙ] - stiffness Σ (jₙ - jₙ₋₁)².

    The rows form a ring. Dynamic programming needs a chain, so it runs once round with a quarter
    turn more at each end. By then the choices hardly depend on where the ring was cut.
    """
    rows, columns = scores.shape
    lead = rows // 4
    length = rows + 2 * lead
    totals = np.zeros((length + 1, columns))
    came_from = np.zeros((length, columns), dtype=np.int64)
    for n in range(length):
        row = scores[(n - lead) % rows]
        for j in range(columns):
            best = -np.inf
            for i in range(max(0, j - LONGEST_JUMP), min(columns, j + LONGEST_JUMP + 1)):
                total = totals[n, i] - stiffness * (i - j) ** 2
                if total > best:
                    best = total
                    came_from[n, j] = i
            totals[n + 1, j] = best + row[j]

    path = np.empty(length, dtype=np.int64)
    path[-1] = totals[-1].argmax()
    for n in range(length - 1, 0, -1):
        path[n - 1] = came_from[n, path[n]]
    return path[lead : lead + rows]
