"""The checks behind the notebooks' exercises: one module for each notebook."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any

from probvision.course.exercises.exercise import MISSING, PASSED, Exercise
from probvision.course.exercises.stage import Stage, stand_ins

__all__ = ["EXERCISES", "MODULES", "PROJECTS", "check", "require", "stand_ins", "verdict_on"]

MODULES = (
    *("densities", "mixtures", "classification", "pca", "skin", "snakes", "shapes"),
    *("nonlinear", "tracking", "trees", "detection", "localisation", "curves"),
    *("association", "cuts"),
)
PROJECTS: tuple[str, ...] = ("project_tracker", "project_face_fitter", "project_face_detector")


class _Exercises(Mapping[str, Exercise | Stage]):
    """Every exercise by its name. An early notebook never loads what the later ones need."""

    def _items(self) -> Iterator[tuple[str, Exercise | Stage]]:
        for module in MODULES + PROJECTS:
            yield from import_module(f"{__name__}.{module}").EXERCISES.items()

    def __getitem__(self, name: str) -> Exercise | Stage:
        for known, exercise in self._items():
            if known == name:
                return exercise
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._items())

    def __len__(self) -> int:
        return sum(1 for _ in self)


EXERCISES = _Exercises()


def check(attempt: Callable[..., Any]) -> None:
    """Try the reader's answer to an exercise, and print what is wrong with it.

    Parameters
    ----------
    attempt : function
        It is known by its name.
    """
    name = getattr(attempt, "__name__", "")
    if name in EXERCISES:
        print(f"{name}: {EXERCISES[name].judge(attempt)}")
    else:
        print("Give check the function itself, under the name it has in the exercise.")


def verdict_on(name: str, variables: Mapping[str, Any]) -> str:
    """Judge whatever a notebook holds under an exercise's name, for a marker.

    Parameters
    ----------
    name : str
        An exercise or a stage.
    variables : mapping
        The notebook's `globals()`.

    Returns
    -------
    str
        What `check` would say, or that nothing has the name.
    """
    if name in variables:
        return EXERCISES[name].judge(variables[name])
    EXERCISES[name].judge(lambda *_: None)  # Like a stub, it gets a stand-in for later stages.
    return MISSING


def require(name: str, variables: Mapping[str, Any]) -> None:
    """Fail unless an exercise passes, as a test cell of nbgrader's must.

    Parameters
    ----------
    name : str
        An exercise or a stage.
    variables : mapping
        The notebook's `globals()`.

    Raises
    ------
    AssertionError
        With the verdict and its hint.
    """
    verdict = verdict_on(name, variables)
    if verdict != PASSED:
        raise AssertionError(f"{name}: {verdict}")
