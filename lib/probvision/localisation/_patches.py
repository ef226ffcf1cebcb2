"""Finding whether each patch of one picture turns up where a homography says it will."""

from dataclasses import dataclass

import numpy as np

from probvision._support.arrays import Floats, Samples
from probvision.geometry.homography import depths, point_jacobian, project
from probvision.localisation import _sliding
from probvision.localisation._sliding import FLAT_ENERGY, REACH, SHIFTS, SIDE, WINDOW
from probvision.localisation.describing import resizing
from probvision.localisation.features import LEVEL_STEP, Keypoints
from probvision.localisation.settings import SETTINGS

LEVEL_ROUNDING = 0.3  # under a half, to lean towards the sharper of two levels

SURVEY_SIDE = 40  # the overlap is measured on a grid of about 40 × 40 points,
LEAST_SURVEYED = 8  # of which this many must fall in it
LEAST_ZOOM = 1e-3  # below this, a picture has shrunk to a dot


@dataclass(frozen=True, eq=False)
class PatchGrid:
    """The (P, 2) `centres` of patches of picture a, `gap` pixels apart, that fall inside b.

    One pixel of a is `zoom` pixels long in b.
    """

    centres: Samples
    gap: float
    zoom: float


def patch_grid(a: Keypoints, b: Keypoints, homography: Floats) -> PatchGrid | None:
    """Spread patches over the part of a that falls inside b. None if there is hardly any."""

    def inside_b(points: Samples) -> Samples:
        x, y = project(homography, points).T
        right, bottom = b.size - 1
        in_front = depths(homography, points) > 0
        return points.compress(in_front & (x > 0) & (x < right) & (y > 0) & (y < bottom), axis=0)

    survey_gap = np.sqrt(a.size.prod()) / SURVEY_SIDE
    shared = inside_b(_grid(np.zeros(2), a.size - 1, survey_gap))
    if len(shared) < LEAST_SURVEYED:
        return None
    shared = np.asfortranarray(shared)  # each column is then quick to reduce
    gap = survey_gap * np.sqrt(len(shared) / SETTINGS.patches)
    centres = inside_b(_grid(shared.min(axis=0), shared.max(axis=0), gap))
    zoom = zoom_at(homography, shared.mean(axis=0))
    if len(centres) >= SETTINGS.least_patches and zoom > LEAST_ZOOM:
        return PatchGrid(centres, gap, zoom)
    return None


def zoom_at(homography: Floats, point: Floats) -> float:
    """Return how many times a homography enlarges lengths near a point."""
    return np.sqrt(abs(np.linalg.det(point_jacobian(homography, point))))


def _grid(first: Floats, last: Floats, gap: float) -> Samples:
    """Return the centres of cells, about `gap` wide, that fill the space between two corners."""
    width, height = last - first
    columns, rows = np.maximum(np.rint((last - first) / gap), 1)
    x = first[0] + width * (np.arange(columns) + 0.5) / columns
    y = first[1] + height * (np.arange(rows) + 0.5) / rows
    centres = np.empty((len(y), len(x), 2))
    centres[..., 0] = x
    centres[..., 1] = y[:, None]
    return centres.reshape(-1, 2)


def find_patches(
    a: Keypoints, b: Keypoints, homography: Floats, grid: PatchGrid, spacing: float
) -> tuple[Samples, Samples, Floats]:
    """Slide patches of a, with samples `spacing` pixels apart, over b as the homography warps it.

    Return the centres of those that are not flat, where each fits best in b, and how well, as a
    correlation. A best fit at the edge of the search has correlation 0.
    """
    patches = _detail(a, np.eye(3), grid.centres, SIDE, spacing, zoom=1)
    patches -= patches.mean(axis=(1, 2), keepdims=True)
    textured = np.einsum("nij,nij->n", patches, patches) > FLAT_ENERGY
    centres = grid.centres[textured]
    windows = _detail(b, homography, centres, WINDOW, spacing, grid.zoom)
    shifts, heights = _peaks(_sliding.correlations(patches[textured], windows))
    return centres, project(homography, centres + spacing * shifts), heights


def _peaks(correlations: Floats) -> tuple[Samples, Floats]:
    """Return each map's highest point, as an (x, y) shift from its middle, and the height there."""
    patch = np.arange(len(correlations))
    highest = correlations.reshape(-1, SHIFTS**2).argmax(axis=1)
    row, column = np.divmod(highest, SHIFTS)
    y = row.clip(1, SHIFTS - 2)
    x = column.clip(1, SHIFTS - 2)
    on_edge = (y != row) | (x != column)  # the true peak may then lie beyond the search
    heights = correlations[patch, y, x]
    across = _vertex(correlations[patch, y, x - 1], heights, correlations[patch, y, x + 1])
    down = _vertex(correlations[patch, y - 1, x], heights, correlations[patch, y + 1, x])
    shifts = np.column_stack([x - REACH + across, y - REACH + down])
    return shifts, np.where(on_edge, 0, heights)


def _vertex(before: Floats, peak: Floats, after: Floats) -> Floats:
    """Find where the parabola through three samples peaks, counted from the middle one."""
    curvature = np.maximum(2 * peak - before - after, 1e-6)  # a plateau has none
    return ((after - before) / (2 * curvature)).clip(-0.5, 0.5)


def _detail(
    picture: Keypoints, homography: Floats, centres: Samples, side: int, spacing: float, zoom: float
) -> Floats:
    """Sample a picture on squares of a's plane, and subtract their blur.

    Fine detail outlasts changes of light and season, and rarely agrees by luck.
    """
    level = np.log(spacing * zoom) / np.log(LEVEL_STEP)  # the one whose pixels are a sample wide
    grey = picture.pyramid[int(np.clip(level + LEVEL_ROUNDING, 0, len(picture.pyramid) - 1))]
    to_level = resizing(picture.size, grey.shape[::-1]) @ homography
    return _sliding.details(np.ascontiguousarray(grey), to_level, centres, side, float(spacing))
