"""The compiled loops behind `features`. They trust their arguments, and check no bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Image, Samples
from probvision._support.compiling import njit

type Pixels = NDArray[np.intp]  # (N, 2) whole (x, y)
type Indices = NDArray[np.uint32]  # into a flattened picture; unsigned, so no sign is tested
type Descriptors = NDArray[np.uint64]  # (N, WORDS)

# FAST's ring: the 16 pixels of a circle of radius 3, clockwise from the top.
RING_RADIUS = 3
RING_X = np.array([0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1])
RING_Y = np.array([-3, -3, -2, -1, 0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3])
RING = len(RING_X)

HARRIS_RADIUS = 3  # in pixels, so the window is 7×7
HARRIS_K = 0.04  # the customary penalty on edges

RADIUS = 15  # of the disc that a descriptor describes, in pixels
MARGIN = RADIUS + 1  # no corner is sought nearer the edge, so its disc fits in the picture
PATCH = 2 * MARGIN  # the side of the square that is cut out round the disc
_PATCH_Y, _PATCH_X = np.indices((PATCH, PATCH), np.int16).reshape(2, -1) - RADIUS
_IN_DISC = _PATCH_X**2 + _PATCH_Y**2 <= RADIUS**2 + RADIUS
_DISC_X = _PATCH_X * _IN_DISC
_DISC_Y = _PATCH_Y * _IN_DISC

WORDS = 4  # in a descriptor
WORD_BITS = 64
BITS = WORDS * WORD_BITS
INDEX_BITS = 22  # a 32-bit key holds a Hamming distance above an index of so many bits


@njit(cache=True, nogil=True)
def fast_candidates(grey: Image, threshold: int) -> Indices:
    """List the few pixels that pass FAST's quick test: a run of nine meets every diameter."""
    width = grey.shape[1]
    passes = np.zeros(max(width - 2 * MARGIN, 0), np.bool_)
    candidates = np.empty(grey.size, np.uint32)
    count = np.uint64(0)
    for y in range(MARGIN, len(grey) - MARGIN):
        rows = grey[y - RING_RADIUS :]
        for x in range(len(passes)):
            bright = np.uint8(255)  # every diameter has an end as bright as this,
            dark = np.uint8(0)  # and one as dark as this
            for place in range(0, RING // 2, 2):
                end = rows[RING_RADIUS + RING_Y[place], x + MARGIN + RING_X[place]]
                opposite = rows[RING_RADIUS - RING_Y[place], x + MARGIN - RING_X[place]]
                bright = min(bright, max(end, opposite))
                dark = max(dark, min(end, opposite))
            centre = rows[RING_RADIUS, x + MARGIN]
            above = np.uint8(max(bright, centre) - centre)
            below = np.uint8(centre - min(dark, centre))
            passes[x] = max(above, below) > np.uint8(threshold)
        for x in range(len(passes)):
            # A loser is written and then overwritten, which is quicker than a branch.
            candidates[count] = y * width + MARGIN + x
            count += np.uint64(passes[x])
    return candidates[:count]


@njit(cache=True, nogil=True)
def fast_scores(grey: Image, candidates: Indices, threshold: int) -> NDArray[np.uint16]:
    """Score each candidate that has nine ring pixels in a row all brighter, or all darker, than it.

    They must differ by over `threshold` levels. The score is the ring's total difference, and 0
    for any other candidate.
    """
    flat = grey.ravel()
    centres = flat[candidates]
    ring = np.empty_like(centres)
    scores = np.zeros(len(candidates), np.uint16)
    # Each candidate has a bit for each place on its ring. Whole lists of these vectorise.
    brighter = np.zeros_like(scores)
    darker = np.zeros_like(scores)
    for place in range(RING):
        step = RING_Y[place] * grey.shape[1] + RING_X[place]
        for n in range(len(candidates)):
            ring[n] = flat[np.uint32(candidates[n] + step)]
        for n in range(len(candidates)):
            difference = np.int16(np.int16(ring[n]) - np.int16(centres[n]))
            brighter[n] = 2 * brighter[n] + (difference > np.int16(threshold))
            darker[n] = 2 * darker[n] + (difference < np.int16(-threshold))
            scores[n] += abs(difference)
    for n in range(len(candidates)):
        scores[n] *= (_runs_of_nine(brighter[n]) | _runs_of_nine(darker[n])) != 0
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
def local_maxima(
    candidates: Indices, scores: NDArray[np.uint16], shape: tuple[int, ...]
) -> tuple[Pixels, NDArray[np.uint16]]:
    """Keep the candidates that beat their eight neighbours. Return their places and scores."""
    height, width = shape
    flat = np.zeros(height * width, np.uint16)
    corners = np.empty_like(candidates)
    count = 0
    for n in range(len(candidates)):
        flat[candidates[n]] = scores[n]
        corners[count] = candidates[n]
        count += scores[n] > 0

    points = np.empty((count, 2), np.intp)
    peaks = np.empty(count, np.uint16)
    kept = 0
    for at in corners[:count]:
        before = max(flat[at - width - 1], flat[at - width], flat[at - width + 1], flat[at - 1])
        after = max(flat[at + width + 1], flat[at + width], flat[at + width - 1], flat[at + 1])
        points[kept, 1], points[kept, 0] = divmod(np.uint32(at), np.uint32(width))
        peaks[kept] = flat[at]
        kept += (flat[at] > before) & (flat[at] >= after)  # the first wins a tie
    return points[:kept], peaks[:kept]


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
def count_earlier(points: Pixels, side: int, shape: tuple[int, ...]) -> NDArray[np.intp]:
    """For each point of a picture, count the earlier ones in its cell of a grid of squares."""
    seen = np.zeros((shape[0] // side + 1, shape[1] // side + 1), np.intp)
    earlier = np.empty(len(points), np.intp)
    for n in range(len(points)):
        row = np.uint32(points[n, 1]) // np.uint32(side)
        column = np.uint32(points[n, 0]) // np.uint32(side)
        earlier[n] = seen[row, column]
        seen[row, column] += 1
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
def cut_patches(grey: Image, points: Pixels, side: int) -> Image:
    """Copy the square round each point into one row, so that the loops below read short lists."""
    patches = np.empty((len(points), side, side), np.uint8)
    for n in range(len(points)):
        for i in range(side):
            row = grey[points[n, 1] - RADIUS + i][points[n, 0] - RADIUS :]
            for j in range(side):
                patches[n, i, j] = row[j]
    return patches.reshape(len(points), side * side)


@njit(cache=True, nogil=True)
def orientations(patches: Image) -> Floats:
    """Return the direction from the middle of each patch's disc to its centre of brightness."""
    angles = np.empty(len(patches))
    for n in range(len(patches)):
        moment_x = moment_y = np.int32(0)
        for k in range(PATCH * PATCH):
            moment_x = np.int32(moment_x + _DISC_X[k] * patches[n, k])
            moment_y = np.int32(moment_y + _DISC_Y[k] * patches[n, k])
        angles[n] = np.arctan2(float(moment_y), float(moment_x))
    return angles


@njit(cache=True, nogil=True)
def compare_pairs(patches: Image, angles: Floats, patterns: NDArray[np.uint16]) -> Descriptors:
    """Record which end of each pair is darker, in each patch.

    `patterns` has a row for each of some evenly spaced angles, which lists the pairs' ends.
    """
    turns = len(patterns)
    descriptors = np.zeros((len(patches), WORDS), np.uint64)
    for n in range(len(patches)):
        patch = patches[n]
        ends = patterns[round(angles[n] * (turns / (2 * np.pi))) % turns]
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
