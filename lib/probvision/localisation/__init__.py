"""Placing a photo on a map by matching features, or saying why that cannot be done.

In order: `features` finds and matches corners, `ransac` fits a homography to the matches,
`registration` decides whether to believe it, `tiles` and `maps` tie pixels to degrees, and `fixes`
puts these together. The tuned numbers are in `settings`.
"""

from probvision.localisation.features import Keypoints, Orb, match, nearest_and_ratio
from probvision.localisation.fixes import Fix, NoFix, locate, save_geojson, to_geojson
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
from probvision.localisation.tags import Tags, read_tags
from probvision.localisation.tiles import Tile, metres_from, read_tiles

__all__ = [
    "Fix",
    "GeoMap",
    "Guess",
    "Keypoints",
    "NoFix",
    "Orb",
    "Pairs",
    "Registration",
    "Tags",
    "Tile",
    "align",
    "feature_surprise",
    "implausible",
    "locate",
    "match",
    "metres_from",
    "nearest_and_ratio",
    "propose",
    "ransac_steps",
    "read_tags",
    "read_tiles",
    "register",
    "save_geojson",
    "to_geojson",
    "verify",
]
