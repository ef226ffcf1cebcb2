"""Notebooks 03 and 10: take the reader's table apart by their `label` and `ignore`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision.arrays import Floats
from probvision.io.tables import Table, is_missing, listed
from probvision.models.questions import MOST_CATEGORIES, MOST_CLASSES

LEAST_ROWS = 5  # of a class: one for each fold


def two_classes(table: Table, label: str, ignore: str) -> tuple[Floats, NDArray[Any], list[str]]:
    """Return the complete rows' numbers, their labels, and the names of the numbers' columns."""
    table, label = _chosen(table, label, ignore)
    _check_classes(table[label], label, most=2)
    x, labels, names = table.for_classifying(label)
    if len(x) < len(table):
        emptiest = max(names, key=lambda name: is_missing(table[name]).sum())
        gaps = f"Rows left out for gaps: {len(table) - len(x)}, most often in {emptiest!r}."
        try:
            _check_classes(labels, label, most=2)
        except ValueError as error:
            raise ValueError(f"{error}. {gaps} List it in ignore.") from None
        print(gaps)
    return x, _shown(labels), names


def many_classes(table: Table, label: str, ignore: str) -> tuple[Table, NDArray[Any]]:
    """Return the labelled rows' other columns, and their labels."""
    table, label = _chosen(table, label, ignore)
    _check_classes(table[label], label, most=min(MOST_CLASSES, max(2, len(table) // 2)))
    others = table.without(label)
    for name, column in others.columns.items():
        if column.dtype != float and (count := len(set(column) - {""})) > MOST_CATEGORIES:
            raise ValueError(
                f"column {name!r} has {count} different words, over the limit of "
                f"{MOST_CATEGORIES}; list it in ignore"
            )
    return others, _shown(table[label])


def _chosen(table: Table, label: str, ignore: str) -> tuple[Table, str]:
    """Drop the ignored columns and the unlabelled rows, and spell `label` as the table does."""

    def spelt(parameter: str, name: str) -> str:
        try:
            return table.spelling(name)
        except ValueError as error:
            raise ValueError(f"{parameter}: {error}") from None

    ignored = {spelt("ignore", name) for name in ignore.split(",") if name.strip()}
    kept = [name for name in table.names if name not in ignored]
    if len(kept) < 2:
        raise ValueError("ignore must leave the label and at least one other column")
    label = spelt("label", label) if label else kept[-1]
    if label in ignored:
        raise ValueError(f"{label!r} is the label, so it cannot be in ignore")
    return table.without(*ignored).rows(~is_missing(table[label])), label


def _check_classes(labels: NDArray[Any], label: str, most: int) -> None:
    classes, sizes = np.unique(labels, return_counts=True)
    names = [f"{name:g}" if labels.dtype == float else name[:20] for name in classes]
    if not 2 <= len(classes) <= most:
        wanted = "2" if most == 2 else f"2 to {most}"
        raise ValueError(
            f"label must name a column of {wanted} classes, but {label!r} has "
            f"{len(classes)}: {listed(names, 5) or 'it is empty'}"
        )
    if np.sort(sizes)[-2] < LEAST_ROWS:
        counts = [f"{size} of {name}" for name, size in zip(names, sizes, strict=True)]
        raise ValueError(
            f"label needs two classes of {LEAST_ROWS} rows or more, but {label!r} has "
            f"{listed(counts, 5)}"
        )


def _shown(labels: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers as they were typed: class 1, not class 1.0."""
    is_whole = labels.dtype == float and (labels == labels.clip(-1e15, 1e15).round()).all()
    return labels.astype(int) if is_whole else labels
