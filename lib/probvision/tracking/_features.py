"""A window of a frame, described by its gradients and colours on a coarse grid of cells."""

from functools import lru_cache

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision._support.compiling import njit
from probvision.image.gradients import DIRECTIONS, edge_cells
from probvision.image.resampling import sample_grid
from probvision.tracking._boxes import as_frame
from probvision.tracking._sampling import BINS, colour_bin
from probvision.tracking.settings import TrackerSettings

DARK = 10  # added to each level, so that the colour ratios of black pixels are not noise
NEGLIGIBLE = 1e-30  # a smaller weight changes nothing, and arithmetic on the tiniest is slow


def window_features(
    frame: Image, centre: Floats, size: Floats, posterior: Floats, settings: TrackerSettings
) -> Floats:
    """Return (12, cells, cells): eight gradient directions, three colours, P(target | colour)."""
    if posterior.shape != (BINS + 1,):
        raise ValueError(f"posterior needs {BINS + 1:,} colour bins, not shape {posterior.shape}")
    # Two samples for each cell, and a rim for the gradients.
    window = resampled(as_frame(frame), centre, size, 2 * settings.cells + 2)
    features = np.empty((DIRECTIONS + 4, settings.cells, settings.cells))
    grey = _fill_colours(
        window,
        posterior,
        float(settings.colour_feature),
        float(settings.posterior_feature),
        features[DIRECTIONS:],
    )
    _fill_gradients(
        edge_cells(grey),
        _blurring_matrix(settings.cells, settings.cell_blur),
        _blurring_matrix(settings.cells, settings.light_blur),
        float(settings.faint_gradient),
        float(settings.gradient_cap),
        features[:DIRECTIONS],
    )
    return features


def resampled(frame: Image, centre: Floats, size: Floats, samples: int) -> Floats:
    """Resample a (width, height) window of the frame to (3, samples, samples)."""
    steps = _steps(samples)
    across, down = (size / samples).tolist()
    # Each sample mixes pixels half a step apart, so that a large window is averaged.
    spread = max(0.0, across / 4 - 0.5), max(0.0, down / 4 - 0.5)
    return sample_grid(frame, centre[0] + across * steps, centre[1] + down * steps, spread)


@lru_cache
def _steps(samples: int) -> Floats:
    return np.arange(samples) - (samples - 1) / 2


def blur(grids: Floats, sigma: float) -> Floats:
    """Blur small square grids, of shape (C, side, side)."""
    return _blur(np.ascontiguousarray(grids), _blurring_matrix(grids.shape[-1], sigma))


@lru_cache
def _blurring_matrix(side: int, sigma: float) -> Floats:
    cells = np.arange(side)
    weights = np.exp(-0.5 * ((cells[:, None] - cells) / sigma) ** 2)
    weights[weights < NEGLIGIBLE] = 0
    return weights / weights.sum(axis=1, keepdims=True)


@njit(cache=True)
def _blur(grids: Floats, matrix: Floats) -> Floats:
    """At this size, two matrix products are quicker than a filter."""
    along_rows = (grids.reshape(-1, len(matrix)) @ matrix.T).reshape(grids.shape)
    blurred = np.empty_like(grids)
    for channel in range(len(grids)):
        np.dot(matrix, along_rows[channel], blurred[channel])
    return blurred


@njit(cache=True, fastmath=True, error_model="numpy")
def _fill_gradients(
    edges: Floats, cell_blur: Floats, light_blur: Floats, faint: float, cap: float, cells: Floats
) -> None:
    """Blur the edges, and divide by their strength nearby, which removes the light's effect."""
    gradients = _blur(edges, cell_blur).reshape(DIRECTIONS, -1)
    energy = np.zeros(gradients.shape[1])
    for direction in range(DIRECTIONS):
        for n in range(len(energy)):
            energy[n] += gradients[direction, n] ** 2
    nearby = _blur(energy.reshape(1, len(cell_blur), -1), light_blur).ravel()
    gains = 1 / (np.sqrt(nearby) + faint)
    ratios = cells.reshape(DIRECTIONS, -1)
    for direction in range(DIRECTIONS):
        for n in range(len(energy)):
            ratios[direction, n] = min(gradients[direction, n] * gains[n], cap)


@njit(cache=True, fastmath=True, error_model="numpy")
def _fill_colours(
    window: Floats, posterior: Floats, colour_weight: float, posterior_weight: float, cells: Floats
) -> Floats:
    """Average brightness, two colour ratios and the posterior over cells of 2×2 samples.

    Also return the window in grey, in shares of white.
    """
    side = window.shape[1]
    red = window[0].ravel()
    green = window[1].ravel()
    blue = window[2].ravel()
    grey = np.empty(side * side)
    samples = np.empty((4, side * side))
    bins = np.empty(side * side, np.uint16)
    for n in range(len(grey)):
        grey[n] = (red[n] + green[n] + blue[n]) / (3 * 255)
    for n in range(len(grey)):
        per_level = 2 / (3 * (255 * grey[n] + DARK))
        samples[1, n] = (red[n] - green[n]) * per_level
        samples[2, n] = (blue[n] - green[n]) * per_level
    for n in range(len(grey)):
        bins[n] = colour_bin(_rounded(red[n]), _rounded(green[n]), _rounded(blue[n]))
    for n in range(len(grey)):
        samples[0, n] = grey[n]
        samples[3, n] = posterior[bins[n]]

    for channel in range(4):
        weight = (posterior_weight if channel == 3 else colour_weight) / 4
        for i in range(cells.shape[1]):
            upper = samples[channel, (2 * i + 1) * side + 1 :]
            lower = upper[side:]
            for j in range(cells.shape[2]):
                total = upper[2 * j] + upper[2 * j + 1] + lower[2 * j] + lower[2 * j + 1]
                cells[channel, i, j] = weight * total
    return grey.reshape(side, side)


@njit(cache=True, inline="always")
def _rounded(level: float) -> int:
    """Round by way of 8 bits, which keeps a level in range and lets the loop take many at once."""
    return int(np.uint8(level + 0.5))


@njit(cache=True, fastmath=True, error_model="numpy")
def centre_and_fade(features: Floats, taper: Floats, fade: Floats) -> None:
    """Subtract from each row its mean, weighted by the taper, and multiply it by `fade`."""
    total = taper.sum()
    for row in range(len(features)):
        weighted = 0.0
        for n in range(len(taper)):
            weighted += taper[n] * features[row, n]
        mean = weighted / total
        for n in range(len(taper)):
            features[row, n] = (features[row, n] - mean) * fade[n]


@njit(cache=True, error_model="numpy")
def read_responses(
    responses: Floats,
    particles: Floats,
    centre: tuple[float, ...],
    size: Floats,
    cell: Floats,
    zoom: float,
) -> Floats:
    """Interpolate each particle's match between cells, and between two windows by its own size.

    `responses` come from windows 1 / zoom and zoom times that of a box of the given `size`, whose
    cells have the width and height `cell`. Beyond them the match is 0.
    """
    side = responses.shape[1]
    matches = np.zeros(len(particles))
    for n in range(len(particles)):
        own_zoom = np.sqrt(particles[n, 2] * particles[n, 3] / (size[0] * size[1]))
        own_zoom = min(max(own_zoom, 1 / zoom), zoom)
        share = (own_zoom - 1 / zoom) / (zoom - 1 / zoom)
        x = (particles[n, 0] - centre[0]) / (cell[0] * own_zoom) + side // 2
        y = (particles[n, 1] - centre[1]) / (cell[1] * own_zoom) + side // 2
        if 0 <= x < side - 1 and 0 <= y < side - 1:
            for i in range(int(y), int(y) + 2):
                for j in range(int(x), int(x) + 2):
                    blended = (1 - share) * responses[0, i, j] + share * responses[1, i, j]
                    matches[n] += (1 - abs(y - i)) * (1 - abs(x - j)) * blended
    return matches
