"""Boykov and Kolmogorov's maximum flow, on the pixels of a grid whose labels are in doubt.

Two trees of pipes with room to spare grow, one from the source and one from the sink. Where they
touch there is a path, and it is filled. That cuts some nodes off from their tree, and these orphans
look for new parents, so the trees are mended instead of being grown again. When neither can grow,
the source's tree is one side of a minimum cut.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Mask
from probvision._support.compiling import njit

type Integers = NDArray[np.integer]

# (rows down, columns right) for each layer of weights. Direction 2k is step k, and 2k + 1 is the
# way back, so `direction ^ 1` reverses either.
STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))
# A tree's number is the sign of its flow, away from the root.
SOURCE = 1
SINK = -1
FREE = 0  # in neither tree
# These stand in place of the direction of a node's parent.
ROOT = -1
ORPHAN = -2
NOWHERE = 0  # a node without pipes, which stands in for every missing neighbour
FAR = 2**30  # deeper than any tree


def kernel[Loop: Callable[..., Any]](loop: Loop) -> Loop:
    """Compile a loop that allocates nothing. Counting references would double its time."""
    options: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False}
    return cast(Loop, njit(loop, **options))


class Graph(NamedTuple):
    """The room that is left in each pipe."""

    supply: Floats  # (N,): from the source if positive, and to the sink if negative
    neighbour: Integers  # (N, directions)
    room: Floats  # (N, directions): towards that neighbour


class Forest(NamedTuple):
    """The two trees, and the nodes that wait for attention."""

    tree: Integers
    parent: Integers  # a direction, ROOT or ORPHAN
    depth: Integers
    checked: Integers  # the number of the path after which the depth was last known to be right
    is_active: Mask
    active: Integers  # a queue of the nodes that may be able to grow
    orphans: Integers  # a queue too


def source_side(log_odds: Floats, weights: Floats) -> Mask:
    """Return the pixels that the source can still reach once the flow is greatest."""
    labels = log_odds > 0
    node_of = np.zeros(log_odds.shape, np.uint32)
    nodes = 1 + number_doubtful(log_odds, weights, node_of)
    directions = 2 * len(weights)
    graph = Graph(
        supply=np.zeros(nodes),
        neighbour=np.zeros((nodes, directions), np.uint32),
        room=np.zeros((nodes, directions)),
    )
    connect(log_odds, weights, node_of, graph)
    gather(graph)
    forest = Forest(
        tree=np.zeros(nodes, np.int8),
        parent=np.full(nodes, ROOT, np.int8),
        depth=np.zeros(nodes, np.int32),
        checked=np.zeros(nodes, np.int64),
        is_active=np.zeros(nodes, bool),
        active=np.zeros(nodes + 1, np.uint32),
        orphans=np.zeros(nodes + 1, np.uint32),
    )
    fill(graph, forest)
    labels[node_of != NOWHERE] = forest.tree[1:] == SOURCE
    return labels


@kernel
def link(weights: Floats, y: int, x: int, direction: int) -> tuple[int, int, float]:
    """Return a pixel's neighbour and the weight between them: itself and 0, at the grid's edge."""
    layer = direction // 2
    down, right = STEPS[layer]
    backwards = direction % 2 == 1
    v = y - down if backwards else y + down
    u = x - right if backwards else x + right
    if not (0 <= v < weights.shape[1] and 0 <= u < weights.shape[2]):
        return y, x, 0.0
    return v, u, weights[layer, v, u] if backwards else weights[layer, y, x]


@kernel
def number_doubtful(log_odds: Floats, weights: Floats, node_of: Integers) -> int:
    """Give a node to each pixel that its neighbours could outvote, and return how many."""
    count = 0
    for y in range(log_odds.shape[0]):
        for x in range(log_odds.shape[1]):
            if np.isinf(log_odds[y, x]):
                continue
            pull = 0.0
            for direction in range(2 * len(weights)):
                pull += link(weights, y, x, direction)[2]
            if abs(log_odds[y, x]) <= pull:
                count += 1
                node_of[y, x] = count
    return count


@kernel
def connect(log_odds: Floats, weights: Floats, node_of: Integers, graph: Graph) -> None:
    """Lay the pipes. A neighbour whose label is certain counts as part of the source or sink."""
    for y in range(log_odds.shape[0]):
        for x in range(log_odds.shape[1]):
            node = node_of[y, x]
            if node == NOWHERE:
                continue
            supply = float(log_odds[y, x])
            for direction in range(2 * len(weights)):
                v, u, weight = link(weights, y, x, direction)
                if node_of[v, u] == NOWHERE:
                    supply += weight if log_odds[v, u] > 0 else -weight
                elif node_of[v, u] != node:
                    graph.neighbour[node, direction] = node_of[v, u]
                    graph.room[node, direction] = weight
            graph.supply[node] = supply


@kernel
def gather(graph: Graph) -> None:
    """Pass each node's supply on to its later neighbours, as far as the pipes allow.

    This changes the cost of every cut by the same amount. Small supplies cancel or merge on the
    way, which leaves a few large paths to fill in place of very many small ones.
    """
    for node in range(1, len(graph.supply)):
        for direction in range(0, graph.room.shape[1], 2):
            other = graph.neighbour[node, direction]
            flow = min(graph.supply[node], graph.room[node, direction])
            flow = max(flow, -graph.room[other, direction ^ 1])
            graph.room[node, direction] -= flow
            graph.room[other, direction ^ 1] += flow
            graph.supply[node] -= flow
            graph.supply[other] += flow


@kernel
def fill(graph: Graph, forest: Forest) -> None:
    """Fill paths from the source to the sink until there are none."""
    tail = 0
    for node in range(1, len(graph.supply)):
        if graph.supply[node] != 0:
            forest.tree[node] = SOURCE if graph.supply[node] > 0 else SINK
            tail = activate(forest, node, tail)
    head = 0
    paths = 0
    while head != tail:
        node = forest.active[head]
        direction, tail = grow(graph, forest, node, tail)
        if direction < 0:
            forest.is_active[node] = False
            head = after(head, forest.active)
            continue
        paths += 1
        orphans = augment(graph, forest, node, direction)
        tail = adopt(graph, forest, orphans, paths, tail)


@kernel
def after(place: int, queue: Integers) -> int:
    """Return the next place in a circular queue."""
    return place + 1 if place + 1 < len(queue) else 0


@kernel
def activate(forest: Forest, node: int, tail: int) -> int:
    """Queue a node to grow, unless it is waiting already. Return the queue's new end."""
    if forest.is_active[node]:
        return tail
    forest.is_active[node] = True
    forest.active[tail] = node
    return after(tail, forest.active)


@kernel
def room_to_child(graph: Graph, tree: int, node: int, direction: int) -> float:
    """Return the room between a node and a would-be child, the way that this tree's flow runs."""
    if tree == SOURCE:
        return graph.room[node, direction]
    return graph.room[graph.neighbour[node, direction], direction ^ 1]


@kernel
def grow(graph: Graph, forest: Forest, node: int, tail: int) -> tuple[int, int]:
    """Take free neighbours as children. Return the other tree's direction or -1, and the tail."""
    tree = forest.tree[node]
    if tree == FREE:
        return -1, tail
    for direction in range(graph.room.shape[1]):
        other = graph.neighbour[node, direction]
        if forest.tree[other] == tree or room_to_child(graph, tree, node, direction) == 0:
            continue
        if forest.tree[other] != FREE:
            return direction, tail
        forest.tree[other] = tree
        forest.parent[other] = direction ^ 1
        forest.depth[other] = forest.depth[node] + 1
        forest.checked[other] = forest.checked[node]
        tail = activate(forest, other, tail)
    return -1, tail


@kernel
def augment(graph: Graph, forest: Forest, node: int, direction: int) -> int:
    """Fill the path that crosses between the trees here. Return the number of orphans made."""
    if forest.tree[node] == SINK:
        node = graph.neighbour[node, direction]
        direction ^= 1
    other = graph.neighbour[node, direction]
    flow = min(
        graph.room[node, direction],
        bottleneck(graph, forest, node),
        bottleneck(graph, forest, other),
    )
    graph.room[node, direction] -= flow
    graph.room[other, direction ^ 1] += flow
    orphans = send(graph, forest, node, flow, 0)
    return send(graph, forest, other, flow, orphans)


@kernel
def bottleneck(graph: Graph, forest: Forest, node: int) -> float:
    """Return the least room between a node and its tree's terminal."""
    tree = forest.tree[node]
    least = np.inf
    while forest.parent[node] != ROOT:
        up = forest.parent[node]
        node = graph.neighbour[node, up]
        least = min(least, room_to_child(graph, tree, node, up ^ 1))
    return min(least, abs(graph.supply[node]))


@kernel
def send(graph: Graph, forest: Forest, node: int, flow: float, orphans: int) -> int:
    """Send flow between a node and its terminal, and count each node that a full pipe cuts off."""
    tree = forest.tree[node]
    while forest.parent[node] != ROOT:
        up = forest.parent[node]
        parent = graph.neighbour[node, up]
        graph.room[parent, up ^ 1] -= tree * flow
        graph.room[node, up] += tree * flow
        if room_to_child(graph, tree, parent, up ^ 1) == 0:
            orphans = abandon(forest, node, orphans)
        node = parent
    graph.supply[node] -= tree * flow
    if graph.supply[node] == 0:
        orphans = abandon(forest, node, orphans)
    return orphans


@kernel
def abandon(forest: Forest, node: int, end: int) -> int:
    """Queue a node as an orphan, and return the queue's new end."""
    forest.parent[node] = ORPHAN
    forest.orphans[end] = node
    return after(end, forest.orphans)


@kernel
def adopt(graph: Graph, forest: Forest, end: int, paths: int, tail: int) -> int:
    """Give each orphan the parent nearest its terminal, or free it and orphan its children."""
    start = 0
    while start != end:
        node = forest.orphans[start]
        start = after(start, forest.orphans)
        tree = forest.tree[node]
        least = FAR
        best = ORPHAN
        for direction in range(graph.room.shape[1]):
            other = graph.neighbour[node, direction]
            if forest.tree[other] == tree and room_to_child(graph, -tree, node, direction) > 0:
                depth = true_depth(graph, forest, other, paths)
                if depth < least:
                    least = depth
                    best = direction
        if best != ORPHAN:
            forest.parent[node] = best
            forest.depth[node] = least + 1
            forest.checked[node] = paths
            continue
        forest.tree[node] = FREE
        for direction in range(graph.room.shape[1]):
            other = graph.neighbour[node, direction]
            if forest.tree[other] != tree:
                continue
            if room_to_child(graph, -tree, node, direction) > 0:
                tail = activate(forest, other, tail)
            if forest.parent[other] == direction ^ 1:
                end = abandon(forest, other, end)
    return tail


@kernel
def true_depth(graph: Graph, forest: Forest, start: int, paths: int) -> int:
    """Return the steps from a node to its root, or FAR if an orphan is in the way."""
    node = start
    steps = 0
    while forest.checked[node] != paths and forest.parent[node] >= 0:
        node = graph.neighbour[node, forest.parent[node]]
        steps += 1
    if forest.parent[node] == ORPHAN:
        return FAR
    depth = steps if forest.parent[node] == ROOT else steps + forest.depth[node]
    node = start
    for step in range(steps):  # Leave a note for the next orphan that comes this way.
        forest.depth[node] = depth - step
        forest.checked[node] = paths
        node = graph.neighbour[node, forest.parent[node]]
    return depth
