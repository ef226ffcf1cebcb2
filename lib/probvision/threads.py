"""Sharing compiled loops between cores. Such loops release Python's lock, so threads suffice."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

from probvision.progress import with_progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Every core, unless that variable is set.
THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
WORTH_SHARING = 200_000  # innermost steps: fewer take about as long as starting the threads


def share(
    job: Callable[[Item], Result], items: Sequence[Item], steps: float, most: int | None = None
) -> list[Result]:
    """Return `job` of each item, in order, using at `most` so many threads.

    `steps` is a rough count of all the work. An interrupt waits only for the jobs that have begun.
    """
    threads = min(THREADS, most or THREADS)
    if steps < WORTH_SHARING or threads == 1:
        return list(with_progress(map(job, items), len(items), "part"))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(with_progress(pool.map(job, items), len(items), "part"))
    finally:
        pool.shutdown(cancel_futures=True)
