"""A progress bar that appears only once a job has proved slow."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

lazy from tqdm.auto import tqdm

QUIET = "PROBVISION_QUIET"  # set this where outputs are stored or compared
PATIENCE = 2.0  # seconds


def wanted() -> bool:
    """Whether anyone is watching. Under pytest, nbval would take a bar for a changed output."""
    return os.environ.get(QUIET, "0") in ("", "0") and "PYTEST_VERSION" not in os.environ


@contextmanager
def counting(total: int | None, unit: str, name: str = "") -> Iterator[Callable[[], None]]:
    """Give a function to call after each piece of work. After `PATIENCE`, it shows a bar."""
    began = monotonic()
    done = 0
    bar = None

    def count() -> None:
        nonlocal done, bar
        done += 1
        if bar is not None:
            bar.update()
        elif monotonic() - began > PATIENCE and wanted():
            bar = tqdm(desc=name, total=total, initial=done, unit=unit, leave=False)
            stack.enter_context(bar)

    with ExitStack() as stack:
        yield count
        if bar is not None:
            bar.total = done  # it was an estimate, and Jupyter keeps a short bar on show, in red


def with_progress[Item](items: Iterable[Item], total: int | None, unit: str) -> Iterator[Item]:
    """Yield the items, counting each one once the caller has dealt with it."""
    with counting(total, unit) as count:
        for item in items:
            yield item
            count()
