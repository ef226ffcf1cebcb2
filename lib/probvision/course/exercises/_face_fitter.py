"""The worked answers of project 2, in NumPy alone. They stand in for unfinished stages."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from probvision._support.arrays import Floats, Image, Mask

type Model = tuple[Floats, Floats, float]  # mean, factors, noise
type Experts = tuple[Floats, Floats]  # templates, variances
type Levels = Sequence[tuple[float, Experts]]  # a pitch and its experts, for each scale

PATCH_RADIUS = 4  # in cells
PATCH_SIDE = 2 * PATCH_RADIUS + 1
REACH = 2  # how many cells an expert looks to each side
CONTRAST_FLOOR = 4.0  # in squared grey levels, so that a blank patch's noise is not magnified
ALIGNING_ROUNDS = 10
EXPLAINING_ROUNDS = 3
LOOKS = 3  # at each scale


def grid_around(points: Floats, cell: Floats, radius: int) -> Floats:
    """Return an (N, side, side, 2) grid of places round each point, by row and then column."""
    steps = np.arange(-radius, radius + 1)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1)
    return points[:, None, None] + offsets @ cell.T


def city_block_table(mask: Mask) -> Floats:
    """Return each pixel's city-block distance to the nearest True one."""
    height, width = mask.shape
    table = np.pad(np.where(mask, 0.0, np.inf), 1, constant_values=np.inf)
    for y in range(1, height + 1):
        for x in range(1, width + 1):
            table[y, x] = min(table[y, x], table[y - 1, x] + 1, table[y, x - 1] + 1)
    for y in range(height, 0, -1):
        for x in range(width, 0, -1):
            table[y, x] = min(table[y, x], table[y + 1, x] + 1, table[y, x + 1] + 1)
    return table[1:-1, 1:-1]


def read_bilinear(image: Image, points: Floats) -> Floats:
    """Return the picture's values at (..., 2) points, which may lie between pixels."""
    height, width = image.shape
    x = np.clip(points[..., 0], 0, width - 1)
    y = np.clip(points[..., 1], 0, height - 1)
    left = np.minimum(x.astype(int), width - 2)
    top = np.minimum(y.astype(int), height - 2)
    across = x - left
    down = y - top
    upper = (1 - across) * image[top, left] + across * image[top, left + 1]
    lower = (1 - across) * image[top + 1, left] + across * image[top + 1, left + 1]
    return (1 - down) * upper + down * lower


def chamfer_costs(distances: Floats, shape: Floats, reach: int, cap: float) -> Floats:
    """Return the mean squared, capped distance to an edge, for every shift of a shape."""
    places = grid_around(shape, np.eye(2), reach)
    capped = np.minimum(read_bilinear(distances, places), cap)
    return np.mean(capped**2, axis=0)


def similarity_pose(source: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return the matrix and shift of the similarity that best lays one shape on another."""
    x, y = (source - source.mean(axis=0)).T
    u, v = (target - target.mean(axis=0)).T
    size = np.sum(x**2 + y**2)
    a = np.sum(x * u + y * v) / size
    b = np.sum(x * v - y * u) / size
    matrix = np.array([[a, -b], [b, a]])
    shift = target.mean(axis=0) - matrix @ source.mean(axis=0)
    return matrix, shift


def generalised_procrustes(shapes: Floats) -> Floats:
    """Return (I, N, 2) shapes, each laid on their common mean."""
    aligned = np.empty(shapes.shape)
    reference = shapes[0]
    for _ in range(ALIGNING_ROUNDS):
        reference = reference - reference.mean(axis=0)
        reference = reference / np.sqrt(np.sum(reference**2) / len(reference))
        for i, shape in enumerate(shapes):
            matrix, shift = similarity_pose(shape, reference)
            aligned[i] = shape @ matrix.T + shift
        reference = aligned.mean(axis=0)
    return aligned


def fit_shape_ppca(aligned: Floats, k: int) -> Model:
    """Return the mean, factors and noise variance of the most likely PPCA with k modes."""
    x = aligned.reshape(len(aligned), -1)
    mean = x.mean(axis=0)
    _, singular_values, axes = np.linalg.svd(x - mean, full_matrices=False)
    variances = singular_values**2 / len(x)
    noise = variances[k:].sum() / (len(mean) - k)
    factors = axes[:k].T * np.sqrt(variances[:k] - noise)
    return mean, factors, noise


def explain_landmarks(points: Floats, model: Model, tau: float) -> Floats:
    """Return the most probable shape behind points whose errors are about tau pixels."""
    mean, factors, noise = model
    shape = mean.reshape(-1, 2)
    for _ in range(EXPLAINING_ROUNDS):
        matrix, shift = similarity_pose(shape, points)
        unposed = (points - shift) @ np.linalg.inv(matrix).T
        variance = noise + tau**2 / np.linalg.det(matrix)
        m = factors.T @ factors + variance * np.eye(factors.shape[1])
        h = np.linalg.solve(m, factors.T @ (unposed.ravel() - mean))
        shape = (mean + factors @ h).reshape(-1, 2)
    return shape @ matrix.T + shift


def patches_around(image: Image, points: Floats, cell: Floats, reach: int) -> Floats:
    """Return the normalised patch at each place near each point, as (N, places, cells)."""
    surroundings = read_bilinear(image, grid_around(points, cell, PATCH_RADIUS + reach))
    windows = sliding_window_view(surroundings, (PATCH_SIDE, PATCH_SIDE), axis=(1, 2))
    patches = windows.reshape(len(points), -1, PATCH_SIDE**2)
    centred = patches - patches.mean(axis=-1, keepdims=True)
    variances = np.mean(centred**2, axis=-1, keepdims=True)
    return centred / np.sqrt(variances + CONTRAST_FLOOR)


def train_patch_experts(images: Image, shapes: Floats, mean: Floats, pitch: float) -> Experts:
    """Return each landmark's mean patch, and the variance of a cell about it."""
    examples = []
    for image, shape in zip(images, shapes, strict=True):
        matrix, _ = similarity_pose(mean.reshape(-1, 2), shape)
        examples.append(patches_around(image, shape, pitch * matrix, 0)[:, 0])
    templates = np.mean(examples, axis=0)
    variances = np.mean((np.array(examples) - templates) ** 2, axis=(0, 2))
    return templates, variances


def propose_landmarks(image: Image, points: Floats, cell: Floats, experts: Experts) -> Floats:
    """Return the posterior mean of each landmark, among the places near its point."""
    templates, variances = experts
    places = grid_around(points, cell, REACH).reshape(len(points), -1, 2)
    patches = patches_around(image, points, cell, REACH)
    squares = np.sum((patches - templates[:, None]) ** 2, axis=-1)
    scores = -squares / (2 * variances[:, None])
    posterior = np.exp(scores - scores.max(axis=1, keepdims=True))
    posterior /= posterior.sum(axis=1, keepdims=True)
    return np.sum(posterior[..., None] * places, axis=1)


def active_shape_search(
    image: Image, start: Floats, model: Model, levels: Levels, tau: float
) -> Floats:
    """Return the start, and then the shape after every look."""
    mean_shape = model[0].reshape(-1, 2)
    history = [start]
    for pitch, experts in levels:
        for _ in range(LOOKS):
            matrix, _ = similarity_pose(mean_shape, history[-1])
            proposals = propose_landmarks(image, history[-1], pitch * matrix, experts)
            history.append(explain_landmarks(proposals, model, tau))
    return np.array(history)


def fit_new_faces(images: Image, shapes: Floats, new_images: Image, starts: Floats) -> Floats:
    """Learn from labelled pictures, and return the landmarks of new ones."""
    k = 15
    pitches = [0.2, 0.1, 0.05]
    tau = 3.0
    model = fit_shape_ppca(generalised_procrustes(shapes), k)
    levels = [(pitch, train_patch_experts(images, shapes, model[0], pitch)) for pitch in pitches]
    found = []
    for image, start in zip(new_images, starts, strict=True):
        found.append(active_shape_search(image, start, model, levels, tau)[-1])
    return np.array(found)
