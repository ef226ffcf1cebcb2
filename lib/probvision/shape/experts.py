"""Local experts: each looks near one landmark, and says where it may really be.

Lengths in the model's frame are in radii: the mean shape has a root-mean-square radius of 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar, Protocol, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from probvision._support.arrays import Floats, Image, as_floats, row_blocks, set_fields
from probvision._support.saving import Saveable
from probvision.geometry import Pose
from probvision.image.correlation import NormalEquations, Spectrum, peak_spectrum
from probvision.image.gradients import DIRECTIONS, edge_cells
from probvision.shape._close_up import CloseUp
from probvision.shape._patches import (
    centred_patches,
    faded_spectra,
    fill_means,
    nearby_places,
    respond_nearby,
    soften,
)
from probvision.shape._plane import expected_places
from probvision.shape.settings import ACTIVE

FLAT = 1e-4  # a contrast, in shares of white, that is too faint to be scaled up


@dataclass(frozen=True, eq=False)
class Votes:
    """What the experts think of C candidate places for each of N landmarks.

    Parameters
    ----------
    places : (N, 2, C) array
        In the picture's pixels.
    log_likelihoods : (N, C) array
    """

    places: Floats
    log_likelihoods: Floats

    def mean_shift(self, shape: Floats, bandwidth: float) -> Floats:
        """E-step: return each landmark's expected place, given that it is near `shape`.

        Parameters
        ----------
        shape : (N, 2) array
            Where the model now puts the landmarks.
        bandwidth : float
            How near: the standard deviation of a normal round each one, in pixels.

        Returns
        -------
        (N, 2) array
        """
        count, candidates = self.log_likelihoods.shape
        if self.places.shape != (count, 2, candidates) or np.shape(shape) != (count, 2):
            raise ValueError(f"places must be {count, 2, candidates}, and shape {count, 2}")
        return expected_places(self.places, self.log_likelihoods, shape, float(bandwidth))


class Experts(Protocol):
    """What an active shape model needs at one scale: an expert for each landmark."""

    spread: ClassVar[float]  # a proposal's expected error, in bandwidths of its mean shift

    @property
    def pitch(self) -> float:
        """The distance between candidate places, in radii."""

    def look(self, image: Image, shape: Floats, pose: Pose) -> Votes:
        """Score some places near each landmark.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array of uint8
            The picture being searched.
        shape : (N, 2) array
            Where the landmarks are thought to be, in pixels.
        pose : Pose
            From the mean shape to `shape`.

        Returns
        -------
        Votes
        """


def as_pitch(pitch: float) -> float:
    """Check the distance between candidate places.

    Parameters
    ----------
    pitch : float
        In radii. Below 0.005 the close-up of a shape is huge, and above 1 it is a dot.

    Returns
    -------
    float
    """
    if np.ndim(pitch) != 0 or not 0.005 <= pitch <= 1:
        raise ValueError(f"pitches must be numbers from 0.005 to 1, not {pitch}")
    return float(pitch)


@dataclass(frozen=True, eq=False)
class Profiles(Saveable):
    """The classic experts: a normal density of each landmark's profile across the outline.

    A profile is the brightness's gradient at P = 10 places, scaled to length 1.

    Parameters
    ----------
    pitch : float
        The distance between those places, in radii.
    tangents : (N, N) array
        This times a shape gives the outline's direction at each landmark.
    means : (N, P) array
    precisions : (N, P, P) array
        The inverses of the covariances.
    """

    pitch: float
    tangents: Floats
    means: Floats
    precisions: Floats
    spread: ClassVar[float] = ACTIVE.profile_spread

    def __post_init__(self) -> None:
        object.__setattr__(self, "pitch", as_pitch(self.pitch))
        n = len(self)
        p = ACTIVE.profile_length
        for name, shape in {"tangents": (n, n), "means": (n, p), "precisions": (n, p, p)}.items():
            array = as_floats(getattr(self, name), name)
            if array.shape != shape:
                raise ValueError(f"{name} needs the shape {shape}, not {array.shape}")
            set_fields(self, **{name: array})
        on_outline = self.tangents.any(axis=1)
        if not on_outline.all():
            raise ValueError(f"landmark {on_outline.argmin()} is on no outline")
        if (np.linalg.eigvalsh(self.precisions) <= 0).any():
            raise ValueError("precisions must be positive definite")

    def __len__(self) -> int:
        """Return the number of landmarks."""
        return len(self.means)

    @classmethod
    def fit(
        cls,
        images: Sequence[Image],
        shapes: Floats,
        poses: Sequence[Pose],
        pitch: float,
        outlines: Sequence[Sequence[int]],
    ) -> Self:
        """Learn the mean and covariance of each landmark's profile.

        To use them, give `ActiveShapeModel.fit` the experts `partial(Profiles.fit, outlines=…)`.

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
        outlines : lists of int
            The landmarks that are joined up, in order. Every landmark must be in one.

        Returns
        -------
        Profiles
        """
        tangents = _tangents(outlines, landmarks=shapes.shape[1])
        examples = []
        for image, shape, pose in zip(images, shapes, poses, strict=True):
            _, profiles = _read_profiles(image, shape, pose, pitch, tangents, reach=0)
            examples.append(profiles)

        by_landmark = np.concatenate(examples, axis=1)  # (N, I, P)
        means = by_landmark.mean(axis=1)
        deviations = by_landmark - means[:, None]
        covariances = deviations.mT @ deviations / len(shapes)
        ridge = ACTIVE.profile_ridge * np.eye(ACTIVE.profile_length)
        return cls(pitch, tangents, means, np.linalg.inv(covariances + ridge))

    def look(self, image: Image, shape: Floats, pose: Pose) -> Votes:
        """Slide across the outline, and vote for the one place whose profile is most probable.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array of uint8
            The picture being searched.
        shape : (N, 2) array
            Where the landmarks are thought to be, in pixels.
        pose : Pose
            From the mean shape to `shape`.

        Returns
        -------
        Votes
        """
        reach = ACTIVE.profile_reach
        places, profiles = _read_profiles(image, shape, pose, self.pitch, self.tangents, reach)
        deviations = profiles - self.means[:, None]
        squared_mahalanobis = ((deviations @ self.precisions) * deviations).sum(axis=2)
        best = squared_mahalanobis.round(9).argmin(axis=1)  # so that ties are ties on any machine
        best_places = places[np.arange(len(shape)), best]
        return Votes(best_places[:, :, None], log_likelihoods=np.zeros((len(shape), 1)))


def _tangents(outlines: Sequence[Sequence[int]], landmarks: int) -> Floats:
    """Return the matrix that adds up, at each landmark, the sides that meet there."""
    tangents = np.zeros((landmarks, landmarks))
    for outline in outlines:
        if max(outline, default=0) >= landmarks:
            raise ValueError(f"outlines has {max(outline)}, but landmarks end at {landmarks - 1}")
        for start, end in pairwise(outline):
            tangents[[start, end], end] += 1
            tangents[[start, end], start] -= 1
    return tangents


def _read_profiles(
    image: Image, shape: Floats, pose: Pose, pitch: float, tangents: Floats, reach: int
) -> tuple[Floats, Floats]:
    """Return the (N, C, 2) places within `reach` pitches across the outline, and their profiles."""
    dx, dy = (tangents @ shape).T
    across = np.column_stack([dy, -dx])
    across *= pitch * pose.scale / (np.linalg.norm(across, axis=1, keepdims=True) + 1e-12)

    half = ACTIVE.profile_length // 2
    pitches = np.arange(-half - reach, half + reach + 1)
    line = shape[:, None] + pitches[:, None] * across[:, None]
    close_up = CloseUp.around(image, shape, pose, pitch, margin=half + reach + 2, colour=False)
    gradients = np.diff(close_up.brightness_at(line))

    windows = sliding_window_view(gradients, ACTIVE.profile_length, axis=1)
    profiles = windows / (np.linalg.norm(windows, axis=2, keepdims=True) + FLAT)
    return line[:, half:-half], profiles


# A cell's edges in eight directions lie round a circle, and are summed up by five waves round it.
_ANGLES = np.radians([45, -45, 135, -135, 0, 180, 90, -90])  # those of `edge_cells`
_WAVES = [wave(k * _ANGLES) / 2 for k in (1, 2) for wave in (np.cos, np.sin)]
HARMONICS = np.array([np.full(DIRECTIONS, DIRECTIONS**-0.5), *_WAVES], np.float32)
# For each side of patch that a model may have, the matrix that gives its channels of edges.
EDGE_CHANNELS = {ACTIVE.patch_side: HARMONICS, 16: np.eye(DIRECTIONS, dtype=np.float32)}


@dataclass(frozen=True, eq=False)
class Patches(Saveable):
    """The default experts: for each landmark, a correlation filter on a square patch of cells.

    A filter is linear. It is fitted by ridge regression to give 1 on its landmark and 0 beside it.

    Parameters
    ----------
    pitch : float
        The side of a cell, in radii.
    filters : (N, 6 or 8, 12, 12) array
        The channels are five for edges and one for brightness, and at coarse pitches perhaps two
        for colour. Filters of 16×16 cells, with eight channels for edges, are also understood.
    """

    pitch: float
    filters: Floats
    spread: ClassVar[float] = ACTIVE.patch_spread

    def __post_init__(self) -> None:
        object.__setattr__(self, "pitch", as_pitch(self.pitch))
        filters = as_floats(self.filters, "filters")
        grey = {side: len(edges) + 1 for side, edges in EDGE_CHANNELS.items()}
        allowed = [(grey[side] + colours, side, side) for side in grey for colours in (0, 2)]
        if filters.shape[1:] not in allowed:
            raise ValueError(f"filters needs one of the shapes {allowed} for each landmark")
        if self.pitch <= ACTIVE.finest_colour:  # a file pads these with zeros for colour
            filters = filters[:, : grey[filters.shape[2]]]
        set_fields(self, filters=filters)

    def __len__(self) -> int:
        """Return the number of landmarks."""
        return len(self.filters)

    @classmethod
    def fit(
        cls, images: Sequence[Image], shapes: Floats, poses: Sequence[Pose], pitch: float
    ) -> Self:
        """Learn each landmark's filter from the patches around it.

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

        Returns
        -------
        Patches
        """
        rng = np.random.default_rng(0)
        side = ACTIVE.patch_side
        colour = pitch > ACTIVE.finest_colour and any(image.ndim == 3 for image in images)
        examples = np.arange(max(len(shapes), ACTIVE.fewest_examples)) % len(shapes)
        equations = NormalEquations(np.zeros(1), np.zeros(1, dtype=complex))
        for block in row_blocks(examples, 20):  # so that few patches are in memory at once
            spectra = []
            peaks = []
            for i in block:
                pose = _jittered(poses[i], pitch, rng)
                errors = rng.normal(0, ACTIVE.patch_misplacement, shapes[i].shape)  # in cells
                guess = shapes[i] + pitch * errors @ pose.matrix.T
                spectrum, offsets = _patch_spectra(images[i], guess, pose, pitch, side, colour)
                spectra.append(spectrum)
                peaks.append(peak_spectrum(side, ACTIVE.peak_width, offsets - errors))
            equations += NormalEquations.of_windows(
                np.array(spectra), np.array(peaks, np.complex64)
            )
        return cls(pitch, fft.irfft2(equations.solve(ACTIVE.patch_ridge)))

    def look(self, image: Image, shape: Floats, pose: Pose) -> Votes:
        """Run each filter over the patch round its landmark, and let every cell nearby vote.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array of uint8
            The picture being searched.
        shape : (N, 2) array
            Where the landmarks are thought to be, in pixels.
        pose : Pose
            From the mean shape to `shape`.

        Returns
        -------
        Votes
        """
        _, channels, side, _ = self.filters.shape
        if np.shape(shape) != (len(self), 2):
            raise ValueError(f"shape must be {len(self), 2} points, not {np.shape(shape)}")
        colour = channels > len(EDGE_CHANNELS[side]) + 1
        spectra, offsets = _patch_spectra(image, shape, pose, self.pitch, side, colour)
        responses = respond_nearby(self._spectra, spectra)
        places = nearby_places(shape, offsets, self.pitch * pose.matrix, side)
        return Votes(places, log_likelihoods=ACTIVE.sharpness * responses)

    @cached_property
    def _spectra(self) -> Spectrum:
        """The filters' spectra, laid out in memory as those of the patches are."""
        rows_first = fft.rfft2(self.filters).swapaxes(0, 2).astype(np.complex64, order="C")
        return rows_first.swapaxes(0, 2)


def _jittered(pose: Pose, pitch: float, rng: np.random.Generator) -> Pose:
    """Turn and scale a pose a little, since a search knows it only roughly, most so at first."""
    cos, sin = rng.normal([1, 0], ACTIVE.pose_jitter * pitch**0.5)
    return Pose(pose.matrix @ [[cos, -sin], [sin, cos]], pose.shift)


def _patch_spectra(
    image: Image, shape: Floats, pose: Pose, pitch: float, side: int, colour: bool
) -> tuple[Spectrum, Floats]:
    """Cut an upright patch of cells round each landmark, and take its Fourier transform.

    Return the (N, channels, U, V) spectra, and each landmark's offset from its patch's middle cell.
    """
    # A cell is 2×2 pixels, inside a rim of one. So half a patch is `side` pixels, the margin has
    # two cells to spare, and the centre of cell j is at the pixel 2j + 1.5.
    close_up = CloseUp.around(image, shape, pose, pixel=pitch / 2, margin=side + 4, colour=colour)
    in_cells = (close_up.points - 1.5) / 2
    middles = np.rint(in_cells).astype(int)

    cells = _describe_cells(close_up.levels, EDGE_CHANNELS[side])
    patches = centred_patches(cells, middles - side // 2, side)
    return faded_spectra(patches), in_cells - middles


def _describe_cells(levels: Floats, mixing: Floats) -> Floats:
    """Return blends of each cell's edges, relative to the contrast near it, and its mean levels."""
    edges = edge_cells(levels[0])
    soften(edges, ACTIVE.contrast_blur, ACTIVE.contrast_floor, FLAT)
    cells = np.empty((len(mixing) + len(levels), *edges.shape[1:]), np.float32)
    np.dot(mixing, edges.reshape(DIRECTIONS, -1), out=cells[: len(mixing)].reshape(len(mixing), -1))
    fill_means(levels, ACTIVE.colour_gain, cells[len(mixing) :])
    return cells
