"""Change a notebook's parameters to values typed on the command line, which are never code."""

import ast
import math
from collections.abc import Mapping
from contextlib import suppress

from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook

from probvision.command.notebooks import tagged
from probvision.course.workspace import CourseError

BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def with_parameters(notebook: NotebookNode, name: str, settings: Mapping[str, str]) -> NotebookNode:
    """Add a cell of assignments after the one tagged `parameters`.

    Parameters
    ----------
    notebook : NotebookNode
        Each assignment in that cell declares a parameter, and its type.
    name : str
        What errors call the notebook.
    settings : mapping of str to str
        New values, as they were typed.

    Returns
    -------
    NotebookNode
        A copy with the new cell.
    """
    known = _defaults(notebook)
    unknown = [key for key in settings if key not in known]
    if unknown:
        listing = ", ".join(known) or "none"
        raise CourseError(f"{name} has no parameter {unknown[0]!r}. Its parameters: {listing}.")
    values = {key: _like(known[key], key, text) for key, text in settings.items()}
    notebook.metadata.papermill = {}
    for cell in notebook.cells:
        cell.metadata.setdefault("tags", [])
    changed: NotebookNode = parameterize_notebook(
        notebook, values, comment="Set for this report", kernel_name="python3", language="python"
    )
    return changed


def text_parameters(notebook: NotebookNode) -> dict[str, str]:
    """Find the files and names that a reader has typed into the `parameters` cell.

    Parameters
    ----------
    notebook : NotebookNode
        In the course's own, every parameter that takes text starts as None or "".

    Returns
    -------
    dict of str to str
        The parameters that hold some text.
    """
    return {
        key: value.value
        for key, value in _defaults(notebook).items()
        if isinstance(value, ast.Constant) and isinstance(value.value, str) and value.value
    }


def has_parameter(notebook: NotebookNode, name: str) -> bool:
    """Say whether a notebook declares a parameter.

    Parameters
    ----------
    notebook : NotebookNode
        It need not have run.
    name : str
        What its `parameters` cell may assign to.

    Returns
    -------
    bool
    """
    return name in _defaults(notebook)


def _defaults(notebook: NotebookNode) -> dict[str, ast.expr]:
    """Return what the `parameters` cell, and then `with_parameters`, assigns to each name."""
    statements = []
    for cell in tagged(notebook, "parameters") + tagged(notebook, "injected-parameters"):
        with suppress(SyntaxError):  # Then it declares nothing.
            statements += ast.parse(cell.source).body
    defaults = {}
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=key)], value=value):
                defaults[key] = value
            case ast.AnnAssign(target=ast.Name(id=key), value=ast.expr() as value):
                defaults[key] = value
    return defaults


def _like(default: ast.expr, key: str, text: str) -> object:
    """Read `text` as a value of the default's type."""
    try:
        match ast.literal_eval(default):
            case bool():
                return BOOLEANS[text.lower()]
            case int():
                return int(text)
            case float():
                return _finite(text)
            case tuple([_, *_]) as parts:
                items = zip(parts, text.split(","), strict=True)
                return [_like(ast.Constant(part), key, item) for part, item in items]
            case list([first, *_]):
                return [_like(ast.Constant(first), key, item) for item in text.split(",")]
    except KeyError, ValueError:
        example = ast.unparse(default)
        raise CourseError(f"{key} takes a value like {example}, not {text!r}.") from None
    return text


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number
