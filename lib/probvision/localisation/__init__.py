"""Placing a photo on a map by matching features, or saying why that cannot be done."""

from probvision.localisation.fixes import Fix, NoFix, locate, save_geojson, to_geojson
from probvision.localisation.judging import Registration
from probvision.localisation.maps import GeoMap
from probvision.localisation.matching import match
from probvision.localisation.orb import Keypoints, Orb
from probvision.localisation.ransac import Pairs, ransac_steps
from probvision.localisation.registration import align, register
from probvision.localisation.tiles import Tile, metres_from, read_tiles

__all__ = [
    "Fix",
    "GeoMap",
    "Keypoints",
    "NoFix",
    "Orb",
    "Pairs",
    "Registration",
    "Tile",
    "align",
    "locate",
    "match",
    "metres_from",
    "ransac_steps",
    "read_tiles",
    "register",
    "save_geojson",
    "to_geojson",
]
