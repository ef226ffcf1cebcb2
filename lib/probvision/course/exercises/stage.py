"""The stages of a project: checked on fresh inputs, with NumPy alone, and each on its own."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import wraps
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from probvision.course.exercises.exercise import (
    CHANGED_ARGUMENT,
    NO_RETURN,
    NOT_ATTEMPTED,
    PASSED,
    Exercise,
    Function,
    is_stub,
)

type Case = tuple[Any, ...]

# They hold the methods that a project asks for. The course's data and plots are free to use.
LIBRARIES = ("probvision", "scipy", "sklearn", "skimage", "cv2")
FREE = (
    "probvision._support",
    "probvision.course.datasets",
    "probvision.course.display",
    "probvision.course.plots",
    "probvision.image.pixels",
    "probvision.io",
)

_unfinished: dict[str, Stage] = {}  # by name: those whose latest check did not pass


@dataclass(frozen=True)
class Stage:
    """One function that a project asks for.

    Parameters
    ----------
    answer : function
        A right one, under the stage's own name. It stands in until the student's passes.
    cases : function
        Takes a random `Generator`, and returns the tuples of arguments to try, simplest first.
    mistakes : dict
        Each usual mistake as a function, under the hint for it.
    fault : function, optional
        For a result that is random, is not unique, or must meet a target. It takes the arguments
        and the result, and returns what is wrong in a sentence, or "". Without it, the result
        must equal the answer's.
    forbidden : tuple of str
        NumPy functions that would do the whole job, such as "cov".
    """

    answer: Function
    cases: Callable[[np.random.Generator], Sequence[Case]]
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    fault: Callable[[Case, Any], str] | None = None
    forbidden: tuple[str, ...] = ()

    def judge(self, attempt: Function, seed: int | None = None) -> str:
        """Try an attempt, with the course's own code standing in for other unfinished stages.

        Parameters
        ----------
        attempt : function
            The student's answer. Whatever it does, this does not raise.
        seed : int, optional
            Fixes the inputs. By default they are new every time.

        Returns
        -------
        str
            The verdict, with a hint if it is wrong.
        """
        name = self.answer.__name__
        _unfinished.pop(name, None)
        verdict = NOT_ATTEMPTED
        try:
            if not is_stub(attempt):
                verdict = self._verdict(attempt, seed)
        finally:  # An endless loop that is interrupted has not passed either.
            if verdict != PASSED:
                _unfinished[name] = self
        return verdict

    def _verdict(self, attempt: Function, seed: int | None) -> str:
        borrowed: list[str] = []
        watched = _noting_calls(attempt, self.forbidden, borrowed)
        cases = self.cases(np.random.default_rng(seed))
        with _replacing_unfinished(getattr(attempt, "__globals__", {})):
            if self.fault is None:
                verdict = Exercise(self.answer, cases, self.mistakes).judge(watched)
            else:
                verdict = _first_fault(watched, cases, self.fault)
        if borrowed:
            return f"calls {borrowed[0]}. Build this stage yourself, from plainer parts of NumPy."
        return verdict


def _first_fault(
    attempt: Function, cases: Sequence[Case], fault: Callable[[Case, Any], str]
) -> str:
    for case in cases:
        arguments = deepcopy(case)
        try:
            with np.errstate(all="ignore"):
                result = attempt(*arguments)
        except Exception as error:  # noqa: BLE001 - Run All must get past an unfinished answer.
            return f"raised {type(error).__name__}: {error}"
        if result is None:
            return NO_RETURN
        try:
            with np.errstate(all="ignore"):
                complaint = fault(case, result)
        except AttributeError, LookupError, TypeError, ValueError:
            complaint = "The result does not have the form that the stage asks for."
        if complaint:
            return f"not right yet. {complaint}"
        if any(map(_is_changed_array, case, arguments, strict=True)):
            return CHANGED_ARGUMENT
    return PASSED


def _is_changed_array(before: Any, after: Any) -> bool:
    """Compare arrays only, since a random generator is meant to change."""
    return isinstance(before, np.ndarray) and not np.array_equal(before, after, equal_nan=True)


def _noting_calls(function: Function, forbidden: tuple[str, ...], borrowed: list[str]) -> Function:
    """Wrap a function, so that each call that it makes to a library is added to `borrowed`."""

    def note(frame: FrameType, event: str, target: Any) -> None:
        if event == "call":
            caller = frame.f_back
            module = frame.f_globals.get("__name__", "")
            # A decorator's inner function has a name that the student never typed.
            name = "code" if "<locals>" in frame.f_code.co_qualname else frame.f_code.co_name
        elif event == "c_call":
            caller = frame
            module = getattr(target, "__module__", None) or ""
            name = target.__name__
        else:
            return
        if not _is_off_limits(module, name, forbidden) or caller is None:
            return
        callers_package = caller.f_globals.get("__name__", "").split(".")[0]
        if caller.f_code is watched.__code__ or callers_package not in (*LIBRARIES, "numpy"):
            borrowed.append(f"{module.split('.')[0]}'s {name}")

    def watched(*arguments: Any) -> Any:
        # A function among the arguments, such as a likelihood, is there to be called.
        given = [_stand_in(each) if isinstance(each, FunctionType) else each for each in arguments]
        with _profiling(note):
            return function(*given)

    return watched


def _is_off_limits(module: str, name: str, forbidden: tuple[str, ...]) -> bool:
    package = module.split(".", maxsplit=1)[0]
    if package == "numpy":
        return name in forbidden
    return package in LIBRARIES and module != __name__ and not module.startswith(FREE)


@contextmanager
def _profiling(function: Any) -> Iterator[None]:
    before = sys.getprofile()
    sys.setprofile(function)
    try:
        yield
    finally:
        sys.setprofile(before)


def _stand_in(answer: Function) -> Function:
    @wraps(answer)
    def unwatched(*arguments: Any, **options: Any) -> Any:
        with _profiling(None):
            return answer(*arguments, **options)

    return unwatched


@contextmanager
def _replacing_unfinished(namespace: dict[str, Any]) -> Iterator[None]:
    answers = {name: _stand_in(stage.answer) for name, stage in _unfinished.items()}
    attempts = {name: namespace[name] for name in answers if name in namespace}
    namespace.update(answers)
    try:
        yield
    finally:
        for name in answers:  # A stage whose cell could not run has no attempt to put back.
            namespace.pop(name, None)
        namespace.update(attempts)


@contextmanager
def stand_ins(*needed: Function) -> Iterator[None]:
    """Within a `with` block, use the course's own code for each stage that has not passed yet.

    So an unfinished stage does not hold up the figures and stages after it. A slider that is made
    in the block keeps the functions that it had there.

    Parameters
    ----------
    *needed : function
        The stages that the block shows. A line says which of them are not yet the student's.

    Yields
    ------
    None
    """
    missing = [function.__name__ for function in needed if function.__name__ in _unfinished]
    if missing:
        print(f"Until yours passes, this uses the course's own {', '.join(missing)}.")
    with _replacing_unfinished(vars(sys.modules["__main__"])):
        yield
