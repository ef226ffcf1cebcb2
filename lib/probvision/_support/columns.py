"""Tables whose columns have names, as the models see them: a pandas DataFrame or an `io.Table`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from probvision._support.arrays import Mask, Samples, as_samples, as_unmasked, unboxed

type Data = Any  # an array with one sample a row, a DataFrame or a Table
type Labels = NDArray[Any]
type Columns = dict[str, NDArray[Any]]


def has_columns(x: Data) -> bool:
    """Say whether `x` is a table with named columns, and not a plain array."""
    return hasattr(x, "columns")


def columns_of(table: Data) -> Columns:
    """Return a table's columns by name: floats with NaN for gaps, or text with "" for gaps."""
    names = [str(name) for name in table.columns]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"two columns are called {repeated!r}; rename one")
    return {str(name): _plain_column(table[name]) for name in table.columns}


def _plain_column(column: Any) -> NDArray[Any]:
    """Return numbers wherever the values have an order. Dates and durations count in days."""
    if isinstance(column, np.ndarray):
        return column
    series = column.convert_dtypes() if column.dtype == object else column  # True, False and None
    if pd.api.types.infer_dtype(series) in ("date", "datetime", "datetime64"):
        series = pd.to_datetime(series, utc=True) - pd.Timestamp(0, tz="UTC")
    if series.dtype.kind == "m":
        series = series / pd.Timedelta(days=1)
    if series.dtype.kind not in "biuf" and series.dtype != "category":
        with suppress(TypeError, ValueError):  # Decimals, or numbers that were left as text
            series = pd.to_numeric(series)
    if series.dtype.kind in "biuf":
        return series.to_numpy(dtype=float, na_value=np.nan)
    return series.astype("string").fillna("").to_numpy(dtype=object).astype("T")


def select(columns: Columns, names: Sequence[str]) -> Columns:
    """Return the columns with these names, in this order. Others are passed over."""
    return {name: columns[spelling(name, columns)] for name in names}


def spelling(name: str, columns: Columns) -> str:
    """Return a column's name as the table has it, given in any letter case."""
    if name in columns:
        return name
    for known in columns:
        if folded(known) == folded(name):
            return known
    raise ValueError(f"There is no column {name!r}; the columns are {listed(list(columns), 15)}")


def column_names(x: Data) -> tuple[str, ...] | None:
    """Return the names of a table's columns, or of a dict of columns. An array has none."""
    if isinstance(x, dict):
        return tuple(x)
    return tuple(str(name) for name in x.columns) if has_columns(x) else None


def row_as_table(x: Data, names: Sequence[str] | None) -> Data:
    """Turn a Series that holds one row of the named columns into a table. Leave anything else."""
    if not names or not _is_series(x):
        return x
    if list(names) == [str(x.name)]:  # the only column, whose name may also be a row's number
        return x
    is_row = folded(names[0]) in map(folded, map(str, x.index))
    return x.to_frame().T if is_row else x


def _is_series(x: Data) -> bool:
    return hasattr(x, "to_frame") and hasattr(x, "index") and x.ndim == 1


def require_same_order(x: Data, labels: Any) -> None:
    """Refuse pandas rows and labels that pair up one way by position, and another by index."""
    if not (_is_series(labels) and hasattr(x, "iloc")) or x.index.equals(labels.index):
        return
    if len(x) == len(labels) and set(x.index) == set(labels.index):
        raise ValueError(
            "the labels' index lists the same rows in another order; pair them by index with "
            "labels.loc[rows.index], or by position with labels.to_numpy()"
        )


def as_named_samples(
    x: Data,
    names: Sequence[str] | None,
    dimension: int | None = None,
    order: Literal["K", "F"] = "F",
) -> Samples:
    """Return `x` as (I, D) numbers. A table gives the columns in `names`, or else all."""
    x = row_as_table(x, names)
    if not has_columns(x) and not isinstance(x, dict):
        return as_samples(x, dimension, order=order)
    if has_columns(x):
        columns = columns_of(x)
    else:
        columns = {name: as_unmasked(values, f"column {name!r}") for name, values in x.items()}
    if names is not None:
        columns = select(columns, names)
    for name, column in columns.items():
        if is_text(column):
            raise ValueError(
                f"column {name!r} holds words, and this model needs numbers; leave it out, or "
                "give each of its categories a column of 0 and 1, as pandas.get_dummies does"
            )
        if not np.isfinite(column).all():
            row = np.isfinite(column).argmin()
            raise ValueError(f"column {name!r} has no number in row {row}; drop or fill such rows")
    return as_samples(np.array(list(columns.values())).T, dimension, order=order)


def is_text(column: NDArray[Any]) -> bool:
    """Say whether a column holds words."""
    return column.dtype.kind in "TU"


def is_missing(column: NDArray[Any]) -> Mask:
    """Return where a column holds NaN, None or no text."""
    if column.dtype == object:
        return pd.isna(column) | (column.astype(str) == "")
    if is_text(column):
        return column == ""
    return column != column


def is_row_names(name: str, column: NDArray[Any]) -> bool:
    """Say whether a column is the unnamed index that pandas and R save in front of a table."""
    if not re.fullmatch(r"Unnamed: 0(\.\d+)?|column 1", name):  # as read_csv and read_table say
        return False
    if is_text(column):
        return len(set(column)) == len(column)
    return np.array_equal(column, column.astype(float).round())


def split_labels(x: Data, labels: Any) -> tuple[Columns | Data, Labels]:
    """Part the features from the labels, so that a classifier cannot read the answer.

    `labels` holds a label for each row, or names a column of `x`. A table comes back as a dict of
    its columns, less the one that the labels name or repeat, and less its row numbers, which give
    a sorted table's labels away. An array comes back as it is.
    """
    require_same_order(x, labels)
    if not has_columns(x):
        return x, as_labels(labels)
    columns = columns_of(x)
    if isinstance(labels, str):
        name = spelling(labels, columns)
        as_given = next(key for key in x.columns if str(key) == name)
        labels = x[as_given]
    values = as_labels(labels)
    source = _source(labels, values, columns)
    features = {
        name: column
        for name, column in columns.items()
        if name != source and not _repeats(column, values) and not is_row_names(name, column)
    }
    if not features:
        raise ValueError("the table has no column besides its labels")
    return features, values


def _source(labels: Any, values: Labels, columns: Columns) -> str | None:
    """Name the column that the labels were computed from, as by `frame["disease"] == "yes"`."""
    name = getattr(labels, "name", None)
    if name is None or isinstance(name, str):
        return name
    # Tables with no header all number their columns alike, so a number alone proves nothing.
    column = columns.get(str(name))
    if column is None or len(column) != len(values):
        return None
    categories = len(set(column))
    decides_label = len(set(zip(column, values, strict=True))) == categories
    return str(name) if decides_label and categories <= len(column) / 2 else None


def _repeats(column: NDArray[Any], labels: Labels) -> bool:
    if is_text(column) and labels.dtype.kind in "biuf":  # pandas categories are read as text
        starts_alike = np.array_equal(column[:1], labels[:1].astype(str))  # spares a conversion
        return starts_alike and np.array_equal(column, labels.astype(str))
    if is_text(labels) and not is_text(column):  # and digits in text are read as numbers
        with suppress(ValueError):
            return np.array_equal(column, labels.astype(float))
    if is_text(column) != is_text(labels):
        return False
    return np.array_equal(column, labels)


def as_labels(labels: Any) -> Labels:
    """Return one label a row, as numbers or as text, provided that none is missing."""
    values = as_unmasked(labels, "labels")
    if values.ndim != 1:
        raise ValueError(f"labels needs one label a row, but has shape {values.shape}")
    if isinstance(labels, list | tuple) and is_text(values):  # NumPy has spelt any NaN as "nan"
        gaps = np.array([label != label or label == "" for label in labels])
    else:
        gaps = is_missing(values)
    if gaps.any():
        raise ValueError(f"labels has no label in row {gaps.argmax()}; drop such rows")
    if values.dtype != object:
        return values
    if len({isinstance(value, str) for value in values}) > 1:
        raise ValueError("labels mixes words and numbers; use one or the other")
    return unboxed(values)


def listed(items: Sequence[object], most: int) -> str:
    """Join the first few items, so that a message stays short."""
    shown = ", ".join(map(str, items[:most]))
    return f"{shown}, …" if len(items) > most else shown


def folded(text: str) -> str:
    """Return the same for texts that differ only in case, spacing or the encoding of letters."""
    return " ".join(normalize("NFKC", text).casefold().split())
