"""`make bench`: speed and peak memory, beside the peer in one run."""

from tests.benchmarks import (
    course,
    curves,
    cuts,
    detection,
    landmarks,
    localisation,
    models,
    scaling,
    segmentation,
    skin,
    snakes,
    subspaces,
    tracking,
    trees,
)
from tests.results import run

run(
    {
        "em": models.em,
        "wide-em": models.wide_em,
        "auc": models.auc,
        "pca": models.pca,
        "skin": skin.posterior,
        "grabcut": segmentation.speed,
        "snakes": snakes.speed,
        "landmarks": landmarks.speed,
        "ppca": subspaces.ppca,
        "subspaces": subspaces.subspaces,
        "nonlinear": subspaces.nonlinear,
        "warp": subspaces.warps,
        "tracking": tracking.speed,
        "trees": trees.speed,
        "stumps": trees.stumps,
        "detection": detection.scan,
        "cascade": detection.training,
        "localisation": localisation.speed,
        "curves": curves.speed,
        "cuts": cuts.speed,
        "scaling": scaling.growth,
        "notebooks": course.notebooks,
        "commands": course.commands,
    }
)
