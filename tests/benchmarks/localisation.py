"""ORB beside scikit-image and OpenCV, whole registrations beside OpenCV, and `locate` alone."""

import os
from functools import partial

import cv2
import numpy as np
from skimage.feature import ORB

from probvision.course import datasets
from probvision.course.simulated import flights
from probvision.geometry import project
from probvision.image import resize, to_grey
from probvision.localisation import GeoMap, Orb, locate, register
from tests.benchmarks.measure import alone, duration, seconds
from tests.evaluation.oxford import opencv_register


def row(job, ours, peer_name, peer, describe):
    """Race the peer at its best thread count. `describe` says how good each result is."""
    times = []
    for threads in {1, os.cpu_count()}:
        cv2.setNumThreads(threads)
        took, theirs = seconds(peer, budget=0.5)
        times.append(took)
    took, result = seconds(ours, budget=0.5)
    return {
        "Job": job,
        "Ours": duration(took),
        "Peer": f"{duration(min(times))} {peer_name}",
        "Ratio": f"{min(times) / took:.1f}×",
        "Our result": describe(result),
        "Peer's result": describe(theirs),
    }


def skimage_orb(picture):
    detector = ORB(n_keypoints=2000)
    detector.detect_and_extract(picture)
    return detector.keypoints


def opencv_orb(picture):
    return cv2.ORB_create(2000).detectAndCompute(picture, None)[0]


def count(features):
    return f"{len(features):,} features"


def registration(job, a, b, truth):
    """A row for two pictures, whose true homography is None if they show different places."""

    def describe(homography):
        if homography is None:
            return "refused"
        if truth is None:
            return "wrongly accepted"
        centre = np.divide(a.shape[::-1], 2)
        return f"{np.linalg.norm(project(homography, centre) - project(truth, centre)):.2f} px"

    return row(job, partial(register, a, b), "OpenCV", partial(opencv_register, a, b), describe)


def speed():
    tiles = [resize(to_grey(scene), 340, 340) for scene in datasets.scenes()[:9]]
    mosaic = np.block([tiles[:3], tiles[3:6], tiles[6:]])[:1000, :1000].copy()
    for name, peer in {"scikit-image": skimage_orb, "OpenCV": opencv_orb}.items():
        job = "2,000 features, 1 megapixel"
        yield row(job, partial(Orb(), mosaic), name, partial(peer, mosaic), count)
    for side in (500, 1000):
        a = resize(mosaic, side, side)
        turn = cv2.getRotationMatrix2D((side / 2, side / 2), 35, 1.25)
        turned = cv2.warpAffine(a, turn, a.shape)
        job = f"Registering {side}×{side} with"
        yield registration(f"{job} a turned view", a, turned, np.vstack([turn, [0, 0, 1]]))
        yield registration(f"{job} another place", a, a[::-1].copy(), None)
    first, second, truth = datasets.graffiti()
    yield registration("Registering two real photos of a wall", first, second, truth)

    for side in (410, 1300):
        ground = flights.part(datasets.las_vegas(), 0, 0, side, side)
        yield alone(f"Preparing a map of {side}×{side}", partial(GeoMap.of, ground))
        geo_map = GeoMap.of(ground)
        for name, mismatch in {"keypoints": 0, "the dense search": 1}.items():
            shot = flights.Shot((205, 205), heading=70, size=(280, 210), mismatch=mismatch)
            job = partial(locate, shot.of(ground).photo, geo_map)
            yield alone(f"Locating a photo on it by {name}", job)
