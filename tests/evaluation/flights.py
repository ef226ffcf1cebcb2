"""Localisation: simulated level photos of two real maps, and photos of other places."""

import cv2
import numpy as np

from probvision.command.training.public_sets import backgrounds
from probvision.course.datasets import places
from probvision.course.simulated import flights
from probvision.geometry.homography import project
from probvision.image import shrink
from probvision.localisation import GeoMap, Orb, locate, metres_from
from tests import public_sets

VIEWS = 200  # of each map
STRANGERS = 20  # of each kind: a refusal takes far longer than a fix
SIZE = (640, 480)
WRONG = 5  # metres
FIRST_SEED = 10_000  # the uncertainty was calibrated on seeds below this


def opencv(geo_map):
    """OpenCV's ORB with our budgets, a ratio test, RANSAC and a rule of ten inliers."""
    (sheet,), (features,) = geo_map.sheets, geo_map.features
    points, descriptors = cv2.ORB_create(len(features)).detectAndCompute(sheet.image.copy(), None)

    def place(photo):
        own, queries = cv2.ORB_create(Orb().budget).detectAndCompute(photo, None)
        nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(queries, descriptors, 2) if own else []
        good = [first for first, second in nearest if first.distance < 0.8 * second.distance]
        if len(good) < 10:
            return None
        source = np.float32([own[match.queryIdx].pt for match in good])
        target = np.float32([points[match.trainIdx].pt for match in good])
        homography, inliers = cv2.findHomography(source, target, cv2.RANSAC, 3)
        if homography is None or inliers.sum() < 10:
            return None
        return sheet.to_degrees(project(homography, (np.array(photo.shape[::-1]) - 1) / 2))

    return place


def views(ground, count, first_seed=FIRST_SEED):
    for seed in range(first_seed, first_seed + count):
        rng = np.random.default_rng(seed)
        yield flights.random_shot(ground, rng, SIZE).of(ground, rng)


def accuracy(name, geo_map, ground):
    peer, ours, theirs, covered = opencv(geo_map), [], [], []
    for view in views(ground, VIEWS):
        if fix := locate(view.photo, geo_map):
            ours.append(np.hypot(*fix.offset(view.place)))
            covered.append(fix.covers(view.place))
        if (place := peer(view.photo)) is not None:
            theirs.append(np.hypot(*metres_from(view.place, place)))
    for method, errors, share in [("Ours", ours, np.mean(covered)), ("OpenCV", theirs, "")]:
        yield {
            "Map": name,
            "Method": method,
            f"Fixed, of {VIEWS}": len(errors) / VIEWS,
            "Median error (m)": np.median(errors),
            f"Over {WRONG} m out": np.sum(np.array(errors) > WRONG),
            "In the 95% region": share,
        }


def elsewhere(name, photos, geo_map):
    peer = opencv(geo_map)
    fixed = [(bool(locate(photo, geo_map)), peer(photo) is not None) for photo in photos]
    ours, theirs = np.sum(fixed, axis=0)
    return {"Other places": name, "Photos": len(fixed), "Our fixes": ours, "OpenCV's": theirs}


def repeating(ground):
    """Photos of a plot that is repeated every 60 to 100 pixels, where any fix is a guess."""
    fixes = []
    for period in (60, 80, 100):
        plot = flights.part(ground, 640, 500, period, period)
        orchard = flights.repeated(ground, plot, 0, 0, 1300 // period, 1300 // period)
        geo_map = GeoMap.of(orchard)
        peer = opencv(geo_map)
        for seed in range(8):
            rng = np.random.default_rng(seed)
            shot = flights.Shot(tuple(rng.uniform(400, 800, 2)), rng.uniform(0, 360))
            photo = shot.of(orchard, rng).photo
            fixes.append((bool(locate(photo, geo_map)), peer(photo) is not None))
    ours, theirs = np.sum(fixes, axis=0)
    name = "Ground that repeats"
    return {"Other places": name, "Photos": len(fixes), "Our fixes": ours, "OpenCV's": theirs}


def halves(tile):
    width, height = tile.size.astype(int)
    return [flights.part(tile, x, 0, width // 2, height) for x in (0, width // 2)]


def evaluate(data):
    vegas, wildnav = places.las_vegas(), GeoMap.of(public_sets.wildnav(data))
    # WildNav's photos are taken from the joined tiles, so that many of them cross a seam.
    maps = {"Las Vegas": (GeoMap.of(vegas), vegas), "WildNav": (wildnav, wildnav.sheets[0])}
    for name, (geo_map, ground) in maps.items():
        yield from accuracy(name, geo_map, ground)
    for name, other in zip(maps, reversed(maps), strict=True):
        ground = maps[name][1]
        photos = (view.photo for view in views(ground, STRANGERS))
        yield elsewhere(f"{name} on {other}", photos, maps[other][0])
        west, east = halves(ground)
        photos = (view.photo for view in views(west, STRANGERS))
        yield elsewhere(f"{name}, west on east", photos, GeoMap.of(east))
    scenes = [shrink(image, SIZE[0]) for image in backgrounds(data)[:STRANGERS]]
    yield elsewhere("Backgrounds on Las Vegas", scenes, maps["Las Vegas"][0])
    yield repeating(vegas)
