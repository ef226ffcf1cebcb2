"""Following a target through a clip with a particle filter."""

from probvision.tracking.appearance import Appearance, ColourAndPattern, Contrast
from probvision.tracking.colour import ColourModel
from probvision.tracking.condensation import (
    Belief,
    RandomWalk,
    condense,
    effective_sample_size,
    inverse_cdf,
    multinomial,
    systematic,
    weigh,
)
from probvision.tracking.export import save_track, save_video, track_file
from probvision.tracking.layout import Layout
from probvision.tracking.pattern import Pattern
from probvision.tracking.settings import TrackerSettings
from probvision.tracking.template import Template
from probvision.tracking.tracker import Momentum, State, Tracker, track

__all__ = [
    "Appearance",
    "Belief",
    "ColourAndPattern",
    "ColourModel",
    "Contrast",
    "Layout",
    "Momentum",
    "Pattern",
    "RandomWalk",
    "State",
    "Template",
    "Tracker",
    "TrackerSettings",
    "condense",
    "effective_sample_size",
    "inverse_cdf",
    "multinomial",
    "save_track",
    "save_video",
    "systematic",
    "track",
    "track_file",
    "weigh",
]
