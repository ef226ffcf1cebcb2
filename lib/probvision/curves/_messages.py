"""The arithmetic of Gaussian messages, behind `CurveTrees`.

A stem's state x is its position and its tangent. A message is the likelihood of everything further
out, given the state: exp(c + ηᵀx − ½ xᵀΛx). With z = (x, 1) that is exp(−½ zᵀAz), where

    A = [[ Λ,  −η ],
         [−ηᵀ, −2c]].

We store this 7×7 matrix, because one update of A then does the work of three formulas. Messages
multiply by adding their matrices.
"""

import numpy as np

from probvision._support.arrays import Floats
from probvision._support.compiling import njit
from probvision.curves._batches import solve_each

SIZE = 7  # of z
POSITION = slice(0, 3)
TANGENT = slice(3, 6)
STATE = slice(0, 6)
ONE = 6  # where z holds its 1


@njit(cache=True, error_model="numpy")
def average_out(message: Floats, axis: int, position: float, tangent: float, a: Floats) -> None:
    """Average a message, in place, over a standard normal that pushes the state along one axis.

    The push adds g times that normal to z, where g is `position` and `tangent` on that axis. With
    a = Ag and d = 1 + gᵀa, the integral turns A into A − aaᵀ/d and divides the message by √d.
    Nothing is inverted, so a push of 0 is safe. The caller lends the space for a.
    """
    for i in range(SIZE):
        a[i] = position * message[i, axis] + tangent * message[i, axis + 3]
    d = 1 + position * a[axis] + tangent * a[axis + 3]
    for i in range(SIZE):
        for j in range(SIZE):
            message[i, j] -= a[i] * a[j] * (1 / d)
    message[ONE, ONE] += np.log(d)


@njit(cache=True)
def step_back(message: Floats, gap: float, smoothness: float, roughness: float) -> None:
    """Turn a message about one state, in place, into a message about the state `gap` earlier."""
    spread = np.sqrt(smoothness * gap)
    jitter = np.sqrt(smoothness * gap**3 / 12 + roughness * gap)
    space = np.empty(SIZE)
    for axis in range(3):
        # Together these two pushes have the process noise
        # Q = σs² [[Δ³/3, Δ²/2], [Δ²/2, Δ]] + σb² [[Δ, 0], [0, 0]].
        average_out(message, axis, spread * gap / 2, spread, space)
        average_out(message, axis, jitter, 0.0, space)
        # Without them the position gains Δ times the tangent, so A becomes FᵀAF.
        for i in range(SIZE):
            message[axis + 3, i] += gap * message[axis, i]
        for i in range(SIZE):
            message[i, axis + 3] += gap * message[i, axis]


@njit(cache=True)
def sweep(
    messages: Floats, residuals: Floats, gaps: Floats, smoothness: float, roughness: float
) -> Floats:
    """Walk a stem's nodes from its tip inwards, and return the message at its start.

    A node lies `gaps[node]` beyond the one before, and its whitened residuals are
    `residuals[node]` times z. `messages` brings whatever else each node multiplies in, and is left
    holding each node's whole message.
    """
    message = np.zeros((SIZE, SIZE))
    for node in range(len(gaps) - 1, -1, -1):
        for i in range(SIZE):
            for j in range(SIZE):
                message[i, j] += messages[node, i, j]
                for row in range(residuals.shape[1]):
                    message[i, j] += residuals[node, row, i] * residuals[node, row, j]
                messages[node, i, j] = message[i, j]
        if gaps[node] > 0:  # many pixels share a place
            step_back(message, gaps[node], smoothness, roughness)
    return message


def for_parent(message: Floats, rate: float) -> Floats:
    """Average over a stem's own first tangent. What is left is about position alone."""
    message = message.copy()
    for axis in range(3):
        average_out(message, axis, 0.0, np.sqrt(rate), np.empty(SIZE))
    message[TANGENT, :] = 0  # the tangent has mean zero, whatever the parent's is
    message[:, TANGENT] = 0
    return message


def log_average(messages: Floats, means: Floats, covariances: Floats) -> Floats:
    """Return the log of a position message's average under a normal. Stacks broadcast.

    If the log message has the gradient g at the mean, and M = I + ΣΛ, the answer is its value
    there, plus ½ gᵀM⁻¹Σg − ½ log|M|.
    """
    precisions = messages[..., POSITION, POSITION]
    eta = -messages[..., POSITION, ONE]
    c = -messages[..., ONE, ONE] / 2
    gradients = eta - np.matvec(precisions, means)
    at_mean = c + np.vecdot(means, eta + gradients) / 2
    m = np.eye(3) + covariances @ precisions
    shifts = solve_each(m, np.matvec(covariances, gradients)[..., None])[..., 0]
    return at_mean + np.vecdot(gradients, shifts) / 2 - np.linalg.slogdet(m).logabsdet / 2


def condition(noise: Floats, message: Floats) -> tuple[Floats, Floats, Floats]:
    """Condition a state, which is x plus normal noise, on its message. Stacks broadcast.

    It is then normal, with the mean gain · x + shift. Return gain, shift and the covariance.
    """
    identity = np.broadcast_to(np.eye(6), noise.shape)
    gain = solve_each(identity + noise @ message[..., STATE, STATE], identity)
    covariance = gain @ noise
    eta = -message[..., STATE, ONE]
    return gain, np.matvec(covariance, eta), covariance


def first_state(
    mean: Floats, covariance: Floats, offset: float, rate: float, message: Floats
) -> tuple[Floats, Floats]:
    """Given the posterior of the point that a stem grows from, return that of its first state."""
    noise = np.diag(np.repeat([offset, rate], 3))
    gain, shift, added = condition(noise, message)
    gain = gain[:, POSITION]  # a stem inherits no tangent
    return gain @ mean + shift, gain @ covariance @ gain.T + added


def follow(
    mean: Floats,
    covariance: Floats,
    messages: Floats,
    gaps: Floats,
    smoothness: float,
    roughness: float,
) -> tuple[Floats, Floats]:
    """Given the posterior of a stem's first state, walk outwards and return each node's."""
    transitions, process_noises = _motion(gaps, smoothness, roughness)
    gains, shifts, added = condition(process_noises, messages)
    return _chain(mean, covariance, gains @ transitions, shifts, added)


@njit(cache=True)
def _motion(gaps: Floats, smoothness: float, roughness: float) -> tuple[Floats, Floats]:
    """Return F and Q for each gap."""
    f = np.zeros((len(gaps), 6, 6))
    q = np.zeros((len(gaps), 6, 6))
    for node, gap in enumerate(gaps):
        for axis in range(3):
            tangent = axis + 3
            f[node, axis, axis] = f[node, tangent, tangent] = 1
            f[node, axis, tangent] = gap
            q[node, axis, axis] = smoothness * gap**3 / 3 + roughness * gap
            q[node, axis, tangent] = q[node, tangent, axis] = smoothness * gap**2 / 2
            q[node, tangent, tangent] = smoothness * gap
    return f, q


@njit(cache=True)
def _chain(
    mean: Floats, covariance: Floats, gains: Floats, shifts: Floats, added: Floats
) -> tuple[Floats, Floats]:
    """At each step the mean m becomes Gm + shift, and the covariance Σ becomes GΣGᵀ + added."""
    means = shifts.copy()
    covariances = added.copy()
    half = np.empty((6, 6))  # GΣ
    for node in range(len(gains)):
        for i in range(6):
            for j in range(6):
                means[node, i] += gains[node, i, j] * mean[j]
                total = 0.0
                for k in range(6):
                    total += gains[node, i, k] * covariance[k, j]
                half[i, j] = total
        for i in range(6):
            for j in range(6):
                total = 0.0
                for k in range(6):
                    total += half[i, k] * gains[node, j, k]
                covariances[node, i, j] += total
        mean = means[node]
        covariance = covariances[node]
    return means, covariances
