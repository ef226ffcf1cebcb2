"""The compiled loops behind `features`. They trust their arguments, and check no bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Image, Samples
from probvision._support.compiling import njit

type Pixels = NDArray[np.intp]  # (N, 2) whole (x, y)
type Descriptors = NDArray[np.uint64]  # (N, WORDS)

# FAST's ring: the 16 pixels of a circle of radius 3, clockwise from the top.
RING_X = (0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1)
RING_Y = (-3, -3, -2, -1, 0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3)
RING = len(RING_X)

HARRIS_RADIUS = 3  # in pixels, so the window is 7×7
HARRIS_K = 0.04  # the customary penalty on edges

RADIUS = 15  # of the disc that a descriptor describes, in pixels
MARGIN = RADIUS + 1  # no corner is sought nearer the edge, so its disc fits in the picture
_HALF_WIDTHS = np.sqrt(RADIUS**2 + RADIUS - np.arange(-RADIUS, RADIUS + 1) ** 2).astype(int)

WORDS = 4  # in a descriptor
WORD_BITS = 64
BITS = WORDS * WORD_BITS
INDEX_BITS = 22  # a 32-bit key holds a Hamming distance above an index of so many bits


@njit(cache=True, nogil=True)
def fast_scores(grey: Image, threshold: int) -> NDArray[np.uint16]:
    """Score each pixel that has nine ring pixels in a row all brighter, or all darker, than it.

    They must differ by over `threshold` levels. The score is the ring's total difference.
    """
    scores = np.zeros(grey.shape, np.uint16)
    width = max(grey.shape[1] - 2 * MARGIN, 0)
    # Each pixel of a row has a bit for each place on its ring. Whole rows of these vectorise.
    brighter = np.zeros(width, np.uint16)
    darker = np.zeros(width, np.uint16)
    for y in range(MARGIN, len(grey) - MARGIN):
        centres = grey[y, MARGIN:]
        totals = scores[y, MARGIN:]
        for place in range(RING):  # 16 shifts also push out the bits of the row before
            ring = grey[y + RING_Y[place], MARGIN + RING_X[place] :]
            for x in range(width):
                difference = np.int16(np.int16(ring[x]) - np.int16(centres[x]))
                brighter[x] = 2 * brighter[x] + (difference > np.int16(threshold))
                darker[x] = 2 * darker[x] + (difference < np.int16(-threshold))
                totals[x] += abs(difference)
        for x in range(width):
            is_corner = (_runs_of_nine(brighter[x]) | _runs_of_nine(darker[x])) != 0
            totals[x] *= is_corner
    return scores


@njit(cache=True)
def _runs_of_nine(ring: Any) -> Any:
    """Keep those of a ring's 16 bits that start a run of nine ones."""
    runs_of_two = _also_at(ring, 1)
    runs_of_four = _also_at(runs_of_two, 2)
    runs_of_eight = _also_at(runs_of_four, 4)
    return _also_at(runs_of_eight, 1)


@njit(cache=True, inline="always")
def _also_at(ring: Any, places: int) -> Any:
    """Keep those of a ring's ones that have another one so many places further round."""
    return np.uint16(ring & ((ring >> places) | (ring << (RING - places))))


@njit(cache=True, nogil=True)
def local_maxima(scores: NDArray[np.uint16], candidates: NDArray[np.intp]) -> Pixels:
    """Keep the candidates, given as flat indices, that beat their eight neighbours."""
    flat = scores.ravel()
    width = scores.shape[1]
    points = np.empty((len(candidates), 2), np.intp)
    count = 0
    for at in candidates:
        before = max(flat[at - width - 1], flat[at - width], flat[at - width + 1], flat[at - 1])
        after = max(flat[at + width + 1], flat[at + width], flat[at + width - 1], flat[at + 1])
        is_maximum = (flat[at] > before) & (flat[at] >= after)  # the first wins a tie
        # A loser is written and then overwritten, which is quicker than a branch.
        points[count, 1], points[count, 0] = divmod(np.uint32(at), np.uint32(width))
        count += is_maximum
    return points[:count]


@njit(cache=True, nogil=True)
def harris_scores(grey: Image, points: Pixels) -> Floats:
    """Return det M − k (tr M)², where M sums the gradients' outer products round each point."""
    scores = np.empty(len(points))
    border = HARRIS_RADIUS + 1  # a gradient needs one more pixel each way
    for n in range(len(points)):
        patch = grey[points[n, 1] - border :, points[n, 0] - border :]
        xx = xy = yy = 0
        for i in range(1, 2 * border):
            for j in range(1, 2 * border):
                dx = np.int64(patch[i, j + 1]) - patch[i, j - 1]
                dy = np.int64(patch[i + 1, j]) - patch[i - 1, j]
                xx += dx * dx
                xy += dx * dy
                yy += dy * dy
        scores[n] = xx * yy - xy * xy - HARRIS_K * (xx + yy) ** 2
    return scores


@njit(cache=True, nogil=True)
def count_earlier(cells: NDArray[np.intp], cell_count: int) -> NDArray[np.intp]:
    """For each entry of a list of cells, count the earlier entries that name the same cell."""
    seen = np.zeros(cell_count, np.intp)
    earlier = np.empty_like(cells)
    for n in range(len(cells)):
        earlier[n] = seen[cells[n]]
        seen[cells[n]] += 1
    return earlier


@njit(cache=True, nogil=True)
def blurred(grey: Image) -> Image:
    """Smooth with the binomial weights 1, 4, 6, 4, 1, down and then across, in whole numbers."""
    rows, columns = grey.shape
    smooth = grey.copy()
    line = np.empty(columns, np.uint16)
    for y in range(2, rows - 2):
        far_above = grey[y - 2]
        above = grey[y - 1]
        middle = grey[y]
        below = grey[y + 1]
        far_below = grey[y + 2]
        for x in range(columns):
            line[x] = far_above[x] + 4 * (above[x] + below[x]) + 6 * middle[x] + far_below[x]
        result = smooth[y]
        for x in range(columns - 4):
            total = line[x] + 4 * (line[x + 1] + line[x + 3]) + 6 * line[x + 2] + line[x + 4]
            result[x + 2] = np.uint16(total + 128) >> 8  # divide by the weights' 256, and round
    return smooth


@njit(cache=True, nogil=True)
def orientations(grey: Image, points: Pixels) -> Floats:
    """Return the direction from each point to the centre of brightness of the disc round it."""
    angles = np.empty(len(points))
    for n in range(len(points)):
        x = points[n, 0]
        y = points[n, 1]
        moment_x = moment_y = 0
        for i in range(2 * RADIUS + 1):
            half_width = _HALF_WIDTHS[i]
            row = grey[y + i - RADIUS, x - half_width : x + half_width + 1]
            for j in range(len(row)):
                moment_x += (j - half_width) * row[j]
                moment_y += (i - RADIUS) * row[j]
        angles[n] = np.arctan2(moment_y, moment_x)
    return angles


@njit(cache=True, nogil=True)
def compare_pairs(
    grey: Image, points: Pixels, turns: NDArray[np.intp], offsets: NDArray[np.uint32]
) -> Descriptors:
    """Record which end of each pair is darker, at each point.

    `offsets[turn]` lists the pairs' ends, as flat indices from the top left of a point's patch.
    """
    descriptors = np.zeros((len(points), WORDS), np.uint64)
    for n in range(len(points)):
        top_left = (points[n, 1] - RADIUS) * grey.shape[1] + points[n, 0] - RADIUS
        patch = grey.ravel()[top_left:]
        ends = offsets[turns[n]]
        for word in range(WORDS):
            bits = 0
            for pair in range(WORD_BITS * word, WORD_BITS * (word + 1)):
                bits = 2 * bits + (patch[ends[2 * pair]] < patch[ends[2 * pair + 1]])
            descriptors[n, word] = bits
    return descriptors


@njit(cache=True)
def _count_ones(word: Any) -> Any:
    """Add up a word's bits in pairs, nibbles and bytes. The compiler makes it one instruction."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@njit(cache=True, nogil=True)
def nearest_and_rival(
    queries: Descriptors, words: NDArray[np.uint64], places: Samples, reaches: Floats
) -> tuple[NDArray[np.intp], Floats]:
    """Find each query's nearest descriptor, and its distance over that of the nearest elsewhere.

    The N candidates lie along the rows of (4, N) `words` and (2, N) `places`. Two of them are
    the same corner if they lie within the sum of their `reaches`.
    """
    count = words.shape[1]
    nearest = np.empty(len(queries), np.intp)
    ratios = np.empty(len(queries))
    # The least key gives the least distance and its index at once: min vectorises, argmin does not.
    keys = np.empty(count, np.int32)
    too_far = np.int32((BITS + 1) << INDEX_BITS)
    for i in range(len(queries)):
        first = queries[i, 0]
        second = queries[i, 1]
        third = queries[i, 2]
        fourth = queries[i, 3]
        for j in range(count):
            hamming = _count_ones(first ^ words[0, j]) + _count_ones(second ^ words[1, j])
            hamming += _count_ones(third ^ words[2, j]) + _count_ones(fourth ^ words[3, j])
            keys[j] = (np.int32(hamming) << INDEX_BITS) + j

        best = too_far
        for j in range(count):
            best = min(best, keys[j])
        nearest[i] = best & (2**INDEX_BITS - 1)

        x = places[0, nearest[i]]
        y = places[1, nearest[i]]
        reach = reaches[nearest[i]]
        rival = too_far
        for j in range(count):
            elsewhere = abs(places[0, j] - x) + abs(places[1, j] - y) > reach + reaches[j]
            rival = min(rival, keys[j] if elsewhere else too_far)
        ratios[i] = ((best >> INDEX_BITS) + 1) / ((rival >> INDEX_BITS) + 1)
    return nearest, ratios
