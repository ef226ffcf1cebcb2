"""Noticing that a clip has cut to another scene, and that it has cut back."""

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision.tracking._features import blur, resampled
from probvision.tracking.settings import TrackerSettings

SIDE = 20  # samples along each side of a thumbnail
BLUR = 1.0  # samples, so that a quick pan is no cut
FAINT = 5.0  # levels: two frames with less variation than this are alike


class Cuts:
    """Compares a thumbnail of each frame with that of the last."""

    def __init__(self, frame: Image, settings: TrackerSettings) -> None:
        self.settings = settings
        self.latest = _thumbnail(frame)
        self.before_cut: Floats | None = None

    def away(self, frame: Image) -> bool:
        """Take the next frame, and say whether the clip has left the target's scene."""
        thumbnail = _thumbnail(frame)
        if self.before_cut is None:
            if _likeness(thumbnail, self.latest) < self.settings.cut_likeness:
                self.before_cut = self.latest
        elif _likeness(thumbnail, self.before_cut) > self.settings.return_likeness:
            self.before_cut = None
        self.latest = thumbnail
        return self.before_cut is not None

    def stay(self) -> None:
        """Make the present scene the target's."""
        self.before_cut = None


def _thumbnail(frame: Image) -> Floats:
    size = np.array([frame.shape[1], frame.shape[0]], dtype=float)
    channels = blur(resampled(frame, (size - 1) / 2, size, SIDE), BLUR).reshape(3, -1)
    return (channels - channels.sum(axis=1, keepdims=True) / SIDE**2).ravel()


def _likeness(a: Floats, b: Floats) -> float:
    """Return the correlation coefficient of two thumbnails, which is 1 if both are blank."""
    floor = len(a) * FAINT**2
    return float((a @ b + floor) / np.sqrt((a @ a + floor) * (b @ b + floor)))
