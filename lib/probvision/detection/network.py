"""A small convolutional network: logistic regression on features that are themselves learned."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from probvision._support.arrays import Floats, Image, Mask, Seed, row_blocks
from probvision.detection import _network
from probvision.detection.settings import SETTINGS

type Maps = NDArray[np.float32]  # (I, rows, columns, channels)

BLOCK = 64  # windows whose maps fit in the processor's cache
LAYERS = ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 1, 64), (1, 1, 1))  # for a 24×24 window
MOST_VALUES = 1_000_000  # in one window's patches or maps, which bounds a file's time and memory

# Adam's usual constants: how much of its running means each step keeps, and a guard against 0 / 0.
MEAN_MEMORY = 0.9
SQUARE_MEMORY = 0.99
TINY = 1e-8


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of filters, which turn a grey window into the log odds that it shows the object.

    A layer slides its filters over the maps of the layer before, and gives one map for each
    filter: max(0, filter · patch + bias). The last gives a single number, and keeps its sign.

    Attributes
    ----------
    side : int
        The window's width and height in pixels.
    filters : tuple of (k, k, channels in, channels out) arrays
        One array for each layer.
    biases : tuple of (channels out,) arrays
        One array for each layer.
    strides : tuple of int
        How far apart each layer's patches lie.

    Examples
    --------
    >>> windows = np.random.default_rng(0).integers(256, size=(5, 24, 24))
    >>> Network.random().log_odds(windows).shape
    (5,)
    """

    side: int
    filters: tuple[Maps, ...]
    biases: tuple[NDArray[np.float32], ...]
    strides: tuple[int, ...]

    def __post_init__(self) -> None:
        """Check that each layer fits the one before, and that the last gives one number."""
        side = self.side
        channels = 1
        for filters, biases, stride in zip(self.filters, self.biases, self.strides, strict=True):
            k = len(filters)
            if filters.shape != (k, k, channels, len(biases)) or biases.ndim != 1:
                raise ValueError("each layer's filters must suit its biases and the layer before")
            if not 1 <= k <= side or stride < 1:
                raise ValueError("each layer needs filters that fit, and a stride from 1 up")
            if side**2 * max(k * k * channels, len(biases)) > MOST_VALUES:
                raise ValueError(f"a layer may handle up to {MOST_VALUES:,} values a window")
            side = (side - k) // stride + 1
            channels = len(biases)
        if (side, channels) != (1, 1) or len(self.filters) == 0:
            raise ValueError("the last layer must give one number")

    @classmethod
    def random(
        cls, side: int = 24, layers: Sequence[tuple[int, int, int]] = LAYERS, rng: Seed = 0
    ) -> Self:
        """Return the start of training: filters of noise, scaled so that the maps keep their size.

        Parameters
        ----------
        side : int
            The window's width and height in pixels.
        layers : sequence of (int, int, int)
            Each layer's filter width, stride and number of filters.
        rng : int or Generator
            The source of randomness.

        Returns
        -------
        Network
        """
        generator = np.random.default_rng(rng)
        widths, strides, counts = zip(*layers, strict=True)
        filters = []
        for k, (before, after) in zip(widths, pairwise([1, *counts]), strict=True):
            spread = np.sqrt(2 / (k * k * before))
            filters.append(generator.normal(0, spread, (k, k, before, after)).astype(np.float32))
        biases = [np.zeros(count, np.float32) for count in counts]
        return cls(side, tuple(filters), tuple(biases), strides)

    def log_odds(self, windows: ArrayLike) -> Floats:
        """Judge some windows.

        Parameters
        ----------
        windows : (I, side, side) array
            Grey levels from 0 to 255.

        Returns
        -------
        (I,) array
            Positive for a window that is more like the objects than the background in training.
        """
        windows = np.asarray(windows)
        if windows.shape[1:] != (self.side, self.side):
            raise ValueError(f"windows must be (I, {self.side}, {self.side}), not {windows.shape}")
        blocks = [self.maps(block)[-1].ravel() for block in row_blocks(windows, BLOCK)]
        return np.concatenate([np.zeros(0), *blocks])

    def maps(self, windows: Image) -> list[Maps]:
        """Take windows through the layers.

        Parameters
        ----------
        windows : (I, side, side) array
            Grey levels from 0 to 255.

        Returns
        -------
        list of (I, rows, columns, channels) arrays
            The standardised windows, and then what each layer gives.
        """
        maps = [_standardised(windows)]
        for filters, biases, stride in zip(self.filters, self.biases, self.strides, strict=True):
            responses = _network.correlate(maps[-1], filters, stride)
            responses += biases
            if len(maps) < len(self.filters):
                np.maximum(responses, 0, out=responses)
            maps.append(responses)
        return maps

    def gradients(self, windows: Image, is_object: Mask) -> list[NDArray[np.float32]]:
        """Differentiate minus the mean log-likelihood of the labels, by backpropagation.

        As in logistic regression, its derivative by a window's log odds is the probability less
        the label. The chain rule carries that error back through the layers.

        Parameters
        ----------
        windows : (I, side, side) array
            Grey levels from 0 to 255.
        is_object : (I,) bool array
            Their labels.

        Returns
        -------
        list of arrays
            The gradient for each of `filters`, and then for each of `biases`.
        """
        *inputs, log_odds = self.maps(windows)
        errors = (expit(log_odds) - is_object.reshape(log_odds.shape)) / len(windows)
        for_filters: list[Maps] = []
        for_biases: list[NDArray[np.float32]] = []
        for layer in reversed(range(len(inputs))):
            maps = inputs[layer]
            filters = self.filters[layer]
            stride = self.strides[layer]
            for_filters.insert(0, _network.filter_gradient(maps, filters, stride, errors))
            for_biases.insert(0, np.einsum("irck->k", errors))
            if layer > 0:
                errors = _network.map_gradient(maps, filters, stride, errors)
                errors *= maps > 0
        return for_filters + for_biases


def descend(start: Network, batches: Iterable[tuple[Image, Mask]], steps: int) -> Iterator[Network]:
    """Raise the likelihood of labelled windows by stochastic gradient descent, in Adam's form.

    Each weight moves against a running mean of its gradient, divided by the running root mean
    square. The learning rate rises briefly, and then falls steadily to zero.

    Parameters
    ----------
    start : Network
        Such as `Network.random` gives.
    batches : iterable of ((I, side, side) array, (I,) bool array)
        Windows, and whether each shows the object. A step uses one batch.
    steps : int
        How many steps to take.

    Yields
    ------
    Network
        The network after each step.
    """
    network = start
    layers = len(start.filters)
    weights = [*start.filters, *start.biases]
    means = [np.zeros_like(array) for array in weights]
    squares = [np.zeros_like(array) for array in weights]
    for step, batch in zip(range(steps), batches, strict=False):
        warmth = min(1, (step + 1) / SETTINGS.warm_up_steps)
        rate = SETTINGS.learning_rate * warmth * (1 - step / steps)
        for k, gradient in enumerate(network.gradients(*batch)):
            means[k] += (1 - MEAN_MEMORY) * (gradient - means[k])
            squares[k] += (1 - SQUARE_MEMORY) * (gradient**2 + TINY**2 - squares[k])
            direction = means[k] / np.sqrt(squares[k]) + SETTINGS.weight_decay * weights[k]
            weights[k] = weights[k] - rate * direction
        filters = tuple(weights[:layers])
        biases = tuple(weights[layers:])
        network = Network(start.side, filters, biases, start.strides)
        yield network


def _standardised(windows: Image) -> Maps:
    """Take out each window's lighting, but leave a faint pattern faint."""
    levels = windows.astype(np.float32)
    levels -= levels.mean(axis=(1, 2), keepdims=True)
    variances = np.mean(levels**2, axis=(1, 2), keepdims=True)
    levels /= np.sqrt(variances + SETTINGS.faint_spread**2)
    return levels[..., None]
