"""Branching 3-D curves from their images in several views, by marginal likelihood.

In the order of notebook 13: `prior` is the branching Gaussian process; `camera` turns a pixel into
a ray; `dense` is the marginal likelihood as its formula states it; `observing` turns polylines into
observations; `trees` scores and reconstructs in linear time; `structure` searches for the links;
and `learning` fits the prior. `scenes` and `swc` read and write files.

For unlabelled tracings, `proposals` finds likely groups, `grouping` scores them, and `association`
searches among them.
"""

from probvision.curves import dense
from probvision.curves.association import Association, associate, association_steps
from probvision.curves.camera import Camera
from probvision.curves.camera import intersect_rays as triangulate
from probvision.curves.learning import Skeleton, from_ground_truth, train
from probvision.curves.observing import (
    View,
    as_views,
    observe,
    ordered_matches,
    pair_costs,
    rough_curve,
)
from probvision.curves.prior import ROOT, Link, Prior
from probvision.curves.scenes import Scene, read_scene, write_scene
from probvision.curves.structure import Surface, find_structure, solve, surface
from probvision.curves.swc import read_swc, write_swc
from probvision.curves.trees import Curve, CurveTrees, Stem

__all__ = [
    "ROOT",
    "Association",
    "Camera",
    "Curve",
    "CurveTrees",
    "Link",
    "Prior",
    "Scene",
    "Skeleton",
    "Stem",
    "Surface",
    "View",
    "as_views",
    "associate",
    "association_steps",
    "dense",
    "find_structure",
    "from_ground_truth",
    "observe",
    "ordered_matches",
    "pair_costs",
    "read_scene",
    "read_swc",
    "rough_curve",
    "solve",
    "surface",
    "train",
    "triangulate",
    "write_scene",
    "write_swc",
]
