"""`make evaluate DATA=folder`: accuracy on the public sets, beside the peer in one run."""

import sys
from pathlib import Path

from tests.evaluation import (
    association,
    completion,
    curves,
    detection,
    drone,
    faces,
    flights,
    outlines,
    oxford,
    segmentation,
    shapes,
    skin,
    tracking,
)
from tests.results import run

GROUPS = {
    "skin": skin.evaluate,
    "grabcut": segmentation.evaluate,
    "faces": faces.evaluate,
    "outlines": outlines.evaluate,
    "shapes": shapes.evaluate,
    "completion": completion.evaluate,
    "tracking": tracking.evaluate,
    "detection": detection.faces,
    "large-photos": detection.large_photos,
    "oxford": oxford.evaluate,
    "cars": detection.cars,
    "flights": flights.evaluate,
    "drone": drone.evaluate,
    "curves": curves.evaluate,
    "association": association.evaluate,
}

try:
    run(GROUPS, Path(sys.argv[1]), names=sys.argv[2:])
except ValueError as error:
    sys.exit(str(error))
