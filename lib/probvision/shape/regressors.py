"""Experts that do not search: each predicts the way to its landmark, and how sure it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from probvision._support.arrays import Floats, Image, as_count, as_floats, set_fields
from probvision.geometry import Pose
from probvision.shape._networks import OUTPUTS, train_networks
from probvision.shape._regressors import LENGTH, Singles, as_normals, run_networks
from probvision.shape.descriptors import Surroundings
from probvision.shape.experts import as_pitch
from probvision.shape.settings import ACTIVE


@dataclass(frozen=True, eq=False)
class Regressors:
    """For each of N landmarks, a small network from a descriptor to a normal over the landmark.

    A descriptor f gives the H hidden values max(0, Wf + b). Five linear functions of those are the
    mean step to the landmark, and the triangular square root of its precision.

    Parameters
    ----------
    pitch : float
        The side of a descriptor's cell, in radii.
    weights : (N, H, 320) array of int8
        W, with each row rounded to whole numbers, which makes a model small and quick.
    gains, biases : (N, H) arrays
        The factor that undoes each row's scaling, and b.
    readouts : (N, 5, H + 1) array
        The five linear functions. The last column is their constant term.
    """

    pitch: float
    weights: NDArray[np.int8]
    gains: Floats
    biases: Floats
    readouts: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "pitch", as_pitch(self.pitch))
        weights = np.ascontiguousarray(self.weights)
        if weights.dtype != np.int8 or weights.shape[2:] != (LENGTH,):
            raise ValueError(f"weights must be (N, H, {LENGTH}) int8, not {weights.shape}")
        set_fields(self, weights=weights)
        count, hidden, _ = weights.shape
        shapes = {
            "gains": (count, hidden),
            "biases": (count, hidden),
            "readouts": (count, OUTPUTS, hidden + 1),
        }
        for name, shape in shapes.items():
            values = as_floats(getattr(self, name), name)
            if values.shape != shape:
                raise ValueError(f"{name} must have the shape {shape}, not {values.shape}")
            set_fields(self, **{name: values.astype(np.float32)})

    def __len__(self) -> int:
        """Return the number of landmarks."""
        return len(self.weights)

    @classmethod
    def fit(
        cls,
        images: Sequence[Image],
        shapes: Floats,
        poses: Sequence[Pose],
        pitch: float,
        rounds: int = ACTIVE.rounds,
    ) -> Self:
        """Misplace the landmarks at random, and make the steps back as probable as possible.

        To use them, give `ActiveShapeModel.fit` the experts `Regressors.fit`, with pitches such as
        (0.4, 0.2, 0.1). They take minutes to train, and are meant for hundreds of pictures.

        Parameters
        ----------
        images : sequence of I uint8 pictures
            Of any sizes, grey or colour.
        shapes : (I, N, 2) array
            Their landmarks, in pixels.
        poses : sequence of I poses
            From the mean shape to each of those.
        pitch : float
            In radii.
        rounds : int
            How many sets of new misplacements to learn from.

        Returns
        -------
        Regressors
        """
        rng = np.random.default_rng(0)
        rounds = as_count(rounds, "rounds")
        lessons = _misplacements(images, shapes, poses, pitch, rng)
        weights, biases, readouts = train_networks(lessons, rounds, rng)
        gains = abs(weights).max(axis=2) / ACTIVE.weight_levels
        whole = np.rint(weights / gains[:, :, None]).astype(np.int8)
        return cls(pitch, whole, gains, biases, readouts)

    def predict(self, descriptors: Singles) -> tuple[Floats, Floats]:
        """Say where each landmark is, from how the picture looks at the present guess.

        Parameters
        ----------
        descriptors : (N, 320) array
            From `Surroundings.describe`, at this pitch.

        Returns
        -------
        steps : (N, 2) array
            The mean way from each guess to its landmark, in radii along the model's axes.
        precisions : (N, 2, 2) array
            The inverse covariances of those.
        """
        descriptors = np.ascontiguousarray(descriptors, dtype=np.float32)
        if descriptors.shape != (len(self), LENGTH):
            raise ValueError(f"descriptors must be {len(self), LENGTH}, not {descriptors.shape}")
        outputs = run_networks(descriptors, self.weights, self.gains, self.biases, self.readouts)
        return as_normals(outputs, self.pitch / 2)


def combine(mean: Floats, prior: Floats, proposals: Floats, precisions: Floats) -> Floats:
    """Multiply a normal over shapes by a normal over each landmark, and return the peak.

    It is μ + (P + Q)⁻¹Q(y - μ), where Q has the landmarks' precisions down its diagonal.

    Parameters
    ----------
    mean : (N, 2) array
        The mean shape, μ.
    prior : (2N, 2N) array
        The shapes' precision, P.
    proposals : (N, 2) array
        Where the experts put the landmarks, y, in the frame of the mean shape.
    precisions : (N, 2, 2) array
        How sure they are.

    Returns
    -------
    (N, 2) array
    """
    n = np.arange(len(mean))
    posterior = prior.copy()
    posterior.reshape(len(n), 2, len(n), 2)[n, :, n, :] += precisions
    pull = np.matvec(precisions, proposals - mean)
    _, deviation, _ = dposv(posterior.T, pull.ravel(), lower=True, overwrite_a=True)  # by Cholesky
    return np.asarray(mean + deviation.reshape(-1, 2))


def _misplacements(
    images: Sequence[Image],
    shapes: Floats,
    poses: Sequence[Pose],
    pitch: float,
    rng: np.random.Generator,
) -> Iterator[tuple[Singles, Singles]]:
    """Yield ever new (N, M, 320) descriptors of wrong places, and the steps back in half cells."""
    landmarks = shapes.shape[1]
    tries = ACTIVE.tries_per_view
    while True:
        descriptors = np.empty((landmarks, ACTIVE.views_per_round, tries, LENGTH), np.float32)
        steps = np.empty((landmarks, ACTIVE.views_per_round, tries, 2), np.float32)
        order = np.resize(rng.permutation(len(shapes)), ACTIVE.views_per_round)
        for view, i in enumerate(order.tolist()):
            pose = _distorted(poses[i], pitch, rng)
            spreads = pitch * rng.uniform(*ACTIVE.misplacement, (tries, landmarks, 1))
            errors = rng.normal(0, spreads, (tries, landmarks, 2))
            guesses = shapes[i] + errors @ pose.matrix.T
            surroundings = Surroundings.of(images[i], guesses.reshape(-1, 2), pose, pitch)
            for attempt, guess in enumerate(guesses):
                descriptors[:, view, attempt] = surroundings.describe(guess)
            steps[:, view] = -errors.swapaxes(0, 1) / (pitch / 2)
        yield descriptors.reshape(landmarks, -1, LENGTH), steps.reshape(landmarks, -1, 2)


def _distorted(pose: Pose, pitch: float, rng: np.random.Generator) -> Pose:
    """Turn and scale a pose as a search may, and stretch it so that one example serves as many."""
    angle, log_size = rng.normal(0, ACTIVE.pose_error * pitch, 2)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.eye(2) + rng.normal(0, ACTIVE.stretch, (2, 2))
    return Pose(np.exp(log_size) * pose.matrix @ turn @ stretch, pose.shift)
