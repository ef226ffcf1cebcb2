"""What the target's pattern says: a correlation filter, which tells it from its look-alikes."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from scipy import fft

from probvision._support.arrays import Floats, Image, Samples
from probvision.image.correlation import NormalEquations, Spectrum, peak_spectrum, respond
from probvision.tracking._boxes import SIZE, centre_of
from probvision.tracking._features import blur, centre_and_fade, read_responses, window_features
from probvision.tracking.settings import DEFAULTS, TrackerSettings

TINY = 1e-9  # so that a window with none of the target's colours does not divide by 0


@dataclass(frozen=True, eq=False)
class Pattern:
    """A linear filter on a window's features, fitted to give 1 on the target and 0 beside it.

    The features are gradient directions and colours, averaged over a coarse grid of cells.
    `probvision.image.correlation` has the ridge regression that fits the filter.

    Parameters
    ----------
    equations : NormalEquations
        Their running mean over the frames so far.
    size : (2,) array
        The width and height of the box last learned, in pixels.
    settings : TrackerSettings
        The tuned numbers.
    """

    equations: NormalEquations
    size: Floats
    settings: TrackerSettings = field(repr=False)

    @classmethod
    def fit(
        cls, frame: Image, box: Floats, posterior: Floats, settings: TrackerSettings = DEFAULTS
    ) -> Self:
        """Learn the window around one box.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height).
        posterior : (32³ + 1,) array
            P(target | colour) for each colour bin, from a `Contrast`.
        settings : TrackerSettings
            The tuned numbers.

        Returns
        -------
        Pattern
        """
        size = box[SIZE]
        window = _window_around(size, settings)
        features = window_features(frame, centre_of(box), window, posterior, settings)
        mask = _target_mask(features[-1], window / size, settings)
        spectrum = _spectrum(features, settings, mask)
        peak = _peak_spectrum(settings.cells, settings.peak_width)
        return cls(NormalEquations.of_window(spectrum, peak), size, settings)

    @cached_property
    def window_size(self) -> Floats:
        """The width and height of the window, in pixels."""
        return _window_around(self.size, self.settings)

    @cached_property
    def filter(self) -> Spectrum:
        """The correlation filter's spectrum."""
        return self.equations.solve(self.settings.ridge)

    def score(self, frame: Image, particles: Samples, centre: Floats, posterior: Floats) -> Floats:
        """Run the filter over a smaller and a larger window, and read off each particle's match.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particles : (N, 4 or more) array
            Each row starts with the (x, y) of the target's centre, and then its width and height.
        centre : (2,) array
            Where to put the windows.
        posterior : (32³ + 1,) array
            P(target | colour) for each colour bin.

        Returns
        -------
        (N,) array
            About 1 at best, and 0 beyond the windows.
        """
        settings = self.settings
        zoom = 1 + settings.zoom
        windows = self.window_size / zoom, self.window_size * zoom
        features = np.array(
            [window_features(frame, centre, window, posterior, settings) for window in windows]
        )
        responses = respond(self.filter, _spectrum(features, settings))

        boxes = np.empty((len(particles), 4))  # the loop reads these columns unchecked
        boxes[:] = particles[:, :4]
        cell = self.window_size / settings.cells
        return read_responses(responses, boxes, tuple(map(float, centre)), self.size, cell, zoom)

    def adapted(self, frame: Image, box: Floats, posterior: Floats, trust: float) -> Self:
        """Move the pattern a little towards what is now in the box.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height).
        posterior : (32³ + 1,) array
            P(target | colour) for each colour bin.
        trust : float
            How many frames' worth it is. It scales the rate of learning.

        Returns
        -------
        Pattern
        """
        new = self.fit(frame, box, posterior, self.settings)
        equations = self.equations.towards(
            new.equations, min(self.settings.pattern_rate * trust, 1)
        )
        return type(self)(equations, new.size, self.settings)


_peak_spectrum = lru_cache(peak_spectrum)


def _window_around(size: Floats, settings: TrackerSettings) -> Floats:
    """Return the window's width and height, half way from the box's shape to a square."""
    return settings.window * (size + np.sqrt(size.prod())) / 2


def _target_mask(posterior: Floats, sides: Floats, settings: TrackerSettings) -> Floats:
    """Fade the cells that have background colours or lie beyond the box, lest they be followed.

    `sides` is the window's width and height, in widths and heights of the box.
    """
    offsets = (np.arange(settings.cells) - settings.cells // 2) / settings.cells
    radii = 2 * np.outer(sides, offsets)  # 1 at the box's edge
    across, down = np.exp(-0.5 * radii**2)
    likely = blur(posterior[None], settings.cell_blur)[0] * np.outer(down, across)
    half_the_best = (likely.max() + TINY) / 2
    kept = np.minimum(likely / half_the_best, 1)
    return 1 - settings.background_fade * (1 - kept)


def _spectrum(features: Floats, settings: TrackerSettings, mask: Floats | float = 1) -> Spectrum:
    """Centre each channel in place, fade it out at the edge, which wraps round, and transform."""
    taper = _taper(settings.cells, settings.taper)
    centre_and_fade(features.reshape(-1, taper.size), taper.ravel(), (taper * mask).ravel())
    return fft.rfft2(features)


@lru_cache
def _taper(cells: int, power: float) -> Floats:
    arch = np.sin(np.pi * (np.arange(cells) + 0.5) / cells)
    return np.outer(arch, arch) ** power
