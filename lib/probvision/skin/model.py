"""One mixture for skin, one for everything else, and Bayes' rule at every pixel."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter
from scipy.special import expit, logit

from probvision._support.arrays import Floats, Image, Mask, Samples, Seed, as_samples, as_unmasked
from probvision._support.saving import Arrays, Saveable, require_ordinary_numbers
from probvision.image import log_opponent, resize_map
from probvision.models import GaussianMixture
from probvision.skin.features import (
    COLOUR,
    FEATURES,
    at_working_size,
    is_flat,
    pixel_features,
    relight,
)
from probvision.skin.settings import SETTINGS

PRETRAINED = Path(__file__).with_name("pretrained.npz")
MIXTURE_PARTS = ("weights", "means", "covariances")


@dataclass(frozen=True, eq=False)
class SkinModel(Saveable):
    """A density of `pixel_features` for skin, another for everything else, and a prior.

    The log odds that a pixel x is skin are log p(x | skin) − log p(x | other) + logit(prior).

    Parameters
    ----------
    skin, other : GaussianMixture
        The two densities, of five features each.
    prior : float
        The probability that a pixel is skin, before it is seen.
    trained_on : str
        A note of the training data.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> SkinModel.pretrained().segment(datasets.photo("hopper")).shape
    (600, 512)
    """

    skin: GaussianMixture
    other: GaussianMixture
    prior: float
    trained_on: str = ""

    def __post_init__(self) -> None:
        if not 0 < self.prior < 1:
            raise ValueError(f"prior must lie strictly between 0 and 1, not {self.prior!r}")
        if not len(self.skin.mean) == len(self.other.mean) == FEATURES:
            raise ValueError(f"skin and other must be densities of a pixel's {FEATURES} features")

    @classmethod
    def fit(
        cls,
        images: Iterable[Image],
        masks: Iterable[ArrayLike],
        *,
        known: Iterable[ArrayLike] | None = None,
        k: int = 8,
        rng: Seed = 0,
    ) -> Self:
        """Fit each class's mixture by EM, and take the mean share of skin as the prior.

        Every photo counts equally, whatever its size.

        Parameters
        ----------
        images : list of (H, W, 3) arrays
            Colour photos of any sizes: uint8, or floats in [0, 1].
        masks : list of (H, W) or (H, W, 3) arrays
            One for each photo, which is true, or white, on skin.
        known : list of such masks, optional
            Pixels outside these count neither in the densities nor in the prior.
        k : int
            The number of components in each mixture.
        rng : int or Generator
            Picks the training pixels, and starts EM.

        Returns
        -------
        SkinModel
        """
        photos = list(images)
        skin_masks = list(masks)
        known_masks = [None] * len(photos) if known is None else list(known)
        if not photos or len(skin_masks) != len(photos):
            raise ValueError(
                "Give a list of photos and one mask for each, "
                f"not {len(photos)} photos and {len(skin_masks)} masks"
            )
        if len(known_masks) != len(photos):
            raise ValueError(f"known needs one mask for each of the {len(photos)} photos")

        rng = np.random.default_rng(rng)
        per_photo = ceil(SETTINGS.training_pixels / len(photos))
        skin_rows = []
        other_rows = []
        skin_shares = []
        for index, photo in enumerate(photos):
            skin, other = _split_pixels(photo, skin_masks[index], known_masks[index], index)
            if len(skin):
                skin_rows.append(relight(rng.choice(skin, per_photo), rng))
            if len(other):
                other_rows.append(relight(rng.choice(other, per_photo), rng))
            if len(skin) or len(other):
                skin_shares.append(len(skin) / (len(skin) + len(other)))
        if not (skin_rows and other_rows):
            raise ValueError("masks must mark some pixels as skin and leave some as other things")

        return cls(
            skin=GaussianMixture.fit(np.vstack(skin_rows), k, restarts=1, rng=rng),
            other=GaussianMixture.fit(np.vstack(other_rows), k, restarts=1, rng=rng),
            prior=float(np.mean(skin_shares)),
            trained_on=f"{len(photos)} photos",
        )

    @classmethod
    def pretrained(cls) -> Self:
        """Load the model that comes with the course.

        Returns
        -------
        SkinModel
            Its `trained_on` says what it has seen.
        """
        return cls.load(PRETRAINED)

    def colour_log_odds(self, colours: ArrayLike) -> Floats:
        """Return the log odds of skin given colour alone, with roughness marginalised out.

        Parameters
        ----------
        colours : (I, 3) array
            RGB levels, from 0 to 255.

        Returns
        -------
        (I,) array
            In nats.
        """
        rgb = as_samples(colours, 3, name="colours")
        return self._colour_log_ratio(log_opponent(rgb)) + logit(self.prior)

    def posterior(self, image: Image, *, smoothing: float = 2.5) -> NDArray[np.float32]:
        """Return the probability of skin at each pixel: Bayes' rule, and then a blur.

        Parameters
        ----------
        image : (H, W, 3) array
            A colour photo: uint8, or floats in [0, 1]. The work is done at 0.2 megapixels.
        smoothing : float
            The blur's standard deviation, in pixels at that size.

        Returns
        -------
        (H, W) float32 array
        """
        if not 0 <= smoothing <= SETTINGS.most_smoothing:
            raise ValueError(
                f"smoothing must be between 0 and {SETTINGS.most_smoothing} pixels, "
                f"not {smoothing!r}"
            )
        features = pixel_features(at_working_size(image))
        flat = is_flat(features)
        log_ratio = np.empty(flat.shape)  # log p(x | skin) − log p(x | other)
        if not flat.all():
            x = features[~flat]
            log_ratio[~flat] = self.skin.log_pdf(x) - self.other.log_pdf(x)
        if flat.any():
            log_ratio[flat] = self._colour_log_ratio(features[flat, COLOUR])
        posterior = expit(log_ratio + logit(self.prior))
        height, width = np.shape(image)[:2]
        return resize_map(gaussian_filter(posterior, smoothing), width, height)

    def segment(self, image: Image, *, threshold: float = 0.5, smoothing: float = 2.5) -> Mask:
        """Say which pixels of a photo are skin.

        Parameters
        ----------
        image : (H, W, 3) array
            A colour photo: uint8, or floats in [0, 1].
        threshold : float
            The `posterior` probability above which a pixel counts as skin.
        smoothing : float
            As for `posterior`.

        Returns
        -------
        (H, W) bool array
        """
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold is a probability between 0 and 1, not {threshold!r}")
        return self.posterior(image, smoothing=smoothing) > threshold

    def _colour_log_ratio(self, colours: Samples) -> Floats:
        """Return the log-likelihood ratio of (I, 3) log-opponent colours."""
        skin = self.skin.marginal(COLOUR)
        other = self.other.marginal(COLOUR)
        return skin.log_pdf(colours) - other.log_pdf(colours)

    def _to_arrays(self) -> dict[str, Any]:
        arrays: dict[str, Any] = {"prior": self.prior, "trained_on": self.trained_on}
        for name, mixture in [("skin", self.skin), ("other", self.other)]:
            for part in MIXTURE_PARTS:
                arrays[f"{name}_{part}"] = getattr(mixture, part)
        return arrays

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        require_ordinary_numbers(arrays, texts=("trained_on",))
        skin = GaussianMixture(*(arrays[f"skin_{part}"] for part in MIXTURE_PARTS))
        other = GaussianMixture(*(arrays[f"other_{part}"] for part in MIXTURE_PARTS))
        return cls(skin, other, float(arrays["prior"]), str(arrays["trained_on"]))


def _split_pixels(
    photo: Image, mask: ArrayLike, known: ArrayLike | None, index: int
) -> tuple[Samples, Samples]:
    """Return the features of a training photo's known pixels: those of skin, and the others."""
    features = pixel_features(at_working_size(photo, f"images[{index}]"))
    is_skin = _working_mask(mask, photo, features, f"masks[{index}]")
    if known is None:
        return features[is_skin], features[~is_skin]
    is_known = _working_mask(known, photo, features, f"known[{index}]")
    return features[is_known & is_skin], features[is_known & ~is_skin]


def _working_mask(mask: ArrayLike, photo: Image, features: Floats, name: str) -> Mask:
    """Read a mask of booleans, of 0 and 1, or of black and white, at the features' size."""
    levels = as_unmasked(mask, name)
    if levels.shape not in (np.shape(photo), np.shape(photo)[:2]):
        raise ValueError(f"{name} has shape {levels.shape}, but its photo has {np.shape(photo)}")
    if levels.ndim == 3:
        levels = levels.max(axis=2)
    white = max(levels.max(), 1)
    height, width = features.shape[:2]
    return resize_map(levels > white / 2, width, height) > 0.5
