"""Training the face detector that comes with the course, from the public sets."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from probvision._support.arrays import Image
from probvision.command.training import face_network, public_sets
from probvision.course import datasets
from probvision.detection import Cascade, Recipe, Stages, jittered, train_stages
from probvision.detection.cascade import PRETRAINED
from probvision.image import to_grey

SIZE = (24, 24)
SIZES = (3, 5, 8, 12, 16, 24, 32, 40, 50, 60, 80, 100, 120, 140, 160)
RECIPE = Recipe(SIZES, recall=0.986, negatives=16_000, features=7000, passes=5)
STRICT_STAGES = 6  # The rest only ask for a positive score, and leave doubts to the network.
LEAST_SCORE = 1.5
CREDIT = (
    "Faces of Viola and Jones; LFPW (Belhumeur et al.; points by Sagonas et al.); ORL (AT&T "
    "Laboratories Cambridge); FDDB (Jain and Learned-Miller); backgrounds from face.urtho.net, "
    "PyVision, Pratheepan, the Face Research Lab London Set and Howard1181's drone photos"
)
ORL_STRIDE = 3  # ORL has ten pictures of each person, so only every third is used

# How much the faces are degraded. The first two are standard deviations, and the last is a mean.
SIDE_LIGHT = 0.12  # the share of its brightness that one edge gains and the other loses
LOG_GAMMA = 0.25  # the logarithm of the power to which the levels are raised
GRAIN = 0.04  # the noise, as a share of the window's own standard deviation


def train_faces(data: Path, out: Path | None = None) -> Path:
    """Train the model that `Cascade.pretrained` returns, and save it.

    Each stage is saved beside it, and a run that was stopped goes on from the last one. The
    network comes after the stages, and starts afresh each time.

    Parameters
    ----------
    data : Path
        The folder of public sets, laid out as docs/public-sets.md says.
    out : Path, optional
        Where to save it. By default, over the shipped model.

    Returns
    -------
    Path
        The file that was written.
    """
    out = out or PRETRAINED
    material = face_network.read_material(data)  # first, so that a missing set costs no time
    unfinished = out.with_name(f"{out.stem}.unfinished.npz")
    stages = Cascade.load(unfinished).stages if unfinished.exists() else None
    finished = 0 if stages is None else len(stages)
    backgrounds = public_sets.backgrounds(data) + [to_grey(scene) for scene in datasets.scenes()]
    run = train_stages(face_windows(data), backgrounds, RECIPE, start=stages)
    with tqdm(run, total=len(SIZES), initial=finished, unit="stage") as bar:
        for now in bar:
            Cascade(now.stages, trained_on=CREDIT).save(unfinished)
            rates = {"recall": f"{now.recall:.3f}", "alarms": f"{now.alarm_rate:.1e}"}
            bar.set_postfix(rates, negatives=len(now.negatives))

    lenient = _lenient(Cascade.load(unfinished).stages)
    steps = face_network.train_network(lenient, material)
    total = face_network.ROUNDS * face_network.STEPS
    (network,) = deque(tqdm(steps, total=total, unit="step"), maxlen=1)
    Cascade(lenient, LEAST_SCORE, CREDIT, network=network).save(out)
    unfinished.unlink()
    return out


def _lenient(stages: Stages) -> Stages:
    """Lower the late stages' thresholds, so that they lose hardly any faces."""
    stage_thresholds = stages.stage_thresholds.copy()
    stage_thresholds[STRICT_STAGES:] = 0
    return replace(stages, stage_thresholds=stage_thresholds)


def face_windows(data: Path) -> Image:
    """Return jittered faces from three sources, shuffled with each picture's copies together.

    Parameters
    ----------
    data : Path
        The folder of public sets.

    Returns
    -------
    (I, 24, 24) uint8 array
    """
    rng = np.random.default_rng(0)
    lfpw_images, lfpw_shapes = public_sets.lfpw(data)
    images = [*lfpw_images, *datasets.faces().images[::ORL_STRIDE]]
    shapes = [*lfpw_shapes, *datasets.face_landmarks()[::ORL_STRIDE]]
    framed = list(map(datasets.face_picture, images, shapes, strict=True))
    crops = public_sets.face_crops(data)
    # The framed faces are fewer and exactly upright, so they get more copies and more turning.
    crop_copies = jittered(crops, SIZE, copies=5, turn=4, rng=rng)
    framed_copies = jittered(framed, SIZE, copies=12, turn=7, rng=rng)
    groups = np.split(crop_copies, len(crops)) + np.split(framed_copies, len(framed))
    windows = np.concatenate([groups[i] for i in rng.permutation(len(groups))])
    return _degraded(windows, rng)


def _degraded(windows: Image, rng: np.random.Generator) -> Image:
    """Change each window's tones, light it from one side and add grain, as old prints do."""
    each_window = (len(windows), 1, 1)
    lighting = 1 + rng.normal(0, SIDE_LIGHT, each_window) * np.linspace(-1, 1, SIZE[0])
    gammas = np.exp(rng.normal(0, LOG_GAMMA, each_window))
    levels = 255 * (windows / 255) ** gammas * lighting
    grain = rng.exponential(GRAIN, each_window) * levels.std(axis=(1, 2), keepdims=True)
    noisy = levels + grain * rng.standard_normal(windows.shape)
    return noisy.clip(0, 255).astype(np.uint8)
