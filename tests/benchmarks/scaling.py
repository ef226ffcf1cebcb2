"""The library's jobs cold and warm, at the usual size and at ten times it.

Each runs in a new process: once with nothing compiled, as after installing, and then once more.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import chdir
from tempfile import TemporaryDirectory

from tests.benchmarks.jobs import JOBS
from tests.benchmarks.measure import duration, seconds


def times(name, sizes):
    """The time of the first call, and then the best time at each size."""
    job, began = JOBS[name](1), time.perf_counter()
    job()
    return time.perf_counter() - began, *(seconds(JOBS[name](n), budget=0.2)[0] for n in sizes)


def in_new_process(cache, *arguments):
    command = [sys.executable, "-m", __spec__.name, json.dumps(arguments)]
    return json.loads(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}))


def growth():
    for name in JOBS:
        with TemporaryDirectory() as cache:
            (installed,) = in_new_process(cache, name, [])
            first, usual, large = in_new_process(cache, name, [1, 10])
        function, comma, size = name.partition(",")
        yield {
            "Job": f"`{function}`{comma}{size}",
            "After installing": duration(installed),
            "First call": duration(first),
            "Warm": duration(usual),
            "Ten times the size": duration(large),
        }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, chdir(scratch):
        print(json.dumps(times(*json.loads(sys.argv[1]))))
