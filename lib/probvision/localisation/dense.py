"""The dense search: correlating a whole photo with a map at every position, heading and scale.

The photo is always reduced to the same few samples, and it is the map that is resized. So the
photo is turned once for each heading, and the map's levels are described once for all photos.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft
from scipy.ndimage import maximum_filter

from probvision._support.arrays import Floats, Image, row_blocks
from probvision._support.threads import share
from probvision.image import as_uint8, resize
from probvision.image.resampling import sample_points
from probvision.localisation._dense import Indices, Singles, in_bands, keep_best, multiply_and_sum
from probvision.localisation.describing import ANGLE_PAIRS, Pyramid, channels, resizing
from probvision.localisation.settings import DENSE
from probvision.localisation.tiles import Tile

STRIDE = 2  # the channels are found at twice the detail at which they are searched
REACH = DENSE.coarse_diagonal // 2  # from the template's centre to its edge, in samples
WINDOW = 160  # the side of each FFT; the map is cut into overlapping windows of this size
WINDOW_STEP = WINDOW - 2 * REACH  # the part of each in which the correlation does not wrap round
WINDOWS_AT_ONCE = 4  # so that their spectra stay in the processor's cache
HEADINGS = np.arange(0, 360, DENSE.heading_step, dtype=float)


@dataclass(frozen=True, eq=False)
class DenseSheet:
    """A sheet of a map, which remembers its channels at each scale that has been searched.

    Parameters
    ----------
    tile : Tile
        With pixels that are square on the ground.
    """

    tile: Tile
    _levels: dict[float, Singles] = field(init=False, default_factory=dict, repr=False)

    @cached_property
    def pyramid(self) -> Pyramid:
        """The sheet's picture, in colour if it has any, at every size."""
        return Pyramid(self.tile.image if self.tile.colour is None else self.tile.colour)

    @property
    def pixel_metres(self) -> float:
        """The side of a pixel on the ground."""
        return float(self.tile.pixel_metres.mean())

    def reduced_size(self, footprint: float) -> Floats:
        """Return the sheet's size once its pixels match those of the reduced photo.

        Parameters
        ----------
        footprint : float
            The length of the photo's diagonal on the ground, in metres.

        Returns
        -------
        (2,) array of int
            (width, height).
        """
        return _reduced_size(self.tile.size, footprint / self.pixel_metres)

    def level(self, footprint: float) -> Singles:
        """Return the sheet's channels, at the scale that suits a photo of this footprint.

        Parameters
        ----------
        footprint : float
            The length of the photo's diagonal on the ground, in metres.

        Returns
        -------
        (8, rows, columns) float32 array
        """
        if footprint not in self._levels:
            width, height = self.reduced_size(footprint)
            # Averaging from a copy that is twice too large leaves the least aliasing.
            copy = self.pyramid.copy_for(self.tile.size[0] / width / 2)
            described = channels(resize(copy, width, height), DENSE.coarse_blur, STRIDE)
            self._levels[footprint] = described
        return self._levels[footprint]


@dataclass(frozen=True, eq=False)
class Peak:
    """A pose at which the photo correlates better than at its neighbours.

    Parameters
    ----------
    correlation : float
        Near 0 for unrelated ground, and about 0.3 for a real photo in the right place.
    homography : (3, 3) array
        A similarity, from the photo's pixels to the sheet's.
    """

    correlation: float
    homography: Floats


def _reduced_size(size: Floats, diagonal: float) -> Floats:
    """Return a picture's size when a length of `diagonal` pixels is reduced to the template's."""
    reduced = np.rint(size * STRIDE * DENSE.coarse_diagonal / diagonal)
    return np.maximum(reduced, 2).astype(int)


def templates(photo: Image, headings: ArrayLike) -> Singles:
    """Reduce a photo, describe it, and turn it so that north would be up at each heading.

    Parameters
    ----------
    photo : (H, W) or (H, W, 3) array
        Grey or colour.
    headings : (N,) array
        Where the photo's top might point, in degrees clockwise from north.

    Returns
    -------
    (N, 8, 57, 57) float32 array
        Each is 0 outside the photo, and is divided by its own sum of squares. So its dot product
        with the map is the least-squares gain from photo to map: 1 for a perfect copy.
    """
    photo = as_uint8(photo, "photo")
    size = np.array(photo.shape[1::-1])
    width, height = _reduced_size(size, np.hypot(*size))
    described = channels(resize(photo, width, height), DENSE.coarse_blur)
    described = np.ascontiguousarray(described.transpose(1, 2, 0))

    # As complex numbers x + iy, points turn clockwise on the page when multiplied by exp(iθ).
    steps = STRIDE * np.arange(-REACH, REACH + 1)
    on_map = steps + 1j * steps[:, None]
    centre = (width - 1) / 2 + 1j * (height - 1) / 2
    stack = []
    for turn in np.exp(1j * np.radians(np.atleast_1d(headings))):
        on_photo = centre + on_map / turn
        points = np.dstack([on_photo.real, on_photo.imag])
        template = sample_points(described, points, outside=0).transpose(2, 0, 1)
        for multiple, pair in ANGLE_PAIRS.items():  # the edges turn with the photo
            cosine, sine = template[pair]
            turned = (cosine + 1j * sine) * turn**multiple
            template[pair] = turned.real, turned.imag
        stack.append(template / np.sum(template**2).clip(min=1))
    return np.array(stack, np.float32)


def correlation_map(photo: Image, sheet: DenseSheet, heading: float, footprint: float) -> Singles:
    """Correlate a photo with a sheet at every position, for one heading and scale.

    If the map's channels were the photo's times a gain, plus normal noise, the log-likelihood of
    a position would rise with this dot product.

    Parameters
    ----------
    photo : (H, W) or (H, W, 3) array
        Grey or colour.
    sheet : DenseSheet
        One of a map's `dense_sheets`.
    heading : float
        Where the photo's top points, in degrees clockwise from north.
    footprint : float
        The length of the photo's diagonal on the ground, in metres.

    Returns
    -------
    (rows, columns) float32 array
        For the photo's centre at each point of a grid that spans the sheet.
    """
    correlations, _ = _best_headings(sheet.level(footprint), _filters(photo, np.array([heading])))
    return correlations


def find_peaks(
    photo: Image,
    sheet: DenseSheet,
    footprints: Sequence[float],
    headings: ArrayLike = HEADINGS,
    near: tuple[Floats, float] | None = None,
) -> list[Peak]:
    """Try every position at each footprint and heading, and list the best peaks.

    Parameters
    ----------
    photo : (H, W) or (H, W, 3) array
        Grey or colour.
    sheet : DenseSheet
        One of a map's `dense_sheets`.
    footprints : sequence of float
        Lengths of the photo's diagonal on the ground, in metres.
    headings : (N,) array
        In degrees clockwise from north. By default, every 6°.
    near : ((2,) array, float), optional
        A place and a radius in the sheet's pixels, whose best peaks are listed too.

    Returns
    -------
    list of Peak
        A few for each footprint, the best first.
    """
    headings = np.atleast_1d(headings)
    filters = _filters(photo, headings)
    size = np.array(np.shape(photo)[1::-1])
    peaks = []
    for footprint in footprints:
        correlations, best_headings = _best_headings(sheet.level(footprint), filters)
        is_peak = correlations == maximum_filter(correlations, DENSE.peak_window)
        rows, columns = np.nonzero(is_peak & (correlations > 0))
        order = np.argsort(-correlations[rows, columns], kind="stable")
        to_sheet = resizing(sheet.reduced_size(footprint), sheet.tile.size)
        centres = STRIDE * np.column_stack([columns, rows]) @ to_sheet[:2, :2] + to_sheet[:2, 2]
        chosen = order[: DENSE.candidates]
        if near is not None:
            place, radius = near
            nearby = order[np.linalg.norm(centres[order] - place, axis=1) < radius]
            chosen = np.union1d(chosen, nearby[: DENSE.candidates])
        zoom = footprint / sheet.pixel_metres / np.hypot(*size)
        for peak in chosen:
            here = rows[peak], columns[peak]
            pose = _similarity((size - 1) / 2, centres[peak], headings[best_headings[here]], zoom)
            peaks.append(Peak(float(correlations[here]), pose))
    return sorted(peaks, key=lambda peak: -peak.correlation)


def _similarity(source: Floats, target: Floats, heading: float, zoom: float) -> Floats:
    """Return the homography that turns and enlarges about `source`, and moves it to `target`."""
    angle = np.radians(heading)
    homography = np.eye(3)
    homography[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    homography[:2, :2] *= zoom
    homography[:2, 2] = target - homography[:2, :2] @ source
    return homography


class _Filter(NamedTuple):
    """A template's spectrum, which serves two opposite headings.

    Half a turn flips a template and leaves its angle channels as they were. Correlating with a
    flipped template is convolving with the template itself.
    """

    spectrum: Singles
    headings: dict[int, int]  # the index of each, under its half turns from the template: 0 or 1


def _filters(photo: Image, headings: Floats) -> list[_Filter]:
    half_turns, remainders = np.divmod(headings, 180)
    distinct = np.unique(remainders)
    filters = []
    for remainder, template in zip(distinct, templates(photo, distinct), strict=True):
        # One axis at a time, since the rows of padding need no transform.
        spectrum = fft.fft(fft.rfft(template, WINDOW, axis=2), WINDOW, axis=1)
        indices = np.flatnonzero(remainders == remainder).tolist()
        uses = {int(half_turns[index] % 2): index for index in indices}
        filters.append(_Filter(in_bands(spectrum[None])[0], uses))
    return filters


def _best_headings(level: Singles, filters: list[_Filter]) -> tuple[Singles, Image]:
    """Return the best correlation at each position of a level, and which heading gave it."""
    _, rows, columns = level.shape
    down, across = np.ceil(np.divide([rows, columns], WINDOW_STEP)).astype(int)
    below = REACH + down * WINDOW_STEP - rows
    beyond = REACH + across * WINDOW_STEP - columns
    padded = np.pad(level, [(0, 0), (REACH, below), (REACH, beyond)])
    windows = sliding_window_view(padded, (WINDOW, WINDOW), axis=(1, 2))
    windows = np.moveaxis(windows[:, ::WINDOW_STEP, ::WINDOW_STEP], 0, 2)

    indices = np.argwhere(np.ones((down, across)))
    batches = row_blocks(indices, min(WINDOWS_AT_ONCE, (len(indices) + 1) // 2))
    work = len(indices) * len(filters) * WINDOW**2
    found = share(partial(_search_windows, windows, filters), batches, work)

    def joined(parts: Sequence[Singles | Image]) -> Singles | Image:
        grid = np.concatenate(parts).reshape(down, across, WINDOW_STEP, WINDOW_STEP)
        return grid.swapaxes(1, 2).reshape(down * WINDOW_STEP, -1)[:rows, :columns]

    correlations, best = zip(*found, strict=True)
    return joined(correlations), joined(best)


def _search_windows(
    windows: Singles, filters: list[_Filter], indices: Indices
) -> tuple[Singles, Image]:
    """Correlate some windows with every template, by the convolution theorem."""
    transformed = in_bands(fft.rfft2(windows[indices[:, 0], indices[:, 1]]))
    correlations = np.full((len(indices), WINDOW_STEP, WINDOW_STEP), -np.inf, np.float32)
    best = np.zeros(correlations.shape, np.uint16)
    for spectrum, headings in filters:
        products = multiply_and_sum(transformed, spectrum).reshape(2, len(indices), WINDOW, -1)
        for half_turns, index in headings.items():
            # A correlation wraps round at its end, and a convolution at its start.
            first = half_turns * 2 * REACH
            # One axis at a time, since the rows that wrap round need not be finished.
            half_way = fft.ifft(products[half_turns], axis=1, overwrite_x=True)
            values = fft.irfft(half_way[:, first : first + WINDOW_STEP], axis=2)
            keep_best(correlations, best, values, first, index)
    return correlations, best
