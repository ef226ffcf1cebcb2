"""Doing a job on several notebooks at once, and stopping their kernels after an interrupt."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from time import sleep

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from probvision._support.progress import counting
from probvision.course.workspace import CourseError

AT_ONCE = min(os.cpu_count() or 1, 4)  # Each kernel takes several hundred megabytes.
ONE_BLAS_THREAD = {"OMP_NUM_THREADS": "1"}  # more would compete for the cores, which is very slow

_managers: list[KernelManager] = []


def kernel_manager[Manager: KernelManager](kind: type[Manager]) -> Manager:
    """Make a manager for a kernel of this interpreter, which `for_each` is able to stop.

    Parameters
    ----------
    kind : type
        `KernelManager` or a subclass.

    Returns
    -------
    KernelManager
        Of that kind. Its kernel has not started.
    """
    # With no kernels to look up, "python3" is this interpreter, whatever else is installed.
    manager = kind(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    _managers.append(manager)
    return manager


def counting_cells(total: int, name: str) -> AbstractContextManager[Callable[[], None]]:
    """Show one notebook's progress on a terminal. In a log, several bars at once are only noise.

    Parameters
    ----------
    total : int
        How many cells will run.
    name : str
        The bar's label.

    Returns
    -------
    context manager
        It gives a function to call after each cell.
    """
    if sys.stderr.isatty():
        return counting(total, "cell", name)
    return nullcontext(lambda: None)


def for_each(paths: Sequence[Path], job: Callable[[Path], str]) -> Iterator[str]:
    """Do a job on several notebooks at once. One failure stops no other.

    Parameters
    ----------
    paths : sequence of Path
        The notebooks' files.
    job : callable
        Takes a notebook's path and returns text. It runs on a thread of its own.

    Yields
    ------
    str
        Each job's text, in the order of `paths`, or a line to say that it failed.

    Raises
    ------
    CourseError
        After the last job, with the cause of every failure.
    """
    failures = []
    pool = ThreadPoolExecutor(AT_ONCE)
    futures = [pool.submit(job, path) for path in paths]
    try:
        for path, future in zip(paths, futures, strict=True):
            try:
                yield future.result()
            except (CourseError, OSError) as error:
                failures.append(str(error))
                yield f"{path.name} failed"
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(future.done() for future in futures):  # a job may start another kernel
            _kill_kernels()
            sleep(0.05)
        _managers.clear()
    if failures:
        raise CourseError("\n\n".join(failures))


def _kill_kernels() -> None:
    """Ctrl-C does not reach a kernel, and one that is busy in C would outlive the command."""
    for manager in _managers:
        process = getattr(manager.provisioner, "process", None)
        if process is not None:
            process.kill()
