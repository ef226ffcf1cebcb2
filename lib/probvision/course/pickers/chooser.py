"""A form above a cell's result, which runs the cell's function again whenever a choice changes."""

import asyncio
import json
import os
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython import get_ipython
from IPython.display import clear_output, display, publish_display_data

from probvision.course.mime import CHOSEN, EXPORTING
from probvision.course.pickers._memory import recall, remember
from probvision.course.pickers.fields import Field
from probvision.course.pickers.files import Upload
from probvision.course.workspace import PACKAGE

INVITATION = "Run this cell in Jupyter to choose your own data here."

# For each variable that a form has set: the value that the notebook gave it, and the one chosen.
_choices: dict[str, tuple[Any, Any]] = {}
# For each form, known by its fields' names: the values that the notebook last gave them, as text.
_given: dict[tuple[str, ...], str] = {}


class DataError(ValueError):
    """Something about the reader's data or settings. Jupyter shows it as one line."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def choose(function: Callable[..., Any], /, **fields: Field) -> None:
    """Show a control for each of a function's arguments, and the function's result under them.

    A choice also sets the notebook's variable of the same name, so rerunning the cell keeps it.
    So does Run All, even after a restart, unless the form's parameters were edited. Saving writes
    the choice into the cell of parameters. A report has the result alone.

    Parameters
    ----------
    function : function
        It may print, and what it returns is displayed.
    **fields : Field
        A `File`, `Box`, `Column` or other control for each argument, by name.
    """
    if EXPORTING not in os.environ and hasattr(get_ipython(), "kernel"):
        _restore_choices(fields)
        Form(function, fields).show()
    _run(function, fields)


def _run(function: Callable[..., Any], fields: dict[str, Field]) -> None:
    try:
        result = function(**{name: field._argument(name, fields) for name, field in fields.items()})
    except (OSError, ValueError) as error:
        # The library's refusals name their cause. A slip in the reader's code needs its traceback.
        origin = Path(traceback.extract_tb(error.__traceback__)[-1].filename)
        if isinstance(error, OSError) or origin.resolve().is_relative_to(PACKAGE):
            raise DataError(str(error)) from None
        raise
    if result is not None:
        display(result)


def _is_chosen(name: str, field: Field) -> bool:
    """Say whether a field's value came from a form, and has not been set again by a cell."""
    return name in _choices and _choices[name][1] is field.value


def _original(name: str, field: Field) -> Any:
    """Return the value that the notebook gave a field, before any choice."""
    return _choices[name][0] if _is_chosen(name, field) else field.value


def _restore_choices(fields: dict[str, Field]) -> None:
    """Put back the choices that rerunning an unedited cell of parameters has overwritten."""
    shell: Any = get_ipython()
    if not _given:  # This is the kernel's first form.
        recall(_choices, _given)
    given = repr([_original(name, field) for name, field in fields.items()])
    had_choices = bool(_choices)
    is_edited = _given.get(tuple(fields)) != given
    _given[tuple(fields)] = given
    for name, field in fields.items():
        if name not in _choices or _is_chosen(name, field):
            continue
        if is_edited:
            del _choices[name]
        else:
            field.value = _choices[name][1]
            shell.user_ns[name] = field.value
    if had_choices:
        remember(_choices, _given)


def _plain(value: Any) -> Any:
    """Stand in for a value that JSON does not have, such as an array or a path."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


class Form(anywidget.AnyWidget):
    """The controls in the browser; `choose` makes one.

    Parameters
    ----------
    function : function
        What to run after each change.
    fields : dict of Field
        Its arguments, by name.
    """

    _esm = Path(__file__).with_name("form.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("form.css").read_text(encoding="utf-8")
    controls = traitlets.List[dict[str, Any]]().tag(sync=True)
    parameters = traitlets.Unicode().tag(sync=True)
    status = traitlets.Unicode().tag(sync=True)

    def __init__(self, function: Callable[..., Any], fields: dict[str, Field]) -> None:
        super().__init__()
        self._function = function
        self._fields = fields
        self._upload: Upload | None = None
        self._changes: list[tuple[str, Any]] = []
        self._shell: Any = get_ipython()
        self._cell = self._shell.get_parent()  # Outputs sent in this request's name go to its cell.
        self._main_loop = asyncio.get_running_loop()
        self.on_msg(self._receive)

    def show(self) -> None:
        """Display the form. A saved notebook keeps only a few words in its place."""
        chosen = {
            name: [repr(value) for value in _choices[name]]
            for name, field in self._fields.items()
            if _is_chosen(name, field)
        }
        self.controls = [self._control(name, field) for name, field in self._fields.items()]
        lines = [f"{name} = {field.value!r}" for name, field in self._fields.items()]
        self.parameters = "\n".join(lines)
        text = f"The result below is for:\n{self.parameters}" if chosen else INVITATION
        data: Any = self._repr_mimebundle_()
        publish_display_data(data[0] | {"text/plain": text}, {CHOSEN: chosen} if chosen else {})

    def _control(self, name: str, field: Field) -> dict[str, Any]:
        value = json.loads(json.dumps(field.value, default=_plain))
        control = {"name": name, "type": type(field).__name__, "value": value}
        with suppress(OSError, ValueError):  # Running the function will name the trouble.
            control |= field._options(self._fields)
        return control

    def _receive(self, _widget: object, message: dict[str, Any], buffers: list[Any]) -> None:
        """Take a new value, a control's request or a part of an upload from the browser."""
        if "value" in message:
            self._change(message["name"], message["value"])
            return
        if "request" in message:
            self._answer(message["name"], message["request"])
            return
        try:
            if message["first"] or self._upload is None:
                self._upload = Upload()
            self._upload.append(message["file"], bytes(buffers[0]) if buffers else b"")
            if message["last"]:
                self._change(message["name"], self._upload.finish().as_posix())
        except (OSError, ValueError) as error:
            self._upload = None
            self.send({"error": str(error)})
        else:
            self.send({})

    def _answer(self, name: str, request: dict[str, Any]) -> None:
        try:
            self.send({"name": name, "answer": self._fields[name]._answer(request, self._fields)})
        except (OSError, ValueError) as error:
            self.send({"name": name, "refusal": str(error)})

    def _change(self, name: str, value: Any) -> None:
        # Widgets' messages may arrive on a thread of their own, which cannot be interrupted and
        # would draw while a cell does. So the work waits its turn on the main thread.
        self._changes.append((name, value))
        self.status = "Working…"
        self._main_loop.call_soon_threadsafe(self._run_again)

    def _run_again(self) -> None:
        if not self._changes:  # An earlier call took them all.
            return
        while self._changes:
            name, sent = self._changes.pop(0)
            self._set(name, self._fields[name]._updated(sent))
        self._shell.set_parent(self._cell)
        remember(_choices, _given)
        between_cells = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            clear_output(wait=True)
            self.show()
            _run(self._function, self._fields)
        except Exception, KeyboardInterrupt:  # noqa: BLE001 - It is shown as a cell's would be.
            self._shell.showtraceback()
        finally:
            signal.signal(signal.SIGINT, between_cells)
            self._shell.events.trigger("post_execute")  # which shows any of pyplot's figures
            self.status = ""

    def _set(self, name: str, value: Any) -> None:
        """Set a field and the notebook's variable, and clear what was chosen for the old value."""
        is_numbers = isinstance(value, list) and not any(isinstance(item, str) for item in value)
        if is_numbers and value:
            value = tuple(float(item) for item in value)
        field = self._fields[name]
        if field.IS_KEPT:
            _choices[name] = (_original(name, field), value)
            self._shell.user_ns[name] = value
        field.value = value
        for other, dependent in self._fields.items():
            if name in dependent._depends_on():
                self._set(other, dependent.BLANK)
