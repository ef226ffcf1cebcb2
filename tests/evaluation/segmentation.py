"""GrabCut from a box, beside OpenCV's. The settings were tuned on the even-numbered photos."""

import time

import cv2
import numpy as np

from probvision.segmentation import grab_cut
from tests.public_sets import grabcut

MARGIN = 10  # pixels between the mask and its box


def opencv(image, box):
    labels = np.zeros(image.shape[:2], np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(image[..., ::-1].copy(), labels, box, None, None, 5, cv2.GC_INIT_WITH_RECT)
    return np.isin(labels, [cv2.GC_FGD, cv2.GC_PR_FGD])


def box_round(mask):
    points = np.argwhere(mask)[:, ::-1]
    first = np.maximum(points.min(axis=0) - MARGIN, 0)
    last = np.minimum(points.max(axis=0) + 1 + MARGIN, mask.shape[::-1])
    return (*first.tolist(), *(last - first).tolist())


def iou(mask, truth):
    """`truth` is 1 on the object, -1 on the background, and 0 where it is unknown."""
    return (mask & (truth > 0)).sum() / ((mask & (truth < 0)) | (truth > 0)).sum()


def evaluate(data):
    photos = grabcut(data)
    methods = {
        "OpenCV, 5 iterations": lambda image, box, _: opencv(image, box),
        "`grab_cut`": lambda image, box, _: grab_cut(image, box),
        "`grab_cut` with the set's strokes": grab_cut,
    }
    grab_cut(photos[0][0], box_round(photos[0][1] > 0))  # loads the compiled loops
    for name, method in methods.items():
        scores = []
        began = time.process_time()
        for image, truth, strokes in photos:
            scores.append(iou(method(image, box_round(truth > 0), strokes), truth))
        yield {
            "GrabCut": name,
            "IoU, tuning photos": np.mean(scores[::2]),
            "IoU, other photos": np.mean(scores[1::2]),
            "CPU seconds a photo": (time.process_time() - began) / len(photos),
        }
