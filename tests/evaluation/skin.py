"""Skin: the shipped model's recipe, trained without a third of each set and tested on it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import logit
from skimage.color import rgb2lab
from sklearn.mixture import GaussianMixture

from probvision.command.training import skin_sets
from probvision.command.training.skin_training import SkinSets, fit_skin
from probvision.course import datasets
from probvision.skin import SkinModel, expose

HELD_OUT = 2  # of each three photos; not trained on, but it guided the prior and the last stages
LIGHTNESS = [0, 35, 50, 65, 80, 101]  # CIE L*
BANDS = [f"{low}–{min(high, 100)}" for low, high in pairwise(LIGHTNESS)]
END_GROUP = 3  # how many of the held-out portraits are the darkest, and the palest
WOOD_AND_SAND = [11, 14, 29, 32, 41, 53]  # held-out scenes with skin-coloured areas


def held_out(items):
    return items[HELD_OUT::3]


def kept(items):
    return [item for index, item in enumerate(items) if index % 3 != HELD_OUT]


def fit_peer(people):
    pixels = np.vstack([photo.image.reshape(-1, 3) for photo in people])
    is_skin = np.concatenate([photo.skin.ravel() for photo in people])
    rng = np.random.default_rng(0)
    skin, other = (
        GaussianMixture(16, random_state=0).fit(rng.choice(pixels[rows], 60_000).astype(float))
        for rows in (is_skin, ~is_skin)
    )

    def segment(photo):
        x = photo.reshape(-1, 3).astype(float)
        log_odds = skin.score_samples(x) - other.score_samples(x) + logit(is_skin.mean())
        return log_odds.reshape(photo.shape[:2]) > 0

    return segment


def fit_recipe(sets):
    parts = {name: kept(getattr(sets, name)) for name in ["people", "portraits", "scenes"]}
    return fit_skin(replace(sets, **parts))


def lightness(image, mask):
    return rgb2lab(image[mask].mean(axis=0) / 255)[0]


def pooled_f1(segment, people, stops):
    found = np.concatenate([segment(expose(photo.image, stops)).ravel() for photo in people])
    truth = np.concatenate([photo.skin.ravel() for photo in people])
    return 2 * np.sum(found & truth) / (found.sum() + truth.sum())


def recall(segment, faces, stops):
    return np.mean([segment(expose(image, stops))[mask].mean() for image, mask in faces])


def scores(segment, sets, cheeks):
    faces = [(portrait.image, mask) for portrait, mask in zip(sets.portraits, cheeks, strict=True)]
    faces = sorted(held_out(faces), key=lambda face: lightness(*face))
    scenes = [sets.scenes[index] for index in WOOD_AND_SAND]
    scenes += [skin_sets.without_skin(datasets.photo(name)) for name in ["cat", "coffee"]]
    return {
        "F1": pooled_f1(segment, held_out(sets.people), 0),
        "F1, dim": pooled_f1(segment, held_out(sets.people), -2),
        "Darkest": recall(segment, faces[:END_GROUP], 0),
        "Darkest, dim": recall(segment, faces[:END_GROUP], -2),
        "Palest": recall(segment, faces[-END_GROUP:], 0),
        "Palest, dim": recall(segment, faces[-END_GROUP:], -2),
        "Wood and sand": np.mean([segment(scene.image)[scene.known].mean() for scene in scenes]),
    }


def evaluate(data):
    sets = SkinSets.read(data)
    _, cheeks = skin_sets.london(data)
    images, masks, _ = zip(*kept(sets.people), strict=True)
    segmenters = {
        "scikit-learn, 16 RGB components": fit_peer(kept(sets.people)),
        "`SkinModel.fit`": SkinModel.fit(images, masks).segment,
        "The pretrained model's recipe": fit_recipe(sets).segment,
    }
    for name, segment in segmenters.items():
        yield {"Skin": name} | scores(segment, sets, cheeks)
    yield from recall_on_faces(data, SkinModel.pretrained())


def recall_on_faces(data, model):
    faces = [(face.image, face.skin) for face in skin_sets.lfpw(data, half=1)]
    bands = np.digitize([lightness(*face) for face in faces], LIGHTNESS) - 1
    groups = {
        f"L* {band}": [face for face, place in zip(faces, bands, strict=True) if place == index]
        for index, band in enumerate(BANDS)
    }
    yield {"LFPW recall": "Number of faces"} | {band: len(group) for band, group in groups.items()}
    for name, stops in [("Pretrained", 0), ("Two stops darker", -2)]:
        recalls = {band: recall(model.segment, group, stops) for band, group in groups.items()}
        yield {"LFPW recall": name} | recalls
