"""How often the 95% regions of `PointDistributionModel.complete` hold unseen, hidden landmarks."""

import numpy as np
from scipy.stats import chi2

from probvision.command.training.public_sets import find_set
from probvision.course.datasets import landmark_sets
from probvision.io import read_landmarks
from probvision.shape import PointDistributionModel
from tests import public_sets

# The share of the landmarks that is hidden, and whether they are neighbours.
GAPS = {
    "One": (0, False),
    "30% scattered": (0.3, False),
    "75% scattered": (0.75, False),
    "25% together": (0.25, True),
    "70% together": (0.7, True),
}
SMALL = 12  # training shapes
MODELS = 20  # of that size, since the luck of one small sample is large
TRIALS = 160  # for each figure


def hidden_landmarks(mean, share, together, rng):
    count = min(max(int(share * len(mean)), 1), len(mean) - 3)
    if together:
        return np.argsort(np.linalg.norm(mean - rng.choice(mean), axis=1))[:count]
    return rng.permutation(len(mean))[:count]


def share_inside(model, truth, hidden):
    points = truth.copy()
    points[hidden] = np.nan
    filled, covariances = model.complete(points)
    misses = (filled - truth)[hidden]
    squared_distances = np.vecdot(misses, np.matvec(np.linalg.inv(covariances[hidden]), misses))
    return np.mean(squared_distances < chi2.ppf(0.95, model.dimensions))


def coverage(splits, rng):
    """Give the coverage for each kind of gap, over some pairs of training and test shapes."""
    shares = {name: [] for name in GAPS}
    for train, test in splits:
        model = PointDistributionModel.fit(train)
        for truth in np.resize(rng.permutation(test), (TRIALS // len(splits), *test.shape[1:])):
            for name, gap in GAPS.items():
                hidden = hidden_landmarks(model.mean, *gap, rng)
                shares[name].append(share_inside(model, truth, hidden))
    return {name: f"{np.mean(found):.0%}" for name, found in shares.items()}


def in_folds(shapes, fold):
    return [(shapes[fold != number], shapes[fold == number]) for number in np.unique(fold)]


def splits_by_set(data):
    lfpw = read_landmarks(find_set(data, "lfpw-train"))
    faces = landmark_sets.face_landmarks()
    _, hands = public_sets.imm_hands(data)
    yield "LFPW", [(lfpw[:400], lfpw[605:])]
    yield "Bundled faces, new people", in_folds(faces, np.arange(len(faces)) // 100)
    yield "Hands, new person", in_folds(hands, np.arange(len(hands)) // 10)
    others = {"Hands": hands, "London": read_landmarks(find_set(data, "london"))}
    for name in ("apes", "brains", "mice", "wings"):
        others[name.capitalize()] = getattr(landmark_sets, name)().shapes
    for name, shapes in others.items():
        yield name, in_folds(shapes, np.arange(len(shapes)) % 4)


def evaluate(data):
    rng = np.random.default_rng(0)
    for name, splits in splits_by_set(data):
        small = []
        for train, test in splits * (MODELS // len(splits)):
            small.append((train[np.sort(rng.permutation(len(train))[:SMALL])], test))
        for chosen in (splits, small):
            yield {"Set": name, "Trained on": len(chosen[0][0])} | coverage(chosen, rng)
