"""Every public job of the library, as a function of how many times the usual size it has.

Each gives a call that is ready to time. A name that states no size has that of the one before.
"""

from functools import cache
from functools import partial as call
from itertools import islice

import numpy as np
import PIL.Image

from probvision import curves, detection, geometry, image, io, localisation, models, shape, tracking
from probvision.course import datasets
from probvision.course.datasets import landmark_sets, places
from probvision.course.simulated import flights, plants, unlabelled
from probvision.geometry.homography import fit_homography
from probvision.skin import SkinModel

RNG = np.random.default_rng(0)


@cache
def labels(n):
    return RNG.integers(2, size=3000 * n)


@cache
def rows(n):
    return RNG.standard_t(8, (3000 * n, 10)) + 2 * labels(n)[:, None]


@cache
def photo(n):
    return image.resize(datasets.photo("astronaut"), *[round(700 * n**0.5)] * 2)


def ring(n):
    return geometry.circle(np.array([0.44, 0.23]) * len(photo(n)), 0.2 * len(photo(n)))


def faces(n, count=40):
    chosen = np.arange(count * n) % 398
    marks = landmark_sets.face_landmarks()[chosen]
    return datasets.faces().images[chosen], marks + RNG.normal(0, 0.1, marks.shape)


def gapped(n):
    points = geometry.respace(landmark_sets.mice().shapes[0], 60 * n)
    return points, np.where(np.arange(60 * n)[:, None] < 15 * n, np.nan, points + RNG.random(2))


def completion(n):
    outlines = [geometry.respace(outline, 60 * n) for outline in landmark_sets.mice().shapes]
    return call(shape.PointDistributionModel.fit(outlines).complete, gapped(n)[1])


def search(n):
    model, size = shape.ActiveShapeModel.fit(*faces(1)), len(photo(n)) / 512
    return call(model.search, photo(n), model.start(size * np.array([178, 88, 92, 88])))


def search_pretrained(n):
    model, size = shape.ActiveShapeModel.pretrained(), len(photo(n)) / 512
    return call(model.search, photo(n), model.start(size * np.array([178, 88, 92, 88])))


def skin_set(n):
    return zip(*[(p.image, p.skin) for p in datasets.skin_photos().values()] * n, strict=True)


def cascade_training(n):
    crops = [image.resize(face[26:106, 6:86], 24, 24) for face in datasets.faces().images]
    windows = detection.jittered(crops, (24, 24), n)
    recipe = detection.Recipe((3, 6, 10), negatives=500 * n, features=1000)
    return lambda: list(detection.train_stages(windows, datasets.scenes(), recipe))


def ground(n):
    """A suburb, and mirror images of it as far as is needed."""
    suburb, side = places.las_vegas(), round(1000 * n**0.5)
    pixels = np.pad(suburb.image, (0, side), "reflect")[:side, :side]
    bounds = suburb.to_degrees([[-0.5, -0.5], [side - 0.5] * 2]).ravel()
    return localisation.Tile(pixels, bounds)


def location(n):
    view = flights.Shot((500, 500), heading=40).of(ground(n))
    return call(localisation.locate, view.photo, localisation.GeoMap.of(ground(n)))


def matching(n):
    orb = localisation.Orb(2000 * n, most_pixels=np.inf)
    return call(localisation.match, orb(ground(n).image), orb(ground(n).image.T))


@cache
def plant(n):
    grown = plants.plant(4 * n)
    cameras = plants.cameras_around(grown)
    return grown, cameras, plants.trace(grown, cameras), plants.PRIOR


@cache
def stems(n):
    return curves.from_ground_truth(*plant(n))


def clip(n):
    return list(islice(io.read_frames(datasets.ball_path()), 28 * n))


def saved(name, write, content):
    """Write a file in the current folder, which is a scratch one."""
    write(name, content)
    return name


def as_csv(name, table):
    header = ",".join(f"{'xy'[i % 2]}{i // 2 + 1}" for i in range(table.shape[1]))
    np.savetxt(name, table, "%.3f", ",", header=header, comments="")


def as_jpeg(name, pixels):
    PIL.Image.fromarray(pixels).save(name)


def loose(n):
    shuffled = unlabelled.scene(plant(n)[0], rng=1)
    return shuffled.cameras, shuffled.polylines, plants.PRIOR


def scene(n):
    return curves.Scene(*plant(n)[1:3])


def neuron(n):
    return curves.Skeleton([RNG.normal(size=(5000 * n, 3)).cumsum(axis=0)], [curves.ROOT])


def fitted(model, method, *arguments):
    return lambda n: call(getattr(model.fit(rows(1), *arguments), method), rows(n))


MODELS = {
    "Normal.fit, 3,000×10": lambda n: call(models.Normal.fit, rows(n)),
    "NormalInverseWishart.update": lambda n: call(
        models.NormalInverseWishart(np.zeros(10), 1, np.eye(10), 12).update, rows(n)
    ),
    "StudentT.fit": lambda n: call(models.StudentT.fit, rows(n)),
    "kmeans_plus_plus, k=8": lambda n: call(models.kmeans_plus_plus, rows(n), 8),
    "GaussianMixture.fit, k=2": lambda n: call(models.GaussianMixture.fit, rows(n), 2),
    "GaussianMixture.log_pdf": fitted(models.GaussianMixture, "log_pdf", 2),
    "MixtureOf.fit, two t": lambda n: call(models.MixtureOf.fit, rows(n), 2, models.StudentT.fit),
    "PCA.fit": lambda n: call(models.PCA.fit, rows(n), 3),
    "PPCA.fit": lambda n: call(models.PPCA.fit, rows(n), 3),
    "PPCA.log_pdf": fitted(models.PPCA, "log_pdf", 3),
    "FactorAnalyser.fit": lambda n: call(models.FactorAnalyser.fit, rows(n), 1),
    "BayesClassifier.fit": lambda n: call(models.BayesClassifier.fit, rows(n), labels(n)),
    "BayesClassifier.predict": fitted(models.BayesClassifier, "predict", labels(1)),
    "LogisticRegression.fit": lambda n: call(models.LogisticRegression.fit, rows(n), labels(n)),
    "Roc.auc_interval": lambda n: models.roc(labels(n), rows(n)[:, 0]).auc_interval,
    "DecisionTree.fit": lambda n: call(models.DecisionTree.fit, rows(n), labels(n)),
    "RandomForest.fit": lambda n: call(models.RandomForest.fit, rows(n), labels(n)),
    "RandomForest.predict": fitted(models.RandomForest, "predict", labels(1)),
    "AdaBoost.fit": lambda n: call(models.AdaBoost.fit, rows(n), labels(n)),
    "AdaBoost.predict": fitted(models.AdaBoost, "predict", labels(1)),
    "GPLVM.fit, 80×10": lambda n: call(models.GPLVM.fit, rows(1)[: 80 * n]),
}
SHAPES = {
    "procrustes, 400 faces": lambda n: call(geometry.procrustes, faces(n, 400)[1]),
    "PointDistributionModel.fit": lambda n: call(
        shape.PointDistributionModel.fit, faces(n, 400)[1]
    ),
    "PointDistributionModel.complete, 60 points": completion,
    "relax_springs": lambda n: call(shape.relax_springs, *gapped(n)),
    "ActiveShapeModel.fit, 40 faces": lambda n: call(shape.ActiveShapeModel.fit, *faces(n)),
    "ShapeTextureModel.fit": lambda n: call(shape.ShapeTextureModel.fit, *faces(n)),
    "similarity, 3,000 points": lambda n: call(
        geometry.similarity, *np.split(rows(n)[:, :4], 2, 1)
    ),
    "fit_homography": lambda n: call(fit_homography, *np.split(rows(n)[:, :4], 2, 1)),
}
PICTURES = {
    "shrink, 0.5 megapixels": lambda n: call(image.shrink, photo(n), 300),
    "log_opponent": lambda n: call(image.log_opponent, photo(n)),
    "SkinModel.segment": lambda n: call(SkinModel.pretrained().segment, photo(n)),
    "contrast_weights": lambda n: call(models.contrast_weights, photo(n), 10, 8),
    "graph_cut": lambda n: call(
        models.graph_cut, photo(n)[..., 0] / 64 - 2, models.contrast_weights(photo(n), 10, 8)
    ),
    "canny": lambda n: call(shape.canny, photo(n)),
    "distance_transform": lambda n: call(shape.distance_transform, photo(n)[..., 0] > 240),
    "chamfer": lambda n: call(shape.chamfer, photo(n)[..., 0] > 240, ring(n) - ring(n)[0]),
    "Snake.fit": lambda n: call(shape.Snake().fit, shape.canny(photo(n)), ring(n)),
    "icp": lambda n: call(shape.icp, shape.canny(photo(n)), ring(n)),
    "trace": lambda n: call(shape.trace, photo(n), ring(n)),
    "warp": lambda n: call(geometry.warp, photo(n), ring(n), 2 * ring(n)),
    "ActiveShapeModel.search": search,
    "ActiveShapeModel.search, pretrained": search_pretrained,
    "integral_image": lambda n: call(detection.integral_image, photo(n)[..., 0]),
    "Cascade.detect": lambda n: call(detection.Cascade.pretrained().detect, photo(n)),
    "Orb": lambda n: call(localisation.Orb(), photo(n)),
    "register": lambda n: call(localisation.register, photo(n), np.rot90(photo(n))),
    "match, 2,000 features a side": matching,
    "GeoMap.of, 1 megapixel": lambda n: call(localisation.GeoMap.of, ground(n)),
    "locate": location,
    "SkinModel.fit, 3 photos": lambda n: call(SkinModel.fit, *skin_set(n)),
    "train_stages, 3 stages on 400 faces": cascade_training,
    "track, 28 frames": lambda n: call(
        lambda frames: list(tracking.track(frames, (81, 120, 14, 14))), clip(n)
    ),
}
CURVES = {
    "curves.solve, 4 stems": lambda n: call(curves.solve, *plant(n)[1:]),
    "curves.associate, 4 stems": lambda n: call(curves.associate, *loose(n)),
    "from_ground_truth": lambda n: call(curves.from_ground_truth, *plant(n)),
    "curves.train": lambda n: call(curves.train, [stems(n)]),
    "CurveTrees.reconstruct": lambda n: stems(n).reconstruct,
    "read_scene": lambda n: call(curves.read_scene, saved("a.json", curves.write_scene, scene(n))),
}
FILES = {
    "write_swc, 5,000 points": lambda n: call(curves.write_swc, "a.swc", neuron(n)),
    "read_swc": lambda n: call(curves.read_swc, saved("a.swc", curves.write_swc, neuron(n))),
    "read_image, 0.5 megapixels": lambda n: call(io.read_image, saved("a.jpg", as_jpeg, photo(n))),
    "read_table, 3,000×10": lambda n: call(io.read_table, saved("a.csv", as_csv, rows(n))),
    "read_landmarks, 400 faces": lambda n: call(
        io.read_landmarks, saved("a.csv", as_csv, faces(n, 400)[1].reshape(-1, 136))
    ),
    "write_video, 28 frames": lambda n: call(io.write_video, "a.mp4", clip(n)),
    "read_frames": lambda n: call(
        lambda path: list(io.read_frames(path)), saved("a.mp4", io.write_video, clip(n))
    ),
    "track_file, with a video": lambda n: call(
        tracking.track_file,
        saved("a.mp4", io.write_video, clip(n)),
        (81, 120, 14, 14),
        video="b.mp4",
    ),
}
JOBS = MODELS | SHAPES | PICTURES | CURVES | FILES
