"""A reader may edit any cell and rerun it, in any order. `test_outputs` also reruns them all."""

import ast
import symtable
from collections import Counter

import pytest

from probvision.command.notebooks import read
from probvision.course.display.claims import NOTE
from tests.notebook_tools import REAL_NOTEBOOKS

pytestmark = pytest.mark.parametrize("path", REAL_NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in read(path).cells if cell.cell_type == "code"]


class AsGenerators(ast.NodeTransformer):
    """`symtable` lists a comprehension's variables as the cell's own, but not a generator's."""

    def visit(self, node):
        self.generic_visit(node)
        if isinstance(node, ast.ListComp | ast.SetComp):
            return ast.GeneratorExp(node.elt, node.generators)
        if isinstance(node, ast.DictComp):
            return ast.GeneratorExp(ast.Tuple([node.key, node.value]), node.generators)
        return node


def scope_of(cell):
    tree = AsGenerators().visit(ast.parse(cell.source))
    return symtable.symtable(ast.unparse(tree), "cell", "exec")


def read_by_functions(scope):
    """The global names that a cell's functions look up, whenever they are called."""
    for child in scope.get_children():
        if child.get_name() != "<genexpr>":
            yield from globals_read(child)


def globals_read(scope):
    yield from (s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced())
    for child in scope.get_children():
        yield from globals_read(child)


def bound(scope):
    return {s.get_name() for s in scope.get_symbols() if s.is_assigned() or s.is_imported()}


def test_a_name_that_is_used_outside_its_cell_is_set_in_only_one(path):
    scopes = [scope_of(cell) for cell in code_cells(path)]
    cells_that_set = Counter(name for scope in scopes for name in bound(scope))
    shared = set()
    for scope in scopes:
        shared |= set(globals_read(scope)) - bound(scope)
        shared |= set(read_by_functions(scope))
    assert sorted(name for name in shared if cells_that_set[name] > 1) == []


def test_the_text_s_claims_are_notes_and_not_errors(path):
    for cell in code_cells(path):
        nodes = ast.walk(ast.parse(cell.source))
        assert not any(isinstance(node, ast.Assert) for node in nodes), cell.source


def test_every_claim_holds(path):
    for cell in code_cells(path):
        assert not any(NOTE in output.get("text", "") for output in cell.outputs), cell.source
