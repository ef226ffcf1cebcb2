"""Finding whether each patch of one picture turns up where a homography says it will."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft, ndimage

from probvision._support.arrays import Floats, Samples
from probvision.geometry.homography import depths, point_jacobian, project
from probvision.image.resampling import sample_projected
from probvision.localisation.features import LEVEL_STEP, Keypoints
from probvision.localisation.settings import SETTINGS

SIDE = SETTINGS.patch_side
REACH = SETTINGS.patch_reach
WINDOW = SIDE + 2 * REACH  # the side of the square over which a patch is slid, in samples
SHIFTS = 2 * REACH + 1  # the places that a patch can take along it
FLAT_ENERGY = (SETTINGS.flat_patch * SIDE) ** 2  # the sum of squares of a patch that says nothing
# Row k has ones where the patch lies at shift k, so two products sum a window under every shift.
_UNDER_PATCH = np.array([np.pad(np.ones(SIDE), (k, 2 * REACH - k)) for k in range(SHIFTS)])

BLUR_RADIUS = 3  # in samples; a patch's detail is what a box blur of this radius removes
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
        in_b = project(homography, points)
        in_front = depths(homography, points) > 0
        return points[in_front & ((in_b > 0) & (in_b < b.size - 1)).all(axis=1)]

    survey_gap = np.sqrt(a.size.prod()) / SURVEY_SIDE
    shared = inside_b(_grid(np.zeros(2), a.size - 1, survey_gap))
    if len(shared) < LEAST_SURVEYED:
        return None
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
    return np.dstack(np.meshgrid(x, y)).reshape(-1, 2)


def find_patches(
    a: Keypoints, b: Keypoints, homography: Floats, grid: PatchGrid, spacing: float
) -> tuple[Samples, Samples, Floats]:
    """Slide patches of a, with samples `spacing` pixels apart, over b as the homography warps it.

    Return the centres of those that are not flat, where each fits best in b, and how well, as a
    correlation. A best fit at the edge of the search has correlation 0.
    """
    patches = _detail(a, np.eye(3), grid.centres, SIDE, spacing, zoom=1)
    patches -= patches.mean(axis=(1, 2), keepdims=True)
    textured = _energies(patches) > FLAT_ENERGY
    centres = grid.centres[textured]
    windows = _detail(b, homography, centres, WINDOW, spacing, grid.zoom)
    shifts, heights = _peaks(_correlations(patches[textured], windows))
    return centres, project(homography, centres + spacing * shifts), heights


def _energies(patches: Floats) -> Floats:
    return np.einsum("nij,nij->n", patches, patches)


def _correlations(patches: Floats, windows: Floats) -> Floats:
    """Return the normalised cross-correlation of each zero-mean patch at every shift."""
    spectra = fft.rfft2(windows) * fft.rfft2(patches, (WINDOW, WINDOW)).conj()
    products = fft.irfft2(spectra)[:, :SHIFTS, :SHIFTS]
    sums = _UNDER_PATCH @ windows @ _UNDER_PATCH.T
    sums_of_squares = _UNDER_PATCH @ windows**2 @ _UNDER_PATCH.T
    window_energies = np.maximum(sums_of_squares - sums**2 / SIDE**2, FLAT_ENERGY)
    return products / np.sqrt(window_energies * _energies(patches)[:, None, None])


def _peaks(correlations: Floats) -> tuple[Samples, Floats]:
    """Return each map's highest point, as an (x, y) shift from its middle, and the height there."""
    patch = np.arange(len(correlations))
    # Rounding lets the first of two equal peaks win, on any processor.
    highest = correlations.reshape(-1, SHIFTS**2).round(9).argmax(axis=1)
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
    across, down = grey.shape[::-1] / picture.size
    to_level = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])

    padded_side = side + 2 * BLUR_RADIUS
    steps = spacing * (np.arange(padded_side) - (padded_side - 1) / 2)
    x = centres[:, :1] + steps
    y = centres[:, 1:] + steps
    squares = sample_projected(grey, to_level @ homography, x, y)
    inner = slice(BLUR_RADIUS, -BLUR_RADIUS)
    blur = _box_blur(padded_side)[inner]
    return squares[:, inner, inner] - blur @ squares @ blur.T


@cache
def _box_blur(side: int) -> Floats:
    """Return the blur along one axis as a matrix, since small products beat a filter for speed."""
    return ndimage.uniform_filter1d(np.eye(side), 2 * BLUR_RADIUS + 1, axis=0)
