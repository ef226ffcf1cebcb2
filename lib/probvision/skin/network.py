"""Logistic regression on learnt features: a neural network with one hidden layer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from probvision._support.arrays import Floats, Mask, Samples, Seed, row_blocks
from probvision._support.threads import one_blas_thread, share
from probvision.skin.settings import SETTINGS

BLOCK_ROWS = 1024  # scored at a time, so that the hidden layer stays in the cache


@dataclass(frozen=True, eq=False)
class Network:
    """A log-likelihood ratio that is learnt directly: wᵀ max(0, Aᵀx + a) + b.

    Parameters
    ----------
    hidden_weights : (D, K) array
        A, with a column for each hidden unit.
    hidden_biases : (K,) array
        a.
    weights : (K,) array
        w.
    bias : float
        b.
    """

    hidden_weights: Floats
    hidden_biases: Floats
    weights: Floats
    bias: float

    def __post_init__(self) -> None:
        units = self.hidden_weights.shape[1:]
        if len(units) != 1 or not units == self.hidden_biases.shape == self.weights.shape:
            raise ValueError("the network's arrays must agree on the number of hidden units")

    def log_ratio(self, x: Samples) -> Floats:
        """Return log p(x | positive) − log p(x | negative).

        Parameters
        ----------
        x : (I, D) array
            One sample a row.

        Returns
        -------
        (I,) array
            In nats.
        """

        def forward(block: Samples) -> Floats:
            hidden = block @ self.hidden_weights
            hidden += self.hidden_biases
            np.maximum(hidden, 0, out=hidden)
            return hidden @ self.weights + self.bias

        with one_blas_thread():
            return np.concatenate(share(forward, row_blocks(x, BLOCK_ROWS), x.size))

    @classmethod
    def fit(cls, x: Samples, positive: Mask, rng: Seed = 0) -> Self:
        """Maximise the labels' likelihood by stochastic gradient descent, with momentum.

        Parameters
        ----------
        x : (I, D) array
            One sample a row.
        positive : (I,) bool array
            Their labels, of both kinds.
        rng : int or Generator
            Draws the first weights, and the batches.

        Returns
        -------
        Network
        """
        rng = np.random.default_rng(rng)
        mean = x.mean(axis=0, dtype=float)
        spread = x.std(axis=0, dtype=float) + SETTINGS.least_spread
        standard = (x - mean.astype(np.float32)) / spread.astype(np.float32)
        labels = positive.astype(np.float32)

        units = SETTINGS.hidden_units
        hidden_weights = rng.standard_normal((len(mean), units), np.float32) / len(mean) ** 0.5
        hidden_biases = np.zeros(units, np.float32)
        weights = rng.standard_normal(units, np.float32) / units**0.5
        bias = np.zeros(1, np.float32)
        parameters = [hidden_weights, hidden_biases, weights, bias]
        velocities = [np.zeros_like(parameter) for parameter in parameters]

        steps = SETTINGS.epochs * len(x) // SETTINGS.batch
        for rate in np.linspace(SETTINGS.learning_rate, 0, steps, dtype=np.float32):
            rows = rng.integers(len(x), size=SETTINGS.batch)
            batch = standard[rows]
            hidden = np.maximum(batch @ hidden_weights + hidden_biases, 0)
            errors = (expit(hidden @ weights + bias) - labels[rows]) / SETTINGS.batch
            hidden_errors = np.outer(errors, weights) * (hidden > 0)
            gradients = [
                batch.T @ hidden_errors + SETTINGS.weight_decay * hidden_weights,
                hidden_errors.sum(axis=0),
                errors @ hidden + SETTINGS.weight_decay * weights,
                errors.sum(),
            ]
            for index, gradient in enumerate(gradients):
                velocities[index] = SETTINGS.momentum * velocities[index] + gradient
                parameters[index] -= rate * velocities[index]

        # Fold the standardising into the first layer, and take the samples' prior out of the last.
        return cls(
            (hidden_weights / spread[:, None]).astype(np.float32),
            (hidden_biases - (mean / spread) @ hidden_weights).astype(np.float32),
            weights,
            float(bias[0] - logit(positive.mean())),
        )
