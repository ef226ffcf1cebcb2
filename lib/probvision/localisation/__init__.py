"""Placing a photo on a map, or saying why that cannot be done.

There are two searches. With keypoints, `features` finds and matches corners, `ransac` fits a
homography to the matches, and `registration` tests it. In the dense search, `describing` gives each
pixel its channels, `dense` correlates the photo with the map at the poses in `scope`, and `blocks`
polishes and scores a pose. `candidates` makes `fixes` of both, `locating` judges them, and
`flights` passes each fix on to the next photo. `tags` reads a photo's height and heading;
`map_files`, `tiles` and `maps` tie pixels to degrees. The tuned numbers are in `settings`.
"""

from probvision.localisation.blocks import Blocks
from probvision.localisation.dense import correlation_map, find_peaks, templates
from probvision.localisation.describing import CHANNEL_NAMES, channels
from probvision.localisation.features import Keypoints, Orb, match, nearest_and_ratio
from probvision.localisation.fixes import Fix, NoFix, save_geojson, to_geojson
from probvision.localisation.flights import locate_flight, predict
from probvision.localisation.locating import judge, locate
from probvision.localisation.map_files import read_tiles
from probvision.localisation.maps import GeoMap
from probvision.localisation.ransac import Guess, Pairs, propose, ransac_steps
from probvision.localisation.registration import (
    Registration,
    align,
    feature_surprise,
    implausible,
    register,
    verify,
)
from probvision.localisation.scope import Prior
from probvision.localisation.tags import Tags, read_tags
from probvision.localisation.tiles import Tile, metres_from

__all__ = [
    "CHANNEL_NAMES",
    "Blocks",
    "Fix",
    "GeoMap",
    "Guess",
    "Keypoints",
    "NoFix",
    "Orb",
    "Pairs",
    "Prior",
    "Registration",
    "Tags",
    "Tile",
    "align",
    "channels",
    "correlation_map",
    "feature_surprise",
    "find_peaks",
    "implausible",
    "judge",
    "locate",
    "locate_flight",
    "match",
    "metres_from",
    "nearest_and_ratio",
    "predict",
    "propose",
    "ransac_steps",
    "read_tags",
    "read_tiles",
    "register",
    "save_geojson",
    "templates",
    "to_geojson",
    "verify",
]
