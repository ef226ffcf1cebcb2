"""The compiled loops behind `Stages.scan`, which trust their arguments.

The integral images are flattened so that a feature's look-ups for window j are at `j + offset`.
Neighbouring windows then read neighbouring memory, and the processor does eight at once. So while
many windows are alive, it is quicker to try a stump on a whole run of them, dead or alive. Once
few are left, only those are visited.

Indices are unsigned, which spares the test for a negative one at every look-up. The helpers
that hold the loops are inlined by force: otherwise the run that compiles them is 3 times slower.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import DTypeLike, NDArray

from probvision._support.compiling import njit

type Array = NDArray[Any]

MOST_LOOK_UPS = 9  # for a feature of four rectangles
FEWEST_LOOK_UPS = 6  # for a feature of two
FLAT = -1  # in place of the number of stages passed, for a window with no contrast
RUN = 2048  # windows whose sums fit in the fastest cache
CROWDED = 7  # the whole run is tried while more than one window in this many is alive
MOST_THREADS = 4  # each holds the tables of one picture, so more need more memory


class Rules(NamedTuple):
    """The fields of `Stages`, in the types that the loops want."""

    offsets: Array  # (F, 9): where each look-up lies, from the window's own place
    weights: Array  # (F, 9) int32
    imbalances: Array  # (F,) float32, as are the next three
    thresholds: Array
    below: Array
    above: Array
    bounds: Array  # (S + 1,): stage s has the stumps from bounds[s] up to bounds[s + 1]
    stage_thresholds: Array  # (S,) float32
    corners: Array  # (4,): offsets of the box in which lighting is measured, row by row
    area: int  # of that box
    flat: float
    carry: bool


@njit(cache=True, nogil=True)
def accumulate(values: Array, table: Array) -> None:
    """Fill an integral image whose first row and column are 0, in one pass."""
    for y in range(values.shape[0]):
        row_so_far = 0
        for x in range(values.shape[1]):
            row_so_far += values[y, x]
            table[y + 1, x + 1] = table[y, x + 1] + row_so_far


def planes(values: Array, step: int) -> NDArray[np.int32]:
    """Return the integral image as (step, step) planes, in which windows `step` apart adjoin.

    Its 32 bits wrap round, but a window's sum, which is a difference, comes out right.
    """
    rows = values.shape[0] // step + 1
    columns = values.shape[1] // step + 1
    table = np.zeros((step, step, rows, columns), np.int32)
    _fill_planes(np.require(values, requirements=["C", "W"]), table)
    return table


@njit(cache=True, nogil=True)
def _fill_planes(values: Array, table: Array) -> None:
    """Work out one row of the integral image at a time, and deal its entries to the planes."""
    step, _, _, columns = table.shape
    line = np.zeros(columns * step, np.int32)
    after_first = line[1:]
    grouped = line.reshape(columns, step)
    for y in range(1, len(values) + 1):
        row_so_far = 0
        for x in range(values.shape[1]):
            row_so_far += values[y - 1, x]
            after_first[x] += row_so_far
        for plane in range(step):
            row = table[y % step, plane, y // step]
            for column in range(columns):
                row[column] = grouped[column, plane]


def side_by_side(windows: Array, dtype: DTypeLike) -> Array:
    """Return the integral images of (H, W, I) windows, as (H + 1, W + 1, I)."""
    height, width, count = windows.shape
    tables = np.zeros((height + 1, width + 1, count), dtype)
    _fill_side_by_side(np.require(windows, requirements=["C", "W"]), tables)
    return tables


@njit(cache=True, nogil=True)
def _fill_side_by_side(windows: Array, tables: Array) -> None:
    """Sum down and then across, in double precision, for all the windows in step."""
    height, width, count = windows.shape
    down = np.zeros((width, count))
    for y in range(height):
        across = np.zeros(count)
        for x in range(width):
            for i in range(count):
                down[x, i] += windows[y, x, i]
                across[i] += down[x, i]
                tables[y + 1, x + 1, i] = across[i]


def for_windows(rules: Rules, count: int) -> Rules:
    """Move the offsets from one window's own integral image to so many `side_by_side`."""
    offsets = (count * rules.offsets).astype(np.uint32)
    return rules._replace(offsets=offsets, corners=(count * rules.corners).astype(np.uint32))


def for_planes(rules: Rules, size: tuple[int, int], shape: tuple[int, ...]) -> Rules:
    """Move the offsets from one window's own integral image to planes of this shape."""
    width, height = size
    step, _, rows, columns = shape
    x = np.arange(width + 1)
    y = np.arange(height + 1)[:, None]
    plane = (y % step) * step + x % step
    moved = ((plane * rows + y // step) * columns + x // step).astype(np.uint32)
    return rules._replace(offsets=moved.take(rules.offsets), corners=moved.take(rules.corners))


@njit(cache=True, nogil=True, error_model="numpy")
def run_cascade(sums: Array, squares: Array, rules: Rules, passed: Array, scores: Array) -> None:
    """Take each window through the stages, adding to its count in `passed` and to its score.

    A window whose count starts at `FLAT` is skipped.
    """
    means = np.empty(RUN, np.float32)
    spreads = np.empty(RUN, np.float32)
    indices = np.empty(RUN, np.uint32)
    for start in range(0, len(passed), RUN):
        table = sums[start:]
        run_passed = passed[start : start + RUN]
        run_scores = scores[start : start + RUN]
        _measure_lighting(table, squares[start:], rules, run_passed, means, spreads)
        alive = indices[: len(run_passed)]
        for j in range(len(alive)):
            alive[j] = j

        for stage in range(len(rules.stage_thresholds)):
            alive = _reaching(stage, alive, run_passed)
            if len(alive) == 0:
                break
            if not rules.carry:
                for j in alive:
                    run_scores[j] = 0
            _add_votes(table, rules, stage, alive, run_passed, means, spreads, run_scores)
            for j in alive:
                run_passed[j] += run_scores[j] >= rules.stage_thresholds[stage]


@register_jitable(error_model="numpy", forceinline=True)
def _measure_lighting(
    sums: Array, squares: Array, rules: Rules, passed: Array, means: Array, spreads: Array
) -> None:
    """Fill in the mean and standard deviation of each window of a run, and mark the flat ones."""
    corners = (rules.corners[0], rules.corners[1], rules.corners[2], rules.corners[3])
    per_pixel = 1 / rules.area
    for j in range(len(passed)):
        mean = _box_sum(sums, corners, np.uint64(j)) * per_pixel
        mean_square = _box_sum(squares, corners, np.uint64(j)) * per_pixel
        means[j] = mean
        spreads[j] = np.sqrt(np.float32(max(mean_square - mean * mean, 0)))
    for j in range(len(passed)):
        passed[j] = passed[j] if spreads[j] > rules.flat else FLAT


@register_jitable
def _reaching(stage: int, candidates: Array, passed: Array) -> Array:
    """Move the candidates that have reached this stage to the front, and return that part."""
    count = 0
    for j in candidates:
        # Writing every one, and keeping only some, avoids a branch that cannot be predicted.
        candidates[np.uint64(count)] = j
        count += passed[j] == stage
    return candidates[:count]


@register_jitable(error_model="numpy", forceinline=True)
def _add_votes(
    table: Array,
    rules: Rules,
    stage: int,
    alive: Array,
    passed: Array,
    means: Array,
    spreads: Array,
    scores: Array,
) -> None:
    """Add the votes of one stage's stumps to the scores of the windows that are alive."""
    is_crowded = len(alive) * CROWDED > len(passed)
    for k in range(rules.bounds[stage], rules.bounds[stage + 1]):
        places = _in_registers(rules.offsets, k)
        weights = _in_registers(rules.weights, k)
        imbalance = rules.imbalances[k]
        threshold = rules.thresholds[k]
        below = rules.below[k]
        above = rules.above[k]
        # Scaling the threshold by the spread is quicker than dividing the value by it.
        if is_crowded:
            for j in range(len(passed)):
                value = _feature(table, places, weights, np.uint64(j)) - imbalance * means[j]
                vote = below if value < threshold * spreads[j] else above
                scores[j] += vote if passed[j] == stage else np.float32(0)
        else:
            for j in alive:
                value = _feature(table, places, weights, np.uint64(j)) - imbalance * means[j]
                scores[j] += below if value < threshold * spreads[j] else above


@register_jitable
def _box_sum(table: Array, corners: tuple[Any, ...], j: np.uint64) -> np.int32:
    top_left, top_right, bottom_left, bottom_right = corners
    lower = table[j + bottom_right] - table[j + bottom_left]
    upper = table[j + top_right] - table[j + top_left]
    return np.int32(lower - upper)


@register_jitable
def _in_registers(rows: Array, k: int) -> tuple[Any, ...]:
    """Copy a row of nine numbers to a tuple, which the compiler need not read from memory again."""
    row = rows[k]
    return row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8]


@register_jitable(forceinline=True)
def _feature(
    table: Array, places: tuple[Any, ...], weights: tuple[Any, ...], j: np.uint64
) -> np.float32:
    """Return a feature's raw value on window j."""
    total = 0
    for corner in range(FEWEST_LOOK_UPS):
        total += weights[corner] * table[j + places[corner]]
    if weights[FEWEST_LOOK_UPS] != 0:
        for corner in range(FEWEST_LOOK_UPS, MOST_LOOK_UPS):
            total += weights[corner] * table[j + places[corner]]
    return np.float32(np.int32(total))
