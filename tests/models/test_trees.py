"""The split search, trees and forests, beside worked examples and scikit-learn."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from probvision import models
from probvision._support import threads
from probvision.models import AdaBoost, DecisionTree, RandomForest
from probvision.models.splits import best_split, best_stump, sweep
from probvision.models.trees import gini

KINDS = [DecisionTree, RandomForest, AdaBoost]


def sample(size=600, classes=3):
    """Columns of many scales, held exactly by the float32 that scikit-learn uses."""
    x, y = make_classification(size, 7, n_informative=5, n_classes=classes, random_state=1)
    return (x * [1, 30, 0.2, 500, 4, 9, 70] + 11).astype(np.float32).astype(float), y


def impurity(yes, labels, weights):
    sides = [np.bincount(labels[side], weights[side]) for side in (yes, ~yes)]
    return sum(side.sum() * gini(side) for side in sides) / weights.sum()


def test_gini_of_the_worked_split():
    counts = np.array([[105.0, 39], [34, 125]])
    assert gini(counts) == pytest.approx([0.394965, 0.336221], abs=1e-6)
    assert gini(counts.sum(axis=0)) == pytest.approx(0.496596, abs=1e-6)
    assert sweep(counts, 2) == (pytest.approx(0.364139, abs=1e-6), 0)


@settings(deadline=None, derandomize=True, max_examples=60)
@given(arrays(float, (5, 3), elements=st.integers(0, 9)), st.booleans())
def test_the_search_of_a_tally_matches_trying_every_question(tally, is_category):
    lines = np.arange(5)
    scores = {}
    for line in lines:
        yes = lines == line if is_category else lines > line
        sides = np.array([tally[yes].sum(axis=0), tally[~yes].sum(axis=0)])
        if sides.sum(axis=1).all():
            scores[line] = np.average(gini(sides), weights=sides.sum(axis=1))
    least, line = best_split(tally, is_category)
    assert least == pytest.approx(min(scores.values(), default=np.inf))
    assert scores[line] == pytest.approx(least) if scores else line == -1


def test_a_threshold_is_the_midpoint_of_distinct_values():
    tree = DecisionTree.fit([82, 70, 70, 95, 61], [1, 0, 0, 1, 0])
    assert (tree.question(0), tree.question(1)) == ("x0 > 76", "")
    assert tree.predict([76, 76.001]).tolist() == [0, 1]


@pytest.mark.parametrize(("features", "classes"), [(1, 2), (9, 4), (901, 2)])
def test_best_stump_matches_trying_every_cut(features, classes):
    rng = np.random.default_rng(features)
    codes = rng.choice([1, 2, 5, 255], (features, 90)).astype(np.uint8)
    rows, labels, weights = rng.permutation(90)[:70], rng.integers(classes, size=70), rng.random(70)
    cuts = [(feature, cut) for feature in range(features) for cut in (1, 2, 5)]
    best = min(cuts, key=lambda at: impurity(codes[at[0], rows] > at[1], labels, weights))
    assert best_stump(codes, 256, rows, labels, weights) == best
    assert best_stump(codes * 0 + 3, 256, rows, labels, weights)[1] == -1


def small_corner():
    """Ranks of three bytes, and nodes that hold too few of them to look at every one."""
    x = np.random.default_rng(0).permutation(140_000).reshape(-1, 2) / 4 - 900
    return x, np.where(x[:, 0] > 33_000, 1 + (x[:, 1] % 9000 > 4000), 0)


@pytest.mark.parametrize(("x", "y"), [sample(600, 2), sample(600, 5), small_corner()])
def test_a_tree_matches_scikit_learn(x, y):
    ours, theirs = DecisionTree.fit(x, y, depth=3), DecisionTreeClassifier(max_depth=3).fit(x, y)
    assert ours.posterior(x) == pytest.approx(theirs.predict_proba(x))
    assert ours.threshold[0] == pytest.approx(theirs.tree_.threshold[0])


def test_every_node_of_a_full_tree_takes_the_best_cut():
    x, y = sample(150)
    x = x.round()
    tree, reach = DecisionTree.fit(x, y), {0: np.arange(150)}
    for node, child in enumerate(tree.child):
        here, labels = x[reach[node]], y[reach[node]]
        assert tree.counts[node].tolist() == np.bincount(labels, minlength=3).tolist()
        if child != node:
            yes, ones = here[:, tree.feature[node]] > tree.threshold[node], np.ones(len(here))
            others = [column > value for column in here.T for value in np.unique(column)[:-1]]
            least = min(impurity(other, labels, ones) for other in others)
            assert impurity(yes, labels, ones) == pytest.approx(least)
            reach[child], reach[child + 1] = reach[node][~yes], reach[node][yes]


@settings(deadline=None, derandomize=True, max_examples=60)
@given(arrays(float, (45, 2), elements=st.floats(allow_infinity=False) | st.integers(0, 2)))
def test_a_full_tree_errs_only_on_conflicting_duplicates(x):
    y = np.arange(45) ** 2 % 7
    groups = np.unique(np.where(np.isnan(x), np.inf, x + 0.0), axis=0, return_inverse=True)[1]
    most = sum(np.bincount(y[groups == group]).max() for group in set(groups))
    assert (DecisionTree.fit(x, y).predict(x) == y).sum() == most


def test_a_long_table_is_predicted_whole_and_its_rows_keep_their_numbers():
    tree = DecisionTree.fit([1, 2, 3], ["a", "b", "b"])
    x = np.resize([0, 5, np.nan], 140_000)
    assert (tree.predict(x) == np.resize(["a", "b", "b"], len(x))).all()
    x[139_000] = np.inf
    with pytest.raises(ValueError, match="infinity in row 139000"):
        tree.predict(x)


def test_a_split_that_gains_nothing_is_still_made():
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert DecisionTree.fit(x, y).predict(x).tolist() == y


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("low", [1.0, np.nextafter(1, 2), 0.0, -1e300, 1.7e308])
def test_neighbouring_floats_are_split(kind, low):
    x, y = [low, np.nextafter(low, np.inf)] * 10, [0, 1] * 10
    assert kind.fit(x, y).predict(x).tolist() == y


@pytest.mark.parametrize("kind", KINDS)
def test_units_and_types_do_not_matter_and_inputs_are_kept(kind):
    rng = np.random.default_rng(0)
    x = rng.integers(256, size=(200, 4), dtype=np.uint8)
    y = x[:, 0] + rng.normal(0, 60, 200) > x[:, 2]
    expected = kind.fit(x, y).predict(x)
    for other in (x.astype(np.float32), np.asfortranarray(x * 2.0**-20 + 2.0**20), x * 1.0):
        other.flags.writeable = False
        assert (kind.fit(other, y).predict(other) == expected).all()


@pytest.mark.parametrize("kind", KINDS)
def test_constant_columns_give_the_commonest_class(kind):
    model = kind.fit(np.full((40, 2), 7), ["b"] * 31 + ["a"] * 9)
    assert model.predict([[7, 7], [-9, 99]]).tolist() == ["b", "b"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_classifier_gives_probabilities_and_log_odds(kind):
    x, y = sample(300, classes=2)
    model = kind.fit(x[:200], y=np.array(["no", "yes"])[y[:200]])
    posterior = model.posterior(x[200:])
    assert model.classes.tolist() == ["no", "yes"]
    assert posterior.sum(axis=1) == pytest.approx(1)
    assert expit(model.log_odds(x[200:])) == pytest.approx(posterior[:, 1])
    assert (model.predict(x[200:]) == model.classes[posterior.argmax(axis=1)]).all()


@pytest.mark.parametrize(
    "damage",
    [
        {"child": [2, 1, 2]},
        {"child": [1, 0, 2]},
        {"child": [1, 1]},
        {"feature": [1, 0, 0]},
        {"threshold": [1.5, np.inf, 0]},
    ],
)
def test_a_tree_that_would_lead_out_of_its_arrays_is_refused(damage):
    with pytest.raises(ValueError, match="tree"):
        replace(DecisionTree.fit([1, 2], [0, 1]), **damage)


def test_a_forest_is_as_accurate_as_scikit_learn_on_ten_classes():
    x, y = load_digits(return_X_y=True)
    ours = RandomForest.fit(x[::2], y[::2])
    theirs = RandomForestClassifier(random_state=0).fit(x[::2], y[::2])
    accuracy = np.mean(ours.predict(x[1::2]) == y[1::2])
    assert accuracy > theirs.score(x[1::2], y[1::2]) - 0.01
    assert ours.out_of_bag_error == pytest.approx(1 - accuracy, abs=0.02)


def test_bags_tally_and_out_of_bag_error():
    x, y = sample(120)
    forest = RandomForest.fit(x, y, 6)
    for tree, bag in zip(forest.trees, forest.bags, strict=True):
        assert bag.sum() == 120
        assert tree.counts[0].tolist() == np.bincount(y, bag).tolist()
    ballots = np.array([tree.predict(x) for tree in forest.trees]).T
    assert forest.votes(x).tolist() == [np.bincount(row, minlength=3).tolist() for row in ballots]
    unseen = [row[bag == 0] for row, bag in zip(ballots, forest.bags.T, strict=True)]
    wrong = [np.bincount(row).argmax() != y[i] for i, row in enumerate(unseen) if len(row)]
    assert len(wrong) < 120
    assert forest.out_of_bag_error == np.mean(wrong)


def test_features_are_drawn_evenly_and_afresh_at_every_node():
    forest = RandomForest.fit(*sample(), 700, tries=1, depth=2)
    asked = np.array([tree.feature[:3] for tree in forest.trees if len(tree.child) == 7])
    assert abs(np.bincount(asked[:, 0]) - len(asked) / 7).max() < 35
    assert np.mean(asked[:, 1] == asked[:, 2]) == pytest.approx(1 / 7, abs=0.05)


def test_a_node_looks_further_when_its_features_are_constant():
    x = np.column_stack([np.zeros((60, 30)), np.arange(60)])
    assert {tree.feature[0] for tree in RandomForest.fit(x, x[:, -1] > 29, tries=1).trees} == {30}


def test_a_forest_depends_on_its_seed_and_not_on_the_cores(monkeypatch):
    x, y = sample(1500)
    votes = RandomForest.fit(x, y, rng=3).votes(x)
    monkeypatch.setattr(threads, "THREADS", 1)
    assert (RandomForest.fit(x, y, rng=np.random.default_rng(3)).votes(x) == votes).all()
    assert (RandomForest.fit(x, y, rng=4).votes(x) != votes).any()


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        (DecisionTree, "depth"),
        (RandomForest, "trees"),
        (RandomForest, "tries"),
        (AdaBoost, "rounds"),
    ],
)
def test_bad_sizes_are_refused(kind, option):
    with pytest.raises(ValueError, match=option):
        kind.fit([1, 2], [0, 1], **{option: -1})


def test_a_huge_forest_is_refused():
    with pytest.raises(ValueError, match="fewer trees"):
        RandomForest.fit([1, 2], [0, 1], trees=10**9)


def test_numba_is_imported_only_with_the_trees():
    code = "import sys, probvision.models; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
    assert set(models.__all__) <= set(dir(models))
    assert not hasattr(models, "Shrub")
