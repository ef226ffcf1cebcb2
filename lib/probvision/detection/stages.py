"""A cascade's stages: boosted classifiers in a row, any of which may reject a window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Image, as_count, as_floats, as_unmasked, set_fields
from probvision._support.saving import LARGEST
from probvision.detection import _scan
from probvision.detection.boosting import HaarStump
from probvision.detection.features import Features
from probvision.image import as_uint8

LARGEST_WINDOW = 2**15  # pixels, so that a window's sum of squares fits in 31 bits
MOST_STAGES = 255  # With MOST_STUMPS, this bounds the time that a cascade from a file can take.
MOST_STUMPS = 100_000
BLOCK = 120  # cut-out windows that are judged together, few enough to stay in the cache


@dataclass(frozen=True, eq=False)
class Stages:
    """F stumps in S stages, which decide whether one window shows the object.

    A window meets the stages in turn. Each of a stage's stumps measures its feature on the
    standardised window, and adds a vote to the window's score. If the score then falls short of
    the stage threshold, the window is rejected, and meets no more stages. `len` gives S.

    Attributes
    ----------
    size : (int, int)
        The window's width and height in pixels.
    features : Features
        One for each stump.
    thresholds : (F,) array
        The value with which each stump compares its feature.
    votes : (F, 2) array
        Each stump's vote below its threshold, and from it upwards.
    ends : (S,) integer array
        How many stumps there are up to the end of each stage.
    stage_thresholds : (S,) array
        The least score that passes each stage.
    carry : bool
        Whether a stage adds its votes to the score so far, or starts from 0.
    rim : int
        The pixels along each side that the window's mean and standard deviation leave out.
    flat : float
        A window whose standard deviation is at most this many levels is rejected at once.
    centred : bool
        Whether the window's mean is subtracted before a feature is measured. OpenCV does not,
        which matters only to a feature whose light and dark parts do not balance.

    Examples
    --------
    >>> left_minus_right = Features.every(2, 1)
    >>> stump = HaarStump(threshold=0, below=-1, above=1)
    >>> stages = Stages.none((2, 1)).then([(left_minus_right, stump)], stage_threshold=0.5)
    >>> passed, scores = stages.scan(np.uint8([[200, 40, 90, 90]]))
    >>> passed.tolist(), scores.tolist()
    ([[1, 0, -1]], [[1.0, -1.0, 0.0]])
    """

    size: tuple[int, int]
    features: Features
    thresholds: Floats
    votes: Floats
    ends: NDArray[np.int64]
    stage_thresholds: Floats
    carry: bool = True
    rim: int = 0
    flat: float = 4.0
    centred: bool = True

    def __post_init__(self) -> None:
        """Check all that the compiled scan trusts."""
        width, height = self.size
        object.__setattr__(self, "size", (int(width), int(height)))
        set_fields(
            self,
            thresholds=as_floats(self.thresholds, "thresholds"),
            votes=as_floats(self.votes, "votes"),
            ends=np.asarray(self.ends, dtype=np.int64),
            stage_thresholds=as_floats(self.stage_thresholds, "stage_thresholds"),
        )
        _check_window(self)
        _check_stumps(self)

    def __len__(self) -> int:
        """Return S."""
        return len(self.ends)

    @classmethod
    def none(cls, size: tuple[int, int], carry: bool = True) -> Self:
        """Return the start of training: no stages, so that any window with contrast passes.

        Parameters
        ----------
        size, carry
            As for the class.

        Returns
        -------
        Stages
        """
        return cls(
            size,
            Features(np.zeros((0, 4, 5), dtype=int)),
            thresholds=np.zeros(0),
            votes=np.zeros((0, 2)),
            ends=np.zeros(0, dtype=int),
            stage_thresholds=np.zeros(0),
            carry=carry,
        )

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The (S,) number of stumps in each stage."""
        return np.diff(self.ends, prepend=0)

    def first(self, count: int) -> Self:
        """Cut the cascade short.

        Parameters
        ----------
        count : int
            How many stages to keep.

        Returns
        -------
        Stages
        """
        stumps = self.sizes[:count].sum()
        return replace(
            self,
            features=self.features[:stumps],
            thresholds=self.thresholds[:stumps],
            votes=self.votes[:stumps],
            ends=self.ends[:count],
            stage_thresholds=self.stage_thresholds[:count],
        )

    def then(self, rounds: Sequence[tuple[Features, HaarStump]], stage_threshold: float) -> Self:
        """Return these stages, followed by one more.

        Parameters
        ----------
        rounds : list of (Features, HaarStump)
            The new stage's stumps, as `boost` yields them.
        stage_threshold : float
            The least score that passes it.

        Returns
        -------
        Stages
        """
        rectangles = [feature.rectangles for feature, _ in rounds]
        thresholds = [stump.threshold for _, stump in rounds]
        votes = [(stump.below, stump.above) for _, stump in rounds]
        return replace(
            self,
            features=Features(np.concatenate([self.features.rectangles, *rectangles])),
            thresholds=np.append(self.thresholds, thresholds),
            votes=np.vstack([self.votes, *votes]),
            ends=np.append(self.ends, len(self.features) + len(rounds)),
            stage_thresholds=np.append(self.stage_thresholds, stage_threshold),
        )

    def scan(self, grey: Image, step: int = 1) -> tuple[NDArray[np.int16], Floats]:
        """Take every window of a picture through the stages, at the picture's own scale.

        Parameters
        ----------
        grey : (H, W) array
            uint8, or floats in [0, 1].
        step : int
            The pixels from one window to the next.

        Returns
        -------
        passed : (rows, columns) integer array
            How many stages each window passed, or −1 if it is flat. Entry [i, j] is for the
            window whose top left pixel is at x = j × step, y = i × step.
        scores : (rows, columns) array
            Each window's score at the last stage that it met.
        """
        grey = as_uint8(grey, "grey")
        if grey.ndim != 2:
            raise ValueError(f"grey must be (H, W), not {grey.shape}; see to_grey")
        step = as_count(step, "step")
        width, height = self.size
        rows = len(range(0, grey.shape[0] - height + 1, step))
        columns = len(range(0, grey.shape[1] - width + 1, step))
        if rows == 0 or columns == 0:
            return np.zeros((rows, columns), np.int16), np.zeros((rows, columns), np.float32)

        sums = _scan.planes(grey, step)
        squares = _scan.planes(np.square(grey, dtype=np.uint16), step)
        # The loop sees one long row of windows, so the results' rows are as wide as the table's.
        # The spare columns stand for windows that would wrap round the picture's edge.
        table_columns = sums.shape[-1]
        passed = np.zeros((rows, table_columns), np.int16)
        passed[:, columns:] = _scan.FLAT
        scores = np.zeros((rows, table_columns), np.float32)
        end = (rows - 1) * table_columns + columns  # just past the last real window
        rules = _scan.for_planes(self._rules, self.size, sums.shape)
        _scan.run_cascade(
            sums.ravel(), squares.ravel(), rules, passed.ravel()[:end], scores.ravel()[:end]
        )
        return passed[:, :columns], scores[:, :columns]

    def judge(self, windows: ArrayLike) -> tuple[NDArray[np.int16], Floats]:
        """Take windows that are already cut out through the stages.

        Parameters
        ----------
        windows : (I, height, width) array
            uint8, or floats in [0, 1].

        Returns
        -------
        passed, scores : (I,) arrays
            As for `scan`.
        """
        stack = as_unmasked(windows, "windows")
        width, height = self.size
        if stack.shape[1:] != (height, width):
            raise ValueError(f"windows must be (I, {height}, {width}), not {stack.shape}")
        passed = np.zeros(len(stack), np.int16)
        scores = np.zeros(len(stack), np.float32)
        if len(stack) == 0:
            return passed, scores
        stack = as_uint8(stack.reshape(-1, width), "windows").reshape(stack.shape)
        for start in range(0, len(stack), BLOCK):
            block = slice(start, start + BLOCK)
            levels = np.ascontiguousarray(stack[block].transpose(1, 2, 0))
            sums = _scan.side_by_side(levels, np.int32)
            squares = _scan.side_by_side(np.square(levels, dtype=np.uint16), np.int32)
            rules = _scan.for_windows(self._rules, sums.shape[-1])
            _scan.run_cascade(sums.ravel(), squares.ravel(), rules, passed[block], scores[block])
        return passed, scores

    @cached_property
    def _rules(self) -> _scan.Rules:
        """The stages as the compiled loop wants them, with offsets in one window's table."""
        width, height = self.size
        left = top = int(self.rim)
        right = width - left
        bottom = height - top
        offsets = np.arange((height + 1) * (width + 1)).reshape(height + 1, width + 1)
        x, y, weights = np.moveaxis(self.features.look_ups, -1, 0)
        imbalances = self.features.imbalances if self.centred else np.zeros(len(self.features))
        return _scan.Rules(
            offsets=np.ascontiguousarray(offsets[y, x]),
            weights=np.ascontiguousarray(weights, np.int32),
            imbalances=imbalances.astype(np.float32),
            thresholds=self.thresholds.astype(np.float32),
            below=self.votes[:, 0].astype(np.float32),
            above=self.votes[:, 1].astype(np.float32),
            bounds=np.append(0, self.ends),
            stage_thresholds=self.stage_thresholds.astype(np.float32),
            corners=offsets[[top, top, bottom, bottom], [left, right, left, right]],
            area=(right - left) * (bottom - top),
            flat=float(self.flat),
            carry=bool(self.carry),
        )


def _check_window(stages: Stages) -> None:
    """Check the window's size and lighting, and that no feature reaches outside it."""
    width, height = stages.size
    for name in ("carry", "centred"):
        flag = getattr(stages, name)
        if np.ndim(flag) != 0 or flag not in (False, True):
            raise ValueError(f"{name} must be true or false")
    if np.ndim(stages.flat) != 0 or not stages.flat >= 0:
        raise ValueError("flat must be a number from 0 up")
    if 2 * as_count(stages.rim, "rim", least=0) >= min(width, height):
        raise ValueError(f"a {width}×{height} window has no pixels inside a rim of {stages.rim}")
    if width * height > LARGEST_WINDOW:
        raise ValueError(f"a window may have up to {LARGEST_WINDOW:,} pixels, not {stages.size}")
    corners = stages.features.rectangles[..., :2]
    sides = stages.features.rectangles[..., 2:4]
    if (corners < 0).any() or (sides < 0).any() or (sides > stages.size - corners).any():
        raise ValueError(f"a feature reaches outside the {width}×{height} window")


def _check_stumps(stages: Stages) -> None:
    """Check that the stumps' arrays agree in length, and that the stages share them all out."""
    count = len(stages.features)
    if stages.thresholds.shape != (count,) or stages.votes.shape != (count, 2):
        raise ValueError("each stump needs a feature, a threshold and two votes")
    if stages.ends.ndim != 1 or stages.stage_thresholds.shape != stages.ends.shape:
        raise ValueError("each stage needs an end and a stage threshold")
    if stages.sizes.sum() != count or not ((stages.sizes >= 1) & (stages.sizes <= count)).all():
        raise ValueError("each stump needs a stage, and each stage a stump")
    if len(stages) > MOST_STAGES or count > MOST_STUMPS:
        raise ValueError(f"there may be {MOST_STAGES} stages and {MOST_STUMPS:,} stumps")
    for numbers in (stages.thresholds, stages.votes, stages.stage_thresholds):
        if (abs(numbers) > LARGEST).any():
            raise ValueError(f"the stumps' thresholds and votes must be within ±{LARGEST:g}")
