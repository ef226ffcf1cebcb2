"""A window of a frame, described by its gradients and colours on a coarse grid of cells."""

from functools import lru_cache

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision._support.compiling import njit
from probvision.image.gradients import edge_cells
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
    grey = window.sum(axis=0)
    grey *= 1 / (3 * 255)
    gradients = blur(edge_cells(grey), settings.cell_blur)
    # Dividing by the strength of the gradients nearby removes the effect of the light.
    energy = np.einsum("cij,cij->ij", gradients, gradients)
    strength = np.sqrt(blur(energy, settings.light_blur)) + settings.faint_gradient
    features = np.zeros((len(gradients) + 4, *strength.shape))
    _capped_ratios(gradients, strength, settings.gradient_cap, features[:-4])
    _add_colours(window, grey, posterior, features[-4:])
    features[-4:-1] *= settings.colour_feature
    features[-1] *= settings.posterior_feature
    return features


def resampled(frame: Image, centre: Floats, size: Floats, samples: int) -> Floats:
    """Resample a (width, height) window of the frame to (3, samples, samples)."""
    steps = np.arange(samples) - (samples - 1) / 2
    across, down = size / samples
    # Each sample mixes pixels half a step apart, so that a large window is averaged.
    spread = max(0.0, across / 4 - 0.5), max(0.0, down / 4 - 0.5)
    return sample_grid(frame, centre[0] + across * steps, centre[1] + down * steps, spread)


def blur(grids: Floats, sigma: float) -> Floats:
    """Blur small square grids. At this size, two matrix products are quicker than a filter."""
    matrix, transposed = _blurring_matrix(grids.shape[-1], sigma)
    along_rows = grids.reshape(-1, len(matrix)) @ transposed
    return matrix @ along_rows.reshape(grids.shape)


@lru_cache
def _blurring_matrix(side: int, sigma: float) -> tuple[Floats, Floats]:
    """Return the matrix, and a transposed copy, which multiplies faster than a view."""
    cells = np.arange(side)
    weights = np.exp(-0.5 * ((cells[:, None] - cells) / sigma) ** 2)
    weights[weights < NEGLIGIBLE] = 0
    matrix = weights / weights.sum(axis=1, keepdims=True)
    return matrix, matrix.T.copy()


@njit(cache=True, fastmath=True, error_model="numpy")
def _capped_ratios(gradients: Floats, strength: Floats, cap: float, out: Floats) -> None:
    """Set `out` to min(gradients / strength, cap), in one pass where NumPy would take three."""
    for channel in range(len(gradients)):
        for i in range(strength.shape[0]):
            for j in range(strength.shape[1]):
                out[channel, i, j] = min(gradients[channel, i, j] / strength[i, j], cap)


@njit(cache=True, fastmath=True, error_model="numpy")
def _add_colours(window: Floats, grey: Floats, posterior: Floats, cells: Floats) -> None:
    """Average brightness, two colour ratios and the posterior over cells of 2×2 samples."""
    side = len(grey) - 2
    for i in range(side):
        for j in range(side):
            cell = cells[:, i >> 1, j >> 1]
            red = window[0, i + 1, j + 1]
            green = window[1, i + 1, j + 1]
            blue = window[2, i + 1, j + 1]
            per_level = 2 / (red + green + blue + 3 * DARK)
            cell[0] += grey[i + 1, j + 1] / 4
            cell[1] += (red - green) * per_level / 4
            cell[2] += (blue - green) * per_level / 4
            cell[3] += posterior[colour_bin(round(red), round(green), round(blue))] / 4
