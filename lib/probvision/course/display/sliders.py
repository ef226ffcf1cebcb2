"""Sliders for three readers: live in JupyterLab, one picture on GitHub, frames in a report."""

import gc
import html
import math
import os
import traceback
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.transforms import Bbox
from PIL import Image

from probvision.course.display.figures import CSS_PIXELS_PER_INCH, Figure, encode, publish
from probvision.course.display.snapshot import with_current_globals
from probvision.course.display.summary import summarise
from probvision.course.mime import EXPORTING, FRAMES, SUMMARY, Bundle

Setting = tuple[int, ...]  # The position of each slider.

MAX_FRAMES = 30  # Frames multiply across sliders, and each costs a report 0.1 s and 20 kB.


def explore(
    draw: Callable[..., Figure],
    /,
    *,
    start: Mapping[str, Any] | None = None,
    **choices: Iterable[Any],
) -> "Explorer":
    """Show `draw(**values)` with a slider for each keyword. End the cell with this call.

    Sliders begin at their first value, or where `start` says:

        explore(draw, start={"k": 3}, k=range(1, 9), space=["RGB", "Lab"])
    """
    sliders = {name: list(values) for name, values in choices.items()}
    if not sliders or not all(sliders.values()):
        raise ValueError("Give each slider at least one value, as in explore(draw, k=range(1, 9)).")
    positions = dict.fromkeys(sliders, 0)
    for name, value in (start or {}).items():
        labels = [_label(choice) for choice in sliders.get(name, [])]
        if _label(value) not in labels:
            raise ValueError(f"Cannot start at {name}={value!r}: no slider offers that value.")
        positions[name] = labels.index(_label(value))
    explorer = Explorer(with_current_globals(draw), sliders, tuple(positions.values()))
    _freeze_survivors()
    return explorer


def _freeze_survivors() -> None:
    """Collecting old figures otherwise walks every object in memory, and sliders stutter."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


class Explorer:
    """A figure under sliders. `widget` is the live view and `controls` are its sliders."""

    def __init__(
        self, draw: Callable[..., Figure], sliders: dict[str, list[Any]], start: Setting
    ) -> None:
        self.draw, self.sliders, self.start = draw, sliders, start
        ends = [
            (*start[:i], end, *start[i + 1 :])
            for i, values in enumerate(sliders.values())
            for end in (0, len(values) - 1)
        ]
        figures = {setting: self._figure(setting) for setting in dict.fromkeys([start, *ends])}
        summaries = {self._name(setting): summarise(fig) for setting, fig in figures.items()}
        self._layouts = _common_layouts(figures.values())
        first = self._laid_out(figures[start])
        self._data, self._metadata = first.bundle()
        self._data[SUMMARY] = summaries
        if EXPORTING in os.environ:
            self._data[FRAMES] = self._frames()
        self._build_widget(first)

    def picture(self, setting: Setting) -> Image.Image:
        """Draw and render the figure at one setting of the sliders."""
        return self._laid_out(self._figure(setting)).picture()

    def _values(self, setting: Setting) -> dict[str, Any]:
        return {name: self.sliders[name][i] for name, i in zip(self.sliders, setting, strict=True)}

    def _name(self, setting: Setting) -> str:
        return ", ".join(f"{name}={_label(value)}" for name, value in self._values(setting).items())

    def _figure(self, setting: Setting) -> Figure:
        figure = self.draw(**self._values(setting))
        if not isinstance(figure, Figure):
            raise TypeError("The function given to explore must return a figure from subplots.")
        return figure

    def _laid_out(self, figure: Figure) -> Figure:
        """Reuse the panels' places: finding them takes longer than drawing, and makes them jump."""
        if boxes := self._layouts.get(_arrangement(figure)):
            figure.set_layout_engine("none")
            for ax, box in zip(figure.axes, boxes, strict=True):
                ax.set_position(box)
        return figure

    def _frames(self) -> Bundle:
        kept = thin([len(values) for values in self.sliders.values()], self.start)
        pictures = (encode(self.picture(s), "webp", quality=75, method=2) for s in product(*kept))
        return {
            "sliders": [
                {"name": name, "labels": [_label(values[i]) for i in stops], "at": stops.index(at)}
                for (name, values), stops, at in zip(
                    self.sliders.items(), kept, self.start, strict=True
                )
            ],
            "pictures": [b64encode(picture).decode() for picture in pictures],
        }

    def _build_widget(self, first: Figure) -> None:
        self.controls = [
            ipywidgets.SelectionSlider(
                description=name.replace("_", " "),
                options=[(_label(value), i) for i, value in enumerate(values)],
                value=at,
                style={"description_width": "8em"},
                layout={"width": "36em", "max_width": "95%"},
            )
            for (name, values), at in zip(self.sliders.items(), self.start, strict=True)
        ]
        for control in self.controls:
            control.observe(self._redraw, "value")
        width = f"{first.get_figwidth() * CSS_PIXELS_PER_INCH:.0f}px"
        self._image = ipywidgets.Image(format="jpeg", layout={"width": width})
        self._error = ipywidgets.HTML()
        self._show(first.picture())
        self.widget = ipywidgets.VBox([*self.controls, self._error, self._image])

    def _show(self, picture: Image.Image) -> None:
        self._image.value = encode(picture, "jpeg", quality=92, subsampling=0)

    def _redraw(self, _change: object) -> None:
        try:
            self._show(self.picture(tuple(control.value for control in self.controls)))
        except Exception:  # noqa: BLE001 - Jupyter would hide it in its log console.
            self._error.value = f"<pre>{html.escape(traceback.format_exc())}</pre>"
        else:
            self._error.value = ""

    def _ipython_display_(self) -> None:
        publish(self.widget._repr_mimebundle_() | self._data, self._metadata)


def thin(lengths: list[int], start: Setting) -> list[list[int]]:
    """Choose evenly spread stops on each slider, with its ends and start, within MAX_FRAMES."""
    counts = list(lengths)
    while math.prod(counts) > MAX_FRAMES and max(counts) > 3:
        counts[counts.index(max(counts))] -= 1
    kept = []
    for length, count, at in zip(lengths, counts, start, strict=True):
        stops = np.linspace(0, length - 1, count).round().astype(int)
        if at not in stops:
            stops[1 + np.argmin(np.abs(stops[1:-1] - at))] = at
        kept.append(stops.tolist())
    return kept


def _label(value: object) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    number = float(value)
    if 1e-17 < abs(number) < 5e-16:  # What arange and linspace give in place of 0.
        return "0"
    return f"{number:z.4g}" if abs(number) < 1000 else f"{number:.6g}"


def _arrangement(figure: Figure) -> tuple[float, ...]:
    return (*figure.get_size_inches(), len(figure.axes))


def _common_layouts(figures: Iterable[Figure]) -> dict[tuple[float, ...], list[Bbox]]:
    """For each arrangement of panels, places that leave room for the labels of all the figures."""
    layouts: dict[tuple[float, ...], list[Bbox]] = {}
    for figure in figures:
        figure.draw_without_rendering()
        boxes = [ax.get_position(original=True) for ax in figure.axes]
        pairs = zip(boxes, layouts.get(_arrangement(figure), boxes), strict=True)
        layouts[_arrangement(figure)] = [Bbox.intersection(new, old) or old for new, old in pairs]
    return layouts
