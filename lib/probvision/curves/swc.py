"""SWC files: a row for each point of a tree, which names the point before it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from probvision._support.arrays import Floats
from probvision._support.files import replacing
from probvision._support.saving import LARGEST
from probvision.curves.learning import Skeleton
from probvision.curves.prior import ROOT, children_of, parents_first
from probvision.curves.trees import CurveTrees
from probvision.io.tables import naming, read_text

MOST_ROWS = 1_000_000
PLACES = 100  # along each reconstructed stem
COLUMNS = "id type x y z radius parent"
SOMA = ("1", "1.0")  # the type of a cell body's points


class _Node(NamedTuple):
    line: int
    point: tuple[float, float, float]
    parent: int
    is_soma: bool


def read_swc(path: str | Path) -> Skeleton:
    """Read trees from an SWC file, the usual format for traced neurons.

    The file has only points. At each fork a stem takes the longest way to a tip, and each other
    way is a child.

    Parameters
    ----------
    path : str or Path
        The file, with a row for each point.

    Returns
    -------
    Skeleton
        With the longest stem first, and each parent before its children.

    Raises
    ------
    ValueError
        Naming the file and the line at fault.
    """
    path = Path(path).expanduser()
    with naming(path):
        nodes = _parse_nodes(read_text(path))
        return _as_stems(_without_soma_sides(nodes))


def _parse_nodes(text: str) -> dict[int, _Node]:
    """Return each point under its id."""
    if text.count("\n") > MOST_ROWS:
        raise ValueError(f"it is over the limit of {MOST_ROWS:,} lines")
    nodes: dict[int, _Node] = {}
    for line, row in enumerate(text.split("\n"), 1):
        data = row.partition("#")[0]
        cells = data.replace(",", " ").split()
        if not cells:
            continue
        if "," not in data:  # with commas, extra cells may be the halves of decimal numbers
            cells = cells[:7]
        name, node = _parse_row(cells, line)
        if name in nodes:
            raise ValueError(f"line {line} repeats the id {name} of line {nodes[name].line}")
        nodes[name] = node
    if 0 not in nodes and 1 in nodes and nodes[1].parent == 0:  # as some tools mark the root
        nodes[1] = nodes[1]._replace(parent=ROOT)
    return nodes


def _parse_row(cells: list[str], line: int) -> tuple[int, _Node]:
    try:
        name_text, kind, *point_text, _radius, parent_text = cells
        numbers = [float(cell) for cell in (name_text, *point_text, parent_text)]
        name, x, y, z, parent = numbers
    except ValueError:
        raise ValueError(f"line {line} needs 7 numbers ({COLUMNS}), or a # first") from None
    if not all(abs(number) < LARGEST for number in numbers):
        raise ValueError(f"line {line} has NaN, or a number beyond ±{LARGEST:g}")
    if name < 0 or not name.is_integer() or not parent.is_integer():
        raise ValueError(f"line {line} needs a whole id ≥ 0, and a whole parent")
    return int(name), _Node(line, (x, y, z), int(parent), kind in SOMA)


def _without_soma_sides(nodes: dict[int, _Node]) -> dict[int, _Node]:
    """Drop the two points that only mark the width of a three-point soma."""
    soma_parents = {name: node.parent for name, node in nodes.items() if node.is_soma}
    sides = {name for name, parent in soma_parents.items() if soma_parents.get(parent) == ROOT}
    if len(soma_parents) != 3 or len(sides) != 2:
        return nodes
    childless = sides - {node.parent for node in nodes.values()}
    return {name: node for name, node in nodes.items() if name not in childless}


def _outwards(nodes: dict[int, _Node]) -> list[int]:
    """Return the ids with each after its parent, or name the line that prevents it."""
    children = defaultdict(list)
    for name, node in nodes.items():
        if node.parent != ROOT and node.parent not in nodes:
            raise ValueError(
                f"line {node.line} has the missing parent {node.parent}; a root's is -1"
            )
        children[node.parent].append(name)
    order = children[ROOT]
    for name in order:  # breadth first: the list grows as it is read
        order.extend(children.get(name, []))
    stranded = nodes.keys() - set(order)
    if stranded:
        name = min(stranded)
        for _ in stranded:  # enough steps to leave whatever only hangs from the cycle
            name = nodes[name].parent
        raise ValueError(f"line {nodes[name].line} is in a cycle: {name} is its own ancestor")
    return order


def _longest_ways(nodes: dict[int, _Node]) -> tuple[dict[int, float], dict[int, int]]:
    """Find the longest way to a tip through each point, working inwards from the tips.

    Return its length from the point's parent, and the next point on it. The lower id wins a tie.
    """
    lengths = dict.fromkeys(nodes, 0.0)
    following: dict[int, int] = {}
    for name in reversed(_outwards(nodes)):
        if name in following:
            lengths[name] = lengths[following[name]]
        parent = nodes[name].parent
        if parent == ROOT:
            continue
        lengths[name] += math.dist(nodes[name].point, nodes[parent].point)
        rival = following.get(parent)
        if rival is None or (lengths[name], -name) > (lengths[rival], -rival):
            following[parent] = name
    return lengths, following


def _as_stems(nodes: dict[int, _Node]) -> Skeleton:
    lengths, following = _longest_ways(nodes)
    continuing = set(following.values())
    firsts = [name for name in nodes if name not in continuing and lengths[name] > 0]
    if not firsts:
        raise ValueError("it has no two joined points at different places")
    firsts.sort(key=lambda name: (-lengths[name], name))

    curves = []
    stem_of = {ROOT: ROOT}
    for index, first in enumerate(firsts):
        path = [first]
        while path[-1] in following:
            path.append(following[path[-1]])
        stem_of.update(dict.fromkeys(path, index))
        fork = nodes[first].parent
        if fork != ROOT:
            path.insert(0, fork)
        curves.append(np.array([nodes[name].point for name in path]))
    parents = [stem_of[nodes[first].parent] for first in firsts]
    return Skeleton(curves, parents)


def write_swc(path: str | Path, trees: Skeleton | CurveTrees) -> None:
    """Write trees as an SWC file, with each child joined to the nearest place on its parent.

    Parameters
    ----------
    path : str or Path
        It is written whole or not at all.
    trees : Skeleton or CurveTrees
        A `CurveTrees` is written as its posterior mean, without its uncertainty.
    """
    skeleton = _reconstructed(trees) if isinstance(trees, CurveTrees) else trees
    children = children_of(skeleton.parents)
    rows = [f"# {COLUMNS}"]
    written: dict[int, list[float]] = {}  # each point, under its id
    hangs_from = dict.fromkeys(children[ROOT], ROOT)  # the id before each stem's first point
    for index in parents_first(skeleton.parents):
        child_starts = [skeleton.curves[child][0] for child in children[index]]
        points, forks = _with_forks(skeleton.curves[index], child_starts)
        previous = hangs_from[index]
        names = []
        for point in points:
            if previous == ROOT or not _same_place(point, written[previous]):
                name = len(written) + 1
                x, y, z = point
                rows.append(f"{name} 0 {x} {y} {z} 1 {previous}")
                written[name] = point
                previous = name
            names.append(previous)
        for child, fork in zip(children[index], forks, strict=True):
            hangs_from[child] = names[fork]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(rows) + "\n", encoding="utf-8")


def _same_place(point: Sequence[float], other: Sequence[float]) -> bool:
    """Whether two points differ only by rounding."""
    return math.dist(point, other) <= 1e-12 * math.hypot(*point)


def _with_forks(curve: Floats, starts: list[Floats]) -> tuple[list[list[float]], list[int]]:
    """Return a curve's points with the nearest place to each start among them, and their rows."""
    row_of = {tuple(point): row for row, point in enumerate(curve.tolist())}
    forks: list[float] = []
    for start in starts:
        if tuple(start) in row_of:  # the usual case, which needs no search
            forks.append(row_of[tuple(start)])
        else:
            forks.append(_nearest_row(curve, start))
    whole_rows = np.arange(len(curve))
    rows = np.union1d(whole_rows, forks)
    points = np.column_stack([np.interp(rows, whole_rows, column) for column in curve.T])
    return points.tolist(), np.searchsorted(rows, forks).tolist()


def _nearest_row(curve: Floats, point: Floats) -> float:
    """Return exactly where a curve comes nearest to a point, as a row and a fraction."""
    steps = np.diff(curve, axis=0)
    to_point = point - curve[:-1]
    squared_lengths = np.vecdot(steps, steps).clip(min=1e-300)  # a point may be repeated
    fractions = (np.vecdot(to_point, steps) / squared_lengths).clip(0, 1)
    row = np.linalg.norm(to_point - fractions[:, None] * steps, axis=1).argmin()
    return float(row + fractions[row])


def _reconstructed(trees: CurveTrees) -> Skeleton:
    """Return the posterior mean at even places and at every joint."""
    children = children_of(trees.parents)
    places = []
    for index, stem in enumerate(trees.stems):
        even = np.linspace(-trees.links[index].start, stem.length, PLACES)
        branches = [trees.links[child].branch for child in children[index]]
        places.append(np.union1d(even, branches))
    curves = [curve.points for curve in trees.posterior(places)]

    # A child starts on its parent but for rounding, which would make its joint a second point.
    for index in parents_first(trees.parents):
        link = trees.links[index]
        if link.parent != ROOT:
            joint = places[link.parent].searchsorted(link.branch)
            curves[index][0] = curves[link.parent][joint]
    return Skeleton(curves, trees.parents)
