"""Finding faces beside OpenCV, with its cascades and with ours, and training a cascade."""

import os
import time
import warnings
from functools import partial

import cv2
import numpy as np

from probvision.course import datasets
from probvision.detection import Cascade, average_precision
from probvision.image import resize, to_grey
from tests.benchmarks.measure import duration, peak_memory, seconds

LARGE = 5e6  # pixels, from which one run on all the cores is enough


def once(job):
    began = time.perf_counter()
    result = job()
    return time.perf_counter() - began, result


def pictures():
    yield "astronaut", to_grey(datasets.photo("astronaut"))
    yield "Solvay", datasets.solvay().image
    tiles = [resize(to_grey(scene), 500, 500) for scene in datasets.scenes()]
    mosaic = np.block([[tiles[(8 * i + j) % 47] for j in range(8)] for i in range(6)])
    mosaic[:480, :1280] = datasets.solvay().image
    yield "Solvay among scenes", mosaic


def rows(name, grey):
    timed = once if grey.size > LARGE else partial(seconds, budget=0.3)
    ours = partial(Cascade.pretrained().detect, grey)
    our_time, our_faces = seconds(ours, budget=0.3)
    memory = peak_memory(ours)
    for kind in ("frontalface_default", "frontalface_alt"):
        path = f"{cv2.data.haarcascades}haarcascade_{kind}.xml"
        peer = partial(cv2.CascadeClassifier(path).detectMultiScale, grey, 1.1)
        runs = []
        for threads in {os.cpu_count()} if grey.size > LARGE else {1, os.cpu_count()}:
            cv2.setNumThreads(threads)
            runs.append(timed(peer))
        peer_time, peer_faces = min(runs, key=lambda run: run[0])
        borrowed_time, _ = timed(partial(Cascade.from_opencv(path).detect, grey))
        yield {
            "Job": f"{name}, {grey.shape[1]}×{grey.shape[0]}",
            "Ours": duration(our_time),
            "Peer": f"{duration(peer_time)} {kind}",
            "Ratio": f"{peer_time / our_time:.1f}×",
            "Our scan of its cascade": f"{peer_time / borrowed_time:.1f}×",
            "Our memory": memory,
            "Detections, ours and peer's": f"{len(our_faces)}, {len(peer_faces)}",
        }


def scan():
    """The astronaut is one face, and the Solvay photo has 29."""
    for name, grey in pictures():
        yield from rows(name, grey)


def training():
    """`Cascade.fit` has no peer: OpenCV's Python package cannot train a cascade."""
    frames = datasets.pedestrians()
    for zoom in (1, 8):
        images = [resize(to_grey(frame.image), 512 * zoom, 384 * zoom) for frame in frames[:9]]
        boxes = [zoom * frame.boxes for frame in frames[:9]]
        with warnings.catch_warnings(action="ignore"):  # So few pictures may end training early.
            took, cascade = once(partial(Cascade.fit, images[:6], boxes[:6]))
        found = [cascade.detect(image, least_score=0) for image in images[6:]]
        yield {
            "Job": f"Cascade.fit, 6 pictures of {512 * zoom}×{384 * zoom}",
            "Ours": duration(took),
            "Average precision on 3 more": f"{average_precision(found, boxes[6:]):.1%}",
        }
