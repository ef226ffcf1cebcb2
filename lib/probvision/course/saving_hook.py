"""A Jupyter Server extension that saves the course's notebooks so that they work tomorrow.

A widget dies with its kernel. Left in the file, it would show "model not found" tomorrow, in place
of the picture that is stored beside it. And what was chosen in a form would be forgotten, so it is
written into the cell of parameters. Installing the course switches this extension on.
"""

import ast
import re
from contextlib import suppress
from typing import Any

from probvision.course.mime import CHOSEN, SUMMARY, WIDGET

PROGRESS_BAR = re.compile(r"\[\d\d:\d\d.*\]")  # the times in the text of a tqdm bar


def before_saving(model: dict[str, Any], **_: Any) -> None:
    """Keep the choices and drop the widgets of a notebook that uses the course.

    Parameters
    ----------
    model : dict
        The server's description of the file, which is changed in place. The open page is not.
    **_
        What else the server passes to its hooks.
    """
    if model.get("type") != "notebook":
        return
    notebook = model["content"]
    cells = [cell for cell in notebook.get("cells", []) if cell["cell_type"] == "code"]
    if not any("probvision" in "".join(cell["source"]) for cell in cells):
        return
    _keep_choices(cells)
    # A reader may have asked JupyterLab to store widgets' state, which keeps their own widgets.
    has_state = "widgets" in notebook.get("metadata", {})
    for cell in cells:
        cell["outputs"] = [output for output in cell["outputs"] if not _is_progress_bar(output)]
        for output in cell["outputs"]:
            data = output.get("data", {})
            if SUMMARY in data or not has_state:
                data.pop(WIDGET, None)


def _keep_choices(cells: list[dict[str, Any]]) -> None:
    chosen: dict[str, list[str]] = {}
    for cell in cells:
        for output in cell["outputs"]:
            chosen |= output.get("metadata", {}).pop(CHOSEN, {})
    for cell in cells:
        if chosen and "parameters" in cell.get("metadata", {}).get("tags", []):
            with suppress(SyntaxError, ValueError):  # A half-typed cell must still be saved.
                cell["source"] = _with_choices("".join(cell["source"]), chosen)


def _with_choices(source: str, chosen: dict[str, list[str]]) -> str:
    """Put each chosen value in place of the old one, unless the reader has since typed another."""
    lines = source.encode().split(b"\n")  # The parser counts its columns in bytes.
    for statement in reversed(ast.parse(source).body):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name in chosen:
                old, new = (ast.unparse(ast.parse(code, mode="eval")) for code in chosen[name])
                if ast.unparse(value) == old:
                    before = lines[value.lineno - 1][: value.col_offset]
                    after = lines[(value.end_lineno or 0) - 1][value.end_col_offset :]
                    literal = repr(ast.literal_eval(new)).encode()
                    lines[value.lineno - 1 : value.end_lineno] = [before + literal + after]
    return b"\n".join(lines).decode()


def _is_progress_bar(output: dict[str, Any]) -> bool:
    data = output.get("data", {})
    if data.keys() != {WIDGET, "text/plain"}:
        return False
    return PROGRESS_BAR.search("".join(data["text/plain"])) is not None


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(before_saving)
