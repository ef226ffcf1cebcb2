"""`graph_cut`'s job, done by PyMaxflow."""

import numpy as np
lazy import maxflow  # It is only in the extra `peers`, and pytest imports every file.

STEPS = [(0, 1), (1, 0), (1, 1), (1, -1)]


def peer_cut(log_odds, weights):
    graph = maxflow.Graph[float](log_odds.size, weights.size)
    nodes = graph.add_grid_nodes(log_odds.shape)
    for layer, (down, right) in zip(weights, STEPS, strict=False):
        structure = np.zeros((3, 3))
        structure[1 + down, 1 + right] = 1
        graph.add_grid_edges(nodes, layer, structure, symmetric=True)
    graph.add_grid_tedges(nodes, np.maximum(-log_odds, 0), np.maximum(log_odds, 0))
    graph.maxflow()
    return graph.get_grid_segments(nodes)  # True on the sink's side
