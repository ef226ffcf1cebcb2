"""Trees, forests and AdaBoost beside scikit-learn, and AdaBoost beside LightGBM's stumps."""

import os
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
lazy import lightgbm

from probvision.course import datasets
from probvision.models import AdaBoost, DecisionTree, RandomForest
from tests.benchmarks.measure import duration, peak_memory, seconds

STUMPS = 150
# LightGBM's quickest settings: few bins, placed by a sample of the rows.
LIGHTGBM = {
    "objective": "binary",
    "num_leaves": 2,
    "learning_rate": 0.5,
    "bin_construct_sample_cnt": 5000,
    "verbose": -1,
}
LIGHTGBM_CHOICES = [
    {"max_bin": bins, layout: True, "num_threads": threads}
    for bins in (15, 63)
    for layout in ("force_row_wise", "force_col_wise")
    for threads in {1, os.cpu_count()}
]

# Each peer is a list of settings, of which the quickest counts.
PEERS = {
    DecisionTree: [partial(DecisionTreeClassifier, random_state=0)],
    RandomForest: [
        partial(RandomForestClassifier, n_jobs=jobs, random_state=0) for jobs in {1, os.cpu_count()}
    ],
    AdaBoost: [partial(AdaBoostClassifier, random_state=0)],
}


def row(name, ours, peers, accuracies):
    our_time, _ = seconds(ours, budget=0.5)
    peer_time = min(seconds(peer, budget=0.5)[0] for peer in peers)
    return {
        "Job": name,
        "Ours": duration(our_time),
        "Peer": duration(peer_time),
        "Ratio": f"{peer_time / our_time:.1f}×",
        "Our memory": peak_memory(ours),
        "Held-out accuracy, ours and peer's": "{:.1%}, {:.1%}".format(*accuracies),
    }


def rows(kind, x, y, unseen, judge):
    ours, peers = kind.fit(x, y), [peer().fit(x, y) for peer in PEERS[kind]]
    name, accuracies = f"{kind.__name__}, {len(x):,}×{x.shape[1]}", judge(ours, peers[0])
    fits = [partial(peer.fit, x, y) for peer in peers]
    yield row(f"{name}: fit", partial(kind.fit, x, y), fits, accuracies)
    predictions = [partial(peer.predict, unseen) for peer in peers]
    yield row(f"{name}: predict", partial(ours.predict, unseen), predictions, accuracies)


def simulated(kind, size, features):
    x, y = make_classification(2 * size, features, n_informative=20, random_state=0)

    def judge(*models):
        return [np.mean(model.predict(x[size:]) == y[size:]) for model in models]

    return rows(kind, x[:size], y[:size], x[size:], judge)


def cross_validated(kind, x, y, *_):
    """Both accuracies over ten shuffles of five folds: one patient is a third of a point."""
    right = []
    for shuffle in range(10):
        fold = np.random.default_rng(shuffle).permutation(len(y)) % 5
        for test in fold == np.arange(5)[:, None]:
            models = [fit(x[~test], y[~test]) for fit in (kind.fit, PEERS[kind][0]().fit)]
            right.append([model.predict(x[test]) == y[test] for model in models])
    return np.hstack(right).mean(axis=1)


def heart_as_numbers():
    """The patients as scikit-learn needs them: an indicator for each category, and no gaps."""
    heart = datasets.heart()
    findings = pd.DataFrame({name: heart[name].tolist() for name in heart.without("disease").names})
    numbers = pd.get_dummies(findings, dtype=float)
    return numbers.fillna(numbers.median()).to_numpy(), heart["disease"] == "yes"


def speed():
    x, y = heart_as_numbers()
    for kind in PEERS:
        yield from rows(kind, x, y, x, partial(cross_validated, kind, x, y))
    yield from simulated(AdaBoost, 4000, 500)
    yield from simulated(DecisionTree, 20_000, 50)
    yield from simulated(RandomForest, 20_000, 50)


def long_tables():
    """Tables whose first half is for training."""
    x, y = make_classification(60_000, 40, n_informative=20, random_state=0)
    yield "normal columns", x, y
    yield "skewed and tied columns", np.floor(np.exp(x / 2)), y
    x, y = make_classification(60_000, 40, n_informative=8, n_classes=10, random_state=1)
    yield "one class of ten", x, y == 0
    x = np.random.default_rng(2).normal(size=(60_000, 40))
    yield "yes-or-no columns", 1.0 * (x > 0), x @ np.linspace(-1, 2, 40) > 0
    yield "normal columns", *make_classification(6000, 40, n_informative=20, random_state=3)


def boost_with_lightgbm(x, y, choice):
    settings = LIGHTGBM | choice
    return lightgbm.train(settings, lightgbm.Dataset(x, y, params=settings), STUMPS)


def stumps_row(name, x, y):
    """Race the quickest of LightGBM's settings that loses at most a point of our accuracy."""
    x, unseen = np.split(x, 2)
    y, truth = np.split(y, 2)
    our_time, model = seconds(partial(AdaBoost.fit, x, y, STUMPS), budget=0.5)
    our_accuracy = np.mean(model.predict(unseen) == truth)
    runs = []
    for choice in LIGHTGBM_CHOICES:
        took, peer = seconds(partial(boost_with_lightgbm, x, y, choice), budget=0)
        accuracy = np.mean((peer.predict(unseen) > 0.5) == truth)
        runs.append((accuracy < our_accuracy - 0.01, took, accuracy))
    _, peer_time, peer_accuracy = min(runs)
    return {
        "Job": f"AdaBoost, {STUMPS} stumps, {len(x):,}×{x.shape[1]}, {name}",
        "Ours": duration(our_time),
        "Peer": f"{duration(peer_time)} LightGBM",
        "Ratio": f"{peer_time / our_time:.1f}×",
        "Held-out accuracy, ours and peer's": f"{our_accuracy:.1%}, {peer_accuracy:.1%}",
    }


def stumps():
    for table in long_tables():
        yield stumps_row(*table)
