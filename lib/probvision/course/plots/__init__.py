"""Drawing helpers: those that every notebook uses here, and each topic's in its own module."""

# Each name loads on first use, so a notebook waits only for its own.
lazy from probvision.course.plots import curves, detection, maps, shapes, snakes, tracks, trees
lazy from probvision.course.plots.common import (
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
    "curves",
    "cut_out",
    "density",
    "detection",
    "ellipse",
    "gallery",
    "heat_map",
    "histogram",
    "maps",
    "mixture",
    "picture",
    "points",
    "roc_curve",
    "segments",
    "shapes",
    "snakes",
    "tracks",
    "trees",
]
