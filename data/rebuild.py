"""Rebuild the bundled data from the exact package versions that it came from.

    python data/rebuild.py                  # every set
    python data/rebuild.py faces skin       # only these

To add a set, write a function in recipes/ that fills the folder it is given, and list it in SETS.
"""

import argparse
import tempfile
from pathlib import Path

from recipes.ball import ball
from recipes.detection import crowns, pedestrians, solvay
from recipes.heart import heart
from recipes.landmarks import landmarks
from recipes.licences import licences
from recipes.neurons import neurons
from recipes.packages import DATA, Packages
from recipes.pictures import faces, photos, portraits, scenes, skin
from recipes.places import places
from recipes.stereo import stereo

SETS = {
    build.__name__: build
    for build in (
        faces,
        portraits,
        scenes,
        photos,
        skin,
        ball,
        landmarks,
        heart,
        solvay,
        crowns,
        pedestrians,
        places,
        neurons,
        stereo,
        licences,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the bundled data sets.")
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(SETS)} (default: all)")
    parser.add_argument("--cache", type=Path, help="keep the unpacked packages in this folder")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.sets) - set(SETS)):
        parser.error(f"no set named {', '.join(unknown)}; choose from {', '.join(SETS)}")
    with tempfile.TemporaryDirectory() as scratch:
        packages = Packages(arguments.cache or Path(scratch))
        packages.cache.mkdir(parents=True, exist_ok=True)
        for name, build in SETS.items():
            if name in arguments.sets or not arguments.sets:
                out = DATA / name
                out.mkdir(exist_ok=True)
                build(packages, out)
                print(f"{name}: {sum(file.stat().st_size for file in out.iterdir()) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
