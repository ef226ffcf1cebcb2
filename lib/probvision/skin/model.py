"""One mixture for skin, one for everything else, and Bayes' rule at every pixel."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from math import ceil
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter
from scipy.special import expit, logit

from probvision._support.arrays import Floats, Image, Mask, Samples, Seed, as_count, as_samples
from probvision._support.saving import Arrays, Saveable, require_ordinary_numbers
from probvision._support.threads import one_blas_thread, share
from probvision.image import log_opponent, resize, resize_map
from probvision.models import GaussianMixture, contrast_weights, graph_cut
from probvision.skin.context import CONTEXT_FEATURES, context_features, own_colour_log_odds
from probvision.skin.examples import examples, random_view
from probvision.skin.features import (
    COLOUR,
    FEATURES,
    at_working_size,
    is_flat,
    pixel_features,
    relight,
)
from probvision.skin.light import auto_expose
from probvision.skin.network import Network
from probvision.skin.settings import SETTINGS

PRETRAINED = Path(__file__).with_name("pretrained.npz")
MIXTURE_PARTS = ("weights", "means", "covariances")
NETWORK_PARTS = tuple(field.name for field in fields(Network))
HALF = np.s_[::2, ::2]  # the context changes slowly, so every second row and column is enough


@dataclass(frozen=True, eq=False)
class SkinModel(Saveable):
    """A density of `pixel_features` for skin, another for everything else, and a prior.

    The log odds that a pixel x is skin are log p(x | skin) − log p(x | other) + logit(prior). A
    model with a `context` revises that ratio in the light of the rest of the photo.

    Parameters
    ----------
    skin, other : GaussianMixture
        The two densities, of five features each.
    prior : float
        The probability that a pixel is skin, before it is seen.
    trained_on : str
        A note of the training data.
    auto_exposure : bool
        Whether the densities are of photos that `auto_expose` has brightened, as `fit`'s are.
    context : Network, optional
        What `fit_context` learns.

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
    auto_exposure: bool = False
    context: Network | None = None

    FORMAT: ClassVar[int] = 2

    def __post_init__(self) -> None:
        if not 0 < self.prior < 1:
            raise ValueError(f"prior must lie strictly between 0 and 1, not {self.prior!r}")
        if not len(self.skin.mean) == len(self.other.mean) == FEATURES:
            raise ValueError(f"skin and other must be densities of a pixel's {FEATURES} features")
        if self.context and len(self.context.hidden_weights) != CONTEXT_FEATURES:
            raise ValueError(f"context must be a network of {CONTEXT_FEATURES} features")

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

        Every photo counts equally, whatever its size and its exposure.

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
        photos = examples(images, masks, known)
        rng = np.random.default_rng(rng)
        per_photo = ceil(SETTINGS.training_pixels / len(photos))
        skin_rows = []
        other_rows = []
        skin_shares = []
        for photo in photos:
            features = pixel_features(auto_expose(photo.image))
            skin = features[photo.known & photo.skin]
            other = features[photo.known & ~photo.skin]
            if len(skin):
                skin_rows.append(relight(rng.choice(skin, per_photo), rng))
            if len(other):
                other_rows.append(relight(rng.choice(other, per_photo), rng))
            if len(skin) or len(other):
                skin_shares.append(len(skin) / (len(skin) + len(other)))

        return cls(
            skin=GaussianMixture.fit(np.vstack(skin_rows), k, restarts=1, rng=rng),
            other=GaussianMixture.fit(np.vstack(other_rows), k, restarts=1, rng=rng),
            prior=float(np.mean(skin_shares)),
            trained_on=f"{len(photos)} photos",
            auto_exposure=True,
        )

    def fit_context(
        self,
        images: Iterable[Image],
        masks: Iterable[ArrayLike],
        *,
        known: Iterable[ArrayLike] | None = None,
        views: int = 300,
        rng: Seed = 0,
    ) -> Self:
        """Learn to revise the mixtures' opinion of a pixel from its `context_features`.

        This needs a few dozen varied photos. From fewer, it learns their backgrounds by heart.

        Parameters
        ----------
        images, masks, known : lists of arrays
            As for `fit`.
        views : int
            How many random crops under random lamps to learn from, at least one for each photo.
            Each takes about 50 ms.
        rng : int or Generator
            Draws the views, and trains the network.

        Returns
        -------
        SkinModel
            With the same mixtures and prior.
        """
        photos = examples(images, masks, known)
        rng = np.random.default_rng(rng)
        rows = []
        labels = []
        for photo in photos * ceil(as_count(views, "views") / len(photos)):
            view = random_view(photo, rng)
            places = np.argwhere(view.known[HALF])
            if len(places):
                down, across = rng.choice(places, SETTINGS.pixels_per_view).T
                features = pixel_features(view.image)[HALF]
                first = self._log_ratio(features).astype(np.float32)  # halves training's memory
                rows.append(context_features(features, first)[down, across])
                labels.append(view.skin[HALF][down, across])
        if not any(map(np.any, labels)) or all(map(np.all, labels)):
            raise ValueError("The views missed one of the classes; mark more, or take more views")
        return replace(self, context=Network.fit(np.vstack(rows), np.concatenate(labels), rng))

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
        """Return the probability of skin at each pixel: Bayes' rule, any context, and a blur.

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
        posterior = self._posterior(self._prepare(image), smoothing)
        height, width = np.shape(image)[:2]
        return resize_map(posterior, width, height)

    def segment(
        self,
        image: Image,
        *,
        threshold: float = 0.5,
        smoothing: float = 0,
        smoothness: float = 4,
    ) -> Mask:
        """Say which pixels of a photo are skin, by a graph cut that follows the photo's edges.

        Parameters
        ----------
        image : (H, W, 3) array
            A colour photo: uint8, or floats in [0, 1].
        threshold : float
            The `posterior` probability above which a pixel would rather be skin.
        smoothing : float
            As for `posterior`.
        smoothness : float
            The cost, in nats, of parting two neighbours of one colour. At 0, each pixel decides
            alone.

        Returns
        -------
        (H, W) bool array
        """
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold is a probability between 0 and 1, not {threshold!r}")
        if not 0 <= smoothness < np.inf:
            raise ValueError(f"smoothness must be 0 or more nats, not {smoothness!r}")
        photo = self._prepare(image)
        posterior = self._posterior(photo, smoothing).astype(float)
        certain = SETTINGS.least_probability
        log_odds = logit(posterior.clip(certain, 1 - certain)) - logit(threshold)
        mask = graph_cut(log_odds, contrast_weights(photo, smoothness, neighbours=8))
        height, width = np.shape(image)[:2]
        return resize_map(mask, width, height) > 0.5

    def _prepare(self, image: Image) -> Image:
        """Bring a photo to the size and the exposure of those that the model was trained on."""
        photo = at_working_size(image)
        return auto_expose(photo) if self.auto_exposure else photo

    def _posterior(self, photo: Image, smoothing: float) -> Floats:
        """Return the blurred probability of skin at each pixel of a prepared photo."""
        if not 0 <= smoothing <= SETTINGS.most_smoothing:
            raise ValueError(
                f"smoothing must be between 0 and {SETTINGS.most_smoothing} pixels, "
                f"not {smoothing!r}"
            )
        if self.context is None:
            log_odds = self._log_ratio(pixel_features(photo)) + logit(self.prior)
        else:
            log_odds = self._two_scale_log_ratio(photo, self.context) + logit(self.prior)
            own_colour = own_colour_log_odds(photo[HALF], expit(log_odds))
            # The two opinions share their evidence, so their sum would be too sure.
            log_odds = (log_odds + SETTINGS.own_colour_weight * own_colour) / 2
            log_odds = resize_map(log_odds, photo.shape[1], photo.shape[0])
        return gaussian_filter(expit(log_odds), smoothing)

    def _log_ratio(self, features: Floats) -> Floats:
        """Return log p(x | skin) − log p(x | other) for (H, W, 5) features."""
        flat = is_flat(features)
        log_ratio = np.empty(flat.shape)
        if not flat.all():
            log_ratio[~flat] = _log_density_ratio(self.skin, self.other, features[~flat])
        if flat.any():
            log_ratio[flat] = self._colour_log_ratio(features[flat, COLOUR])
        return log_ratio

    def _two_scale_log_ratio(self, photo: Image, context: Network) -> Floats:
        """Average the revised ratios of a photo and its half-size copy, whose errors differ."""
        height, width = photo[HALF].shape[:2]
        small = resize(photo, max(2, width), max(2, height))
        near = self._revised_log_ratio(pixel_features(photo)[HALF], context)
        far = self._revised_log_ratio(pixel_features(small)[HALF], context)
        return (near + resize_map(far, width, height)) / 2

    def _revised_log_ratio(self, features: Floats, context: Network) -> Floats:
        """Return the network's ratio, except where flat pixels are judged by their colour."""
        first = self._log_ratio(features)
        rows = context_features(features, first).reshape(-1, CONTEXT_FEATURES)
        revised = context.log_ratio(rows).reshape(first.shape)
        return gaussian_filter(np.where(is_flat(features), first, revised), SETTINGS.context_blur)

    def _colour_log_ratio(self, colours: Samples) -> Floats:
        """Return the log-likelihood ratio of (I, 3) log-opponent colours."""
        return _log_density_ratio(self.skin.marginal(COLOUR), self.other.marginal(COLOUR), colours)

    def _to_arrays(self) -> dict[str, Any]:
        arrays: dict[str, Any] = {"prior": self.prior, "trained_on": self.trained_on}
        for name, mixture in [("skin", self.skin), ("other", self.other)]:
            for part in MIXTURE_PARTS:
                arrays[f"{name}_{part}"] = getattr(mixture, part)
        arrays["auto_exposure"] = self.auto_exposure
        if self.context:
            for part in NETWORK_PARTS:
                arrays[f"context_{part}"] = getattr(self.context, part)
        return arrays

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        require_ordinary_numbers(arrays, texts=("trained_on",))
        skin = GaussianMixture(*(arrays[f"skin_{part}"] for part in MIXTURE_PARTS))
        other = GaussianMixture(*(arrays[f"other_{part}"] for part in MIXTURE_PARTS))
        model = cls(skin, other, float(arrays["prior"]), str(arrays["trained_on"]))
        if arrays["format"] == 1:
            return model
        context = None
        if any(name.startswith("context_") for name in arrays):
            *layers, bias = (arrays[f"context_{part}"] for part in NETWORK_PARTS)
            hidden_weights, hidden_biases, weights = layers
            context = Network(hidden_weights, hidden_biases, weights, float(bias))
        return replace(model, auto_exposure=bool(arrays["auto_exposure"].item()), context=context)


def _log_density_ratio(skin: GaussianMixture, other: GaussianMixture, x: Samples) -> Floats:
    """Return log p(x | skin) − log p(x | other), with a core for each density."""
    with one_blas_thread():
        if_skin, if_other = share(lambda density: density.log_pdf(x), [skin, other], 10 * x.size)
    return if_skin - if_other
