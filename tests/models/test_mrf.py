"""Markov random fields, against enumeration and two other maximum flows."""

from collections import Counter
from itertools import islice, pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.special import softmax

from probvision.course import datasets
from probvision.models import (
    contrast_weights,
    gibbs_steps,
    graph_cut,
    icm_steps,
    mrf_energy,
    sample_mrf_prior,
)

STEPS = [(0, 1), (1, 0), (1, 1), (1, -1)]


def links(weights):
    """Each pair of neighbours, as two flat indices and a weight."""
    _, height, width = weights.shape
    for layer, y, x in np.ndindex(weights.shape):
        down, right = STEPS[layer]
        if y + down < height and 0 <= x + right < width:
            yield y * width + x, (y + down) * width + x + right, weights[layer, y, x]


def every_energy(log_odds, weights):
    masks = np.array(list(product([False, True], repeat=log_odds.size)))
    odds = log_odds.ravel()
    energies = np.where(masks, np.maximum(-odds, 0), np.maximum(odds, 0)).sum(axis=1)
    for m, n, weight in links(weights):
        energies += weight * (masks[:, m] != masks[:, n])
    return masks.reshape(-1, *log_odds.shape), energies


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    shape=st.tuples(st.integers(1, 3), st.integers(1, 4)),
    layers=st.sampled_from([2, 4]),
    scale=st.sampled_from([1e-9, 7, 1e12]),
    seed=st.integers(0, 10**6),
)
def test_the_cut_is_the_best_of_all_labellings(shape, layers, scale, seed):
    rng = np.random.default_rng(seed)
    log_odds = scale * rng.normal(0, 2, shape)
    log_odds[rng.random(shape) < 0.15] *= np.inf
    weights = scale * rng.normal(0.7, 1, (layers, *shape)).clip(min=0)
    masks, energies = every_energy(log_odds, weights)
    assert np.array_equal(graph_cut(log_odds, weights), masks[energies.argmin()])
    other = rng.integers(len(masks))
    energy = mrf_energy(masks[other], log_odds, weights)
    assert energy / scale == pytest.approx(energies[other] / scale)


@pytest.mark.parametrize("layers", [2, 4])
@pytest.mark.parametrize("strength", [2, 5, 12, 40])
def test_the_least_energy_is_scipy_s_maximum_flow(layers, strength):
    rng = np.random.default_rng(strength)
    waves = 6 * np.sin(np.arange(53) / 5) * np.cos(np.arange(37) / 7)[:, None]
    log_odds = rng.normal(waves, 8).astype(int)  # Whole numbers make many ties.
    weights = rng.integers(strength, size=(layers, *log_odds.shape))
    source = log_odds.size
    sink = source + 1
    pipes = list(links(weights))
    pipes += [(n, m, weight) for m, n, weight in pipes]
    pipes += [(source, n, a) if a > 0 else (n, sink, -a) for n, a in enumerate(log_odds.flat)]
    starts, ends, capacities = np.array(pipes, dtype=np.int32).T
    graph = csr_array((capacities, (starts, ends)), shape=(sink + 1, sink + 1))
    flow = maximum_flow(graph, source, sink).flow_value
    assert mrf_energy(graph_cut(log_odds, weights), log_odds, weights) == flow


@pytest.mark.parametrize("neighbours", [4, 8])
def test_a_photo_is_cut_as_pymaxflow_cuts_it(neighbours):
    pytest.importorskip("maxflow", reason="PyMaxflow is in the extra `peers`")
    from tests.models.peer_cut import peer_cut

    image = datasets.photo("coffee")[::3, ::3]
    log_odds = np.random.default_rng(0).normal(image[..., 1] / 40 - 2)
    weights = contrast_weights(image, 12, neighbours)
    ours = graph_cut(log_odds, weights)
    assert 0.1 < ours.mean() < 0.9
    assert np.array_equal(ours, peer_cut(log_odds, weights.astype(float)))


def test_weights_that_point_off_the_grid_are_ignored_and_nothing_is_changed():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 3, (9, 6)).T
    weights = contrast_weights(rng.random((6, 9)), 1, 8)
    spoilt = np.where(weights == 0, np.nan, weights)
    before = log_odds.copy()
    assert np.array_equal(graph_cut(log_odds, spoilt), graph_cut(before, weights))
    assert np.array_equal(log_odds, before)


@pytest.mark.parametrize("neighbours", [4, 8])
def test_contrast_weights_follow_their_formula_in_any_units(neighbours):
    image = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
    weights = contrast_weights(image, 7, neighbours)
    m, n, found = np.array(list(links(weights))).T
    colours = image.reshape(-1, 3).astype(float)
    squares = np.square(colours[m.astype(int)] - colours[n.astype(int)]).sum(axis=1)
    distances = np.hypot(m // 6 - n // 6, m % 6 - n % 6)
    assert found == pytest.approx(7 * np.exp(-squares / squares.mean() / 2) / distances, rel=1e-5)
    assert contrast_weights(image / 255, 7, neighbours) == pytest.approx(weights, rel=1e-5)


def test_a_flat_picture_has_equal_weights():
    weights = contrast_weights(np.full((3, 4), 9), 5)
    assert {weight for _, _, weight in links(weights)} == {5}


@pytest.mark.parametrize("layers", [2, 4])
def test_icm_goes_downhill_until_no_single_change_helps(layers):
    rng = np.random.default_rng(1)
    log_odds = rng.normal(0, 2, (7, 10))
    weights = rng.exponential(1, (layers, 7, 10))
    states = list(islice(icm_steps(log_odds, weights), 12))
    energies = [mrf_energy(state, log_odds, weights) for state in states]
    assert all(after <= before for before, after in pairwise(energies))
    assert energies[-1] < energies[0]
    for flip in np.eye(70, dtype=bool).reshape(70, 7, 10):
        assert mrf_energy(states[-1] ^ flip, log_odds, weights) > energies[-1]


def test_gibbs_visits_each_labelling_as_often_as_it_should():
    rng = np.random.default_rng(2)
    log_odds = rng.normal(size=(2, 2))
    weights = rng.uniform(0, 1, (4, 2, 2))
    masks, energies = every_energy(log_odds, weights)
    visits = Counter(state.tobytes() for state in islice(gibbs_steps(log_odds, weights), 3000))
    shares = [visits[mask.tobytes()] / 3000 for mask in masks]
    assert shares == pytest.approx(softmax(-energies), abs=0.03)


def test_neighbours_in_a_chain_of_the_prior_differ_with_odds_of_exp_minus_theta():
    weights = np.zeros((2, 100, 150))
    weights[0] = 1.3
    sample = sample_mrf_prior(weights, 40)
    assert np.diff(sample).mean() == pytest.approx(1 / (1 + np.exp(1.3)), abs=0.01)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: graph_cut([1, 2], np.ones((2, 1, 2))), r"log_odds must be \(H, W\)"),
        (lambda: graph_cut(np.ones((0, 2)), np.ones((2, 0, 2))), r"log_odds must be \(H, W\)"),
        (lambda: graph_cut([[1, np.nan]], np.ones((2, 1, 2))), "log_odds has NaN"),
        (lambda: graph_cut([["a", "b"]], np.ones((2, 1, 2))), "real numbers"),
        (lambda: graph_cut([[1, 2]], np.ones((2, 2, 1))), r"weights must be \(2, 1, 2\)"),
        (lambda: graph_cut([[1, 2]], np.full((2, 1, 2), -1)), "weights must lie in"),
        (lambda: graph_cut([[1, 2]], np.full((2, 1, 2), np.inf)), "weights must lie in"),
        (lambda: graph_cut([[1, 2]], np.full((2, 1, 2), np.nan)), "weights must lie in"),
        (lambda: mrf_energy([[0, 2]], [[1, 2]], np.ones((2, 1, 2))), "True or False"),
        (lambda: sample_mrf_prior(np.ones((3, 3))), r"weights must be \(2, H, W\)"),
        (lambda: contrast_weights([[1, np.nan]], 1), "image has NaN"),
        (lambda: contrast_weights([[1, 2]], -1), "strength"),
        (lambda: contrast_weights([[1, 2]], 1, 6), "4 or 8"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
