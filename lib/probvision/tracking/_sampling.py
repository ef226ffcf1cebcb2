"""Reading a frame's colours at a fixed pattern of places around each of many positions."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Image, Samples
from probvision._support.compiling import njit
from probvision.models import GaussianMixture
from probvision.tracking._boxes import POSITION, SIZE, as_frame, centre_of
from probvision.tracking.settings import TrackerSettings

type Bins = NDArray[np.uint16]

BIN_WIDTH = 8  # levels of red, green or blue
SIDE = 256 // BIN_WIDTH
BINS = SIDE**3
OUTSIDE = BINS  # one more bin, for places beyond the frame's edge
BIN_COLOURS = BIN_WIDTH * np.indices((SIDE, SIDE, SIDE)).reshape(3, -1).T + (BIN_WIDTH - 1) / 2
BIN_GREYS = np.append(BIN_COLOURS.mean(axis=1), 255 / 2)  # mid-grey beyond the edge
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))

TINY = 1e-9  # so that a blank picture does not divide by 0
LEAST_LOG = -60  # a share smaller than e to this is as good as 0, and slow to compute

# How many pixels are read to learn colours. More would only be slower.
TARGET_PIXELS = 400
NEAR_PIXELS = 600
FAR_PIXELS = 300

GREEN = np.uintp(1)  # Unsigned offsets are not tested for their sign, which saves time.
BLUE = np.uintp(2)
HALF = np.float32(0.5)


@lru_cache
def ring(count: int, inner: float, outer: float) -> Samples:
    """Spread places evenly between two radii, from the inside out, as a sunflower does its seeds.

    The places are in widths and heights from the centre. A radius of 1 touches the box's sides.
    """
    seeds = np.arange(count) + 0.5
    radii = np.sqrt(inner**2 + (outer**2 - inner**2) * seeds / count) / 2
    angles = GOLDEN_ANGLE * seeds
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


@njit(cache=True, inline="always")
def colour_bin(red: int, green: int, blue: int) -> int:
    """Return a colour's row in `BIN_COLOURS`. With `.py_func`, whole pictures work too."""
    return ((red // BIN_WIDTH) * SIDE + green // BIN_WIDTH) * SIDE + blue // BIN_WIDTH


def bin_shares(mixture: GaussianMixture) -> Floats:
    """Return a mixture's density at each of `BIN_COLOURS`, scaled to sum to 1.

    A normal's log density is a quadratic in the colour, so one product gives it for every bin.
    """
    precisions = np.linalg.inv(mixture.covariances)
    linear = np.matvec(precisions, mixture.means)
    _, log_determinants = np.linalg.slogdet(precisions)
    constant = (log_determinants - np.vecdot(linear, mixture.means)) / 2
    with np.errstate(divide="ignore"):  # a weight may be zero
        constant += np.log(mixture.weights)
    log_joint = np.hstack([-precisions.reshape(-1, 9) / 2, linear]) @ _monomials()
    log_joint += constant[:, None]
    log_joint -= log_joint.max()
    log_joint.clip(min=LEAST_LOG, out=log_joint)
    densities = np.exp(log_joint, out=log_joint).sum(axis=0)
    return densities / densities.sum()


@cache
def _monomials() -> Floats:
    """Return the nine products of two levels, and then the three levels, of each bin."""
    levels = BIN_COLOURS.T
    return np.vstack([(levels[:, None] * levels).reshape(9, -1), levels])


def bins_at(frame: Image, centres: Samples, sizes: Floats, places: Samples) -> Bins:
    """Return the (N, P) colour bins at P places around N centres, which have one size or N."""
    # The loop reads memory unchecked and is compiled for each layout, so it only gets this one.
    outlines = np.empty((len(centres), 4), np.float32)
    outlines[:, POSITION] = centres
    outlines[:, SIZE] = sizes
    return _bins_at(as_frame(frame), outlines, places)


@njit(cache=True)
def _bins_at(frame: Image, outlines: Samples, places: Samples) -> Bins:
    rows, columns, _ = frame.shape
    levels = frame.ravel()
    across = places[:, 0].astype(np.float32)
    down = places[:, 1].astype(np.float32)
    right = np.float32(columns)
    bottom = np.float32(rows)
    pixels = np.empty(len(places), np.int32)  # counted along the rows, or -1 beyond the frame
    bins = np.empty((len(outlines), len(places)), np.uint16)
    for n in range(len(outlines)):
        centre_x = outlines[n, 0] + HALF  # so that truncation rounds
        centre_y = outlines[n, 1] + HALF
        width = outlines[n, 2]
        height = outlines[n, 3]
        # With 32-bit numbers and no reading of pixels, the processor does eight places at once.
        for p in range(len(places)):
            x = centre_x + width * across[p]
            y = centre_y + height * down[p]
            in_frame = (x >= 0) & (x < right) & (y >= 0) & (y < bottom)
            pixels[p] = np.int32(y) * columns + np.int32(x) if in_frame else -1
        for p in range(len(places)):
            if pixels[p] < 0:
                bins[n, p] = OUTSIDE
            else:
                red = np.uintp(3 * pixels[p])
                bins[n, p] = colour_bin(levels[red], levels[red + GREEN], levels[red + BLUE])
    return bins


def correlations(bins: Bins, template: Floats, faint: float) -> Floats:
    """Correlate each row's grey levels with a template, adding faint² to the row's variance."""
    if template.shape != bins.shape[1:]:
        raise ValueError(f"template needs {bins.shape[1]} grey levels, not shape {template.shape}")
    return _correlations(bins, BIN_GREYS, np.ascontiguousarray(template, float), float(faint))


@njit(cache=True, fastmath=True, error_model="numpy")
def _correlations(bins: Bins, greys: Floats, template: Floats, faint: float) -> Floats:
    count, pixels = bins.shape
    scores = np.empty(count)
    template = template - template.mean()
    template /= np.sqrt((template**2).sum()) + TINY
    for n in range(count):
        total = squares = product = 0.0
        for p in range(pixels):
            grey = greys[np.uintp(bins[n, p])]
            total += grey
            squares += grey * grey
            product += grey * template[p]
        scores[n] = product / np.sqrt(squares - total**2 / pixels + pixels * faint**2)
    return scores


def weighted_sums(bins: Bins, table: Floats, weights: Floats) -> Floats:
    """Return table[bins] @ weights, without the array in between."""
    if table.shape != (BINS + 1,):
        raise ValueError(f"A histogram needs {BINS + 1:,} colour bins, not shape {table.shape}")
    return _weighted_sums(bins, table, weights)


@njit(cache=True, fastmath=True)
def _weighted_sums(bins: Bins, table: Floats, weights: Floats) -> Floats:
    sums = np.empty(len(bins))
    for n in range(len(bins)):
        total = 0.0
        for p in range(len(weights)):
            total += table[np.uintp(bins[n, p])] * weights[p]
        sums[n] = total
    return sums


@njit(cache=True)
def squared_differences(
    frame: Image, centres: Samples, offsets: Samples, colours: Samples
) -> Floats:
    """Compare colours with the nearest pixels round each centre. The frame's edge is repeated."""
    rows, columns, _ = frame.shape
    sums = np.empty(len(centres))
    for n in range(len(centres)):
        total = 0.0
        for p in range(len(offsets)):
            x = np.uintp(min(max(centres[n, 0] + offsets[p, 0], 0), columns - 1) + 0.5)
            y = np.uintp(min(max(centres[n, 1] + offsets[p, 1], 0), rows - 1) + 0.5)
            red = frame[y, x, 0] - colours[p, 0]
            green = frame[y, x, 1] - colours[p, 1]
            blue = frame[y, x, 2] - colours[p, 2]
            total += red**2 + green**2 + blue**2
        sums[n] = total
    return sums


def target_bins(frame: Image, box: Floats, settings: TrackerSettings) -> Bins:
    """Return the colour bins of some pixels in the middle of a box."""
    return _visible_bins(frame, box, ring(TARGET_PIXELS, 0, settings.target_radius))


def background_bins(frame: Image, box: Floats, settings: TrackerSettings) -> Bins:
    """Return the colour bins of some pixels around a box. The nearest matter most."""
    places = _surroundings(settings.near_radius, settings.middle_radius, settings.far_radius)
    return _visible_bins(frame, box, places)


@lru_cache
def _surroundings(near: float, middle: float, far: float) -> Samples:
    return np.vstack([ring(NEAR_PIXELS, near, middle), ring(FAR_PIXELS, middle, far)])


def _visible_bins(frame: Image, box: Floats, places: Samples) -> Bins:
    bins = bins_at(frame, centre_of(box)[None], box[SIZE], places)[0]
    return bins[bins != OUTSIDE]
