"""Following a search until it settles.

A search, such as `model.steps(x)`, is a generator. It yields its starting state, and then the state
after each step. It does not judge when it is done: `fit` does, with `converge`.
"""

from collections.abc import Callable, Iterable
from itertools import islice

from probvision._support.arrays import as_count
from probvision._support.progress import with_progress


def converge[State](
    states: Iterable[State], change: Callable[[State, State], float], max_iter: int, tol: float
) -> State:
    """Return the first state that differs little from the one before, or else the last.

    Parameters
    ----------
    states : iterable
        The start, and then the state after each step.
    change : function
        How much a step changed, given the states before and after it.
    max_iter : int
        The most steps to take.
    tol : float
        A step that changes less than this ends the search. 0 takes every step.

    Returns
    -------
    One of the states.
    """
    if not tol >= 0:
        raise ValueError(f"tol must be zero or positive, not {tol!r}")
    max_iter = as_count(max_iter, "max_iter", least=0)
    states = iter(states)
    state = next(states)
    for following in with_progress(islice(states, max_iter), max_iter, "step"):
        if change(state, following) < tol:
            return following
        state = following
    return state
