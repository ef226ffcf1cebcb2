"""Cutting an object out of a photo, from a box round it and any strokes on it."""

from probvision.segmentation.edges import refine_edge
from probvision.segmentation.grabcut import Cut, grab_cut, grab_cut_steps
from probvision.segmentation.saving import save_cut_out

__all__ = ["Cut", "grab_cut", "grab_cut_steps", "refine_edge", "save_cut_out"]
