"""What Shift-Tab shows, and the plain-line rule, checked on the library's source."""

import ast
import inspect
import re
from pathlib import Path

import pytest

from probvision.geometry import project
from probvision.localisation import locate

LIBRARY = Path(__file__).parents[1] / "lib" / "probvision"
FILES = sorted(LIBRARY.rglob("*.py"))


def by_name(path):
    return path.relative_to(LIBRARY).as_posix()


def public_definitions(node):
    for child in node.body:
        if isinstance(child, ast.FunctionDef | ast.ClassDef) and not child.name.startswith("_"):
            yield child
            if isinstance(child, ast.ClassDef):
                yield from public_definitions(child)


def parameters(definition):
    if isinstance(definition, ast.ClassDef):
        fields = [
            line
            for line in definition.body
            if isinstance(line, ast.AnnAssign) and "ClassVar" not in ast.unparse(line.annotation)
        ]
        methods = {line.name: line for line in definition.body if isinstance(line, ast.FunctionDef)}
        given = parameters(methods["__init__"]) if "__init__" in methods else []
        return [line.target.id for line in fields if not line.target.id.startswith("_")] + given
    arguments = definition.args.posonlyargs + definition.args.args + definition.args.kwonlyargs
    return [argument.arg for argument in arguments if argument.arg not in ("self", "cls")]


def gaps(definition):
    """Yield what the definition's docstring leaves unexplained."""
    text = ast.get_docstring(definition) or ""
    sections = "".join(re.split(r"^(?:Parameters|Attributes)\n-+$", text, flags=re.MULTILINE)[1:])
    entries = re.findall(r"^(\w+(?:, \w+)*)(?: :|$)", sections, flags=re.MULTILINE)
    yield from set(parameters(definition)) - set(", ".join(entries).split(", "))
    if isinstance(definition, ast.FunctionDef):
        is_property = any("property" in ast.unparse(line) for line in definition.decorator_list)
        gives_result = ast.unparse(definition.returns) != "None" and not is_property
        if gives_result and not re.search(r"^(Returns|Yields)\n-+$", text, flags=re.MULTILINE):
            yield "Returns"


PUBLIC_FILES = [path for path in FILES if not re.search(r"(^|/)_[a-z]", by_name(path))]


@pytest.mark.parametrize("path", PUBLIC_FILES, ids=by_name)
def test_public_docstrings_explain_every_parameter_and_result(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    missing = {item.name: sorted(gaps(item)) for item in public_definitions(tree)}
    assert {name: lacking for name, lacking in missing.items() if lacking} == {}


def test_signatures_show_the_names_of_array_types():
    assert "photo: Image" in str(inspect.signature(locate))
    assert str(inspect.signature(project)) == "(homography: ArrayLike, points: ArrayLike) -> Floats"


@pytest.mark.parametrize("path", FILES, ids=by_name)
def test_one_statement_assigns_one_thing(path):
    """`a, b = x, y` is two statements, unless it is a swap, which needs both at once."""
    lines = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if not (isinstance(node, ast.Assign) and isinstance(node.value, ast.Tuple)):
            continue
        targets = node.targets[0]
        if isinstance(targets, ast.Tuple):
            is_swap = set(map(ast.unparse, targets.elts)) == set(map(ast.unparse, node.value.elts))
            if not is_swap:
                lines.append(node.lineno)
    assert lines == []
