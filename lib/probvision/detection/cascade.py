"""The detector: a cascade's stages, tried at every place and scale of a picture."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Image
from probvision._support.saving import Arrays, Saveable, require_ordinary_numbers
from probvision._support.threads import share
from probvision.detection._opencv import read_stages
from probvision.detection._scan import MOST_THREADS
from probvision.detection.features import Features
from probvision.detection.merging import Detections, merge
from probvision.detection.settings import SETTINGS
from probvision.detection.stages import Stages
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
    """

    scale: float
    step: int
    passed: NDArray[np.int16]
    scores: Floats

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
        corners = self.step * np.column_stack([columns, rows])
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

    FORMAT: ClassVar[int] = 2

    @classmethod
    def pretrained(cls) -> Self:
        """Load the course's detector of upright, frontal faces of 24 pixels or more.

        Returns
        -------
        Cascade
        """
        return cls.load(PRETRAINED)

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
        """
        if least_score is None:
            least_score = self.least_score
        levels = self.levels(image, scale_step, widths)
        merged = merge(self.hits(levels))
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
        window_width, _ = self.stages.size
        every_scale = pyramid_scales(grey.shape, self.stages.size, scale_step)
        wanted = [scale for scale in every_scale if narrowest <= scale * window_width <= widest]

        def level(scale: float) -> Level:
            step = 1 if scale >= SETTINGS.fine_scale else 2
            passed, scores = self.stages.scan(pyramid_level(grey, scale), step)
            return Level(scale, step, passed, scores)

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
            boxes.append(level.boxes(stages.size, len(stages)))
            window_scores.append(level.scores[level.passed == len(stages)])
        scores = np.concatenate(window_scores)
        margins = np.zeros(len(scores))
        if stages.carry and len(stages) > 0:
            margins = np.maximum(scores - stages.stage_thresholds[-1], 0)
        return Detections(np.concatenate(boxes), 1 + margins)

    def _to_arrays(self) -> dict[str, Any]:
        stages = self.stages
        return {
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
        }

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        require_ordinary_numbers(arrays, texts=("trained_on",))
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
        return cls(stages, float(arrays["least_score"]), str(arrays["trained_on"]))
