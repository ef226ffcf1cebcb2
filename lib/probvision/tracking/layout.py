"""What the target's layout says: where it is light and where dark, whatever the lighting."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from probvision._support.arrays import Floats, Image, Samples
from probvision.tracking._boxes import POSITION, SIZE, centre_of
from probvision.tracking._sampling import BIN_GREYS, bins_at, correlations, ring
from probvision.tracking.settings import DEFAULTS, TrackerSettings

PIXELS = 320
GLANCE = 7  # A quick score reads one in this many of them.


@dataclass(frozen=True, eq=False)
class Layout:
    """A template of grey levels, scored by normalised cross-correlation.

    It is coarser than a `Pattern`, but can be asked about any place in the frame.

    Parameters
    ----------
    template : (320,) array
        A running mean of the standardised grey levels at fixed places in and just round the box.
    settings : TrackerSettings
        The tuned numbers.
    """

    template: Floats
    settings: TrackerSettings = field(repr=False)

    @classmethod
    def fit(cls, frame: Image, box: Floats, settings: TrackerSettings = DEFAULTS) -> Self:
        """Learn what is in one box.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height).
        settings : TrackerSettings
            The tuned numbers.

        Returns
        -------
        Layout
        """
        places = ring(PIXELS, 0, settings.layout_radius)
        greys = BIN_GREYS[bins_at(frame, centre_of(box)[None], box[SIZE], places)[0]]
        greys -= greys.mean()
        variance = greys @ greys / PIXELS
        return cls(greys / np.sqrt(variance + settings.faint_layout**2), settings)

    def score(self, frame: Image, particles: Samples, stride: int = 1) -> Floats:
        """Return the correlation coefficient of each particle's grey levels with the template.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particles : (N, 4 or more) array
            Each row starts with the (x, y) of the target's centre, and then its width and height.
        stride : int
            Read only one in this many pixels, which is quicker and rougher.

        Returns
        -------
        (N,) array
            From -1 to 1, and near 0 where the frame is blank.
        """
        places = ring(PIXELS, 0, self.settings.layout_radius)[::stride].copy()
        bins = bins_at(frame, particles[:, POSITION], particles[:, SIZE], places)
        return correlations(bins, self.template[::stride], self.settings.faint_layout)

    def adapted(self, frame: Image, box: Floats, trust: float) -> Self:
        """Move the template a little towards what is now in the box.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height).
        trust : float
            How many frames' worth it is. It scales the rate of learning.

        Returns
        -------
        Layout
        """
        change = self.fit(frame, box, self.settings).template - self.template
        rate = min(self.settings.layout_rate * trust, 1)
        return replace(self, template=self.template + rate * change)
