"""The Bayes classifier and logistic regression, against closed forms and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import linear_model
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from probvision.models import BayesClassifier, LogisticRegression, Normal, StudentT, roc

CANCER, BENIGN = load_breast_cancer(return_X_y=True)
MALIGNANT = BENIGN == 0


def few_malignant(count, seed=0):
    """Choose `count` malignant rows and 250 benign ones to train on."""
    rng = np.random.default_rng(seed)
    train = np.zeros(len(CANCER), bool)
    train[rng.choice(np.flatnonzero(MALIGNANT), count, replace=False)] = True
    train[rng.choice(np.flatnonzero(~MALIGNANT), 250, replace=False)] = True
    return train


def held_out_curve(x, train):
    model = BayesClassifier.fit(x[train], MALIGNANT[train])
    return roc(MALIGNANT[~train], model.log_odds(x[~train]))


def test_posterior_is_bayes_rule_for_three_named_classes():
    rng = np.random.default_rng(0)
    groups = [
        rng.normal(m, s, (n, 2)) @ [[3, 1], [0, 9]]
        for m, s, n in [(0, 1, 20), (1, 2, 50), (3, 1, 30)]
    ]
    x = np.vstack(groups)
    model = BayesClassifier.fit(x, np.repeat(["ant", "bee", "cow"], [20, 50, 30]), Normal.fit)
    joint = np.array(
        [
            len(g) * stats.multivariate_normal(g.mean(0), np.cov(g.T, bias=True)).pdf(x)
            for g in groups
        ]
    )
    assert model.posterior(x) == pytest.approx((joint / joint.sum(axis=0)).T)
    assert (model.predict(x) == np.array(["ant", "bee", "cow"])[joint.argmax(axis=0)]).all()


def test_priors_shift_the_log_odds_by_a_constant():
    x = np.array([10.0, 14, 15, 30, 41, 33])
    model = BayesClassifier.fit(x, x > 20)
    shift = replace(model, weights=[0.9, 0.1]).log_odds(x) - model.log_odds(x)
    assert shift == pytest.approx(-np.log(9))


def test_one_class_cannot_be_classified():
    with pytest.raises(ValueError, match="two or more classes"):
        BayesClassifier.fit([1, 2], ["a", "a"])


@pytest.mark.parametrize("count", [10, 20, 40, 140])
def test_a_small_class_is_still_recognised(count):
    curves = [held_out_curve(CANCER, few_malignant(count, seed)) for seed in range(5)]
    assert np.mean([curve.auc for curve in curves]) > 0.975
    assert np.mean([curve.at(0).recall for curve in curves]) > 0.75


def test_a_large_class_keeps_its_own_covariance():
    truths = [Normal([5, 90], [[4, 15], [15, 100]]), Normal([6, 80], [[25, -30], [-30, 49]])]
    x = np.vstack([truth.sample(20_000) for truth in truths])
    model = BayesClassifier.fit(x, np.repeat([0, 1], 20_000))
    for fitted, truth in zip(model.densities, truths, strict=True):
        assert fitted.covariance == pytest.approx(truth.covariance, rel=0.03)


def test_a_class_of_one_row_has_a_density():
    model = BayesClassifier.fit([[1, 30], [2, 10], [3, 20], [9, 90]], ["a", "a", "a", "b"])
    assert model.predict([[2, 25], [8.5, 80]]).tolist() == ["a", "b"]


FITS = {
    "shrunk": BayesClassifier.fit,
    "t": lambda x, y: BayesClassifier.fit(x, y, lambda rows: StudentT.fit(rows, max_iter=3)),
    "logistic": LogisticRegression.fit,
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
@given(st.lists(st.floats(1e-4, 1e4), min_size=4, max_size=4), st.floats(-1e6, 1e6))
def test_units_and_constant_columns_change_nothing(fit, units, constant):
    x, y = CANCER[::5, :4], MALIGNANT[::5]
    other = np.column_stack([np.full(len(x), constant), (x + 50) * units, np.zeros(len(x))])
    assert fit(other, y).posterior(other) == pytest.approx(fit(x, y).posterior(x), abs=1e-6)


@pytest.mark.parametrize("values", ["flag", "amount"])
@pytest.mark.parametrize("silent_class", [False, True])
def test_a_column_that_is_all_zero_in_one_class_does_no_harm(values, silent_class):
    rng = np.random.default_rng(0)
    column = (rng.random(len(CANCER)) < 0.1) & (silent_class != MALIGNANT)
    if values == "amount":
        column = column * rng.exponential(40, len(CANCER))
    x, train = CANCER[:, [1, 4, 12]], few_malignant(120)
    plain, flagged = (held_out_curve(z, train) for z in (x, np.column_stack([x, column])))
    assert flagged.at(0).f1 > plain.at(0).f1 - 0.06


@pytest.mark.parametrize("noise", [0, 40])
def test_logistic_regression_agrees_with_scikit_learn_even_when_the_classes_separate(noise):
    rng = np.random.default_rng(0)
    x = rng.normal([500, -3, 20], [30, 0.2, 5], (80, 3))
    labels = x @ [1, 90, -4] + rng.normal(0, noise, 80) > 160
    solver = linear_model.LogisticRegression(alpha=0.25, solver="newton-cholesky", tol=1e-12)
    peer = make_pipeline(StandardScaler(), solver).fit(x, labels)
    ours = LogisticRegression.fit(x, labels, penalty=0.25)
    assert ours.log_odds(x) == pytest.approx(peer.decision_function(x), abs=1e-4)
    assert ours.posterior(x) == pytest.approx(peer.predict_proba(x), abs=1e-5)


@pytest.mark.parametrize("names", [(-1, 1), (0.0, 1.0), ("benign", "malignant")])
def test_any_two_labels_give_the_same_logistic_fit(names):
    labels = np.where(MALIGNANT, names[1], names[0])
    usual, other = (LogisticRegression.fit(CANCER, y) for y in (MALIGNANT, labels))
    assert np.array_equal(other.log_odds(CANCER), usual.log_odds(CANCER))
    assert np.array_equal(other.predict(CANCER) == names[1], usual.log_odds(CANCER) > 0)


@pytest.mark.parametrize("kind", [BayesClassifier, LogisticRegression])
@pytest.mark.parametrize(
    ("labels", "complaint"),
    [
        ([1, 1, 1], "two or more classes"),
        ([0, 1], "3 rows"),
        (["a", "", "b"], "no label in row 1"),
        ([0, np.nan, 1], "no label in row 1"),
        (["a", None, "b"], "no label in row 1"),
        (np.ma.array([0, 1, 1], mask=[0, 1, 0]), "masked"),
    ],
)
def test_bad_labels_are_named(kind, labels, complaint):
    with pytest.raises(ValueError, match=complaint):
        kind.fit([1, 2, 3], labels)


def test_logistic_regression_refuses_three_classes():
    with pytest.raises(ValueError, match="two classes, but has 0, 1, 2"):
        LogisticRegression.fit([1, 2, 3], [0, 1, 2])
