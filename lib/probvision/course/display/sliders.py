"""Sliders for three readers: live in JupyterLab, one picture on GitHub, frames in a report."""

import gc
import html
import math
import os
import re
import traceback
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from itertools import islice, product
from numbers import Real
from typing import Any

import ipywidgets
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from probvision.course.display._canvas import Canvas
from probvision.course.display.figures import (
    CSS_PIXELS_PER_INCH,
    as_output,
    encode,
    publish,
    render,
)
from probvision.course.display.snapshot import with_current_globals
from probvision.course.display.summary import summarise
from probvision.course.mime import EXPORTING, FRAMES, Bundle

type Setting = tuple[int, ...]  # The position of each slider.

MAX_FRAMES = 30  # Frames multiply across sliders, and each costs a report 0.1 s and 20 kB.
MAX_VALUES = 100_000
PLAYED = re.compile(r"(step|frame|round|stage|iteration|draw)s?")  # sliders that go through time
PLAY_SECONDS = 8  # from one end to the other, unless that would be too fast or too slow to follow
PLAY_INTERVALS = (0.1, 0.7)

# When its kernel goes, a slider still moves. Show that it does nothing.
DEAD_STYLE = """<style>
.probvision-sliders.jupyter-widgets-disconnected :is(.widget-slider, .widget-play) {
  display: none;
}
.probvision-sliders.jupyter-widgets-disconnected::before {
  content: "Run this cell again to bring back the sliders." !important;
  font: italic var(--jp-ui-font-size1) var(--jp-ui-font-family) !important;
  color: var(--jp-ui-font-color1) !important;
}
</style>"""


def explore(
    draw: Callable[..., Any],
    /,
    *,
    start: Mapping[str, Any] | None = None,
    **choices: Iterable[Any],
) -> Explorer:
    """Show a figure with a slider for each keyword. End the cell with this call.

    A slider named `step`, `frame`, `round`, `stage`, `iteration` or `draw`, or a plural of those,
    also gets a play button.

    Parameters
    ----------
    draw : function
        Takes a value of each slider by name, and draws one figure, with `subplots` or with pyplot.
        It runs at every move, so do slow work beforehand.
    start : dict, optional
        Where some sliders begin. The others begin at their first value.
    **choices
        The values of each slider, such as a range, a list or an array.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> from probvision.course import subplots
    >>> def draw(power, colour):
    ...     fig, ax = subplots(alt="A power of x")
    ...     ax.plot(np.linspace(0, 1) ** power, color=colour)
    ...     return fig
    >>> explorer = explore(draw, start={"power": 2}, power=range(1, 6), colour=["red", "blue"])
    """
    sliders = {name: _values(name, values) for name, values in choices.items()}
    if not sliders or not all(sliders.values()):
        raise ValueError("Give each slider at least one value, as in explore(draw, k=range(1, 9)).")
    positions = dict.fromkeys(sliders, 0)
    for name, value in (start or {}).items():
        if name not in sliders:
            raise ValueError(f"Cannot start at {name}={value!r}: there is no such slider.")
        positions[name] = _position(name, value, sliders[name])
    explorer = Explorer(with_current_globals(draw), sliders, tuple(positions.values()))
    _freeze_survivors()
    return explorer


def _values(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} needs a list or a range of values, not {values!r}.")
    listed = list(islice(values, MAX_VALUES + 1))
    if len(listed) > MAX_VALUES:
        raise ValueError(f"{name} has more than {MAX_VALUES:,} values; give its slider fewer.")
    return listed


def _position(name: str, value: object, values: list[Any]) -> int:
    """Find a value on a slider. A number gets the nearest, so that a reader may edit the range."""
    labels = [_label(choice) for choice in values]
    if _label(value) in labels:
        return labels.index(_label(value))
    if all(isinstance(number, Real) for number in [value, *values]):
        return int(np.argmin([abs(choice - value) for choice in values]))
    raise ValueError(f"Cannot start at {name}={value!r}: no slider offers that value.")


def _freeze_survivors() -> None:
    """Spare the collector a walk over every object in memory, which makes sliders stutter.

    A frozen object is still freed with its last reference, unless it is in a cycle.
    """
    gc.collect()
    gc.freeze()


class Explorer:
    """A figure under sliders; `explore` makes one.

    Parameters
    ----------
    draw : function
        Draws the figure for a value of each slider.
    sliders : dict
        The values of each slider, by name.
    start : tuple of int
        The position at which each begins.

    Attributes
    ----------
    widget : ipywidgets.Widget
        The live view.
    controls : list of ipywidgets.SelectionSlider
        Its sliders.
    """

    def __init__(
        self, draw: Callable[..., Any], sliders: dict[str, list[Any]], start: Setting
    ) -> None:
        self.draw = draw
        self.sliders = sliders
        self.start = start
        figures = {setting: self._figure(setting) for setting in self._start_and_ends()}
        summaries = {self._name(setting): summarise(fig) for setting, fig in figures.items()}
        self._layouts = _common_layouts(figures.values())
        first = self._laid_out(figures[start])
        picture = render(first)
        self._data, self._metadata = as_output(first, picture, summaries)
        if EXPORTING in os.environ:
            self._data[FRAMES] = self._frames()
        self._build_widget(first.get_figwidth())
        self._show(picture)

    def picture(self, setting: Setting) -> Image.Image:
        """Draw and render the figure at one setting of the sliders.

        Parameters
        ----------
        setting : tuple of int
            The position of each slider.

        Returns
        -------
        PIL.Image.Image
        """
        return render(self._laid_out(self._figure(setting)))

    def _start_and_ends(self) -> list[Setting]:
        settings = [self.start]
        for slider, values in enumerate(self.sliders.values()):
            for end in (0, len(values) - 1):
                setting = list(self.start)
                setting[slider] = end
                settings.append(tuple(setting))
        return list(dict.fromkeys(settings))

    def _values(self, setting: Setting) -> dict[str, Any]:
        return {name: self.sliders[name][i] for name, i in zip(self.sliders, setting, strict=True)}

    def _name(self, setting: Setting) -> str:
        return ", ".join(f"{name}={_label(value)}" for name, value in self._values(setting).items())

    def _figure(self, setting: Setting) -> Figure:
        """Call `draw`, and take the figure that it returns or else the one it made with pyplot."""
        before = plt.get_fignums()
        try:
            result = self.draw(**self._values(setting))
        finally:
            opened = [plt.figure(number) for number in plt.get_fignums() if number not in before]
            for figure in opened:  # Or pyplot would keep each one, and show it under the cell.
                plt.close(figure)
        if isinstance(result, Figure):
            return result
        if opened:
            return opened[-1]
        raise TypeError("The function given to explore must return its figure: `return fig`.")

    def _laid_out(self, figure: Figure) -> Figure:
        """Reuse the panels' places: finding them takes longer than drawing, and makes them jump."""
        boxes = self._layouts.get(_arrangement(figure))
        if boxes:
            figure.set_layout_engine("none")
            for ax, box in zip(figure.axes, boxes, strict=True):
                ax.set_position(box)
        return figure

    def _frames(self) -> Bundle:
        """Render the settings that a report keeps, and describe its sliders."""
        kept = thin([len(values) for values in self.sliders.values()], self.start)
        sliders = []
        for (name, values), stops, at in zip(self.sliders.items(), kept, self.start, strict=True):
            labels = [_label(values[stop]) for stop in stops]
            place = {"at": stops.index(at), "of": len(values)}
            sliders.append({"name": name, "labels": labels, "play": _plays(name), **place})
        pictures = []
        for setting in product(*kept):
            content = encode(self.picture(setting), "webp", quality=75, method=2)
            pictures.append(b64encode(content).decode())
        return {"sliders": sliders, "pictures": pictures}

    def _build_widget(self, inches: float) -> None:
        self.controls = []
        rows = []
        for (name, values), at in zip(self.sliders.items(), self.start, strict=True):
            control = ipywidgets.SelectionSlider(
                description=name.replace("_", " "),
                options=[(_label(value), i) for i, value in enumerate(values)],
                value=at,
                style={"description_width": "8em"},
                layout={"width": "36em", "max_width": "95%"},
            )
            control.observe(self._redraw, "value")
            self.controls.append(control)
            rows.append(_with_play_button(control) if _plays(name) else control)
        width = f"{inches * CSS_PIXELS_PER_INCH:.0f}px"
        self._image = ipywidgets.Image(format="jpeg", layout={"width": width})
        self._error = ipywidgets.HTML()
        self.widget = ipywidgets.VBox(
            [*rows, self._error, self._image, ipywidgets.HTML(DEAD_STYLE)]
        )
        self.widget.add_class("probvision-sliders")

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


def _plays(name: str) -> bool:
    return PLAYED.fullmatch(name) is not None


def _with_play_button(control: ipywidgets.SelectionSlider) -> ipywidgets.HBox:
    last = len(control.options) - 1
    seconds = np.clip(PLAY_SECONDS / max(last, 1), *PLAY_INTERVALS)
    play = ipywidgets.Play(
        control.index, max=last, interval=round(1000 * seconds), show_repeat=False
    )
    ipywidgets.jslink((play, "value"), (control, "index"))
    return ipywidgets.HBox([control, play])


def thin(lengths: list[int], start: Setting) -> list[list[int]]:
    """Choose evenly spread stops on each slider, with its ends and start, within `MAX_FRAMES`.

    Parameters
    ----------
    lengths : list of int
        How many values each slider has.
    start : tuple of int
        The position at which each begins.

    Returns
    -------
    list of lists of int
        The positions kept on each slider.
    """
    counts = [min(length, MAX_FRAMES) for length in lengths]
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
        Canvas(figure)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        boxes = [ax.get_position(original=True) for ax in figure.axes]
        pairs = zip(boxes, layouts.get(_arrangement(figure), boxes), strict=True)
        layouts[_arrangement(figure)] = [Bbox.intersection(new, old) or old for new, old in pairs]
    return layouts
