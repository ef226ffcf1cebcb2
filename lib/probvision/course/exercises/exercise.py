"""Judging an attempt at an exercise, and saying what is wrong with it."""

import dis
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

type Function = Callable[..., Any]
PASSED = "passed."
NOT_ATTEMPTED = "not attempted yet."
MISSING = "Nothing has this name."
CHANGED_ARGUMENT = "changed one of its arguments. Work on a copy."
NO_RETURN = "returned nothing. Printing shows a value, but only `return` hands it back."


@dataclass(frozen=True)
class Exercise:
    """What an exercise asks for, and how it usually goes wrong.

    Parameters
    ----------
    answer : function
        The right one. It returns a number, an array, or a tuple of those.
    cases : list of tuples
        The arguments to try, simplest first.
    mistakes : dict
        Each usual mistake as a function, under the hint for it.
    """

    answer: Function
    cases: Sequence[tuple[Any, ...]]
    mistakes: Mapping[str, Function]

    def judge(self, attempt: Function) -> str:
        """Try an attempt on every case. Whatever the attempt does, this does not raise.

        Parameters
        ----------
        attempt : function
            The reader's answer.

        Returns
        -------
        str
            The verdict, with a hint and the failing case if it is wrong.
        """
        for case in self.cases:
            arguments = deepcopy(case)
            try:
                with np.errstate(all="ignore"):
                    result = attempt(*arguments)
            except Exception as error:  # noqa: BLE001 - Run All must get past an unfinished answer.
                return f"raised {type(error).__name__}: {error}\nThe arguments were {_show(case)}."
            if result is None and not is_stub(attempt):
                return NO_RETURN
            if result is None or result is ...:
                return NOT_ATTEMPTED
            if not _same(arguments, case):
                return CHANGED_ARGUMENT
            expected = self.answer(*case)
            if not _same(result, expected):
                return (
                    f"not right yet. {self._hint(case, result, expected)}\n"
                    f"  arguments: {_show(case)}\n  expected:  {_show(expected)}\n"
                    f"  returned:  {_show(result)}"
                )
        return PASSED

    def _hint(self, case: tuple[Any, ...], result: Any, expected: Any) -> str:
        for hint, mistake in self.mistakes.items():
            with np.errstate(all="ignore"):
                if _same(result, mistake(*case)):
                    return hint
        return "The values differ." if _same(result, expected, np.inf) else "Check the shape."


def is_stub(function: Function) -> bool:
    """Say whether a function does nothing, as one whose body is `...` or `pass` does.

    Parameters
    ----------
    function : function
        The reader's answer.

    Returns
    -------
    bool
    """
    if not isinstance(function, FunctionType):
        return False
    steps = {step.opname for step in dis.get_instructions(function)}
    constants = {"LOAD_CONST", "LOAD_COMMON_CONSTANT", "LOAD_SMALL_INT"}
    return steps <= {"RESUME", "NOP", "RETURN_VALUE", *constants}


def _same(result: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    """Compare values and shapes; with an infinite tolerance, shapes alone."""
    try:
        if isinstance(expected, tuple):
            pairs = zip(result, expected, strict=True)
            return all(_same(mine, theirs, tolerance) for mine, theirs in pairs)
        mine = np.asarray(result, dtype=float)
        theirs = np.asarray(expected, dtype=float)
    except TypeError, ValueError:
        return False
    if mine.shape != theirs.shape:
        return False
    return tolerance == np.inf or np.allclose(mine, theirs, tolerance, 1e-9, equal_nan=True)


def _show(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_show, value))
    if isinstance(value, np.ndarray | np.generic | float):
        return " ".join(np.array2string(np.asarray(value), precision=5, threshold=20).split())
    return repr(value)
