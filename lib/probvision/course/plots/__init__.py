"""Drawing helpers: those that every notebook uses here, and each topic's in its own module."""

from probvision.course.plots.common import (
    GREY,
    box,
    confusion,
    contours,
    cut_out,
    density,
    ellipse,
    gallery,
    heat_map,
    histogram,
    mixture,
    picture,
    points,
    roc_curve,
    segments,
)

__all__ = [
    "GREY",
    "box",
    "confusion",
    "contours",
    "cut_out",
    "density",
    "ellipse",
    "gallery",
    "heat_map",
    "histogram",
    "mixture",
    "picture",
    "points",
    "roc_curve",
    "segments",
]
