"""Strokes on a picture, kept as a line of text: "object 10,20 30,25; background 5,80"."""

import math
from dataclasses import dataclass
from typing import Any

from probvision.course.pickers.fields import Field, Fields, preview

LABELS = {"object": 1, "background": -1}
BRUSH = 0.012  # a stroke's width, as a share of the picture's longer side


@dataclass(frozen=True)
class Stroke:
    """A line that was drawn with a round brush.

    Parameters
    ----------
    label : int
        1 on the object, and -1 on the background.
    points : list of (x, y)
        Its corners, in pixels. One alone is a dot.
    width : float
        The brush's, in pixels.
    """

    label: int
    points: list[tuple[float, float]]
    width: float


@dataclass
class Strokes(Field):
    """Strokes to draw on the picture of the `Box` before it. The function gets a list of `Stroke`.

    Parameters
    ----------
    value : str or None
        Each stroke is "object" or "background" and then its points, x,y. Semicolons part them.
    on : str
        The name of the `File` that holds the picture.
    """

    on: str

    def _depends_on(self) -> tuple[str, ...]:
        return (self.on,)

    def _argument(self, name: str, fields: Fields) -> list[Stroke]:
        _, size = preview(fields[self.on]._argument(self.on, fields))
        return [_parse(name, text, size) for text in self._texts()]

    def _options(self, fields: Fields) -> dict[str, Any]:
        _, size = preview(fields[self.on]._argument(self.on, fields))
        return {"size": size, "brush": BRUSH * max(size), "strokes": self._texts()}

    def _updated(self, sent: Any) -> str:
        # The browser sends only the change, since it may not yet have seen the last stroke.
        texts = self._texts()
        if "undo" in sent:
            return "; ".join(texts[:-1])
        return "; ".join([*texts, sent["add"]])

    def _texts(self) -> list[str]:
        return [text.strip() for text in str(self.value or "").split(";") if text.strip()]


def _parse(name: str, text: str, size: tuple[int, int]) -> Stroke:
    kind, *words = text.lower().replace(",", " ").split() or [""]
    try:
        label = LABELS[kind]
        numbers = [float(word) for word in words]
        points = list(zip(numbers[::2], numbers[1::2], strict=True))
    except KeyError, ValueError:
        points = []
    if not points or not all(map(math.isfinite, numbers)):
        raise ValueError(
            f"{name} must be like 'object 10,20 30,25; background 5,80', not {text!r}."
        )
    for x, y in points:
        if not (0 <= x <= size[0] and 0 <= y <= size[1]):
            raise ValueError(
                f"{name} has the point {x:g},{y:g}, outside a picture that is {size[0]} wide and "
                f"{size[1]} high."
            )
    return Stroke(label, points, BRUSH * max(size))
