"""Cutting an object out of a photo, from a box round it and any strokes on it."""

from probvision.segmentation.grabcut import Cut, grab_cut, grab_cut_steps

__all__ = ["Cut", "grab_cut", "grab_cut_steps"]
