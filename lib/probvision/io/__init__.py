"""Reading the reader's own files, and storing fitted models."""

from probvision.io.boxes import read_boxed, read_boxes
from probvision.io.images import image_files, read_image
from probvision.io.landmarks import Specimens, read_annotated, read_landmarks, read_specimens
from probvision.io.tables import Table, read_table
from probvision.io.video import Frames, read_frames, write_video

__all__ = [
    "Frames",
    "Specimens",
    "Table",
    "image_files",
    "read_annotated",
    "read_boxed",
    "read_boxes",
    "read_frames",
    "read_image",
    "read_landmarks",
    "read_specimens",
    "read_table",
    "write_video",
]
