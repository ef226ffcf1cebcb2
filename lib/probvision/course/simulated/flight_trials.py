"""Experiments on localisation: satellite fixes, photos that get steadily worse, and a flight."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from probvision._support.arrays import Floats, Samples
from probvision.course.simulated.flights import AerialView, Shot, part, repeated
from probvision.geometry.homography import project
from probvision.localisation import GeoMap, Orb, Registration, Tile, align, metres_from

SIZE = (360, 270)
SHOTS = [
    Shot((640, 660), heading=35, scale=0.9, size=SIZE),
    Shot((680, 620), heading=160, scale=1.1, size=SIZE),
    Shot((620, 630), heading=290, scale=0.8, size=SIZE),
]
SMALL_ORB = Orb(budget=800)  # enough for photos of that size
RIGHT_MISS = 3  # a match is right if it is fewer standard deviations from the truth
SAME_CORNER = 2  # two features are one corner within so many pixels of their level,
SAME_SCALE = 1.3  # and within this ratio of scales

# Eight satellites, in degrees
BEARINGS = np.radians([5, 50, 100, 165, 185, 235, 280, 340])
ELEVATIONS = np.radians([25, 55, 20, 60, 30, 40, 20, 70])
IN_A_STREET = [0, 3, 4, 7]  # those seen from between tall buildings, along a north-south street
REFLECTED = 2  # the one whose signal bounces off a wall
DETOUR = 40  # in metres, by which that lengthens its range
RANGE_NOISE = 1.5  # in metres
FALSE_PLACE = [14, 18, 0, 0]  # a spoofer's shift east, north and up, and of the clock, in metres
FIXES = 200


def satellite_fixes() -> dict[str, Samples]:
    """Simulate GPS fixes by least squares, under an open sky and in three kinds of trouble.

    Returns
    -------
    dict of str to (200, 2) array
        For each case, the fixes' errors east and north, in metres.
    """
    east = np.sin(BEARINGS) * np.cos(ELEVATIONS)
    north = np.cos(BEARINGS) * np.cos(ELEVATIONS)
    up = np.sin(ELEVATIONS)
    # A step towards a satellite shortens its range, and the clock's error lengthens them all.
    jacobian = np.column_stack([-east, -north, -up, np.ones(len(BEARINGS))])
    noise = np.random.default_rng(0).normal(0, RANGE_NOISE, (len(BEARINGS), FIXES))
    with_detour = noise.copy()
    with_detour[REFLECTED] += DETOUR
    spoofed = noise + (jacobian @ FALSE_PLACE)[:, None]

    def solve(rows: Floats, range_errors: Floats) -> Samples:
        errors, *_ = np.linalg.lstsq(rows, range_errors)
        return errors[:2].T

    return {
        "open sky": solve(jacobian, noise),
        "lost satellites": solve(jacobian[IN_A_STREET], noise[IN_A_STREET]),
        "multipath": solve(jacobian, with_detour),
        "spoofing": solve(jacobian, spoofed),
    }


@dataclass(frozen=True, eq=False)
class Trial:
    """One attempt to place a simulated photo by its keypoints alone.

    Parameters
    ----------
    view : AerialView
        The photo, and the truth.
    found : Registration
        What `align` made of it.
    right : int
        How many of its feature matches were right.
    error : float
        Of the photo's centre, in metres, or NaN if it was refused.
    """

    view: AerialView
    found: Registration
    right: int
    error: float


def trial(view: AerialView, ground: Tile, geo_map: GeoMap, orb: Orb = SMALL_ORB) -> Trial:
    """Align a simulated photo with a map, and mark the result against the truth.

    Parameters
    ----------
    view : AerialView
        The photo, and the truth.
    ground : Tile
        What it is a view of.
    geo_map : GeoMap
        With one sheet.
    orb : Orb
        The detector of the photo's features.

    Returns
    -------
    Trial
    """
    (sheet,) = geo_map.sheets
    features = orb(view.photo)
    found = align(features, geo_map.features[0])
    right = 0
    if (pairs := found.matches) is not None:
        true_places = ground.to_degrees(project(view.homography, pairs.source))
        misses = np.linalg.norm(sheet.to_pixels(true_places) - pairs.target, axis=1)
        right = int(np.sum(misses < RIGHT_MISS * pairs.noise))
    error = np.nan
    if found.accepted:
        place = sheet.to_degrees(project(found.homography, (features.size - 1) / 2))
        error = float(np.linalg.norm(metres_from(view.place, place)))
    return Trial(view, found, right, error)


def _three_views(ground: Tile, **settings: Any) -> list[AerialView]:
    """Take the `SHOTS`, with some of their settings changed."""
    return [replace(shot, **settings).of(ground, seed) for seed, shot in enumerate(SHOTS)]


def worsen(
    ground: Tile, geo_map: GeoMap, name: str, values: list[float]
) -> dict[float, list[Trial]]:
    """Align three photos at each value of one of a shot's settings.

    Parameters
    ----------
    ground : Tile
        What the photos show.
    geo_map : GeoMap
        The map of that ground.
    name : str
        A field of `Shot`, such as "haze".
    values : list of float
        Those to try.

    Returns
    -------
    dict of float to list of Trial
    """
    trials = {}
    for value in values:
        views = _three_views(ground, **{name: value})
        trials[value] = [trial(view, ground, geo_map) for view in views]
    return trials


def retune(ground: Tile, geo_map: GeoMap, name: str, values: list[int]) -> dict[float, list[Trial]]:
    """Align three poor photos at each value of a setting of the detector or the map.

    Parameters
    ----------
    ground : Tile
        What the photos show.
    geo_map : GeoMap
        The map of that ground.
    name : str
        A field of `Orb`; or "map side", for a square of so many pixels from the ground's middle.
    values : list of int
        Those to try.

    Returns
    -------
    dict of float to list of Trial
    """
    views = _three_views(ground, scale=0.65, tilt=25, haze=0.4, blur=1)
    trials: dict[float, list[Trial]] = {}
    for value in values:
        if name == "map side":
            side = min(value, *ground.image.shape)
            y, x = (np.array(ground.image.shape) - side) // 2
            smaller_map = GeoMap.of(part(ground, x, y, side, side))
            trials[value] = [trial(view, ground, smaller_map) for view in views]
        else:
            orb = replace(SMALL_ORB, **{name: value})
            trials[value] = [trial(view, ground, geo_map, orb) for view in views]
    return trials


def partners(view: AerialView, ground: Tile, geo_map: GeoMap) -> tuple[float, Floats, Floats]:
    """Compare a photo's features with the map's at the same true places, and with all the others.

    Parameters
    ----------
    view : AerialView
        The photo, at about the map's scale, and the truth.
    ground : Tile
        What it is a view of.
    geo_map : GeoMap
        With one sheet.

    Returns
    -------
    share : float
        Of the photo's features that have a partner: one of the map's, of like place and scale.
    to_partner, to_stranger : (N,) arrays
        For each of those, the least Hamming distance to a partner, and to a feature elsewhere.
    """
    features = SMALL_ORB(view.photo)
    (mapped,) = geo_map.features
    places = ground.to_degrees(project(view.homography, features.points))
    points = geo_map.sheets[0].to_pixels(places)
    to_partner = []
    to_stranger = []
    nearby = KDTree(mapped.points).query_ball_point(points, SAME_CORNER * features.scales)
    for near, scale, descriptor in zip(nearby, features.scales, features.descriptors, strict=True):
        alike = [
            index for index in near if 1 / SAME_SCALE < mapped.scales[index] / scale < SAME_SCALE
        ]
        if alike:
            distances = np.bitwise_count(mapped.descriptors ^ descriptor) @ np.ones(len(descriptor))
            to_partner.append(distances[alike].min())
            to_stranger.append(np.delete(distances, near).min())
    return len(to_partner) / len(features), np.array(to_partner), np.array(to_stranger)


def with_estate(ground: Tile) -> Tile:
    """Build 25 copies of one house in the middle of the bundled map.

    Parameters
    ----------
    ground : Tile
        That map.

    Returns
    -------
    Tile
    """
    house = part(ground, 590, 165, 130, 120)
    return repeated(ground, house, 390, 410, across=5, down=5)


def crossing(count: int) -> list[Shot]:
    """Plan a flight north-east over that estate, on a gentle curve, in another year than the map's.

    Parameters
    ----------
    count : int
        How many photos to take.

    Returns
    -------
    list of Shot
    """
    shots = []
    for along in np.linspace(0, 1, count):
        bulge = np.sin(np.pi * along)
        centre = (250 + 830 * along - 25 * bulge, 1060 - 650 * along - 25 * bulge)
        scale = 1.05 + 0.1 * along
        shots.append(Shot(centre, 38 + 16 * along, scale, tilt=3, size=SIZE, mismatch=1))
    return shots
