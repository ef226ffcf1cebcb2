"""A table of named columns, which may hold numbers, words and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns. Numbers are floats, NaN where missing; text is str, "" where missing."""

    columns: dict[str, NDArray[Any]]

    @property
    def names(self) -> list[str]:
        """The columns' names, from left to right."""
        return list(self.columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Return a column by its name, in any letter case."""
        return self.columns[self.spelling(name)]

    def spelling(self, name: str) -> str:
        """Return a column's name as the table has it."""
        for known in [name] if name in self.columns else self.columns:
            if folded(known) == folded(name):
                return known
        raise ValueError(f"There is no column {name!r}; the columns are {listed(self.names, 15)}")

    def rows(self, chosen: ArrayLike) -> Self:
        """Return the rows that a mask or a list of row numbers picks."""
        return type(self)({name: self.columns[name][np.asarray(chosen)] for name in self.columns})

    def without(self, *names: str) -> Self:
        """Return the table less some columns."""
        gone = set(map(self.spelling, names))
        if len(gone) == len(self.columns):
            raise ValueError("the table has no column left")
        return type(self)({name: self.columns[name] for name in self.columns if name not in gone})

    def for_classifying(self, label: str = "") -> tuple[Floats, NDArray[Any], list[str]]:
        """Return the complete rows' numbers (I, D), their labels, and the D columns' names.

        `label` names the column of labels, by default the last. Other text is left out.
        """
        labels = self[label or self.names[-1]]
        numeric = {
            name: column
            for name, column in self.columns.items()
            if column is not labels and column.dtype == float and not is_missing(column).all()
        }
        if not numeric:
            raise ValueError("The table has no column of numbers besides its labels")
        complete = ~np.any([is_missing(column) for column in [labels, *numeric.values()]], axis=0)
        if not complete.any():
            raise ValueError("Every row has a gap; fill them, or delete the emptiest columns")
        return np.column_stack(list(numeric.values()))[complete], labels[complete], list(numeric)


def listed(items: Sequence[object], most: int) -> str:
    """Join the first few items, so that a message stays short."""
    return ", ".join(map(str, items[:most])) + ", …" * (len(items) > most)


def folded(text: str) -> str:
    """The same for texts that differ only in case, spacing or how their letters are encoded."""
    return " ".join(normalize("NFKC", text).casefold().split())


def is_missing(column: NDArray[Any]) -> Mask:
    """Return where a column holds NaN, None or no text."""
    if column.dtype == object:
        return np.array([cell is None or cell != cell or cell == "" for cell in column], bool)
    return column == "" if is_text(column) else column != column


def is_text(column: NDArray[Any]) -> bool:
    """Say whether a column holds words."""
    return column.dtype.kind in "TU"
