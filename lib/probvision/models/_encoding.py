"""Turning a table of numbers, words and gaps into the features that a tree can ask about."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Mask, Samples, as_unmasked, unboxed
from probvision._support.columns import (
    Columns,
    Data,
    Labels,
    columns_of,
    folded,
    has_columns,
    is_missing,
    is_text,
    row_as_table,
    select,
    split_labels,
)
from probvision._support.saving import Saveable
from probvision.models._tallies import Ranked, rank
from probvision.models.splits import Integers

MOST_CLASSES = 100  # More distinct labels are probably measurements, and not classes.
# In a column with more categories than this, such as names or ticket numbers, those that occur only
# once are pooled. They tell us nothing about other rows, and a tree would peel them off one by one.
MANY_CATEGORIES = 20
OTHER = -1  # the number of a category that was pooled, or never seen
GAP = ""
BLOCK = 65_000  # values that fit in the processor's cache


@dataclass(frozen=True)
class Categories(Saveable):
    """The words of one column, numbered from the rarest up.

    Of two equally good questions, a tree asks the first. So it singles out the rarer category, and
    one that it has never seen goes with the commoner.
    """

    words: tuple[str, ...]  # A gap is a category too.
    has_numbers: bool  # as in a column of "1", "2" and "3+"

    @classmethod
    def fit(cls, column: NDArray[Any]) -> Self:
        """Learn the categories of a column of text."""
        counts = Counter(column.tolist())
        fewest = 2 if len(counts) > MANY_CATEGORIES else 1
        words = [word for word, count in counts.items() if count >= fewest]
        words.sort(key=lambda word: (counts[word], word))
        return cls(tuple(words), any(word[-1:].isdigit() for word in counts))

    def encode(self, column: NDArray[Any], name: str) -> Floats:
        """Return each cell's number, ignoring letter case unless it tells categories apart."""
        cells = column.tolist()
        if not is_text(column):  # By chance, these rows may hold only numbers or gaps.
            gaps = is_missing(column)
            if not (self.has_numbers or gaps.all()):
                raise ValueError(f"column {name!r} must hold words, as it did in training")
            cells = np.where(gaps, GAP, np.char.mod("%.15g", column)).tolist()
        found = {cell: self._number(cell) for cell in set(cells)}
        return np.array([found[cell] for cell in cells], float)

    def _number(self, word: str) -> int:
        return self._numbers.get(word, self._numbers.get(folded(word), OTHER))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        exact = {word: number for number, word in enumerate(self.words)}
        any_case = {folded(word): number for word, number in exact.items()}
        commonest = len(self.words) - 1
        by_value = {}  # A column that holds only numbers has lost their spelling, as of "01".
        for word, number in exact.items():
            with suppress(ValueError):
                by_value[f"{float(word):.15g}"] = number
        return {GAP: commonest} | by_value | any_case | exact

    def describe(self, number: int) -> str:
        """Return the word that a number stands for."""
        if number == OTHER:
            return "a rare value"
        return self.words[number] or "missing"


@dataclass(frozen=True, eq=False)
class Encoding(Saveable):
    """How D columns become F features: one for each, and one more for each that lacks numbers.

    A column of words becomes its categories' numbers. A gap among numbers takes the column's
    median. If the column had gaps in training, the further feature is 1 at a gap and 0 elsewhere.
    """

    names: tuple[str, ...]  # empty if the model was fitted to a plain array
    categories: tuple[Categories | None, ...]  # None for a column of numbers
    medians: Floats  # (D,)
    gappy: Integers  # the columns of numbers that had gaps

    @classmethod
    def fit_encode(cls, x: Columns | ArrayLike) -> tuple[Self, Samples]:
        """Learn the encoding of named columns or of an array, and return it with the features."""
        if isinstance(x, dict):
            names = tuple(x)
            categories = tuple(map(_categories_of, x.values()))
            cells = _table_cells(x, categories)
        else:
            names = ()
            cells = _array_cells(x)
            categories = (None,) * cells.shape[1]
        known = len(cells) - np.isnan(cells).sum(axis=0)
        medians = _medians(cells, known)
        gappy = np.flatnonzero((known > 0) & (known < len(cells)))
        encoding = cls(names, categories, medians, gappy)
        return encoding, encoding._fill_gaps(cells)

    def encode(self, x: Data) -> Samples:
        """Return the (I, F) features of new rows. A table's columns are found by their names."""
        return self._fill_gaps(self._cells(x))

    def encode_in_blocks(self, x: Data) -> Iterator[Samples]:
        """Encode a few rows at a time, so that they are still in the cache when they are used."""
        cells = self._cells(x)
        rows = math.ceil(BLOCK / cells.shape[1])
        for start in range(0, len(cells), rows):
            yield self._fill_gaps(cells[start : start + rows], start)

    def _cells(self, x: Data) -> Samples:
        x = row_as_table(x, self.names)
        if has_columns(x) and self.names:
            cells = _table_cells(select(columns_of(x), self.names), self.categories)
        elif any(self.categories):
            raise ValueError("x must be a Table or a DataFrame, as it was in training")
        elif has_columns(x):
            columns = columns_of(x)
            cells = _table_cells(columns, (None,) * len(columns))
        else:
            cells = _array_cells(x, len(self.medians))
        if cells.shape[1] != len(self.medians):
            raise ValueError(f"x needs {len(self.medians)} values a row, but has {cells.shape[1]}")
        return cells

    def _fill_gaps(self, cells: Samples, first_row: int = 0) -> Samples:
        values = cells
        if not np.isfinite(cells).all():
            infinite = np.isinf(cells).any(axis=1)
            if infinite.any():
                row = first_row + infinite.argmax()
                raise ValueError(f"x has infinity in row {row}; use NaN for gaps")
            values = np.where(np.isnan(cells), self.medians, cells)
        if len(self.gappy) > 0:
            values = np.hstack([values, np.isnan(cells[:, self.gappy])])
        return np.require(values, requirements=["C", "W"])  # one layout, so one compilation

    @cached_property
    def is_category(self) -> Mask:
        """Which of the F features hold categories."""
        of_columns = [categories is not None for categories in self.categories]
        return np.array(of_columns + [False] * len(self.gappy))

    def question(self, feature: int, threshold: float) -> str:
        """Put a question into words."""
        columns = len(self.medians)
        if feature >= columns:
            return f"{self._name(self.gappy[feature - columns])}: missing"
        categories = self.categories[feature]
        if categories is None:
            return f"{self._name(feature)} > {threshold:.10g}"
        return f"{self._name(feature)}: {categories.describe(int(threshold))}"

    def _name(self, column: int) -> str:
        return self.names[column] if self.names else f"x{column}"


class TrainingSet(NamedTuple):
    """Checked rows and labels, in the forms that fitting needs."""

    encoding: Encoding
    classes: Labels  # (K,), sorted
    values: Samples  # (I, F)
    ranked: Ranked


def training_set(x: Data, y: ArrayLike) -> TrainingSet:
    """Check and encode the arguments of `fit`. A table's column of labels is not a feature."""
    features, labels = split_labels(x, y)
    encoding, values = Encoding.fit_encode(features if has_columns(x) else _array_cells(x))
    if len(labels) != len(values):
        raise ValueError(f"x has {len(values)} rows, but there are {len(labels)} labels")
    classes, indices = np.unique(labels, return_inverse=True)
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise ValueError(f"y needs 2 to {MOST_CLASSES} classes, but has {len(classes)}")
    ranked = rank(values, encoding.is_category, indices, len(classes))
    return TrainingSet(encoding, classes, values, ranked)


def _medians(cells: Samples, known: Integers) -> Floats:
    """Return the lower median of each column's `known` numbers, or 0 if it has none."""
    medians = np.zeros(len(known))
    for count in set(known.tolist()) - {0}:
        middle = (count - 1) // 2
        columns = cells.T[known == count]
        columns.partition(middle)  # NaN goes last.
        medians[known == count] = columns[:, middle]
    return medians


def _categories_of(column: NDArray[Any]) -> Categories | None:
    return Categories.fit(column) if is_text(column) else None


def _table_cells(columns: Columns, categories: tuple[Categories | None, ...]) -> Samples:
    """Return a number for each cell of a table, with NaN for a gap among numbers."""
    encoded = []
    for (name, column), known in zip(columns.items(), categories, strict=True):
        if known is not None:
            encoded.append(known.encode(column, name))
        elif not is_text(column):
            encoded.append(as_unmasked(column, f"column {name!r}"))
        elif is_missing(column).all():  # An empty column could be of either kind.
            encoded.append(np.full(len(column), np.nan))
        else:
            raise ValueError(f"column {name!r} must hold numbers, as it did in training")
    return _array_cells(np.column_stack(encoded))


def _array_cells(x: ArrayLike, width: int | None = None) -> Samples:
    """Return `x` as (I, D) floats. A flat array is a column, unless it is one row of `width`."""
    if np.ma.is_masked(x):
        raise ValueError("x has masked entries; turn them into gaps with x.filled(np.nan)")
    try:
        cells = unboxed(np.asarray(x)).astype(np.float64, casting="same_kind", copy=False)
    except TypeError, ValueError:
        raise ValueError(
            "x must be a rectangular array of numbers; put words in a Table or a DataFrame"
        ) from None
    if cells.size == 0 or cells.ndim > 2:
        raise ValueError(f"x needs one or more samples, one a row, but its shape is {cells.shape}")
    if cells.ndim == 2:
        return cells
    return cells.reshape(1, -1) if cells.size == width else cells.reshape(-1, 1)
