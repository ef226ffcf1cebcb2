"""Names for the kinds of array in the course, and the checks that turn input into them."""

from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.floating[Any]]
type Samples = Floats  # (I, D): one sample a row
type Image = NDArray[Any]  # (H, W) or (H, W, 3); uint8, or floats in [0, 1]
type Mask = NDArray[np.bool_]
type Seed = int | np.random.Generator


def as_unmasked(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return `values` as a plain array, unless that would bring masked entries to light."""
    rows = values if isinstance(values, list | tuple) else [values]
    if any(map(np.ma.is_masked, rows)):
        raise ValueError(f"{name} has masked entries; drop those rows, or fill them with .filled()")
    return np.asarray(values)


def unboxed(array: NDArray[Any]) -> NDArray[Any]:
    """Give an array of objects its values' own type. pandas makes one of flags beside numbers."""
    return np.array(array.tolist()) if array.dtype == object else array


def as_floats(values: ArrayLike, name: str, order: Literal["K", "F"] = "K") -> Floats:
    """Return `values` as finite float64 numbers, without copying them if they already are."""
    try:
        numbers = unboxed(as_unmasked(values, "it"))
        numbers = numbers.astype(np.float64, order, "same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if not np.isfinite(numbers).all():
        where = np.argwhere(~np.isfinite(np.atleast_1d(numbers)))[0, 0]
        raise ValueError(f"{name} has NaN or infinity in row {where}; drop or fill such rows")
    return numbers


def as_samples(
    x: ArrayLike, dimension: int | None = None, *, name: str = "x", order: Literal["K", "F"] = "F"
) -> Samples:
    """Return `x` as an (I, D) table of finite floats.

    A flat array is I single numbers, unless `dimension` says that it is one whole sample.
    Columns are contiguous by default, which makes arithmetic on a narrow table much quicker.
    """
    table = as_floats(x, name, order)
    if table.size == 0:
        raise ValueError(f"{name} is empty (shape {table.shape}); give at least one sample")
    if table.ndim > 2:
        raise ValueError(
            f"{name} must have one sample a row, but its shape is {table.shape}; use "
            "image.reshape(-1, 3) for colours or images.reshape(len(images), -1) for pictures"
        )
    if table.ndim < 2:
        table = table.reshape(1, -1) if table.size == dimension else table.reshape(-1, 1)
    if dimension is not None and table.shape[1] != dimension:
        raise ValueError(f"{name} needs {dimension} values a row, but has {table.shape[1]}")
    return table


def as_count(value: int, name: str, least: int = 1) -> int:
    """Return `value` if it is a whole number of at least `least`."""
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def as_shares(values: ArrayLike, name: str) -> Floats:
    """Return `values` if they are non-negative and sum to 1."""
    shares = as_floats(values, name)
    if shares.ndim != 1 or (shares < 0).any() or abs(shares.sum() - 1) > 1e-6:
        raise ValueError(f"{name} must be a list of non-negative numbers that sum to 1")
    return shares


def as_box(box: ArrayLike) -> Floats:
    """Return `box` if it is (x, y, width, height), with a positive width and height."""
    numbers = as_floats(box, "box")
    if numbers.shape != (4,) or (numbers[2:] <= 0).any():
        raise ValueError(f"box must be (x, y, width, height) with a positive size: {numbers}")
    return numbers


def row_blocks(table: NDArray[Any], rows: int) -> list[NDArray[Any]]:
    """Cut a table into views of at most `rows` rows, so that work on each stays in the cache."""
    return [table[start : start + rows] for start in range(0, len(table), rows)]


def set_fields(model: object, **fields: Any) -> None:
    """Give a frozen dataclass read-only copies of its checked arrays."""
    for name, value in fields.items():
        private = np.array(value)
        private.flags.writeable = False
        object.__setattr__(model, name, private)
