"""Training a cascade: each stage learns from the background that fools all the earlier ones."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Mask, Seed, as_count, as_unmasked, row_blocks
from probvision._support.threads import share
from probvision.detection._scan import MOST_THREADS
from probvision.detection.boosting import Voting, boost, gentle
from probvision.detection.features import Features
from probvision.detection.settings import FITTING, SETTINGS
from probvision.detection.stages import Stages
from probvision.geometry import iou
from probvision.image import as_uint8, to_grey
from probvision.image.resampling import pyramid_level, pyramid_scales, sample_points

MOST_CODES = 2_000_000_000  # features × windows, at a byte each
FEWEST_OBJECTS = 2 * SETTINGS.held_out_one_in  # so that two are held out
ROUNDING = 1e-3  # A stage threshold is lowered by this, so that the window that set it passes.
BATCH = 2 * MOST_THREADS  # backgrounds that are mined together


@dataclass(frozen=True)
class Recipe:
    """How to train a cascade.

    Attributes
    ----------
    sizes : sequence of int
        The number of stumps in each stage.
    recall : float
        The share of the held-out objects reaching a stage that it must pass, from 0.5 to 1.
    negatives : int
        How many background windows a stage learns from, if so many can be found.
    features : int
        How many features each stage chooses among, drawn afresh.
    passes : float
        How often a stage may go through the backgrounds in search of its negatives.
    voting : function
        `gentle`, or the paper's `discrete`.
    carry : bool
        Whether scores add up from stage to stage. In the paper they do not.
    leniency : float
        A stage threshold is lowered until this share of the stage's negatives pass, from 0 to 1.
        With few objects to set it by, that keeps the unusual ones for later stages to judge.
    upright : float
        The share of the visits to a background that keep it upright. Turning it gives more kinds
        of window, but fewer of those that a scan will meet.
    """

    sizes: Sequence[int] = (3, 6, 10, 15, 20, 30, 40, 60, 80, 100)
    recall: float = 0.99
    negatives: int = 5000
    features: int = 4000
    passes: float = 8
    voting: Voting = gentle
    carry: bool = True
    leniency: float = 0
    upright: float = 0


@dataclass(frozen=True, eq=False)
class Progress:
    """A cascade in training, just after it has gained a stage.

    Attributes
    ----------
    stages : Stages
        The stages so far. `Cascade(stages)` is a detector.
    negatives : (N, height, width) uint8 array
        The background windows that the last stage learned from.
    recall : float
        The share of the held-out objects that pass every stage.
    alarm_rate : float
        The share of background windows that passed all the stages but the last.
    """

    stages: Stages
    negatives: Image
    recall: float
    alarm_rate: float


def train_stages(
    objects: ArrayLike,
    backgrounds: Sequence[Image],
    recipe: Recipe = Recipe(),
    *,
    start: Stages | None = None,
    rng: Seed = 0,
) -> Iterator[Progress]:
    """Train a cascade: mine the backgrounds for false alarms, boost a stage on them, and repeat.

    Parameters
    ----------
    objects : (I, height, width) array
        Grey windows that show the object: uint8, or floats in [0, 1]. The last sixth is held out
        to set the stage thresholds, so keep the copies of one picture together.
    backgrounds : list of images
        Pictures of any size, without the object.
    recipe : Recipe
        How many stages, and how to train each.
    start : Stages, optional
        The stages of an earlier run, to go on from.
    rng : int or Generator
        The source of randomness. The result does not depend on the number of cores.

    Yields
    ------
    Progress
        The cascade after each stage. It ends early, with a warning, if the backgrounds no longer
        fool it.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> stripes = 0.4 * rng.random((60, 4, 6)) + [0, 0, 0.6, 0.6, 0, 0]
    >>> noise = [rng.random((50, 70))]
    >>> *_, last = train_stages(stripes, noise, Recipe(sizes=[2], negatives=200))
    >>> last.stages.size, last.stages.sizes.tolist(), last.recall
    ((6, 4), [2], 1.0)
    """
    objects = _as_windows(objects, "objects")
    greys = [to_grey(background) for background in backgrounds]
    _, height, width = objects.shape
    stages = Stages.none((width, height), recipe.carry) if start is None else start
    if stages.size != (width, height):
        raise ValueError(f"start has windows of {stages.size}, but the objects are {width, height}")
    no_boxes: list[Floats] = [np.zeros((0, 4))] * len(greys)
    for progress in grow_stages(objects, greys, no_boxes, recipe, stages, rng):
        stages = progress.stages
        yield progress
    if reason := why_stopped(stages, recipe):
        warnings.warn(reason, stacklevel=2)


def grow_stages(
    objects: Image,
    greys: list[Image],
    avoided: list[Floats],
    recipe: Recipe,
    stages: Stages,
    rng: Seed,
) -> Iterator[Progress]:
    """Run the loop of `train_stages`, on backgrounds that may also show the object.

    Parameters
    ----------
    objects : (I, height, width) uint8 array
        As for `train_stages`.
    greys : list of (H, W) uint8 arrays
        The backgrounds.
    avoided : list of (N, 4) arrays
        For each, the windows that frame an object. No negative is taken from near one.
    recipe, rng
        As for `train_stages`.
    stages : Stages
        Those to go on from.

    Yields
    ------
    Progress
    """
    objects = _usable_objects(objects)
    _check(objects, greys, recipe)
    backgrounds = list(map(_Background, greys, avoided, strict=True))
    count, height, width = objects.shape
    held_out_count = math.ceil(count / SETTINGS.held_out_one_in)
    objects, held_out = np.split(objects, [count - held_out_count])

    negatives = np.zeros((0, height, width), np.uint8)
    seed = rng if isinstance(rng, Integral) else np.random.default_rng(rng).integers(2**63)
    for stumps in recipe.sizes[len(stages) :]:
        # Each stage has its own stream, so a resumed run does not repeat an earlier one's draws.
        stage_rng = np.random.default_rng([int(seed), len(stages)])
        negatives, alarm_rate = _hard_negatives(stages, negatives, backgrounds, recipe, stage_rng)
        if len(negatives) < SETTINGS.fewest_negatives * recipe.negatives:
            return
        stages = next_stage(stages, stumps, objects, negatives, held_out, recipe, stage_rng)
        recall = len(_passing(stages, held_out)) / len(held_out)
        yield Progress(stages, negatives, recall, alarm_rate)


def why_stopped(stages: Stages, recipe: Recipe) -> str:
    """Explain why training gave fewer stages than were asked for.

    Parameters
    ----------
    stages : Stages
        The result of training.
    recipe : Recipe
        What it followed.

    Returns
    -------
    str
        "" if it gave them all.
    """
    if len(stages) >= len(recipe.sizes):
        return ""
    needed = math.ceil(SETTINGS.fewest_negatives * recipe.negatives)
    return (
        f"Training stopped after {len(stages)} of {len(recipe.sizes)} stages: fewer than {needed} "
        "background windows still fool the cascade. For more stages, add pictures without the "
        "object."
    )


def next_stage(
    stages: Stages,
    count: int,
    objects: Image,
    negatives: Image,
    held_out: Image,
    recipe: Recipe,
    rng: np.random.Generator,
) -> Stages:
    """Boost `count` stumps, then set the stage threshold so that enough held-out objects pass.

    Parameters
    ----------
    stages : Stages
        The cascade so far.
    count : int
        The number of stumps in the new stage.
    objects, negatives, held_out : (N, height, width) uint8 arrays
        The objects to learn from, background that passes `stages`, and more objects.
    recipe : Recipe
        Gives the number of features, the voting and the recall.
    rng : Generator
        The source of randomness.

    Returns
    -------
    Stages
        The cascade, with one more stage.
    """
    positives = _passing(stages, objects)
    windows = np.concatenate([positives, negatives])
    is_object = np.arange(len(windows)) < len(positives)
    scores = stages.judge(windows)[1] if stages.carry else np.zeros(len(windows))

    features = Features.sample(*stages.size, recipe.features, rng)
    if not stages.centred:  # boosting centres its windows, which only balanced features ignore
        features = features[features.imbalances == 0]
    rounds = list(islice(boost(features, windows, is_object, scores, recipe.voting, rng), count))

    trial = stages.then(rounds, stage_threshold=0)  # the scores do not depend on this threshold
    _, held_out_scores = trial.judge(_passing(stages, held_out))
    lowest_to_pass = np.quantile(held_out_scores, 1 - recipe.recall, method="lower")
    if recipe.leniency > 0:
        _, negative_scores = trial.judge(negatives)
        lowest_to_pass = min(lowest_to_pass, np.quantile(negative_scores, 1 - recipe.leniency))
    return stages.then(rounds, stage_threshold=float(lowest_to_pass - ROUNDING))


def _passing(stages: Stages, windows: Image) -> Image:
    """Return the windows that pass every stage."""
    passed, _ = stages.judge(windows)
    return windows[passed == len(stages)]


class _Background(NamedTuple):
    """A picture to mine."""

    grey: Image
    avoided: Floats  # the (N, 4) windows that frame an object


class _Alarms(NamedTuple):
    """What mining found in one background."""

    windows: Image  # a sample of those that passed every stage
    passed: int
    tried: int


def _hard_negatives(
    stages: Stages,
    old: Image,
    backgrounds: list[_Background],
    recipe: Recipe,
    rng: np.random.Generator,
) -> tuple[Image, float]:
    """Keep the old negatives that still pass, add new ones, and measure how rare those are."""
    sources = min(len(backgrounds), SETTINGS.fewest_sources)
    sources = max(sources, len(backgrounds) // SETTINGS.sources_one_in)
    most_from_each = recipe.negatives // sources + 1
    most_scans = round(recipe.passes * len(backgrounds))

    found = [_passing(stages, old)]
    total = len(found[0])
    passed = tried = 0
    for alarms in islice(
        _mine(stages, backgrounds, most_from_each, recipe.upright, rng), most_scans
    ):
        found.append(alarms.windows)
        total += len(alarms.windows)
        passed += alarms.passed
        tried += alarms.tried
        if total >= recipe.negatives:
            break
    return np.concatenate(found)[: recipe.negatives], passed / max(tried, 1)


def _mine(
    stages: Stages,
    backgrounds: list[_Background],
    most: int,
    upright: float,
    rng: np.random.Generator,
) -> Iterator[_Alarms]:
    """Scan the backgrounds in random order, again and again, and a few at a time."""

    def search(task: tuple[int, np.random.Generator]) -> _Alarms:
        index, own_rng = task
        background = _disguised(backgrounds[index], max(stages.size), upright, own_rng)
        return _false_alarms(stages, background, most, own_rng)

    while True:
        for batch in row_blocks(rng.permutation(len(backgrounds)), BATCH):
            tasks = list(zip(batch, rng.spawn(len(batch)), strict=True))
            yield from share(search, tasks, np.inf, MOST_THREADS)


def _disguised(
    background: _Background, side: int, upright: float, rng: np.random.Generator
) -> _Background:
    """Turn, mirror and shrink a background at random, so that each visit sees new windows."""
    turns = int(rng.integers(4))
    is_flipped = rng.integers(2) == 0
    if upright > 0 and rng.random() < upright:
        turns = 2 if is_flipped else 0  # Half a turn and a flip make a mirror image.
    for _ in range(turns):
        background = _flipped(_transposed(background))  # a quarter turn
    if is_flipped:
        background = _flipped(background)
    grey, avoided = background
    scale = SETTINGS.mining_scale_step ** rng.random()
    largest_scale = max(1, min(grey.shape) / side)  # so that a window still fits
    scale = min(scale, largest_scale)
    return _Background(pyramid_level(grey, scale), avoided / scale)


def _transposed(background: _Background) -> _Background:
    return _Background(background.grey.T, background.avoided[:, [1, 0, 3, 2]])


def _flipped(background: _Background) -> _Background:
    grey, avoided = background
    x, y, width, height = avoided.T
    return _Background(grey[::-1], np.column_stack([x, len(grey) - y - height, width, height]))


def _false_alarms(
    stages: Stages, background: _Background, most: int, rng: np.random.Generator
) -> _Alarms:
    """Scan a background at every scale, and keep at `most` so many of the windows that pass."""
    width, height = stages.size
    grey, avoided = background
    step = 2  # nearer windows are nearly the same
    found = [np.zeros((0, height, width), np.uint8)]
    passed = tried = 0
    for scale in pyramid_scales(grey.shape, stages.size, SETTINGS.mining_scale_step):
        level = pyramid_level(grey, scale)
        depths, _ = stages.scan(level, step)
        is_alarm = depths == len(stages)
        for window in avoided / scale:
            _clear_near(is_alarm, window / step, (width / step, height / step))
        alarms = np.flatnonzero(is_alarm)
        chosen = rng.choice(alarms, min(most, len(alarms)), replace=False)
        windows = sliding_window_view(level, (height, width))[::step, ::step]
        found.append(windows[np.unravel_index(chosen, depths.shape)])
        passed += len(alarms)
        tried += depths.size
    return _Alarms(rng.permutation(np.concatenate(found))[:most], passed, tried)


def _clear_near(is_alarm: Mask, window: Floats, size: tuple[float, float]) -> None:
    """Cross out the places where a window of `size` is too like an object's, in grid steps."""
    area_ratio = math.prod(size) / (window[2] * window[3])
    if not FITTING.object_iou < area_ratio < 1 / FITTING.object_iou:  # which bounds the IoU
        return
    left, top = np.maximum(window[:2] - size, 0).astype(int)
    right, bottom = np.maximum(window[:2] + window[2:] + 1, 0).astype(int)
    near = is_alarm[top:bottom, left:right]
    if not near.any():
        return
    rows, columns = np.nonzero(near)
    alarms = np.column_stack([left + columns, top + rows, np.tile(size, (len(rows), 1))])
    near[rows, columns] = iou(alarms, window) < FITTING.object_iou


def jittered(
    pictures: ArrayLike,
    size: tuple[int, int],
    copies: int,
    *,
    turn: float = 6,
    mirror: bool = True,
    rng: Seed = 0,
) -> Image:
    """Cut a central window from each picture several times, a little off each time.

    A scan rarely lands exactly on an object. So each copy is shifted by up to a pixel, scaled by
    up to 5% and turned a little, and about half are mirrored.

    Parameters
    ----------
    pictures : (I, H, W) array
        Grey pictures with the object in the middle: uint8, or floats in [0, 1]. Where a window
        reaches past the edge, the edge's pixels are repeated.
    size : (int, int)
        The window's width and height in pixels.
    copies : int
        How many windows to cut from each picture.
    turn : float
        The standard deviation of the turn, in degrees.
    mirror : bool
        False keeps every copy the right way round.
    rng : int or Generator
        The source of randomness.

    Returns
    -------
    (I × copies, height, width) uint8 array
        The copies of one picture adjoin.
    """
    pictures = _as_windows(pictures, "pictures")
    each_copy = (as_count(copies, "copies"), 1, 1)
    generator = np.random.default_rng(rng)
    most_log_scale = SETTINGS.jitter_log_scale
    most_shift = SETTINGS.jitter_shift

    # A point is the complex number x + iy, so that one product both scales and turns it.
    width, height = size
    y, x = np.indices((height, width))
    points = x + 1j * y - _middle(height, width)
    mirrored = -points.conj() if mirror else points
    middle = _middle(*pictures.shape[1:])

    windows = []
    for picture in pictures:
        grids = np.where(generator.random(each_copy) < 0.5, points, mirrored)
        log_scales = generator.uniform(-most_log_scale, most_log_scale, each_copy)
        angles = np.radians(generator.normal(0, turn, each_copy))
        shifts = generator.triangular(-most_shift, 0, most_shift, (*each_copy, 2))
        places = middle + np.exp(log_scales + 1j * angles) * grids
        levels = sample_points(picture, np.stack([places.real, places.imag], axis=-1) + shifts)
        windows.append(np.rint(levels).astype(np.uint8))
    return np.concatenate(windows)


def _middle(height: int, width: int) -> complex:
    return complex(width - 1, height - 1) / 2


def _as_windows(windows: ArrayLike, name: str) -> Image:
    """Return a stack of equal grey pictures as (I, H, W) uint8."""
    shapes = {np.shape(window) for window in windows}  # type: ignore[union-attr]
    if len(shapes) != 1 or np.ndim(windows) != 3:
        raise ValueError(f"{name} must be grey pictures of one size; see to_grey and resize")
    stack = as_unmasked(windows, name)
    return as_uint8(stack.reshape(len(stack), -1), name).reshape(stack.shape)


def _usable_objects(windows: Image) -> Image:
    """Return the objects that are not flat, if there are enough."""
    _, height, width = windows.shape
    usable = _passing(Stages.none((width, height)), windows)
    if len(usable) < FEWEST_OBJECTS:
        raise ValueError(
            f"objects needs {FEWEST_OBJECTS} or more windows that are not flat, not {len(usable)}"
        )
    return usable


def _check(objects: Image, backgrounds: list[Image], recipe: Recipe) -> None:
    count, height, width = objects.shape
    as_count(recipe.negatives, "negatives")
    as_count(recipe.features, "features")
    for stumps in recipe.sizes:
        as_count(stumps, "each size")
    if not 0.5 <= recipe.recall <= 1:
        raise ValueError(f"recall must be from 0.5 to 1, not {recipe.recall!r}")
    if not 0 <= recipe.leniency <= 1:
        raise ValueError(f"leniency must be from 0 to 1, not {recipe.leniency!r}")
    if recipe.features * (count + recipe.negatives) > MOST_CODES:
        raise ValueError(
            f"features times windows is limited to {MOST_CODES:,}; use fewer of either"
        )
    large = [grey for grey in backgrounds if grey.shape[0] >= height and grey.shape[1] >= width]
    if not any(np.ptp(grey) > 0 for grey in large):
        raise ValueError("backgrounds needs a picture that is not blank, and as large as a window")
