"""Finding outlines and landmarks, with a prior that is written down or learned from examples.

In the order that they are taught: `edges`, `snakes`, `regions`, `tracing` and `templates` (notebook
06); `distribution`, `calibration`, `morphometrics`, `experts`, `regressors`, `appearance` and
`active` (07); and `texture` (08).
"""

from probvision.shape._edges import two_passes
from probvision.shape.active import ActiveShapeModel, Match
from probvision.shape.distribution import PointDistributionModel, relax_springs
from probvision.shape.edges import Edges, canny, chamfer, distance_transform
from probvision.shape.experts import Patches, Profiles, Votes
from probvision.shape.morphometrics import (
    GroupTest,
    centroid_size,
    compare_shapes,
    pairwise_p_values,
    permutation_test,
    procrustes_distance,
)
from probvision.shape.regions import region_steps
from probvision.shape.regressors import Regressors
from probvision.shape.settings import TraceSettings
from probvision.shape.snakes import Snake
from probvision.shape.templates import icp, icp_steps
from probvision.shape.texture import ShapeTextureModel
from probvision.shape.tracing import trace

__all__ = [
    "ActiveShapeModel",
    "Edges",
    "GroupTest",
    "Match",
    "Patches",
    "PointDistributionModel",
    "Profiles",
    "Regressors",
    "ShapeTextureModel",
    "Snake",
    "TraceSettings",
    "Votes",
    "canny",
    "centroid_size",
    "chamfer",
    "compare_shapes",
    "distance_transform",
    "icp",
    "icp_steps",
    "pairwise_p_values",
    "permutation_test",
    "procrustes_distance",
    "region_steps",
    "relax_springs",
    "trace",
    "two_passes",
]
