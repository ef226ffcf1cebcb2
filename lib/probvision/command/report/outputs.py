"""Choose how a page shows each output of a cell: as text, HTML or a picture."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from nbconvert.filters.ansi import strip_ansi
from nbformat import NotebookNode

from probvision.command.report.prose import Prose
from probvision.course.mime import DESCRIPTION, FRAMES, SUMMARY, WIDGET, Bundle

SVG = "image/svg+xml"
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", SVG)
WIDGET_STATE = "application/vnd.jupyter.widget-state+json"

REPR = re.compile(r"\w+\(.*[)…]|<.*>", re.DOTALL)  # what Python prints for want of anything better
PROGRESS_BAR = re.compile(r"\[\d\d:\d\d.*(/s|s/\w+)\]")  # tqdm's time and rate
NOT_SHOWN = "[This output needs a running notebook]"


@dataclass(frozen=True)
class Picture:
    """A picture among a cell's outputs.

    Parameters
    ----------
    address : str
        The picture itself, as a `data:` address.
    alt : str
        What it shows, for a reader who cannot see it.
    width : int, optional
        In CSS pixels. By default, its own.
    frames : dict, optional
        Its sliders, and a picture for each of their settings.
    """

    address: str
    alt: str = "A figure"
    width: int | None = None
    frames: Bundle | None = None


type Shown = Picture | Markup | str  # A plain string is shown as printed text.


class Outputs:
    """Renders the outputs of one notebook. A widget becomes a still of what it last showed.

    Parameters
    ----------
    notebook : NotebookNode
        Its metadata holds its widgets' state, if that was saved.
    prose : Prose
        Renders the outputs that are Markdown or HTML.
    """

    def __init__(self, notebook: NotebookNode, prose: Prose) -> None:
        self._widgets = notebook.metadata.get("widgets", {}).get(WIDGET_STATE, {}).get("state", {})
        self._prose = prose

    def of(self, outputs: Iterable[Bundle]) -> list[Shown]:
        """Render a cell's outputs.

        Parameters
        ----------
        outputs : iterable of dict
            As the notebook stores them.

        Returns
        -------
        list of Picture, Markup or str
            In order. A widget may give any number of items.
        """
        shown: list[Shown] = []
        for output in outputs:
            shown.extend(self._output(output))
        if any(isinstance(item, Picture) for item in shown):  # It stands in for the widget.
            return [item for item in shown if item != NOT_SHOWN]
        return shown

    def _output(self, output: Bundle) -> Iterator[Shown]:
        data = output.get("data", {})
        metadata = output.get("metadata", {})
        pictures = [kind for kind in PICTURES if kind in data]
        if output["output_type"] == "stream":
            yield strip_ansi(_joined(output["text"]))
        elif output["output_type"] == "error":
            yield f"{output['ename']}: {output['evalue']}"
        elif DESCRIPTION in metadata:
            return  # Here a picture has its own alt text.
        elif pictures:
            yield _picture(data, metadata, pictures[0])
        elif "text/html" in data:
            yield self._prose.html(_joined(data["text/html"]))
        elif "text/markdown" in data:
            yield self._prose.markdown(_joined(data["text/markdown"]))
        elif "text/latex" in data:
            yield self._prose.markdown(_joined(data["text/latex"]))
        elif WIDGET in data:
            yield from self._view(data[WIDGET]["model_id"], _joined(data.get("text/plain", "")))
        elif "text/plain" in data:
            yield strip_ansi(_joined(data["text/plain"]))
        elif data.keys() - {SUMMARY}:
            yield NOT_SHOWN

    def _view(self, model: str, fallback: str) -> Iterator[Shown]:
        """Show a widget's own words if it has any, and otherwise its state."""
        if PROGRESS_BAR.search(fallback):
            return
        if fallback and not REPR.fullmatch(fallback):
            yield fallback
        else:
            yield from self._widget(model)

    def _widget(self, model: str) -> Iterator[Shown]:
        widget = self._widgets.get(model.removeprefix("IPY_MODEL_"), {})
        kind = widget.get("model_name")
        state = widget.get("state", {})
        if kind == "OutputModel":
            yield from self.of(state.get("outputs", []))
        elif kind == "ImageModel":
            for buffer in widget.get("buffers", []):
                picture_type = f"image/{state.get('format', 'png')}"
                if picture_type == "image/url":
                    yield NOT_SHOWN
                else:
                    yield Picture(f"data:{picture_type};base64,{buffer['data']}")
        elif kind in ("HTMLModel", "HTMLMathModel"):
            yield self._prose.html(state.get("value", ""))
        elif kind in ("ButtonModel", "PasswordModel", "FileUploadModel"):
            return
        elif "children" in state:
            titles = dict(enumerate(state.get("titles", [])))  # of tabs
            for position, child in enumerate(state["children"]):
                if titles.get(position):
                    yield titles[position]
                yield from self._widget(child)
        elif "value" in state or "index" in state:
            yield _setting(state)
        else:
            yield NOT_SHOWN


def _picture(data: Bundle, metadata: Bundle, kind: str) -> Picture:
    content = _joined(data[kind])
    if kind == SVG:  # The one kind that is stored as text.
        content = b64encode(content.encode()).decode()
    about = metadata.get(kind, {})
    alt = about.get("alt") or _joined(data.get("text/plain", ""))
    if not alt or REPR.fullmatch(alt):
        alt = Picture.alt
    return Picture(f"data:{kind};base64,{content}", alt, about.get("width"), data.get(FRAMES))


def _setting(state: Mapping[str, Any]) -> str:
    """Say where a control stands, as in "k = 3"."""
    value = state.get("value")
    if "_options_labels" in state:
        chosen = state.get("index")
        positions = chosen if isinstance(chosen, list | tuple) else [chosen]
        labels = state["_options_labels"]
        value = ", ".join(labels[position] for position in positions if position is not None)
    elif isinstance(value, float):
        value = f"{value:g}"
    name = state.get("description")
    return f"{name} = {value}" if name else str(value)


def _joined(text: str | list[str]) -> str:
    """Join text, which inside a widget's state may still be a list of lines."""
    return "".join(text)
