"""Settings and fixtures for every test."""

import os
import shutil
from pathlib import Path

import numba
import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# A compiled loop that left its arrays would not say so. Kernels and commands that the tests start
# run the loops as users get them. numba's cache cannot tell the two builds apart.
numba.config.BOUNDSCHECK = 1
numba.config.CACHE_DIR = str(Path(__file__).parents[1] / "lib/__pycache__/bounds-checked")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Tests run side by side, and BLAS threads that compete for a core are very slow."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture
def course(tmp_path, monkeypatch):
    """The current directory, made an empty course with an awkward name."""
    folder = tmp_path / "my cours é"
    (folder / "notebooks").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("google-chrome") or shutil.which("chromium")
    if chromium is None:
        stop = pytest.fail if os.getenv("PROBVISION_REQUIRE_BROWSER") else pytest.skip
        stop("Neither chromium nor google-chrome is on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        yield context.new_page()
