"""ORB features, and matching them between two pictures.

A feature is a corner with a scale, an angle and a binary descriptor. FAST proposes corners,
Harris's score ranks them, and BRIEF describes them, at every level of a pyramid.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Image, Samples, as_count
from probvision._support.progress import with_progress
from probvision._support.threads import THREADS, share
from probvision.image import to_grey
from probvision.image.resampling import pyramid_level
from probvision.localisation import _features
from probvision.localisation._features import (
    BITS,
    MARGIN,
    PATCH,
    RADIUS,
    WORDS,
    Descriptors,
    Pixels,
)
from probvision.localisation.settings import SETTINGS

LEVEL_STEP = 2 ** (1 / 3)  # three levels of the pyramid halve a picture
SMALLEST_LEVEL = 2.5 * MARGIN  # a side, in pixels; a smaller picture is nearly all margin
MOST_FEATURES = 1_000_000
TURNS = 90  # BRIEF's pattern is prepared at this many angles


@dataclass(frozen=True, eq=False)
class Keypoints:
    """A picture's features, as `Orb` finds them.

    Parameters
    ----------
    points : (N, 2) array
        Each corner's (x, y), in the picture's own pixels.
    scales : (N,) array
        The side of a pixel at each corner's level of the pyramid, in the picture's own pixels.
    angles : (N,) array
        The way that each corner faces, in radians from +x towards +y.
    descriptors : (N, 4) array of uint64
        256 bits for each corner.
    pyramid : list of (H, W) arrays of uint8
        The picture in grey, and then copies that are each ∛2 times smaller than the last.
    """

    points: Samples
    scales: Floats
    angles: Floats
    descriptors: Descriptors
    pyramid: list[Image]

    def __post_init__(self) -> None:
        count = len(self.points)
        shapes = [self.points.shape, self.scales.shape, self.angles.shape, self.descriptors.shape]
        if shapes != [(count, 2), (count,), (count,), (count, WORDS)]:
            raise ValueError(
                "points, scales, angles and descriptors need the shapes (N, 2), (N,), (N,) and "
                f"(N, {WORDS}), not {shapes}"
            )

    def __len__(self) -> int:
        return len(self.points)

    @property
    def size(self) -> Floats:
        """The picture's (width, height)."""
        return np.array(self.pyramid[0].shape[::-1], dtype=float)


@dataclass(frozen=True)
class Orb:
    """The ORB detector: oriented FAST corners with rotated BRIEF descriptors.

    Call it with a picture to get `Keypoints`.

    Parameters
    ----------
    budget : int
        The most features to keep, up to a million.
    levels : int
        How many levels of the pyramid to search.
    threshold : int or None
        FAST's least difference in grey levels, from 1 to 254, or None to follow the contrast.
    most_pixels : float
        Larger levels are skipped, since their detail is too fine to be matched.

    Examples
    --------
    >>> picture = np.random.default_rng(0).integers(0, 256, (240, 320), dtype=np.uint8)
    >>> features = Orb(budget=50, threshold=20)(picture)
    >>> features.points.shape, features.descriptors.shape
    ((50, 2), (50, 4))
    """

    budget: int = 2000
    levels: int = 8
    threshold: int | None = None
    most_pixels: float = 1.5e6

    def __post_init__(self) -> None:
        as_count(self.levels, "levels")
        if as_count(self.budget, "budget") > MOST_FEATURES:
            raise ValueError(f"budget is limited to {MOST_FEATURES:,}, not {self.budget:,}")
        if self.threshold is not None and as_count(self.threshold, "threshold") > 254:
            raise ValueError(f"threshold must be from 1 to 254 levels, not {self.threshold}")

    def __call__(self, image: Image) -> Keypoints:
        """Find and describe the corners at each level of a picture's pyramid.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array
            Grey or colour.

        Returns
        -------
        Keypoints
            A blank or tiny picture has none.
        """
        pyramid = _pyramid(to_grey(image))
        small_enough = [grey for grey in pyramid if grey.size <= self.most_pixels]
        searched = small_enough[: self.levels] or [pyramid[-1]]
        budgets = _level_budgets(self.budget, len(searched))
        found = []
        for level, grey in enumerate(with_progress(searched, len(searched), "level")):
            corners = _corners(grey, budgets[level], self.threshold or _fast_threshold(grey))
            angles, descriptors = _brief(grey, corners)
            stretch = np.divide(pyramid[0].shape, grey.shape)[::-1]
            points = (corners + 0.5) * stretch - 0.5  # levels share edges, not pixel centres
            scales = np.full(len(corners), stretch.mean())
            found.append((points, scales, angles, descriptors))
        points, scales, angles, descriptors = map(np.concatenate, zip(*found, strict=True))
        return Keypoints(points, scales, angles, descriptors, pyramid)


def _pyramid(grey: Image) -> list[Image]:
    pyramid = [grey]
    while min(pyramid[-1].shape) > SMALLEST_LEVEL * LEVEL_STEP:
        pyramid.append(pyramid_level(pyramid[-1], LEVEL_STEP))
    return pyramid


def _level_budgets(budget: int, levels: int) -> NDArray[np.intp]:
    """Share a budget between levels in proportion to their widths, in whole numbers."""
    running_widths = np.cumsum(LEVEL_STEP ** -np.arange(levels))
    running_budgets = np.rint(budget * running_widths / running_widths[-1]).astype(int)
    return np.diff(running_budgets, prepend=0)


def _fast_threshold(grey: Image) -> int:
    """Follow the usual difference across the radius of FAST's ring, so that haze matters little."""
    radius = _features.RING_RADIUS
    stride = 2 * radius + 1  # one pixel for each ring's worth is sample enough
    here = grey[::stride, :-radius:stride].astype(np.int16)
    differences = np.abs(grey[::stride, radius::stride] - here)
    usual = differences.sum() / max(differences.size, 1)
    return max(SETTINGS.least_fast_threshold, int(SETTINGS.fast_contrast * usual))


def _corners(grey: Image, count: int, threshold: int) -> Pixels:
    """Return up to `count` corners: FAST shortlists twice as many, and Harris's score chooses."""
    if min(grey.shape) <= 2 * MARGIN or count < 1:
        return np.zeros((0, 2), dtype=np.intp)
    grey = np.ascontiguousarray(grey)
    candidates = _features.fast_candidates(grey, threshold)
    scores = _features.fast_scores(grey, candidates, threshold)
    corners, scores = _features.local_maxima(candidates, scores, grey.shape)
    shortlist = _spread_out(corners, scores, 2 * count, grey.shape)
    # Harris's score grows as the fourth power of the contrast, and FAST's only as the first.
    harris = np.maximum(_features.harris_scores(grey, shortlist), 0) ** (1 / 4)
    return _spread_out(shortlist, harris, count, grey.shape)


def _spread_out(
    points: Pixels, strengths: NDArray[Any], count: int, shape: tuple[int, ...]
) -> Pixels:
    """Keep the `count` strongest points, each marked down for the better ones in its grid cell."""
    strongest_first = strengths.argsort(kind="stable")[::-1]
    points = points.take(strongest_first, axis=0)
    if len(points) <= count:
        return points
    height, width = shape
    side = max(int(np.sqrt(height * width * SETTINGS.corners_per_cell / count)), 1)
    better_in_cell = _features.count_earlier(points, side, shape)
    merits = strengths[strongest_first] / np.sqrt(1 + better_in_cell / SETTINGS.corners_per_cell)
    least_merit = np.partition(merits, -count)[-count]
    return points.compress(merits >= least_merit, axis=0)[:count]


def _brief_pattern(rng: np.random.Generator) -> NDArray[np.complex128]:
    """Return (256, 2) pairs of places x + iy, for a corner whose bright side is towards +x.

    A pair along x would nearly always give the same answer, so pairs tend to lie across it.
    Spreading them over the disc gives answers that say little about one another.
    """
    distances = 2 * RADIUS / 3 * np.sqrt(rng.random(BITS))  # even over the inner disc
    middles = distances * np.exp(2j * np.pi * rng.random(BITS))
    half_lengths = rng.uniform(3, 8, BITS)  # in pixels, so the ends are further apart than the blur
    halves = half_lengths * np.exp(1j * rng.normal(np.pi / 2, 1, BITS))
    ends = np.column_stack([middles - halves, middles + halves])
    return np.asarray(ends * np.minimum(1, RADIUS / abs(ends)), complex)


BRIEF_PATTERN = _brief_pattern(np.random.default_rng(0))
_TURNED_PATTERNS = np.outer(np.exp(2j * np.pi * np.arange(TURNS) / TURNS), BRIEF_PATTERN)
_IN_PATCH = np.rint(_TURNED_PATTERNS) + RADIUS * (1 + 1j)
_PATTERN_INDICES = (_IN_PATCH.imag * PATCH + _IN_PATCH.real).astype(np.uint16)


def _brief(grey: Image, corners: Pixels) -> tuple[Floats, Descriptors]:
    """Return each corner's angle, and the comparisons of the pattern turned by that angle."""
    smooth = _features.blurred(np.ascontiguousarray(grey))  # so that noise does not flip the bits
    patches = _features.cut_patches(smooth, corners, PATCH)
    angles = _features.orientations(patches)
    return angles, _features.compare_pairs(patches, angles, _PATTERN_INDICES)


def nearest_and_ratio(a: Keypoints, b: Keypoints) -> tuple[NDArray[np.intp], Floats]:
    """Find the nearest descriptor in `b` to each in `a`, and how far it stands out.

    The ratio is (d + 1) / (d' + 1). Here d is the Hamming distance to the nearest descriptor,
    and d' is that to the nearest at another place, so that a corner which was found at two
    levels is not its own rival. The ones keep the ratio defined when both distances are 0.

    Parameters
    ----------
    a, b : Keypoints
        `b` needs at least one feature.

    Returns
    -------
    nearest : (len(a),) array of int
        Indices into `b`.
    ratios : (len(a),) array
        Near 0 for a distinctive match, and 1 for a tie.
    """
    if len(b) == 0:
        raise ValueError("b has no features to match")
    words = np.ascontiguousarray(b.descriptors.T)
    places = np.ascontiguousarray(b.points.T, dtype=np.float32)
    reaches = (SETTINGS.same_corner * b.scales).astype(np.float32)

    def search(queries: Descriptors) -> tuple[NDArray[np.intp], Floats]:
        return _features.nearest_and_rival(queries, words, places, reaches)

    found = share(search, np.array_split(a.descriptors, THREADS), len(a) * len(b))
    nearest, ratios = map(np.concatenate, zip(*found, strict=True))
    return nearest, ratios


def match(a: Keypoints, b: Keypoints, ratio: float = 0.8) -> NDArray[np.intp]:
    """Pair features with their nearest descriptors, and keep the pairs that pass the ratio test.

    No corner is used twice, even if it was found at several levels.

    Parameters
    ----------
    a, b : Keypoints
        The features of two pictures.
    ratio : float
        A match's distance must be below this share of its best rival's. At most 1.

    Returns
    -------
    (M, 2) array of int
        Indices into `a` and into `b`, the most distinctive match first.

    Examples
    --------
    >>> picture = np.random.default_rng(0).integers(0, 256, (120, 160), dtype=np.uint8)
    >>> a = Orb(100)(picture)
    >>> b = Orb(100)(picture[10:, 30:])
    >>> i, j = match(a, b)[0]
    >>> a.points[i] - b.points[j]
    array([30., 10.])
    """
    if not 0 < ratio <= 1:
        raise ValueError(f"ratio must be above 0 and at most 1, not {ratio!r}")
    if len(a) == 0 or len(b) < 2:
        return np.zeros((0, 2), dtype=np.intp)
    nearest, ratios = nearest_and_ratio(a, b)
    in_a = np.argsort(ratios, kind="stable")
    in_a = in_a[ratios[in_a] < ratio]
    in_a = in_a[_first_uses(a, in_a)]
    in_a = in_a[_first_uses(b, nearest[in_a])]
    return np.column_stack([in_a, nearest[in_a]])


def _first_uses(features: Keypoints, used: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the positions in a list of features at which each corner first appears."""
    side = SETTINGS.same_corner * features.scales.min()
    column, row = np.floor(features.points.take(used, axis=0) / side).T
    _, firsts = np.unique(row * (column.max(initial=0) + 1) + column, return_index=True)
    return np.sort(firsts)
