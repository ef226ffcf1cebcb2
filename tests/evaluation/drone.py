"""Localisation: real drone photos of a town, on its satellite map and on maps that lack them."""

import time
from dataclasses import replace

import cv2
import numpy as np

from probvision.course.datasets import places
from probvision.geometry.homography import project
from probvision.image import resize, shrink, to_grey
from probvision.io import read_image
from probvision.localisation import GeoMap, Tile, locate, locate_flight, metres_from, read_tags
from tests import public_sets

RIGHT = 40  # metres from the GPS position
FULL_SIZE = (4000, 2250)  # the camera's own, to which the photos are enlarged for timing
PEER_SIDES = (800, 2048)  # of a photo and of the map, which gives them about the same scale


def opencv(detector, norm, sheet):
    """Keypoints, a ratio test, RANSAC and a rule of ten inliers."""
    small = Tile(shrink(sheet.image, PEER_SIDES[1]), sheet.bounds, sheet.mercator)
    points, descriptors = detector.detectAndCompute(small.image.copy(), None)

    def place(photo, _):
        photo = to_grey(shrink(photo, PEER_SIDES[0]))
        own, queries = detector.detectAndCompute(photo, None)
        nearest = cv2.BFMatcher(norm).knnMatch(queries, descriptors, 2)
        good = [first for first, second in nearest if first.distance < 0.8 * second.distance]
        if len(good) < 10:
            return None
        source = np.float32([own[match.queryIdx].pt for match in good])
        target = np.float32([points[match.trainIdx].pt for match in good])
        homography, inliers = cv2.findHomography(source, target, cv2.RANSAC, 5, maxIters=20_000)
        if homography is None or inliers.sum() < 10:
            return None
        return small.to_degrees(project(homography, (np.array(photo.shape[::-1]) - 1) / 2))

    return place


def ours(geo_map, hints=lambda tags: {}):
    def place(photo, tags):
        fix = locate(photo, geo_map, **hints(tags))
        return fix.place if fix else None

    return place


def tagged(tags):
    return {"height": tags.height, "heading": tags.heading, "focal_length": tags.focal_length}


def mistagged(tags):
    return tagged(replace(tags, height=tags.height / 2, heading=tags.heading + 50))


def row(name, found, gps, seconds):
    pairs = zip(found, gps, strict=True)
    gaps = np.array([np.hypot(*metres_from(b, a)) for a, b in pairs if a is not None])
    return {
        f"{len(gps)} real photos": name,
        f"Within {RIGHT} m": np.sum(gaps <= RIGHT),
        "Beyond": np.sum(gaps > RIGHT),
        "Refused": len(gps) - len(gaps),
        "Seconds, median": np.median(seconds),
    }


def evaluate(data):
    files, gps, tiles = public_sets.drone(data)
    geo_map = GeoMap.of(tiles)
    (sheet,) = geo_map.sheets
    photos = [resize(read_image(file), *FULL_SIZE) for file in files]
    tags = [read_tags(file) for file in files]
    mirrored = GeoMap.of(Tile(sheet.colour[:, ::-1], sheet.bounds, sheet.mercator))
    methods = {
        "Ours, no tags": ours(geo_map),
        "Ours, with tags": ours(geo_map, tagged),
        "Ours, with wrong tags": ours(geo_map, mistagged),
        "OpenCV's SIFT": opencv(cv2.SIFT_create(20_000), cv2.NORM_L2, sheet),
        "OpenCV's ORB": opencv(cv2.ORB_create(20_000), cv2.NORM_HAMMING, sheet),
        "Ours, on the mirrored map": ours(mirrored, tagged),
        "Ours, on WildNav": ours(GeoMap.of(public_sets.wildnav(data)), tagged),
        "Ours, on Las Vegas": ours(GeoMap.of(places.las_vegas()), tagged),
    }
    for name, method in methods.items():
        found, seconds = [], []
        for photo, known in zip(photos, tags, strict=True):
            start = time.perf_counter()
            found.append(method(photo, known))
            seconds.append(time.perf_counter() - start)
        yield row(name, found, gps, seconds)

    start = time.perf_counter()
    found = [fix.place if fix else None for fix in locate_flight(photos, geo_map, tags)]
    yield row("Ours, as a flight", found, gps, (time.perf_counter() - start) / len(photos))
