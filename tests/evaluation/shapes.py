"""The active shape model on unseen LFPW faces, and cross-validated on the IMM hands."""

import os
import time
from collections import defaultdict
from functools import partial

import numpy as np
lazy import dlib

from probvision.command.training import landmark_training
from probvision.command.training.public_sets import backgrounds, lfpw
from probvision.course.datasets.landmark_sets import FACE_OUTLINES
from probvision.detection import Cascade
from probvision.geometry import Pose, similarity
from probvision.image import resize, to_grey
from probvision.shape import ActiveShapeModel, Profiles
from tests import public_sets

TRAIN, TEST = slice(400), slice(410, None)  # the gap keeps a person from being on both sides
CLASSIC = {"experts": partial(Profiles.fit, outlines=FACE_OUTLINES)}


def errors(found, truth):
    return np.linalg.norm(np.array(found) - truth, axis=-1).mean(axis=-1)


def search_from_box(model):
    return lambda image, box: model.search(image, model.start(box))


def our_search(images, shapes, **options):
    return search_from_box(ActiveShapeModel.fit(images, shapes, **options))


def dlib_search(images, shapes):
    """Train dlib's shape predictor, with its own settings, from the box round each shape."""

    def rectangle(box):
        x, y, width, height = box
        return dlib.rectangle(round(x), round(y), round(x + width), round(y + height))

    def annotated(shape):
        points = [dlib.point(round(x), round(y)) for x, y in shape]
        return [dlib.full_object_detection(rectangle(box_round(shape)), points)]

    def search(image, box):
        return [(point.x, point.y) for point in predictor(image, rectangle(box)).parts()]

    options = dlib.shape_predictor_training_options()
    options.num_threads = os.cpu_count()
    predictor = dlib.train_shape_predictor(list(images), list(map(annotated, shapes)), options)
    return search


TRAINERS = {"Profiles": partial(our_search, **CLASSIC), "Patches": our_search, "dlib": dlib_search}


def faces(data):
    images, shapes = lfpw(data)
    truth = shapes[TEST]
    eyes = np.linalg.norm(truth[:, 36] - truth[:, 45], axis=1)
    boxes = [box_round(shape) for shape in truth]
    for name, train in TRAINERS.items():
        began = time.perf_counter()
        search = train(images[TRAIN], shapes[TRAIN])
        trained = time.perf_counter()
        found = list(map(search, images[TEST], boxes, strict=True))
        searched = time.perf_counter()
        after = 100 * errors(found, truth) / eyes
        yield {
            f"{len(truth)} LFPW faces": name,
            "Mean error": f"{after.mean():.2f}%",
            "Median": f"{np.median(after):.2f}%",
            "Training": f"{trained - began:.1f} s",
            "A search": f"{(searched - trained) / len(truth) * 1000:.1f} ms",
        }


def loose_box(box, rng):
    """A box from 0.9 to 1.45 times the size, with its centre up to 15% off along each axis."""
    size = box[2:] * rng.uniform(0.9, 1.45) * rng.uniform(0.9, 1.1, 2)
    centre = box[:2] + box[2:] * rng.uniform(0.35, 0.65, 2)
    return np.concatenate([centre - size / 2, size])


def resized(image, shape, factor):
    height, width = image.shape[:2]
    size = np.rint(factor * np.array([width, height])).astype(int)
    return resize(image, *size), (shape + 0.5) * size / (width, height) - 0.5


def box_round(shape):
    return np.concatenate([shape.min(axis=0), np.ptp(shape, axis=0)])


def trials(images, shapes, rng):
    """Yield each kind of start, with a picture, its landmarks and a box."""
    for i, (image, shape) in enumerate(zip(images, shapes, strict=True)):
        box = box_round(shape)
        yield "True box", image, shape, box
        yield "Loose box", image, shape, loose_box(box, rng)
        detected = Cascade.pretrained().detect(image, widths=(box[2] / 2, 2 * box[2])).boxes
        for other in detected:
            if (abs(other[:2] + other[2:] / 2 - shape.mean(axis=0)) < box[2:] / 2).all():
                yield "Detected box", image, shape, other
                break
        small, moved = resized(to_grey(image), shape, 45 / box[2])
        yield "Grey, face 45 px wide", small, moved, box_round(moved)
        if i % 10 == 0:
            large, moved = resized(image, shape, 3500 / len(image))
            yield "12 megapixels", large, moved, box_round(moved)
        shift = box[2:] * rng.uniform(0.4, 0.6, 2) * rng.choice([-1, 1], 2)
        yield "Box half its size off", image, shape, box + np.append(shift, [0, 0])


def found_in_backgrounds(model, pictures, rng):
    """The share of searches from random square boxes that claim to have found the object."""
    found = []
    for picture in pictures:
        side = min(picture.shape) * rng.uniform(0.25, 0.7)
        corner = rng.uniform(0, np.array(picture.shape[::-1]) - side)
        found.append(model.match(picture, model.start([*corner, side, side])).found)
    return f"{sum(found)} of {len(found)}"


def pretrained(data):
    images, shapes = (part[landmark_training.TEST] for part in lfpw(data))
    model, rng = ActiveShapeModel.pretrained(), np.random.default_rng(0)
    results = defaultdict(list)
    for name, image, shape, box in trials(images, shapes, rng):
        match = model.match(image, model.start(box))
        error = 100 * errors(match.shape, shape) / np.linalg.norm(shape[36] - shape[45])
        results[name].append((error, match.found))
    for name, rows in results.items():
        error, found = np.transpose(rows)
        yield {
            "Pretrained, unseen faces": name,
            "Faces": len(rows),
            "Mean error": f"{error.mean():.2f}%",
            "Median": f"{np.median(error):.2f}%",
            "Right fits refused": f"{np.sum(found[error < 8] == 0)} of {np.sum(error < 8)}",
            "Failed fits accepted": f"{np.sum(found[error > 15] == 1)} of {np.sum(error > 15)}",
        }
    found = found_in_backgrounds(model, backgrounds(data)[1::5], rng)
    yield {"Pictures of nobody": "Pretrained", "Found": found}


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
        shares, accepted = [], []
        for fold in np.unique(folds):
            known = index[folds != fold]
            model = ActiveShapeModel.fit([images[i] for i in known], shapes[known])
            for i in np.repeat(index[folds == fold], 3):
                match = model.match(images[i], rough_start(model, shapes[i], rng))
                found = match.shape
                accepted.append(match.found)
                shares.append(100 * errors(found, shapes[i]) / np.ptp(shapes[i], axis=0).max())
        yield {
            "40 hands, 3 starts each": name,
            "Under 1%": f"{np.mean(np.less(shares, 1)):.0%}",
            "Median error": f"{np.median(shares):.2f}%",
            "Worst": f"{max(shares):.2f}%",
            "Found": f"{np.mean(accepted):.0%}",
        }


def evaluate(data):
    yield from pretrained(data)
    yield from faces(data)
    yield from hands(data)
