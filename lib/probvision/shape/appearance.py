"""Scoring a fit, by how much the picture round each landmark looks as it did in training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from probvision._support.arrays import Floats, Image, as_floats, set_fields
from probvision.geometry import Pose
from probvision.shape._regressors import LENGTH
from probvision.shape.descriptors import Surroundings
from probvision.shape.settings import ACTIVE


@dataclass(frozen=True, eq=False)
class Appearance:
    """A linear discriminant between the descriptors of N landmarks and those of other places.

    The score is Σₙ wₙᵀfₙ. It is 1 on average for right landmarks in a new picture like the training
    ones, 0 on average for places at random, and 0 on a blank picture.

    Parameters
    ----------
    templates : (N, 320) array
        The weights wₙ.
    """

    templates: Floats

    def __post_init__(self) -> None:
        templates = as_floats(self.templates, "templates")
        if templates.shape[1:] != (LENGTH,):
            raise ValueError(f"templates must be (N, {LENGTH}), not {templates.shape}")
        set_fields(self, templates=templates.astype(np.float32))

    @classmethod
    def fit(cls, images: Sequence[Image], shapes: Floats, poses: Sequence[Pose]) -> Self:
        """Set wₙ ∝ Σ⁻¹(μₙ - λμ), with λ such that wₙᵀμ = 0.

        Landmark n's descriptors have the mean μₙ. Those of places scattered round the shapes have
        the mean μ and the covariance Σ.

        Parameters
        ----------
        images : sequence of I uint8 pictures
            At least two, of any sizes, grey or colour.
        shapes : (I, N, 2) array
            Their landmarks, in pixels.
        poses : sequence of I poses
            From the mean shape to each of those.

        Returns
        -------
        Appearance
        """
        rng = np.random.default_rng(0)
        count, landmarks, _ = shapes.shape
        sums = np.zeros((landmarks, LENGTH))
        products = np.zeros((LENGTH, LENGTH))
        elsewhere = []
        for image, shape, pose in zip(images, shapes, poses, strict=True):
            near = shape[rng.integers(landmarks, size=max(ACTIVE.background_places // count, 8))]
            places = near + rng.normal(0, ACTIVE.background_spread * pose.scale, near.shape)
            surroundings = Surroundings.of(
                image, np.vstack([shape, places]), pose, ACTIVE.score_pitch
            )
            descriptors = surroundings.describe(shape)
            sums += descriptors
            products += descriptors.T @ descriptors
            elsewhere.append(surroundings.describe(places))

        precision = _precision_blind_to_mean(np.vstack(elsewhere))
        templates = sums @ precision
        # What a picture scores on average against the templates of all the others.
        typical = (np.vdot(templates, sums) - np.vdot(precision, products)) / (count * (count - 1))
        if typical <= 0:  # the pictures have nothing in common, so nothing will look like them
            return cls(np.zeros_like(templates))
        return cls(templates / (count * typical))

    def score(self, image: Image, shape: Floats, pose: Pose) -> float:
        """Return Σₙ wₙᵀfₙ, where fₙ describes the picture round landmark n.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array of uint8
            The picture that was searched.
        shape : (N, 2) array
            The landmarks, in pixels.
        pose : Pose
            From the mean shape to `shape`.

        Returns
        -------
        float
        """
        surroundings = Surroundings.of(image, shape, pose, ACTIVE.score_pitch)
        return float(np.vdot(self.templates, surroundings.describe(shape)))


def _precision_blind_to_mean(rows: Floats) -> Floats:
    """Invert the rows' covariance, and take out the part that responds to their mean."""
    mean = rows.mean(axis=0, dtype=float)
    covariance = np.cov(rows, rowvar=False)
    ridge = ACTIVE.score_ridge * covariance.trace() / LENGTH + 1e-12
    precision = np.linalg.inv(covariance + ridge * np.eye(LENGTH))
    response = precision @ mean
    return np.asarray(precision - np.outer(response, response) / (mean @ response + 1e-12))
