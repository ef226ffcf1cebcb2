"""A snake that asks which colours lie on each side of it, as well as where the edges are."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.ndimage import gaussian_filter

from probvision._support.arrays import Floats, Image
from probvision.geometry.outlines import as_points, respace
from probvision.image import to_rgb, ycbcr
from probvision.image.colour import MID_LEVEL
from probvision.image.resampling import sample_points
from probvision.shape._spokes import TINY, best_path, off_oval, outward_normals, radius_of, smoothed
from probvision.shape.settings import TRACE, TraceSettings

_TO_YCBCR = ycbcr(np.eye(3)) - (0, MID_LEVEL, MID_LEVEL)  # with grey at 0, so that shade scales it


class RegionState(NamedTuple):
    """One state of `region_steps`, whose N spokes have M samples each, from inside to outside.

    Parameters
    ----------
    points : (N, 2) array
        The outline, as (x, y) in pixels.
    places : (N, M, 2) array
        Where the samples lie. The points were chosen from these.
    log_ratios : (N, M) array
        log p(colour | object) - log p(colour | background) at each, in nats.
    chosen : (N,) array of int
        The sample at which the outline crosses each spoke.
    """

    points: Floats
    places: Floats
    log_ratios: Floats
    chosen: np.ndarray


def region_steps(
    image: Image, start: ArrayLike, settings: TraceSettings = TRACE
) -> Iterator[RegionState]:
    """Learn the colours on each side of an outline, move it to where they change, and repeat.

    Each step samples the picture on spokes across the outline. With r the log-likelihood ratio of
    a sample's colour and e the strength of its edge, crossing spoke n at sample j scores

        region_weight Σᵢ₌₁ʲ rₙᵢ + edge_weight eₙⱼ.

    Dynamic programming finds the crossings with the best total, less a penalty on their jumps.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        With the object up to about 200 pixels across. `trace` makes such a copy of any photo.
    start : (K, 2) array
        The corners (x, y) of a rough outline, in pixels.
    settings : TraceSettings
        The tuned numbers, among them the two weights.

    Yields
    ------
    RegionState
        The start, and then the outline after each of `settings.steps`.

    Examples
    --------
    >>> from probvision.geometry import circle
    >>> y, x = np.indices((80, 100))
    >>> disc = np.where(np.hypot(x - 50, y - 40) < 20, 1.0, 0.0)
    >>> *_, last = region_steps(disc, circle((45, 42), 30))
    >>> round(np.linalg.norm(last.points - (50, 40), axis=1).mean())
    20
    """
    image = to_rgb(image)
    last_pixel = (image.shape[1] - 1, image.shape[0] - 1)
    points = as_points(start, "start")
    per_radius = settings.samples_per_radius
    offsets = np.arange(-per_radius, int(settings.surround * per_radius) + 1) / per_radius
    spokes = np.arange(settings.spokes)
    palette = None

    for step in settings.steps:
        points = respace(points, settings.spokes)
        places = spokes_across(points, offsets, step.waves, settings.direction_waves)
        colours = colours_at(image, places, settings)
        first = palette is None
        if palette is None:
            palette = _Palette.fit(colours, offsets > 0, settings)
        log_ratios = palette.log_ratios(colours, offsets < -step.core, offsets > 0)
        if first:
            yield RegionState(points, places, log_ratios, np.full_like(spokes, per_radius))

        # The sample at a crossing lies half inside.
        scores = settings.region_weight * (log_ratios.cumsum(axis=1) - log_ratios / 2)
        scores += settings.edge_weight * _edge_strengths(colours, log_ratios, settings)
        if not first:  # the start's shape says nothing about the object's
            scores -= _oval_penalties(points, places, settings)

        (allowed,) = np.nonzero((-step.inward <= offsets) & (offsets <= step.outward))
        chosen = allowed[best_path(np.ascontiguousarray(scores[:, allowed]), step.stiffness)]
        points = places[spokes, chosen].clip(0, last_pixel)
        yield RegionState(points, places, log_ratios, chosen)


def spokes_across(points: Floats, offsets: Floats, waves: float, direction_waves: float) -> Floats:
    """Lay a line of samples across a smoothed outline, at each of its points.

    Parameters
    ----------
    points : (N, 2) array
        The outline, evenly spaced, as (x, y) in pixels.
    offsets : (M,) array
        How far outside it each sample lies, in radii. The radius is 2 × area / perimeter.
    waves, direction_waves : float
        How many waves round the outline survive, in the spokes' middles and in their directions.

    Returns
    -------
    (N, M, 2) array
    """
    middles = smoothed(points, waves)
    normals = outward_normals(smoothed(points, direction_waves))
    return middles[:, None] + radius_of(middles) * offsets[:, None] * normals[:, None]


def colours_at(image: Image, places: Floats, settings: TraceSettings = TRACE) -> Floats:
    """Sample a picture's brightness, blueness and redness.

    Parameters
    ----------
    image : (H, W, 3) array
        RGB levels.
    places : (..., 2) array
        As (x, y), in pixels.
    settings : TraceSettings
        Its `colour_gain` multiplies the last two.

    Returns
    -------
    (..., 3) array
        Y, Cb and Cr in levels, with black at the origin.
    """
    gains = (1, settings.colour_gain, settings.colour_gain)
    return np.asarray(sample_points(image, places) @ (_TO_YCBCR * gains))


@dataclass(frozen=True)
class _Palette:
    """The bins of the colour histograms, and what lay outside the start."""

    lowest: Floats
    widths: Floats
    shape: tuple[int, ...]
    first_background: Floats
    settings: TraceSettings

    @classmethod
    def fit(cls, colours: Floats, outside: np.ndarray, settings: TraceSettings) -> _Palette:
        channels = colours.reshape(-1, 3).T.copy()
        lowest = channels.min(axis=1)
        spans = channels.max(axis=1) - lowest
        widths = np.maximum(spans / (settings.bins - 1), settings.narrowest_bins)
        shape = tuple(np.rint(spans / widths).astype(int) + 1)
        return cls(lowest, widths, shape, colours[:, outside], settings)

    def log_ratios(self, colours: Floats, inside: np.ndarray, outside: np.ndarray) -> Floats:
        """Learn a histogram from each end of the spokes, and compare the two at every sample."""
        settings = self.settings
        bins = self._bins(colours)
        histograms = np.stack([self._histogram(bins[:, inside]), self._histogram(bins[:, outside])])
        histograms[1] *= 1 - settings.background_memory
        histograms[1] += self._remembered
        blurred = gaussian_filter(
            histograms.reshape(2, *self.shape), settings.bin_blur, axes=(1, 2, 3)
        )
        on_object, on_background = blurred.reshape(2, -1).take(bins, axis=1)

        typical = (on_object + on_background).mean()
        on_object += settings.object_floor * typical
        on_background += settings.background_floor * typical
        return np.asarray(np.log(on_object / on_background).clip(-settings.surest, settings.surest))

    @cached_property
    def _remembered(self) -> Floats:
        """The colours outside the start, and the same in shadow, which is no part of the object."""
        light = np.linspace(*self.settings.shadow_light, self.first_background.shape[1])
        lit = self._histogram(self._bins(self.first_background))
        shaded = self._histogram(self._bins(self.first_background * light[:, None]))
        return self.settings.background_memory * lit + self.settings.shadow_weight * shaded

    def _bins(self, colours: Floats) -> np.ndarray:
        indices = np.rint((colours - self.lowest) / self.widths).astype(int)
        return np.asarray(np.ravel_multi_index(np.unstack(indices, axis=-1), self.shape, "clip"))

    def _histogram(self, bins: np.ndarray) -> Floats:
        return np.bincount(bins.ravel(), minlength=prod(self.shape)) / bins.size


def _edge_strengths(colours: Floats, log_ratios: Floats, settings: TraceSettings) -> Floats:
    """Rate the change of colour at each sample from 0 to 1, so that no one edge outweighs many."""
    changes = np.gradient(colours, axis=1)
    squares = np.einsum("nmc,nmc->nm", changes, changes)
    half = settings.half_edge * np.sqrt(squares).mean()
    strengths = squares / (squares + half**2 + TINY)

    # An edge with more of the object just beyond it is probably part of a pattern.
    beyond = np.hstack([log_ratios[:, 2:], log_ratios[:, -2:]])
    object_beyond = 1 / (1 + np.exp(-beyond))
    return np.asarray(strengths * (1 - settings.inner_edge_discount * object_beyond))


def _oval_penalties(points: Floats, places: Floats, settings: TraceSettings) -> Floats:
    """If most of an outline lies on an ellipse, charge the rest for leaving it, up to a limit."""
    distances, typical_miss = off_oval(points, places, settings.dent_discount)
    weight = settings.oval_weight / (1 + (typical_miss / settings.oval_miss) ** 4)
    return weight * distances**2 / (distances**2 + settings.oval_width**2)
