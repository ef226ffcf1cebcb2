"""What every model of samples shares: it takes a table's columns by their names."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Literal, cast

from numpy.typing import ArrayLike

from probvision._support.arrays import Samples
from probvision._support.columns import as_named_samples, column_names
from probvision._support.saving import Saveable


@dataclass(frozen=True, eq=False)
class Model(Saveable):
    """A frozen set of parameters, with `save` and `load`.

    Attributes
    ----------
    feature_names : tuple of str, or None
        The columns that the model was fitted to, if they had names. It then picks them out of
        any table by name, in whatever order they stand. An array is always taken by position.
    """

    feature_names: tuple[str, ...] | None = field(default=None, kw_only=True, repr=False)

    def _samples(self, x: ArrayLike, dimension: int, order: Literal["K", "F"] = "F") -> Samples:
        return as_named_samples(x, self.feature_names, dimension, order)


def remembers_columns[Fit: Callable[..., Any]](fit: Fit) -> Fit:
    """Let a `fit` that is written for arrays take a table, and keep its columns' names."""

    @wraps(fit)
    def fit_by_name(cls: type[Model], x: ArrayLike, *arguments: Any, **options: Any) -> Model:
        names = column_names(x)
        if names is None:
            return fit(cls, x, *arguments, **options)
        model = fit(cls, as_named_samples(x, names), *arguments, **options)
        return replace(model, feature_names=names)

    return cast(Fit, fit_by_name)
