"""Sharing work between cores. NumPy and compiled loops free Python's lock, so threads will do."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from probvision._support.progress import with_progress

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MOST_THREADS = 256  # some jobs are cut into a piece for each thread, and more would be too small
WORTH_SHARING = 200_000  # innermost steps: fewer take about as long as starting the threads


def _thread_count(setting: str) -> int:
    """Follow a setting that is a positive whole number. Any other means one thread a core."""
    asked = int(setting) if setting.strip().isdecimal() else 0
    return min(asked or _CORES, MOST_THREADS)


THREADS = _thread_count(os.environ.get("PROBVISION_THREADS", ""))


def share[Item, Result](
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


def one_blas_thread() -> AbstractContextManager[Any]:
    """Keep each matrix product on one thread, within a `with` block.

    BLAS's threads wait for one another after every product. If another program is using a core,
    that can make a run of small products ten times slower.
    """
    return _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
