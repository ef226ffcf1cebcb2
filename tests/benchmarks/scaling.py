"""The library's jobs at a usual size and at ten times it: the time should grow about as much."""

from functools import partial

import numpy as np

from probvision import curves, geometry, localisation, models, shape
from probvision.course import datasets
from probvision.course.datasets import landmark_sets
from probvision.course.simulated import plants
from probvision.detection import Cascade
from probvision.image import resize, to_grey
from probvision.skin import SkinModel
from tests.benchmarks.measure import duration, seconds

PHOTO, FACES = datasets.photo("astronaut"), landmark_sets.face_landmarks()


def table(rows, columns):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=rows)
    return rng.standard_t(8, (rows, columns)) + 2 * labels[:, None], labels


def photo(times):
    return resize(PHOTO, *[round(700 * times**0.5)] * 2)


def shapes(times):
    return np.tile(FACES, (times, 1, 1))


def plant(times):
    grown = plants.plant(4 * times)
    cameras = plants.cameras_around(grown)
    return cameras, plants.trace(grown, cameras), plants.PRIOR


def jobs(n):
    """Each job's name, its function, and its arguments at `n` times the usual size."""
    (x, y), image = table(3000 * n, 10), photo(n)
    ring = geometry.circle(np.array([0.44, 0.23]) * len(image), 0.2 * len(image))
    yield "`Normal.fit`, 3,000×10", models.Normal.fit, x
    yield "`StudentT.fit`", models.StudentT.fit, x
    yield "`GaussianMixture.fit`, k=2", models.GaussianMixture.fit, x, 2
    yield "`MixtureOf.fit`, two t", models.MixtureOf.fit, x, 2, models.StudentT.fit
    yield "`PPCA.fit`", models.PPCA.fit, x, 3
    yield "`FactorAnalyser.fit`", models.FactorAnalyser.fit, x, 1
    yield "`BayesClassifier.fit`", models.BayesClassifier.fit, x, y
    yield "`LogisticRegression.fit`", models.LogisticRegression.fit, x, y
    yield "`roc` with its interval", lambda: models.roc(y, x[:, 0]).auc_interval()
    yield "`DecisionTree.fit`", models.DecisionTree.fit, x, y
    yield "`RandomForest.fit`", models.RandomForest.fit, x, y
    yield "`AdaBoost.fit`", models.AdaBoost.fit, x, y
    yield "`PointDistributionModel.fit`, 398 faces", shape.PointDistributionModel.fit, shapes(n)
    yield "`SkinModel.segment`, 0.5 megapixels", SkinModel.pretrained().segment, image
    yield "`canny`", shape.canny, image
    yield "`distance_transform`", shape.distance_transform, to_grey(image) > 240
    yield "`trace`", shape.trace, image, ring
    yield "`Cascade.detect`", Cascade.pretrained().detect, image
    yield "`register`", localisation.register, image, np.rot90(image)
    yield "`curves.solve`, 4 stems", curves.solve, *plant(n)


def growth():
    for (name, *usual), (_, *large) in zip(jobs(1), jobs(10), strict=True):
        small, big = (seconds(partial(*job), budget=0.1)[0] for job in (usual, large))
        yield {
            "Job": name,
            "Usual size": duration(small),
            "Ten times": duration(big),
            "Growth": f"{big / small:.0f}×",
        }
