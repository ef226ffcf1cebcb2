"""AdaBoost beside a worked round, its own loss and scikit-learn."""

from itertools import islice, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier

from probvision.models import AdaBoost, ensembles
from probvision.models._binning import BinnedSearch
from probvision.models.ensembles import Stump, adaboost_rounds, prepare, say
from tests.models.test_trees import sample


def test_one_mistake_among_eight():
    signs = np.array([-1, -1, -1, -1, 1, 1, 1, -1])
    first, second = islice(adaboost_rounds(prepare(np.arange(8), signs)), 2)
    assert (first.error, first.say) == pytest.approx((1 / 8, 0.972955), abs=1e-6)
    assert np.exp([first.say, -first.say]) / 8 == pytest.approx([0.330719, 0.047246], abs=1e-6)
    assert second.weights == pytest.approx([1 / 14] * 7 + [1 / 2])
    assert first.weights == pytest.approx([1 / 8] * 8)


def test_a_perfect_stump_has_a_finite_say_and_is_the_last():
    model = AdaBoost.fit([3, 70, 82, 90], ["well", "well", "ill", "ill"])
    assert model.stumps == (Stump(feature=0, threshold=76, if_no=1, if_yes=-1),)
    assert 5 < model.says[0] == say(0) < 20
    assert say(1) == pytest.approx(-say(0))


def test_it_stops_when_no_stump_beats_a_coin():
    x = [[0, 0], [0, 1], [1, 0], [1, 1]]
    model = AdaBoost.fit(x, [0, 1, 1, 0])
    assert model.stumps == ()
    assert model.predict(x).tolist() == [0] * 4


def test_it_matches_scikit_learn_round_by_round():
    x, y = sample(900, classes=2)
    ours, theirs = AdaBoost.fit(x[:600], y[:600]), AdaBoostClassifier().fit(x[:600], y[:600])
    assert 2 * np.array(ours.says) == pytest.approx(theirs.estimator_weights_)
    assert (ours.predict(x[600:]) == theirs.predict(x[600:])).all()


def fit_exactly(monkeypatch, x, y, rounds):
    monkeypatch.setattr(ensembles, "MOST_EXACT_ROWS", len(y))
    return AdaBoost.fit(x, y, rounds)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_long_table_of_few_values_gets_the_exact_stumps(monkeypatch, noise):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.geometric(0.1, (2100, 4)) * [0.3, 7, 1, 50])
    x["town"] = rng.integers(150, size=2100).astype(str).astype(object) + "ville"
    x["constant"] = 7
    y = (x[0] > 8) | (x[1] > 200) | (x[2] > 25) | (x["town"] == "77ville")
    y ^= rng.random(2100) < noise
    binned = AdaBoost.fit(x, y, 300)
    exact = fit_exactly(monkeypatch, x, y, 300)
    assert any(stump.is_category for stump in binned.stumps)
    assert binned.stumps == exact.stumps


def test_rounding_errors_do_not_grow_in_a_tally_that_is_kept():
    x = np.random.default_rng(0).integers(40, size=(500, 4))
    training = prepare(x, (x > 35).any(axis=1))  # so that most rounds enlarge one class's tally
    kept = BinnedSearch(training.ranked)
    for new in islice(adaboost_rounds(training), 200):
        kept(new.weights)
    fresh = BinnedSearch(training.ranked)
    fresh(new.weights)
    assert kept.tally == pytest.approx(fresh.tally, rel=0, abs=1e-12)


def test_bins_cost_a_long_table_little_of_the_fall_in_loss(monkeypatch):
    x, y = sample(3000, classes=2)
    models = [AdaBoost.fit(x, y), fit_exactly(monkeypatch, x, y, 50)]
    binned, exact = (np.exp((1 - 2 * y) * model.scores(x)).mean() for model in models)
    assert binned == pytest.approx(exact, rel=0.02)


@settings(deadline=None, derandomize=True, max_examples=25)
@given(st.integers(0, 2498), st.integers(0, 1500))
@example(0, 0)
@example(2498, 0)
def test_a_long_table_gets_a_perfect_threshold_wherever_it_lies(place, zeros):
    rng = np.random.default_rng(place)
    values = np.sort(rng.lognormal(0, 3, 2500))
    column = rng.permutation(np.append(values, np.zeros(zeros)))
    x = np.column_stack([np.ones_like(column), column])
    (stump,) = AdaBoost.fit(x, column > values[place]).stumps
    assert stump.feature == 1
    assert stump.threshold == pytest.approx(values[place : place + 2].mean())


def test_a_long_table_of_constant_columns_gives_the_commonest_class():
    model = AdaBoost.fit(np.full((2500, 2), 7), np.arange(2500) > 0)
    assert model.predict([[7, 7], [-9, 99]]).all()


def test_each_round_shrinks_the_exponential_loss_by_its_factor():
    x, y = sample(classes=2)
    signs = 2 * y - 1
    losses = [np.exp(-signs * model.scores(x)) for model in islice(AdaBoost.steps(x, y), 31)]
    for (before, after), new in zip(pairwise(losses), adaboost_rounds(prepare(x, y)), strict=False):
        assert new.weights == pytest.approx(before / before.sum())
        assert after.sum() / before.sum() == pytest.approx(2 * np.sqrt(new.error * (1 - new.error)))


def test_weights_that_underflow_do_no_harm():
    x, y = np.arange(6), [0, 0, 1, 1, 0, 0]
    model = AdaBoost.fit(x, y, rounds=4000)
    assert np.isfinite(model.scores(x)).all()
    assert model.predict(x).tolist() == y


def test_three_classes_are_refused():
    with pytest.raises(ValueError, match="two classes, not 3; use RandomForest"):
        AdaBoost.fit(*sample())
