"""Training the regressors' networks, all N at once, by stochastic gradient descent."""

from collections.abc import Iterator

import numpy as np

from probvision._support.compiling import njit
from probvision.shape._regressors import Singles
from probvision.shape.settings import ACTIVE

OUTPUTS = 5  # the step's x and y; the logs of the root precision's diagonal; and its corner
INPUT_GAIN = 15  # brings a descriptor's entries to a spread of about 1
FREEDOM = 4  # of the Student's t that scores a prediction, so that a wild miss counts for little
WARM_UP = 30  # updates over which the learning rate rises
MOMENTUM = 0.9  # Adam's memory of the gradient
POWER_MEMORY = 0.99  # and of its square


def train_networks(
    lessons: Iterator[tuple[Singles, Singles]], rounds: int, rng: np.random.Generator
) -> tuple[Singles, Singles, Singles]:
    """Fit to `rounds` sets of (N, M, D) inputs and (N, M, 2) targets.

    Return the (N, H, D) weights, the (N, H) biases and the (N, 5, H + 1) readouts.
    """
    inputs, targets = next(lessons)
    count, examples, length = inputs.shape
    centre = inputs.mean(axis=1, keepdims=True)
    hidden = ACTIVE.hidden_units
    layers = [
        rng.normal(0, 0.7 / length**0.5, (count, length, hidden)).astype(np.float32),
        np.zeros((count, 1, hidden), np.float32),
        rng.normal(0, 0.03, (count, hidden, OUTPUTS)).astype(np.float32),
        np.zeros((count, 1, OUTPUTS), np.float32),
    ]
    memories = [np.zeros((2, layer.size), np.float32) for layer in layers]

    per_round = ACTIVE.passes * (examples // ACTIVE.batch)
    updates = rounds * per_round
    for update in range(updates):
        if update % per_round == 0:
            if update > 0:
                inputs, targets = next(lessons)
            inputs -= centre
            inputs *= INPUT_GAIN
        batch = rng.integers(examples, size=ACTIVE.batch)
        gradients = loss_gradients(layers, inputs.take(batch, axis=1), targets[:, batch])
        rate = ACTIVE.learning_rate * min((update + 1) / WARM_UP, 1) * (1 - update / updates)
        for layer, gradient, memory in zip(layers, gradients, memories, strict=True):
            _adam(layer.ravel(), gradient.ravel(), memory, rate, ACTIVE.weight_decay)

    weights = INPUT_GAIN * layers[0]
    biases = layers[1] - centre @ weights
    return weights.mT, biases[:, 0], np.concatenate(layers[2:], axis=1).mT


def loss_gradients(layers: list[Singles], inputs: Singles, targets: Singles) -> list[Singles]:
    """Differentiate the summed -log t(target | prediction) with respect to each layer."""
    weights, biases, readouts, constants = layers
    hidden = np.maximum(inputs @ weights + biases, 0)
    x, y, log_a, log_c, b = np.moveaxis(hidden @ readouts + constants, 2, 0)

    # The root precision [[a, b], [0, c]] turns the miss into (u, v), whose spread should be 1.
    a = np.exp(log_a)
    c = np.exp(log_c)
    miss_x = x - targets[:, :, 0]
    miss_y = y - targets[:, :, 1]
    u = a * miss_x + b * miss_y
    v = c * miss_y
    trust = (FREEDOM + 2) / (FREEDOM + u**2 + v**2)
    by_u = trust * u
    by_v = trust * v
    by_output = np.stack(
        [by_u * a, by_u * b + by_v * c, by_u * a * miss_x - 1, by_v * v - 1, by_u * miss_y], axis=2
    )
    by_hidden = (by_output @ readouts.mT) * (hidden > 0)
    return [
        inputs.mT @ by_hidden,
        by_hidden.sum(axis=1, keepdims=True),
        hidden.mT @ by_output,
        by_output.sum(axis=1, keepdims=True),
    ]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _adam(values: Singles, gradient: Singles, memory: Singles, rate: float, decay: float) -> None:
    """Take one step of Adam with weight decay, in place and in one pass over the arrays."""
    mean = memory[0]
    power = memory[1]
    for i in range(len(values)):
        mean[i] += (1 - MOMENTUM) * (gradient[i] - mean[i])
        power[i] += (1 - POWER_MEMORY) * (gradient[i] ** 2 - power[i])
        values[i] -= rate * (mean[i] / (np.sqrt(power[i]) + 1e-6) + decay * values[i])
