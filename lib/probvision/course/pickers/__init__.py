"""Controls for "Your own data": choose a file, drag a box or pick columns, and see the result."""

from probvision.course.pickers.chooser import DataError, choose
from probvision.course.pickers.drawing import Boxes
from probvision.course.pickers.fields import (
    Box,
    Class,
    Column,
    Columns,
    File,
    Flag,
    Number,
    Numbers,
    SaveAs,
    Text,
    YesOrNo,
)
from probvision.course.pickers.strokes import Strokes

__all__ = [
    "Box",
    "Boxes",
    "Class",
    "Column",
    "Columns",
    "DataError",
    "File",
    "Flag",
    "Number",
    "Numbers",
    "SaveAs",
    "Strokes",
    "Text",
    "YesOrNo",
    "choose",
]
