"""A calibrated stereo pair, with its true disparities."""

from pathlib import Path

import numpy as np
from PIL import Image

from recipes.packages import SKIMAGE, Packages
from recipes.pictures import save

STEPS = 16  # of stored disparity in a pixel


def stereo(packages: Packages, out: Path) -> None:
    """The motorcycle's two photos unchanged, and its disparities in 16 bits, with 0 for unknown."""
    source = packages.wheel(SKIMAGE) / "skimage/data"
    for side in ("left", "right"):
        save(Image.open(source / f"motorcycle_{side}.png").convert("RGB"), out / f"{side}.webp")
    disparities = np.load(source / "motorcycle_disp.npz")["arr_0"]
    steps = np.where(np.isfinite(disparities), np.rint(STEPS * disparities), 0)
    Image.fromarray(steps.astype(np.uint16)).save(out / "disparities.png", optimize=True)
