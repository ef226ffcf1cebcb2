"""The active shape model on unseen LFPW faces, and cross-validated on the IMM hands."""

import time
from functools import partial

import numpy as np

from probvision.command.training.public_sets import lfpw
from probvision.course.datasets.landmark_sets import FACE_OUTLINES
from probvision.geometry import Pose, similarity
from probvision.shape import ActiveShapeModel, Profiles
from tests import public_sets

TRAIN, TEST = slice(400), slice(410, None)  # the gap keeps a person from being on both sides
CLASSIC = {"experts": partial(Profiles.fit, outlines=FACE_OUTLINES)}


def errors(found, truth):
    return np.linalg.norm(np.array(found) - truth, axis=-1).mean(axis=-1)


def faces(data):
    images, shapes = lfpw(data)
    truth = shapes[TEST]
    eyes = np.linalg.norm(truth[:, 36] - truth[:, 45], axis=1)
    for name, options in {"Profiles": CLASSIC, "Patches": {}}.items():
        began = time.perf_counter()
        model = ActiveShapeModel.fit(images[TRAIN], shapes[TRAIN], **options)
        trained = time.perf_counter()
        starts = [model.start([*shape.min(axis=0), *np.ptp(shape, axis=0)]) for shape in truth]
        found = list(map(model.search, images[TEST], starts, strict=True))
        after = 100 * errors(found, truth) / eyes
        yield {
            f"{len(truth)} LFPW faces": name,
            "Start": f"{np.mean(100 * errors(starts, truth) / eyes):.1f}%",
            "Mean error": f"{after.mean():.2f}%",
            "Median": f"{np.median(after):.2f}%",
            "Training": f"{trained - began:.1f} s",
            "A search": f"{(time.perf_counter() - trained) / len(truth) * 1000:.0f} ms",
        }


def rough_start(model, truth, rng):
    """The mean shape, up to 10% of the hand's size off along each axis and up to 10° turned."""
    pose, angle = similarity(model.shapes.mean, truth), np.radians(rng.uniform(-10, 10))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    shift = np.ptp(truth, axis=0).max() * rng.uniform(-0.1, 0.1, 2)
    return Pose(turn @ pose.matrix, pose.shift + shift)(model.shapes.mean)


def hands(data):
    images, shapes = public_sets.imm_hands(data)
    rng, index = np.random.default_rng(0), np.arange(len(shapes))
    for name, folds in {"5 folds": index % 5, "Each person held out": index // 10}.items():
        shares = []
        for fold in np.unique(folds):
            known = index[folds != fold]
            model = ActiveShapeModel.fit([images[i] for i in known], shapes[known])
            for i in np.repeat(index[folds == fold], 3):
                found = model.search(images[i], rough_start(model, shapes[i], rng))
                shares.append(100 * errors(found, shapes[i]) / np.ptp(shapes[i], axis=0).max())
        yield {
            "40 hands, 3 starts each": name,
            "Under 1%": f"{np.mean(np.less(shares, 1)):.0%}",
            "Median error": f"{np.median(shares):.2f}%",
            "Worst": f"{max(shares):.2f}%",
        }


def evaluate(data):
    yield from faces(data)
    yield from hands(data)
