"""Training the network that checks the face cascade's hits, on the hits that are not faces."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from probvision._support.arrays import Image, Mask
from probvision._support.threads import one_blas_thread
from probvision.command.training import public_sets
from probvision.course import datasets
from probvision.detection import Cascade, Stages, integral_image, jittered, merge
from probvision.detection.network import Network, descend
from probvision.detection.verifying import cut_out
from probvision.geometry import iou
from probvision.image import resize, to_grey

SIDE = 24
ROUNDS = 5  # of mining and then descending
STEPS = 3000  # in a round
BATCH = (48, 80)  # faces and false alarms in a step
COPIES = 8  # jittered windows of each face in a round
TURN = 7  # the jitter's standard deviation, in degrees

MINED_SHARE = 0.25  # of the pictures, in a round
MINING_SCALE_STEP = 1.2
ENLARGED_SHARE = 0.3  # of the visits to a picture
ENLARGEMENTS = (1.3, 4.0)
REDUCTIONS = (0.7, 1.0)
LONGEST_SIDE = 900  # pixels: a larger picture is cropped
FACE_IOU = 0.25  # In a portrait, a hit that overlaps the face less than this is a false alarm.
HARD_SHARE = 0.12  # of a round's false alarms are kept, as the ones that the network likes best
EASY_SHARE = 0.04  # of the others are kept too
REPEATS = 10  # The drone's photos and the studio portraits are few, so each is listed this often.

# How much faces and false alarms alike are degraded.
SIDE_LIGHT = 0.27  # the standard deviation of the brightness that one edge gains, as a share
LOG_GAMMA = 0.35  # that of the logarithm of the power to which the levels are raised
SHARPENING = (-1.0, 1.0)  # the range of the share of fine detail that is added
CONTRASTS = (0.45, 1.5)  # the range of the factor on the contrast
GRAIN = 0.06  # the mean noise, as a share of the window's own standard deviation
HIDDEN_SHARE = 0.25  # of the windows have a square painted over
HIDDEN_REACH = (2, 5)  # the range of half of its side, in pixels


@dataclass(frozen=True)
class Material:
    """The grey pictures from which the network learns.

    Attributes
    ----------
    faces : (I, 32, 32) uint8 array
        Each has a face window in its middle.
    scenes : list of images
        They hold no upright face, whichever way they are mirrored.
    portraits : list of images
        Each holds one face, among hair, clothes and background.
    """

    faces: Image
    scenes: list[Image]
    portraits: list[Image]


def read_material(data: Path) -> Material:
    """Read the sets. Half of the drone's and of the London photos are left for the evaluation.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    Material
    """
    lfpw_images, lfpw_shapes = public_sets.lfpw(data)
    images = [*lfpw_images, *datasets.faces().images[::2]]
    shapes = [*lfpw_shapes, *datasets.face_landmarks()[::2]]
    framed = list(map(datasets.face_picture, images, shapes, strict=True))
    crops = [*public_sets.face_crops(data)]
    crops += [resize(to_grey(crop), SIDE, SIDE) for crop in public_sets.fddb_faces(data)]
    padded = [np.pad(crop, 4, "edge") for crop in crops]
    # The framed faces are fewer, and have real surroundings, so they are listed twice.
    faces = np.array(padded + 2 * framed)

    people, _ = public_sets.pratheepan(data)
    scenes = public_sets.backgrounds(data) + [to_grey(scene) for scene in datasets.scenes()]
    scenes += REPEATS * public_sets.half_of(data, "drone/photos", 1)
    scenes += [np.flipud(to_grey(photo)) for photo in people]
    portraits = [to_grey(image) for image in lfpw_images]
    portraits += REPEATS * public_sets.half_of(data, "london", 1)
    return Material(faces, scenes, portraits)


def train_network(stages: Stages, material: Material) -> Iterator[Network]:
    """Mine the false alarms that still fool the network, learn from all so far, and repeat.

    Parameters
    ----------
    stages : Stages
        Whose hits the network is to judge.
    material : Material
        What it learns from.

    Yields
    ------
    Network
        The network after each step, of which there are `ROUNDS` times `STEPS`.
    """
    rng = np.random.default_rng(0)
    network = Network.random(SIDE, rng=rng)

    def batches() -> Iterator[tuple[Image, Mask]]:
        negatives = np.zeros((0, SIDE, SIDE), np.uint8)
        face_count, negative_count = BATCH
        is_face = np.arange(sum(BATCH)) < face_count
        while True:
            cascade = Cascade(stages, network=network)  # the latest network
            mined = _hard_negatives(cascade, network, material, rng)
            negatives = np.concatenate([negatives, mined])
            faces = jittered(material.faces, (SIDE, SIDE), COPIES, turn=TURN, rng=rng)
            for _ in range(STEPS):
                batch = [rng.choice(faces, face_count), rng.choice(negatives, negative_count)]
                yield _degraded(np.concatenate(batch), rng), is_face

    with one_blas_thread():  # quicker for small products, and the same on any number of cores
        for latest in descend(network, batches(), ROUNDS * STEPS):
            network = latest
            yield network


def _hard_negatives(
    cascade: Cascade, network: Network, material: Material, rng: np.random.Generator
) -> Image:
    """Scan some of the pictures, and keep the false alarms from which there is most to learn."""
    found = []
    for pictures, has_face in [(material.scenes, False), (material.portraits, True)]:
        chosen = rng.permutation(len(pictures))[: round(MINED_SHARE * len(pictures))]
        found += [_false_alarms(cascade, pictures[index], has_face, rng) for index in chosen]
    windows = np.concatenate(found)
    log_odds = network.log_odds(windows)
    is_hard = log_odds >= np.quantile(log_odds, 1 - HARD_SHARE)
    return windows[is_hard | (rng.random(len(windows)) < EASY_SHARE)]


def _false_alarms(cascade: Cascade, grey: Image, has_face: bool, rng: np.random.Generator) -> Image:
    """Cut out the cascade's mistakes in a picture, after changing its size and direction."""
    zoom = rng.uniform(*ENLARGEMENTS if rng.random() < ENLARGED_SHARE else REDUCTIONS)
    if has_face:
        zoom = min(zoom, 2 * LONGEST_SIDE / max(grey.shape))
    else:
        reach = np.minimum(grey.shape, round(LONGEST_SIDE / zoom))
        top, left = rng.integers(grey.shape - reach + 1)
        grey = grey[top : top + reach[0], left : left + reach[1]]
    if rng.random() < 0.5:
        grey = np.fliplr(grey)
    grey = resize(grey, round(zoom * grey.shape[1]), round(zoom * grey.shape[0]))
    hits = cascade.hits(cascade.levels(grey, MINING_SCALE_STEP))
    boxes = hits.boxes
    if has_face and len(hits) > 0:
        face = merge(hits).boxes[0]
        boxes = boxes[iou(boxes, face) < FACE_IOU]
    return cut_out(integral_image(grey), boxes, SIDE)


def _degraded(windows: Image, rng: np.random.Generator) -> Image:
    """Change each window's tones, lighting, sharpness and grain, and hide a part of some."""
    each = (len(windows), 1, 1)
    across = np.linspace(-1, 1, SIDE)
    gammas = np.exp(rng.normal(0, LOG_GAMMA, each))
    lighting = 1 + rng.normal(0, SIDE_LIGHT, each) * across
    levels = 255 * (windows / 255) ** gammas * lighting
    detail = levels - ndimage.uniform_filter(levels, (1, 3, 3))
    levels += rng.uniform(*SHARPENING, each) * detail
    means = levels.mean(axis=(1, 2), keepdims=True)
    levels = means + rng.uniform(*CONTRASTS, each) * (levels - means)

    reach = rng.uniform(*HIDDEN_REACH, each) * (rng.random(each) < HIDDEN_SHARE)
    in_columns = abs(np.arange(SIDE) - rng.uniform(0, SIDE, each)) < reach
    in_rows = abs(np.arange(SIDE)[:, None] - rng.uniform(0, SIDE, each)) < reach
    spreads = levels.std(axis=(1, 2), keepdims=True)
    levels = np.where(in_rows & in_columns, rng.normal(means, spreads), levels)
    levels += rng.exponential(GRAIN, each) * spreads * rng.standard_normal(windows.shape)
    return levels.clip(0, 255).astype(np.uint8)
