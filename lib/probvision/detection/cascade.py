"""The detector: a cascade's stages, tried at every place and scale of a picture."""

import warnings
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Image, Seed
from probvision._support.saving import Arrays, Saveable, require_ordinary_numbers
from probvision._support.threads import share
from probvision.detection import fitting
from probvision.detection._opencv import read_stages
from probvision.detection._scan import MOST_THREADS
from probvision.detection.features import Features
from probvision.detection.framing import Framing, reduced
from probvision.detection.merging import Detections, merge, merge_softly
from probvision.detection.network import Network
from probvision.detection.scoring import Report, precision_recall
from probvision.detection.settings import SETTINGS
from probvision.detection.stages import Stages
from probvision.detection.training import Recipe
from probvision.detection.verifying import verify
from probvision.image import to_grey
from probvision.image.resampling import pyramid_level, pyramid_scales

PRETRAINED = Path(__file__).with_name("pretrained.npz")
SCALE_STEP = 1.1  # the usual ratio of successive scales, at which scores are quoted
WORK_PER_PIXEL = 100  # roughly, in look-ups over all the scales: says when threads are worth it


@dataclass(frozen=True, eq=False)
class Level:
    """One level of the image pyramid, and how each of its windows fared.

    Attributes
    ----------
    scale : float
        How many times smaller than the picture this level is.
    step : int
        The level's pixels from one window to the next.
    passed, scores : (rows, columns) arrays
        As `Stages.scan` gives them.
    overhang : int
        How far the first box lies above and to the left of the level, in its pixels.
    """

    scale: float
    step: int
    passed: NDArray[np.int16]
    scores: Floats
    overhang: int = 0

    def boxes(self, size: tuple[int, int], stages: int) -> Floats:
        """Return the windows that got so far, as boxes in the original picture.

        Parameters
        ----------
        size : (int, int)
            The window's width and height.
        stages : int
            The fewest stages that a window must have passed.

        Returns
        -------
        (N, 4) array
            Each is (x, y, width, height). They are in the order of `passed`, row by row.
        """
        chosen = np.flatnonzero(self.passed >= stages)
        rows, columns = np.unravel_index(chosen, self.passed.shape)
        corners = self.step * np.column_stack([columns, rows]) - self.overhang
        sizes = np.tile(size, (len(chosen), 1))
        return self.scale * np.hstack([corners, sizes])


@dataclass(frozen=True, eq=False)
class Cascade(Saveable):
    """A detector, which slides a window over an image pyramid and merges those that pass.

    Attributes
    ----------
    stages : Stages
        What judges one window. `train_stages` learns them.
    least_score : float
        The score that a detection needs, unless the caller of `detect` says otherwise.
    trained_on : str
        A credit for the training data.
    framing : Framing
        How the window sits on the object.
    report : Report or None
        How `fit` fared on held-out pictures.
    network : Network or None
        Gives a second opinion on the hits, and scores the detections: see `verify`.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> found = Cascade.pretrained().detect(datasets.photo("astronaut"))
    >>> x, y, width, height = found.boxes[0]
    >>> bool(x < 224 < x + width and y < 125 < y + height)  # the tip of her nose
    True
    """

    stages: Stages
    least_score: float = 4.0
    trained_on: str = ""
    framing: Framing = field(default_factory=Framing)
    report: Report | None = None
    network: Network | None = None

    FORMAT: ClassVar[int] = 3

    @classmethod
    def pretrained(cls) -> Self:
        """Load the course's detector of upright, frontal faces of 24 pixels or more.

        Returns
        -------
        Cascade
        """
        return cls.load(PRETRAINED)

    @classmethod
    def fit(
        cls,
        images: Sequence[Image],
        boxes: Sequence[ArrayLike],
        *,
        mirror: bool = True,
        recipe: Recipe = fitting.RECIPE,
        rng: Seed = 0,
    ) -> Self:
        """Train a detector from pictures and the boxes round their objects.

        A trial cascade learns from three quarters of the pictures. The others measure it, and set
        the default threshold. Then the cascade that is returned learns from them all.

        Parameters
        ----------
        images : list of (H, W) or (H, W, 3) arrays
            Of any sizes: uint8, or floats in [0, 1]. Colour is not used.
        boxes : list of (N, 4) arrays
            For each picture, the (x, y, width, height) of every object in it, since the rest is
            taken for background. N may be 0, and a box may be its whole picture.
        mirror : bool
            Whether the object's mirror image counts as the object.
        recipe : Recipe
            How many stages, and how to train each.
        rng : int or Generator
            The source of randomness.

        Returns
        -------
        Cascade
            Its `report` has the average precision on the held-out pictures.

        Examples
        --------
        >>> picture = np.random.default_rng(0).uniform(0, 0.5, (60, 240))
        >>> squares = [(x, 20, 16, 16) for x in range(10, 220, 30)]
        >>> for x, y, width, height in squares:
        ...     picture[y : y + height, x : x + width] += 0.5
        >>> quick = Recipe(sizes=[8], negatives=500, features=200)
        >>> cascade = Cascade.fit([picture], [squares], recipe=quick)
        >>> cascade.report.average_precision, len(cascade.detect(picture))
        (1.0, 7)
        """
        examples = fitting.as_examples(images, boxes)
        generator = np.random.default_rng(rng)
        size, framing = fitting.choose_window(examples)
        training, held_out = fitting.hold_out(examples, generator)

        stages, _ = fitting.learn_stages(training, size, framing, recipe, mirror, generator)
        trial = cls(stages, least_score=0, framing=framing)
        truths = [example.boxes for example in held_out]
        curve = precision_recall([trial.detect(example.grey) for example in held_out], truths)
        typical = fitting.typical_score(trial.detect, training)
        threshold, precision, recall = fitting.best_threshold(curve, typical)

        stages, stopped = fitting.learn_stages(examples, size, framing, recipe, mirror, generator)
        if stopped:
            warnings.warn(stopped, stacklevel=2)
        report = Report(curve.average_precision, precision, recall, sum(map(len, truths)), stopped)
        final = cls(stages, least_score=0, framing=framing, report=report)
        rescaling = fitting.typical_score(final.detect, training) / typical
        return replace(final, least_score=rescaling * threshold)

    @classmethod
    def from_opencv(cls, path: str | Path) -> Self:
        """Read one of OpenCV's cascades.

        Parameters
        ----------
        path : str or Path
            An XML file of stumps on upright Haar features. Other kinds are refused by name.

        Returns
        -------
        Cascade
        """
        return cls(read_stages(path))

    def detect(
        self,
        image: Image,
        *,
        scale_step: float = SCALE_STEP,
        widths: tuple[float, float] = (0, np.inf),
        least_score: float | None = None,
    ) -> Detections:
        """Find the objects in a picture: scan each scale, merge the hits, and keep the best.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array
            uint8, or floats in [0, 1].
        scale_step : float
            The ratio of each window size to the last. A larger one is quicker, and misses more.
        widths : (float, float)
            The narrowest and widest windows to try, in the picture's pixels.
        least_score : float, optional
            The score that a detection needs. By default, the cascade's own.

        Returns
        -------
        Detections
            The best comes first. Its score is the total of its hits, as if `scale_step` were 1.1.
            With a `network`, as in the shipped cascade, it is the score that `verify` gives.
        """
        if least_score is None:
            least_score = self.least_score
        grey = to_grey(image)
        hits = self.hits(self.levels(grey, scale_step, widths))
        if self.network is not None:
            return verify(self.network, grey, hits).above(least_score)
        merged = merge_softly(hits) if self.framing.dense else merge(hits)
        # An object is hit on fewer levels if they are further apart, so each hit counts for more.
        spacing = np.log(scale_step) / np.log(SCALE_STEP)
        return Detections(merged.boxes, spacing * merged.scores).above(least_score)

    def levels(
        self,
        image: Image,
        scale_step: float = SCALE_STEP,
        widths: tuple[float, float] = (0, np.inf),
    ) -> list[Level]:
        """Shrink the picture again and again, and take each copy's windows through the stages.

        Parameters
        ----------
        image, scale_step, widths
            As for `detect`.

        Returns
        -------
        list of Level
            From the largest copy, which finds the smallest objects, to the smallest.
        """
        grey = to_grey(image)
        narrowest, widest = widths
        framing = self.framing
        box_size = framing.box_size(self.stages.size)
        first = framing.first_scale(grey.shape, narrowest / box_size[0])
        grey = reduced(grey, first)
        every_scale = [first * scale for scale in pyramid_scales(grey.shape, box_size, scale_step)]
        wanted = [scale for scale in every_scale if narrowest <= scale * box_size[0] <= widest]

        def level(scale: float) -> Level:
            # Without a network, a score counts hits, and it takes a fine scan to find them all.
            step = 1 if self.network is None and scale >= SETTINGS.fine_scale else 2
            if framing.dense:
                step = 1
            shrunk = framing.padded(pyramid_level(grey, scale / first))
            passed, scores = self.stages.scan(shrunk, step)
            return Level(scale, step, passed, scores, framing.overhang)

        return share(level, wanted, WORK_PER_PIXEL * grey.size, MOST_THREADS)

    def hits(self, levels: list[Level]) -> Detections:
        """Collect the windows that passed every stage, before merging.

        Parameters
        ----------
        levels : list of Level
            The result of `levels`.

        Returns
        -------
        Detections
            Each hit scores 1. If the stages carry their scores, it also gets its margin over the
            last stage threshold.
        """
        stages = self.stages
        boxes: list[Floats] = [np.zeros((0, 4))]
        window_scores: list[Floats] = [np.zeros(0)]
        for level in levels:
            boxes.append(level.boxes(self.framing.box_size(stages.size), len(stages)))
            window_scores.append(level.scores[level.passed == len(stages)])
        scores = np.concatenate(window_scores)
        margins = np.zeros(len(scores))
        if stages.carry and len(stages) > 0:
            margins = np.maximum(scores - stages.stage_thresholds[-1], 0)
        return Detections(np.concatenate(boxes), 1 + margins)

    def _to_arrays(self) -> dict[str, Any]:
        stages = self.stages
        arrays = {
            "size": stages.size,
            "rectangles": stages.features.rectangles,
            "stumps": np.column_stack([stages.thresholds, stages.votes]),
            "ends": stages.ends,
            "bars": stages.stage_thresholds,
            "carry": stages.carry,
            "rim": stages.rim,
            "flat": stages.flat,
            "centred": stages.centred,
            "least_score": self.least_score,
            "trained_on": self.trained_on,
            "framing": astuple(self.framing),
        }
        if self.report is not None:
            *arrays["report"], arrays["stopped"] = astuple(self.report)
        if self.network is not None:
            arrays |= _network_arrays(self.network)
        return arrays

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        require_ordinary_numbers(arrays, texts=("trained_on", "stopped"))
        stages = Stages(
            size=tuple(arrays["size"]),
            features=Features(arrays["rectangles"]),
            thresholds=arrays["stumps"][:, 0],
            votes=arrays["stumps"][:, 1:],
            ends=arrays["ends"],
            stage_thresholds=arrays["bars"],
            carry=arrays["carry"].item(),
            rim=arrays["rim"].item(),
            flat=arrays["flat"].item(),
            centred=True if arrays["format"] == 1 else arrays["centred"].item(),
        )
        framing = Framing()
        if "framing" in arrays:
            margin, overhang, reduction, picture_side, dense = arrays["framing"].tolist()
            framing = Framing(int(margin), int(overhang), reduction, picture_side, bool(dense))
        if min(framing.box_size(stages.size)) < 1:
            raise ValueError("its margin leaves nothing of the window")
        report = None
        if "report" in arrays:
            average, precision, recall, boxes = arrays["report"].tolist()
            report = Report(average, precision, recall, int(boxes), str(arrays["stopped"]))
        network = _read_network(arrays) if "strides" in arrays else None
        least_score = float(arrays["least_score"])
        return cls(stages, least_score, str(arrays["trained_on"]), framing, report, network)


def _network_arrays(network: Network) -> dict[str, Any]:
    arrays: dict[str, Any] = {"side": network.side, "strides": network.strides}
    for layer in range(len(network.strides)):
        arrays[f"filters_{layer}"] = network.filters[layer]
        arrays[f"biases_{layer}"] = network.biases[layer]
    return arrays


def _read_network(arrays: Arrays) -> Network:
    layers = range(len(arrays["strides"]))
    return Network(
        side=int(arrays["side"]),
        filters=tuple(arrays[f"filters_{layer}"].astype(np.float32) for layer in layers),
        biases=tuple(arrays[f"biases_{layer}"].astype(np.float32) for layer in layers),
        strides=tuple(int(stride) for stride in arrays["strides"]),
    )
