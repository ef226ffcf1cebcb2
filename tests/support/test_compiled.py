"""numba does not check bounds, so the tests of the compiled loops run once more with checks on."""

import os
import subprocess
import sys

import pytest

from tests.notebook_tools import ROOT

GROUPS = {
    "detection": ["tests/detection", "tests/models/test_trees.py", "tests/models/test_encoding.py"],
    "others": [
        "tests/tracking/test_appearance.py",
        "tests/tracking/test_likelihoods.py",
        "tests/tracking/test_tracker.py",
        "tests/models/test_mrf.py",
        "tests/shape",
        "tests/localisation",
        "tests/curves",
    ],
}


@pytest.mark.parametrize("group", GROUPS)
def test_no_loop_leaves_its_arrays(group, tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *GROUPS[group]],
        cwd=ROOT,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
