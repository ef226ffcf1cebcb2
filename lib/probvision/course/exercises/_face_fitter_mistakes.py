"""The usual mistakes of project 2, each under its hint."""

from functools import partial
from itertools import product

import numpy as np

from probvision._support.arrays import Floats, Image, Mask
from probvision.course.exercises import _face_fitter as right
from probvision.course.exercises._face_fitter import Experts, Levels, Model
from probvision.course.exercises.exercise import Function

type Mistakes = dict[str, Function]


def _swept(mask: Mask, passes: int = 2, wraps: bool = False) -> Floats:
    height, width = mask.shape
    table = np.where(mask, 0.0, np.inf)
    for y, x in product(range(height), range(width)):
        above = table[y - 1, x] if y > 0 or wraps else np.inf
        left = table[y, x - 1] if x > 0 or wraps else np.inf
        table[y, x] = min(table[y, x], above + 1, left + 1)
    if passes == 2:
        for y, x in product(reversed(range(height)), reversed(range(width))):
            below = table[y + 1, x] if y + 1 < height else np.inf
            beyond = table[y, x + 1] if x + 1 < width else np.inf
            table[y, x] = min(table[y, x], below + 1, beyond + 1)
    return table


DISTANCE_TABLE: Mistakes = {
    "Only the first pass has had any effect. The second runs backwards along both axes.": (
        partial(_swept, passes=1)
    ),
    "Index -1 wraps round to the far side. Pad with infinity, or skip the missing neighbour.": (
        partial(_swept, wraps=True)
    ),
    "That is the distance to the nearest False pixel. Start with 0 where the mask is True.": (
        lambda mask: _swept(~mask)
    ),
    "The outside of the picture counts as an edge. Pad with infinity, not with 0.": (
        lambda mask: _swept(np.pad(mask, 1, constant_values=True))[1:-1, 1:-1]
    ),
}

BILINEAR: Mistakes = {
    "A point is (x, y), but a picture is indexed [y, x].": (
        lambda image, points: right.read_bilinear(image.T, points)
    ),
    "That is the nearest pixel. Blend the four round the point.": (
        lambda image, points: right.read_bilinear(image, points.round())
    ),
    "The weights are the wrong way round: the nearer pixel gets the larger one.": (
        lambda image, points: right.read_bilinear(image, 2 * np.floor(points) + 1 - points)
    ),
}


def _costs_with(change: Function, table: Floats, shape: Floats, reach: int, cap: float) -> Floats:
    return right.chamfer_costs(table, shape, reach, change(cap))


CHAMFER: Mistakes = {
    "The table is transposed: its rows go with the shift in y, and its columns with x.": (
        lambda *case: right.chamfer_costs(*case).T
    ),
    "Take the mean over the landmarks, not the sum.": (
        lambda table, shape, *rest: len(shape) * right.chamfer_costs(table, shape, *rest)
    ),
    "The distances are not capped.": partial(_costs_with, lambda cap: np.inf),
    "Cap the distance, and then square it. You have capped the square.": (
        partial(_costs_with, np.sqrt)
    ),
}


def _pose_with(change: Function, source: Floats, target: Floats) -> tuple[Floats, Floats]:
    matrix = change(right.similarity_pose(source, target)[0])
    return matrix, target.mean(axis=0) - matrix @ source.mean(axis=0)


def _affine_pose(source: Floats, target: Floats) -> tuple[Floats, Floats]:
    solution = np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target)[0]
    return solution[:2].T, solution[2]


POSE: Mistakes = {
    "It turns the wrong way. Check the sign of b, and where -b stands in the matrix.": (
        partial(_pose_with, np.transpose)
    ),
    "The matrix only turns. It must scale too.": (
        partial(_pose_with, lambda matrix: matrix / np.sqrt(np.linalg.det(matrix)))
    ),
    "That lays the target on the source.": lambda a, b: right.similarity_pose(b, a),
    "The matrix is right. It moves the source's centroid too, and the shift must allow for that.": (
        lambda a, b: (right.similarity_pose(a, b)[0], b.mean(axis=0) - a.mean(axis=0))
    ),
    "That is an affine map, which can shear and mirror. A similarity has only a and b.": (
        _affine_pose
    ),
}


def laid_on(reference: Floats, shapes: Floats) -> Floats:
    """Return each shape in the pose that lays it on the reference."""
    poses = [right.similarity_pose(shape, reference) for shape in shapes]
    return np.array(
        [x @ matrix.T + shift for x, (matrix, shift) in zip(shapes, poses, strict=True)]
    )


def radius(shape: Floats) -> float:
    """Return the root mean square distance of the landmarks from their centroid."""
    return float(np.sqrt(shape.var(axis=0).sum()))


def _standardised(shape: Floats) -> Floats:
    return (shape - shape.mean(axis=0)) / radius(shape)


PROCRUSTES: Mistakes = {
    "One round only.": lambda shapes: laid_on(_standardised(shapes[0]), shapes),
    "No rotation.": lambda shapes: np.array([_standardised(shape) for shape in shapes]),
    "The reference keeps its size.": lambda shapes: (
        radius(shapes[0]) * right.generalised_procrustes(shapes)
    ),
    "The reference is not centred.": lambda shapes: right.generalised_procrustes(shapes) + 2,
}


def _ppca_with(change: Function, aligned: Floats, k: int) -> Model:
    mean, factors, noise = right.fit_shape_ppca(aligned, k)
    return mean, change(factors, noise), noise


def _unbiased_ppca(aligned: Floats, k: int) -> Model:
    mean, factors, noise = right.fit_shape_ppca(aligned, k)
    ratio = len(aligned) / (len(aligned) - 1)
    return mean, np.sqrt(ratio) * factors, ratio * noise


def _ppca_without_zeros(aligned: Floats, k: int) -> Model:
    mean, factors, noise = right.fit_shape_ppca(aligned, k)
    return mean, factors, noise * (len(mean) - k) / (min(len(aligned), len(mean)) - k)


PPCA: Mistakes = {
    "Maximum likelihood divides by I, not I - 1.": _unbiased_ppca,
    "Divide by D - K: the axes that the SVD leaves out have variance 0, and count.": (
        _ppca_without_zeros
    ),
    "The columns have length 1. Scale each, so that its weight has standard deviation 1.": (
        partial(_ppca_with, lambda factors, _: factors / np.linalg.norm(factors, axis=0))
    ),
    "The noise already supplies σ² along each mode. Subtract it before the square root.": partial(
        _ppca_with, lambda factors, noise: factors * np.sqrt(1 + noise / np.sum(factors**2, axis=0))
    ),
}


def _explained(
    points: Floats,
    model: Model,
    tau: float,
    rounds: int = right.EXPLAINING_ROUNDS,
    variance: Function = lambda noise, tau, scale: noise + (tau / scale) ** 2,
    posed: bool = True,
) -> Floats:
    mean, factors, noise = model
    shape = mean.reshape(-1, 2)
    for _ in range(rounds):
        matrix, shift = right.similarity_pose(shape, points)
        unposed = (points - shift) @ np.linalg.inv(matrix).T
        scale = np.sqrt(np.linalg.det(matrix))
        m = factors.T @ factors + variance(noise, tau, scale) * np.eye(factors.shape[1])
        h = np.linalg.solve(m, factors.T @ (unposed.ravel() - mean))
        shape = (mean + factors @ h).reshape(-1, 2)
    return shape @ matrix.T + shift if posed else shape


EXPLANATION: Mistakes = {
    "That shape is in the model's frame. Put it back in the picture.": (
        partial(_explained, posed=False)
    ),
    "That is least squares: the prior, v times the identity, is missing.": (
        partial(_explained, variance=lambda noise, tau, scale: 0)
    ),
    "tau is in pixels. Divide it by the pose's scale, to get the model's units.": (
        partial(_explained, variance=lambda noise, tau, scale: noise + tau**2)
    ),
    "The determinant is already the square of the scale.": (
        partial(_explained, variance=lambda noise, tau, scale: noise + tau**2 / scale**4)
    ),
    "Add the model's own noise to the variance.": (
        partial(_explained, variance=lambda noise, tau, scale: (tau / scale) ** 2)
    ),
    "That is the first round's shape. Each round fits the pose to the shape of the one before.": (
        partial(_explained, rounds=1)
    ),
}


def _raw_patches(image: Image, points: Floats, cell: Floats, reach: int) -> Floats:
    places = right.grid_around(points, cell, reach).reshape(-1, 2)
    values = right.read_bilinear(image, right.grid_around(places, cell, right.PATCH_RADIUS))
    return values.reshape(len(points), -1, right.PATCH_SIDE**2)


def _patches_without_floor(image: Image, points: Floats, cell: Floats, reach: int) -> Floats:
    patches = _raw_patches(image, points, cell, reach)
    return (patches - patches.mean(axis=-1, keepdims=True)) / patches.std(axis=-1, keepdims=True)


def _patches_normalised_together(image: Image, points: Floats, cell: Floats, reach: int) -> Floats:
    patches = _raw_patches(image, points, cell, reach)
    return (patches - patches.mean()) / np.sqrt(patches.var() + right.CONTRAST_FLOOR)


PATCHES: Mistakes = {
    "Those are the grey levels. Normalise each patch.": _raw_patches,
    "Add CONTRAST_FLOOR to the variance, under the square root.": _patches_without_floor,
    "Normalise each patch by its own mean and variance: use axis=-1 and keepdims=True.": (
        _patches_normalised_together
    ),
    "Rows and columns are exchanged. Keep the order that grid_around gives.": (
        lambda image, points, cell, reach: right.patches_around(image, points, cell[:, ::-1], reach)
    ),
}


def _trained_with(
    cell: Function, images: Image, shapes: Floats, mean: Floats, pitch: float
) -> Experts:
    patches = [
        right.patches_around(image, shape, pitch * cell(mean.reshape(-1, 2), shape), 0)[:, 0]
        for image, shape in zip(images, shapes, strict=True)
    ]
    return np.mean(patches, axis=0), np.var(patches, axis=0).mean(axis=1)


def _variances_with(change: Function, *case: Floats) -> Experts:
    images, shapes, mean, pitch = case
    templates, variances = right.train_patch_experts(images, shapes, mean, float(pitch))
    return templates, change(variances)


EXPERTS: Mistakes = {
    "The cell must turn and scale with each face: it is pitch times the pose's matrix.": (
        partial(_trained_with, lambda mean, shape: np.eye(2))
    ),
    "The pose goes from the mean shape to the face, not from the face to the mean.": (
        partial(_trained_with, lambda mean, shape: right.similarity_pose(shape, mean)[0])
    ),
    "Return the variances, not the standard deviations.": partial(_variances_with, np.sqrt),
    "Average the squares over the cells, as well as over the pictures.": (
        partial(_variances_with, lambda variances: variances * right.PATCH_SIDE**2)
    ),
}


def _proposed_with(
    weigh: Function, image: Image, points: Floats, cell: Floats, experts: Experts
) -> Floats:
    templates, variances = experts
    places = right.grid_around(points, cell, right.REACH).reshape(len(points), -1, 2)
    patches = right.patches_around(image, points, cell, right.REACH)
    scores = -np.sum((patches - templates[:, None]) ** 2, axis=-1) / (2 * variances[:, None])
    weights = weigh(scores, scores.max(axis=1, keepdims=True))
    return np.sum(weights[..., None] * places, axis=1) / weights.sum(axis=1, keepdims=True)


PROPOSALS: Mistakes = {
    "That is the best place. Return the mean of the places, weighted by their posterior.": (
        partial(_proposed_with, lambda scores, best: scores == best)
    ),
    "The score is minus the sum of squares over twice the variance. The 2 is missing.": (
        partial(_proposed_with, lambda scores, best: np.exp(2 * (scores - best)))
    ),
    "Those are offsets. Return places in the picture.": (
        lambda image, points, *rest: right.propose_landmarks(image, points, *rest) - points
    ),
    "Every exponential underflowed to 0. First subtract each landmark's highest score.": (
        partial(_proposed_with, lambda scores, best: np.exp(scores))
    ),
}


def _searched(
    image: Image, start: Floats, model: Model, levels: Levels, tau: float, *, slip: str
) -> Floats:
    history = [start]
    for pitch, experts in levels:
        for _ in range(right.LOOKS):
            posed = start if slip == "old pose" else history[-1]
            matrix, _ = right.similarity_pose(model[0].reshape(-1, 2), posed)
            shape = right.propose_landmarks(image, history[-1], pitch * matrix, experts)
            if slip != "no prior":
                shape = right.explain_landmarks(shape, model, tau)
            history.append(shape)
    return np.array(history)


SEARCH: Mistakes = {
    "Begin the list with the start.": lambda *case: right.active_shape_search(*case)[1:],
    "Return every shape on the way, not only the last.": (
        lambda *case: right.active_shape_search(*case)[-1]
    ),
    "Those are the experts' proposals. Let the shape model explain them after every look.": (
        partial(_searched, slip="no prior")
    ),
    "The cell is still that of the start. Fit the pose again before every look.": (
        partial(_searched, slip="old pose")
    ),
}


def _fitted_at_one_scale(
    images: Image, shapes: Floats, new_images: Image, starts: Floats
) -> Floats:
    pitch = 0.1
    model = right.fit_shape_ppca(right.generalised_procrustes(shapes), k=15)
    levels = [(pitch, right.train_patch_experts(images, shapes, model[0], pitch))]
    pairs = zip(new_images, starts, strict=True)
    return np.array([right.active_shape_search(*pair, model, levels, tau=3)[-1] for pair in pairs])


FITTER: Mistakes = {
    "No search.": lambda images, shapes, new_images, starts: starts,
    "One scale only.": _fitted_at_one_scale,
}
