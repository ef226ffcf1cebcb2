"""The compiled loops behind `merge`, which trust their arguments.

The boxes come sorted from left to right. So the neighbours of one lie in a short run of the list,
and it need not be compared with all the others.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Mask
from probvision._support.compiling import njit

type Indices = NDArray[np.int64]


class _Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@njit(cache=True)
def average_clusters(
    boxes: Floats, scores: Floats, best_first: Indices, least_iou: float, passes: int
) -> tuple[Floats, Floats]:
    """Let each free window, best first, gather a cluster. Return their mean boxes and totals."""
    means = np.empty((len(boxes), 4))
    totals = np.empty(len(boxes))
    free = np.ones(len(boxes), np.bool_)
    room = np.empty(len(boxes) + 1, np.int64)
    count = 0
    for seed in best_first:
        if not free[seed]:
            continue
        mean = _box(boxes, seed)
        for _ in range(passes):
            members = _cluster_round(mean, seed, boxes, free, least_iou, room)
            mean, total = _weighted_mean(boxes, scores, members)
        for i in members:
            free[i] = False
        for part in range(4):
            means[count, part] = mean[part]
        totals[count] = total
        count += 1
    return means[:count], totals[:count]


@register_jitable
def _cluster_round(
    box: _Box, seed: int, boxes: Floats, free: Mask, least_iou: float, room: Indices
) -> Indices:
    """List the seed, and the free windows whose IoU with the box is high enough, in `room`."""
    # Such a window covers over `least_iou` of the box's width, and the box as much of the window's.
    # That limits how far its corner can lie after or before the box's, and likewise for heights.
    after = 1 - least_iou
    before = after / least_iou
    corners = _Box(
        box.x - before * box.width,
        box.y - before * box.height,
        (before + after) * box.width,
        (before + after) * box.height,
    )
    room[0] = seed
    count = 1
    for i in _inside(corners, boxes, free, room[1:]):
        if i != seed and _iou(box, _box(boxes, i)) > least_iou:
            room[count] = i  # never ahead of the place being read
            count += 1
    return room[:count]


@register_jitable
def _weighted_mean(boxes: Floats, scores: Floats, members: Indices) -> tuple[_Box, float]:
    """Return the members' mean box, weighted by score, and their total score."""
    total = x = y = width = height = 0.0
    for i in members:
        box = _box(boxes, i)
        total += scores[i]
        x += scores[i] * box.x
        y += scores[i] * box.y
        width += scores[i] * box.width
        height += scores[i] * box.height
    return _Box(x / total, y / total, width / total, height / total), total


@njit(cache=True)
def survivors(boxes: Floats, centres: Floats, best_first: Indices, covered_share: float) -> Mask:
    """Say which boxes no better survivor covers. They are sorted by their centres' x.

    Of two boxes that share over half of the smaller one, the larger holds the other's centre. So
    each box looks only inside itself. If a rival there has survived, it gives way, and if not, it
    suppresses them all.
    """
    kept = np.zeros(len(boxes), np.bool_)
    standing = np.ones(len(boxes), np.bool_)  # kept, or still to be judged
    room = np.empty(len(boxes), np.int64)
    for i in best_first:
        if not standing[i]:
            continue
        box = _box(boxes, i)
        rivals = _inside(box, centres, standing, room)
        for j in rivals:
            if kept[j] and _share_of_smaller(box, _box(boxes, j)) > covered_share:
                standing[i] = False
        if standing[i]:
            kept[i] = True
            for j in rivals:
                if j != i and _share_of_smaller(box, _box(boxes, j)) > covered_share:
                    standing[j] = False
    return kept


@register_jitable
def _inside(region: _Box, rows: Floats, wanted: Mask, room: Indices) -> Indices:
    """List, in `room`, the wanted rows that start with an (x, y) inside the region."""
    count = 0
    for i in range(_first_from(rows, region.x), _first_from(rows, region.x + region.width)):
        # Writing every row and counting only some is quicker than an unpredictable `if`.
        room[count] = i
        count += wanted[i] & (region.y <= rows[i, 1]) & (rows[i, 1] <= region.y + region.height)
    return room[:count]


@register_jitable
def _first_from(rows: Floats, x: float) -> int:
    """Find by bisection the first row that starts with x or more.

    `np.searchsorted` does the same, but takes far longer to compile.
    """
    low = 0
    high = len(rows)
    while low < high:
        middle = (low + high) // 2
        if rows[middle, 0] < x:
            low = middle + 1
        else:
            high = middle
    return low


@register_jitable
def _box(boxes: Floats, i: int) -> _Box:
    return _Box(boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3])


@register_jitable
def _shared_area(a: _Box, b: _Box) -> float:
    across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    return max(across, 0.0) * max(down, 0.0)


@register_jitable(error_model="numpy")
def _share_of_smaller(a: _Box, b: _Box) -> float:
    return _shared_area(a, b) / min(a.width * a.height, b.width * b.height)


@register_jitable(error_model="numpy")
def _iou(a: _Box, b: _Box) -> float:
    shared = _shared_area(a, b)
    return shared / (a.width * a.height + b.width * b.height - shared)
