"""Keep a notebook's function working on today's variables after later cells reuse their names."""

import sys
from collections.abc import Callable
from functools import lru_cache, partial
from types import FunctionType
from typing import Any


def with_current_globals[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """Copy a function, and the notebook's other functions, into a copy of the notebook's globals.

    Names are frozen, not values: an array that a later cell changes in place changes here too.
    Swapping the globals back during a call would be simpler, but sliders run on their own thread.

    Parameters
    ----------
    function : function
        Defined in the notebook.

    Returns
    -------
    function
        It sees the variables as they are now.
    """
    notebook = vars(sys.modules["__main__"])
    frozen: dict[str, Any] = {}

    def rebind(value: Any) -> Any:
        if isinstance(value, FunctionType) and value.__globals__ is notebook:
            copy = FunctionType(value.__code__, frozen, None, value.__defaults__, value.__closure__)
            copy.__kwdefaults__ = value.__kwdefaults__
            return copy
        if isinstance(value, partial):
            return partial(rebind(value.func), *value.args, **value.keywords)
        if isinstance(value, type(lru_cache(print))):
            return lru_cache(**value.cache_parameters())(rebind(value.__wrapped__))
        return value

    frozen.update(notebook)
    frozen.update({name: rebind(value) for name, value in frozen.items()})
    rebound: Callable[..., Result] = rebind(function)
    return rebound
