"""The active shape model: local experts propose, and the shape model keeps them plausible."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property, partial
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, as_box, as_floats
from probvision._support.saving import Arrays, Saveable
from probvision._support.threads import one_blas_thread, share
from probvision.geometry import Pose, similarity
from probvision.geometry.alignment import as_shapes
from probvision.geometry.pose import small_similarities
from probvision.image import as_uint8
from probvision.shape._plane import plane_similarity, refit_whole, undo_pose
from probvision.shape.appearance import Appearance
from probvision.shape.descriptors import Surroundings
from probvision.shape.distribution import PointDistributionModel
from probvision.shape.experts import Experts, Patches, Profiles, as_pitch
from probvision.shape.regressors import Regressors, combine
from probvision.shape.settings import ACTIVE

PRETRAINED = Path(__file__).with_name("pretrained.npz")
MOST_LANDMARKS = 1000
MOST_SCALES = 20

type Trainer = Callable[[Sequence[Image], Floats, Sequence[Pose], float], Experts | Regressors]


@dataclass(frozen=True, eq=False)
class LandmarkEstimate:
    """One state of an active shape model's search. At the start, both fields are the start.

    Parameters
    ----------
    proposals : (N, 2) array
        Where the experts put the landmarks, given the shape model, in pixels.
    shape : (N, 2) array
        The shape model's explanation of those.
    """

    proposals: Floats
    shape: Floats


@dataclass(frozen=True, eq=False)
class Match:
    """The landmarks that a search ends on, and whether the picture bears them out.

    Parameters
    ----------
    shape : (N, 2) array
        In pixels.
    score : float
        About 1 for a right fit in a picture like the training ones, and 0 for a blank picture.
    """

    shape: Floats
    score: float

    @property
    def found(self) -> bool:
        """Whether the score reaches 0.5. If not, the object is absent or the search missed it."""
        return self.score >= ACTIVE.least_score


@dataclass(frozen=True, eq=False)
class ActiveShapeModel(Saveable):
    """Finds landmarks in a picture, with a learned prior over shapes and an expert for each one.

    Parameters
    ----------
    shapes : PointDistributionModel
        The prior, of up to 1,000 landmarks in 2-D.
    scales : sequence of Patches, of Profiles or of Regressors
        The experts at each scale, from coarse to fine.
    appearance : Appearance, optional
        What scores a fit.

    Examples
    --------
    Learn the corners of six bright rectangles, and find those of a seventh.

    >>> y, x = np.indices((60, 80))
    >>> rights = [48, 50, 52, 58, 60, 62, 55]
    >>> images = [1.0 * ((x >= 20) & (x <= right) & (y >= 15) & (y <= 45)) for right in rights]
    >>> corners = [[[20, 15], [right, 15], [right, 45], [20, 45]] for right in rights]
    >>> model = ActiveShapeModel.fit(images[:6], corners[:6], pitches=[0.1, 0.04])
    >>> model.search(images[6], model.start((23, 12, 36, 30))).round().tolist()
    [[20.0, 15.0], [55.0, 15.0], [55.0, 45.0], [20.0, 45.0]]
    """

    shapes: PointDistributionModel
    scales: Sequence[Experts | Regressors]
    appearance: Appearance | None = None

    def __post_init__(self) -> None:
        landmarks = len(self.shapes.mean)
        if self.shapes.dimensions != 2 or landmarks > MOST_LANDMARKS:
            raise ValueError(f"mean must be up to {MOST_LANDMARKS} points in 2-D")
        _as_pitches([experts.pitch for experts in self.scales])
        for experts in self.scales:
            if isinstance(experts, Patches | Profiles | Regressors) and len(experts) != landmarks:
                raise ValueError(f"there are {len(experts)} experts for {landmarks} landmarks")
        if self.appearance is not None and len(self.appearance.templates) != landmarks:
            raise ValueError(f"templates needs a row for each of {landmarks} landmarks")

    @classmethod
    @cache
    def pretrained(cls) -> Self:
        """Return the model of 68 face landmarks that comes with the course.

        Its experts are `Regressors`, trained on the LFPW faces (Belhumeur et al.; points by Sagonas
        et al.). Start it from a box round the face, roughly from brows to chin and ear to ear.

        Returns
        -------
        ActiveShapeModel

        Examples
        --------
        >>> from probvision.course import datasets
        >>> model = ActiveShapeModel.pretrained()
        >>> start = model.start((178, 88, 92, 88))
        >>> [model.match(datasets.photo(name), start).found for name in ("astronaut", "coffee")]
        [True, False]
        """
        return cls.load(PRETRAINED)

    @classmethod
    def fit(
        cls,
        images: Sequence[Image],
        shapes: ArrayLike,
        *,
        experts: Trainer = Patches.fit,
        pitches: Sequence[float] = ACTIVE.pitches,
    ) -> Self:
        """Learn the shapes, and what the picture looks like round each landmark.

        Parameters
        ----------
        images : sequence of I pictures
            Of any sizes, grey or colour.
        shapes : (I, N, 2) array
            Their landmarks, in pixels.
        experts : function
            Trains one scale: `Patches.fit`, `Regressors.fit`, or
            `partial(Profiles.fit, outlines=…)`.
        pitches : sequence of float
            For each scale, the distance between the places that an expert tries, as a share of the
            shape's root-mean-square radius.

        Returns
        -------
        ActiveShapeModel
        """
        shapes = as_shapes(shapes)
        count, landmarks, dimensions = shapes.shape
        if dimensions != 2 or count != len(images) or landmarks > MOST_LANDMARKS:
            raise ValueError(
                f"{len(images)} images need ({len(images)}, N, 2) landmarks, with N at most "
                f"{MOST_LANDMARKS}, not {shapes.shape}"
            )
        pitches = _as_pitches(pitches)
        images = [
            np.ascontiguousarray(as_uint8(image, f"image {i}")) for i, image in enumerate(images)
        ]
        for i in range(count):
            _require_in_view(images[i], shapes[i], f"shape {i}")

        prior = PointDistributionModel.fit(shapes, keep=ACTIVE.keep)
        poses = [similarity(prior.mean, shape) for shape in shapes]
        train_scale = partial(experts, images, shapes, poses)
        with one_blas_thread():
            scales = share(train_scale, pitches, steps=np.inf)
            return cls(prior, scales, Appearance.fit(images, shapes, poses))

    def start(self, box: ArrayLike) -> Floats:
        """Return the mean shape, stretched so that it just fills a box.

        Parameters
        ----------
        box : (x, y, width, height)
            In pixels.

        Returns
        -------
        (N, 2) array
        """
        x, y, width, height = as_box(box)
        mean = self.shapes.mean
        in_unit_square = (mean - mean.min(axis=0)) / np.ptp(mean, axis=0)
        return np.asarray((x, y) + (width, height) * in_unit_square)

    def steps(self, image: Image, start: ArrayLike) -> Iterator[LandmarkEstimate]:
        """Yield the start, and then the state after each look at the picture, from coarse to fine.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array
            The picture to search, of any size.
        start : (N, 2) array
            A rough guess at the landmarks, in pixels.

        Yields
        ------
        LandmarkEstimate
        """
        image = np.ascontiguousarray(as_uint8(image))
        shape = self._as_shape(image, start, "start")
        aligned = self.shapes.mean.copy()
        yield LandmarkEstimate(proposals=shape, shape=shape)

        for experts in self._looks():
            pose = Pose(*plane_similarity(self.shapes.mean, shape))
            if isinstance(experts, Regressors):
                estimate = self._regress(experts, image, shape, pose)
                shape = estimate.proposals
                yield estimate
                continue

            votes = experts.look(image, shape, pose)
            for pitches in ACTIVE.bandwidths:  # from wide to narrow
                bandwidth = pitches * experts.pitch  # in radii of the shape
                proposals = votes.mean_shift(shape, bandwidth * pose.scale)  # the E-step
                spread = experts.spread * bandwidth
                aligned, shape = self._refit(proposals, aligned, spread)  # the M-step
            yield LandmarkEstimate(proposals, shape)

    def search(self, image: Image, start: ArrayLike) -> Floats:
        """Find the landmarks near a rough guess. `match` also says whether the object is there.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array
            The picture to search, of any size.
        start : (N, 2) array
            The guess, in pixels. The method `start` makes one from a box.

        Returns
        -------
        (N, 2) array
            The last proposals of `steps`, which keep detail that the modes cannot express.
        """
        with one_blas_thread():
            states = list(self.steps(image, start))
        return states[-1].proposals

    def score(self, image: Image, shape: ArrayLike) -> float:
        """Measure how much the picture round some landmarks looks as it did in training.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array
            The picture, of any size.
        shape : (N, 2) array
            The landmarks, in pixels.

        Returns
        -------
        float
            About 1 for right landmarks in a picture like the training ones, and 0 for a blank one.
        """
        image = as_uint8(image)
        return self._score(image, self._as_shape(image, shape, "shape"))

    def match(self, image: Image, start: ArrayLike) -> Match:
        """Search, and score the result, since a search ends on a plausible shape in any picture.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array
            The picture to search, of any size.
        start : (N, 2) array
            A rough guess, in pixels. The method `start` makes one from a box.

        Returns
        -------
        Match
            With the `shape`, its `score`, and whether the object was `found`.
        """
        image = as_uint8(image)
        shape = self.search(image, start)
        return Match(shape, self._score(image, shape))

    def _score(self, image: Image, shape: Floats) -> float:
        if self.appearance is None:
            raise ValueError("This model was made without a score; fit it again to give it one")
        return self.appearance.score(image, shape, similarity(self.shapes.mean, shape))

    def _refit(self, points: Floats, aligned: Floats, spread: float) -> tuple[Floats, Floats]:
        """Do as the shape model's `refit` does, and return the shape both aligned and posed."""
        if points.shape != aligned.shape:
            raise ValueError(f"there are {len(points)} experts for {len(aligned)} landmarks")
        axes, variances = self._principal_axes
        return refit_whole(self.shapes.mean, axes, variances, points, aligned, spread)

    @cached_property
    def _principal_axes(self) -> tuple[Floats, Floats]:
        """Orthonormal rows that span the modes, and the variance along each."""
        _, lengths, axes = np.linalg.svd(self.shapes.density.factors.T, full_matrices=False)
        return np.ascontiguousarray(axes), lengths**2

    def _regress(
        self, experts: Regressors, image: Image, shape: Floats, pose: Pose
    ) -> LandmarkEstimate:
        """Take one look with experts that each predict a normal over their landmark."""
        mean = self.shapes.mean
        surroundings = Surroundings.of(image, shape, pose, experts.pitch)
        aligned = undo_pose(shape, pose.matrix, pose.shift)
        for _ in range(ACTIVE.predictions_per_look):
            steps, precisions = experts.predict(surroundings.describe(pose(aligned)))
            precisions /= ACTIVE.overconfidence
            aligned = combine(mean, self._precision, aligned + steps, precisions)
        noise = self.shapes.density.noise * self._precision @ (aligned - mean).ravel()
        return LandmarkEstimate(pose(aligned), pose(aligned - noise.reshape(-1, 2)))

    @cached_property
    def _precision(self) -> Floats:
        """The prior's inverse covariance, with small changes of pose as four more, wide modes."""
        density = self.shapes.density
        modes = np.hstack([density.factors, small_similarities(self.shapes.mean)])
        return np.linalg.inv(modes @ modes.T + density.noise * np.eye(len(modes)))

    def _looks(self) -> list[Experts | Regressors]:
        """List the scales from coarse to fine. The first half have far to go, so come twice.

        Regressors do not, since they move more than once in each look.
        """
        first_half = self.scales[: ceil(len(self.scales) / 2)]
        again = [experts for experts in first_half if not isinstance(experts, Regressors)]
        return sorted([*again, *self.scales], key=lambda experts: experts.pitch, reverse=True)

    def _as_shape(self, image: Image, points: ArrayLike, name: str) -> Floats:
        shape = np.array(as_floats(points, name), order="C")
        if shape.shape != self.shapes.mean.shape:
            raise ValueError(
                f"{name} must be {self.shapes.mean.shape} points, not {shape.shape}; "
                "model.start(box) makes them from a box"
            )
        _require_in_view(image, shape, name)
        return shape

    def _to_arrays(self) -> dict[str, Any]:
        """Store the shape model's arrays, and each field of the experts with a row a scale."""
        kinds: set[type] = {type(experts) for experts in self.scales}
        if kinds not in ({Patches}, {Profiles}, {Regressors}):
            raise ValueError("Only a model with one of the library's kinds of expert can be saved")
        arrays = self.shapes._to_arrays()
        for field in fields(kinds.pop()):
            arrays[field.name] = _stacked([getattr(experts, field.name) for experts in self.scales])
        if self.appearance is not None:
            arrays["templates"] = self.appearance.templates
        return arrays

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        shapes = PointDistributionModel._from_arrays(arrays)  # checks that all are numbers
        kind: type = Profiles
        if "filters" in arrays:
            kind = Patches
        elif "readouts" in arrays:
            kind = Regressors
        appearance = Appearance(arrays["templates"]) if "templates" in arrays else None
        columns = [arrays[field.name] for field in fields(kind)]
        return cls(shapes, [kind(*row) for row in zip(*columns, strict=True)], appearance)


def _stacked(rows: Sequence[Floats]) -> Floats:
    """Stack an array from each scale, padded with zeros, since only coarse scales see colour."""
    largest = max(np.shape(row) for row in rows)
    stack = np.zeros((len(rows), *largest), np.asarray(rows[0]).dtype)
    for index, row in enumerate(rows):
        corner = tuple(slice(length) for length in np.shape(row))
        padded = stack[index, ...]  # a view, even of a single number
        padded[corner] = row
    return stack


def _as_pitches(pitches: ArrayLike) -> list[float]:
    values = as_floats(pitches, "pitches")
    if values.ndim != 1 or not 0 < len(values) <= MOST_SCALES:
        raise ValueError(f"pitches must be a list of 1 to {MOST_SCALES} numbers, not {values}")
    return [as_pitch(value) for value in values]


def _require_in_view(image: Image, shape: Floats, name: str) -> None:
    """Catch points that are in the wrong units, or are meant for another picture."""
    height, width = image.shape[:2]
    if np.ptp(shape, axis=0).max() < 4:
        raise ValueError(f"{name} is less than 4 pixels across; give its points in pixels")
    inside = ((shape >= -0.5) & (shape <= (width, height))).all(axis=1)
    if inside.mean() < 1 / 4:
        raise ValueError(f"{name} lies mostly outside its picture, which is {width}×{height}")
