"""The work behind a notebook's "Your own data" section, where it is too long for a cell."""

# Each name loads on first use, so a notebook waits only for its own.
lazy from probvision.course.own_data.classes import read_two_classes
lazy from probvision.course.own_data.clip import open_clip
lazy from probvision.course.own_data.cut_out import CloseUp
lazy from probvision.course.own_data.detector import train_detector
lazy from probvision.course.own_data.flight import open_photos
lazy from probvision.course.own_data.groups import compare_groups, open_specimens
lazy from probvision.course.own_data.portrait import outline_faces
lazy from probvision.course.own_data.region import box_of
lazy from probvision.course.own_data.results import unused
lazy from probvision.course.own_data.scene import about_prior, open_scene
lazy from probvision.course.own_data.shapes import (
    draw_specimens,
    numbered,
    print_extremes,
    split_shapes,
    usable,
)
lazy from probvision.course.own_data.table import many_classes, negative_and_positive, two_classes
lazy from probvision.course.own_data.tangle import open_tangle

__all__ = [
    "CloseUp",
    "about_prior",
    "box_of",
    "compare_groups",
    "draw_specimens",
    "many_classes",
    "negative_and_positive",
    "numbered",
    "open_clip",
    "open_photos",
    "open_scene",
    "open_specimens",
    "open_tangle",
    "outline_faces",
    "print_extremes",
    "read_two_classes",
    "split_shapes",
    "train_detector",
    "two_classes",
    "unused",
    "usable",
]
