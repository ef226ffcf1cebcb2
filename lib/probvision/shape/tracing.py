"""`trace`: an object's outline from a rough one, in a photo of any size."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.ndimage import gaussian_filter1d

from probvision._support.arrays import Floats, Image
from probvision.geometry.outlines import as_points, respace
from probvision.image import as_uint8, resize, to_rgb
from probvision.shape._spokes import TINY, best_path, radius_of, smoothed
from probvision.shape.regions import colours_at, region_steps, spokes_across
from probvision.shape.settings import TRACE, TraceSettings

COARSE_MARGIN = 0.25  # kept in view on every side, as a share of the outline's span
FINE_MARGIN = 0.1
LEAST_MARGIN = 6  # in the photo's pixels
FINE_PITCH = 0.5  # pixels between the samples on a spoke, in the last step
SPOKES_PER_POINT = 3  # in the last step; the extra ones average the noise away
BLUR_ROOM = 8  # samples at each end of a spoke, which only the blur sees
FARTHEST_PEAK = 1.5  # samples from a crossing, beyond which its parabola is not believed
ADVICE = "Draw the start a little outside an object whose colours differ from those round it"


def trace(image: Image, start: ArrayLike, settings: TraceSettings = TRACE) -> Floats:
    """Tighten a rough outline onto the object in it, by the colours on each side and the edges.

    `region_steps` finds the object in a small copy of the photo. Each point then moves to the
    nearest edge in a larger copy, to a fraction of a pixel.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        Of any size.
    start : (N, 2) array
        The corners (x, y) of any polygon round the object, in pixels. It may cut off a little.
    settings : TraceSettings
        The tuned numbers.

    Returns
    -------
    (100, 2) array
        Or (N, 2), if N is more.

    Raises
    ------
    ValueError
        If no object is found: the outline collapses, or its two sides look alike.

    Examples
    --------
    >>> y, x = np.indices((80, 100))
    >>> disc = np.where(np.hypot(x - 50, y - 40) < 20, 1.0, 0.0)
    >>> outline = trace(disc, [[20, 10], [85, 10], [85, 70], [20, 70]])
    >>> round(np.linalg.norm(outline - (50, 40), axis=1).mean())
    20
    """
    image = as_uint8(image)
    start = as_points(start, "start")
    height, width = image.shape[:2]
    last_pixel = (width - 1, height - 1)
    if np.ptp(start.clip(0, (width, height)), axis=0).min() < 3:
        raise ValueError(
            f"start must span at least 3 pixels each way of the picture, which is "
            f"{width} wide and {height} high; points are (x, y)"
        )

    outline = respace(start, settings.spokes).clip(0, last_pixel)
    coarse = _copy_around(image, outline, settings.coarse_span, COARSE_MARGIN)
    for state in region_steps(coarse.image, coarse.from_photo(outline), settings):
        if radius_of(state.points) < settings.least_radius:
            raise ValueError(f"No object was found: the outline collapsed. {ADVICE}")
    if _contrast(coarse.image, state.points, settings) < settings.least_contrast:
        raise ValueError(
            f"No object was found: the picture changes no more across the best outline than "
            f"elsewhere. {ADVICE}"
        )

    outline = coarse.to_photo(state.points)
    fine = _copy_around(image, outline, settings.fine_span, FINE_MARGIN)
    outline = fine.to_photo(_onto_edges(fine.image, fine.from_photo(outline), settings))
    if len(start) > len(outline):
        outline = respace(outline, len(start))
    return outline.clip(0, last_pixel)


class _Copy(NamedTuple):
    """A small RGB copy of part of a photo."""

    image: Image
    origin: Floats
    scale: Floats

    def from_photo(self, points: Floats) -> Floats:
        return (points - self.origin) * self.scale

    def to_photo(self, points: Floats) -> Floats:
        return points / self.scale + self.origin


def _copy_around(image: Image, outline: Floats, most_span: int, margin_share: float) -> _Copy:
    """Cut out an outline with a margin, and shrink it to at most so many pixels across."""
    image_size = np.array([image.shape[1], image.shape[0]])
    span = float(np.ptp(outline, axis=0).max())
    margin = max(margin_share * span, LEAST_MARGIN)
    first = np.clip(outline.min(axis=0) - margin, 0, image_size - 1).astype(int)
    beyond = np.clip(outline.max(axis=0) + margin + 1, first + 1, image_size).astype(int)
    cut = image[first[1] : beyond[1], first[0] : beyond[0]]

    cut_size = beyond - first
    width, height = np.ceil(cut_size * most_span / max(most_span, round(span))).astype(int)
    scale = (width, height) / cut_size
    origin = first - 0.5 + 0.5 / scale  # from the cut's corner to its first new pixel's centre
    return _Copy(to_rgb(resize(cut, width, height)), origin, scale)


def _contrast(image: Image, outline: Floats, settings: TraceSettings) -> float:
    """Compare the change of colour across an outline with that across parallel curves."""
    bands = 8  # half inside and half outside
    per_band = 4
    offsets = settings.contrast_band * (np.arange(0.5, bands * per_band) / per_band - bands / 2)
    places = spokes_across(outline, offsets, settings.fine_waves, settings.direction_waves)
    colours = colours_at(image, places, settings)
    means = colours.reshape(len(outline), bands, per_band, 3).mean(axis=2)
    changes = np.median(np.linalg.norm(np.diff(means, axis=1), axis=2), axis=0)
    across = bands // 2 - 1
    # A patterned object may be on a plain ground, or the reverse, so take the quieter side.
    elsewhere = min(changes[: across - 1].mean(), changes[across + 2 :].mean())
    return float(changes[across] / (elsewhere + settings.faintest))


def _onto_edges(image: Image, outline: Floats, settings: TraceSettings) -> Floats:
    """Move each point to where the colour changes fastest nearby, if there is such a peak."""
    points = respace(outline, SPOKES_PER_POINT * settings.points)
    radius = radius_of(points)
    size = radius / settings.full_radius
    reach = max(1, round(settings.fine_reach * radius * min(size, 1) / FINE_PITCH))
    samples = np.arange(-reach - 1 - BLUR_ROOM, reach + 2 + BLUR_ROOM)
    offsets = samples * FINE_PITCH / radius
    places = spokes_across(points, offsets, settings.fine_waves, settings.fine_direction_waves)

    colours = colours_at(image, places, settings)
    along = SPOKES_PER_POINT * settings.blur_along
    colours = gaussian_filter1d(colours, along, axis=0, mode="wrap")[::SPOKES_PER_POINT]
    across = max(settings.blur * min(size, 1), settings.least_blur) / FINE_PITCH
    changes = gaussian_filter1d(colours, across, axis=1, order=1, mode="nearest")
    magnitudes = np.linalg.norm(changes[:, BLUR_ROOM:-BLUR_ROOM], axis=2)
    places = places[::SPOKES_PER_POINT, BLUR_ROOM:-BLUR_ROOM]

    scores = magnitudes[:, 1:-1] / (magnitudes.mean() + TINY)
    chosen = 1 + best_path(scores, settings.fine_stiffness)
    spokes = np.arange(settings.points)
    before, here, after = (magnitudes[spokes, chosen + shift] for shift in (-1, 0, 1))
    to_peak = (after - before) / np.maximum(2 * (2 * here - before - after), TINY)  # a parabola's
    peaks = places[spokes, chosen] + to_peak[:, None] * (places[:, 1] - places[:, 0])
    unmoved = places[:, reach + 1]
    moved = np.where(abs(to_peak[:, None]) <= FARTHEST_PEAK, peaks, unmoved)
    return smoothed(moved, settings.fine_waves)
