"""Finding objects with a cascade of boosted Haar features, after Viola and Jones.

In the order of notebook 11: `features`, `boosting`, `stages`, `training`, `cascade`, `merging`,
`network` and `verifying`.
"""

from probvision.detection.boosting import HaarStump, boost, discrete, gentle
from probvision.detection.cascade import Cascade, Level
from probvision.detection.features import (
    Features,
    box_sum,
    count_features,
    integral_image,
    mean_and_spread,
)
from probvision.detection.merging import Detections, merge
from probvision.detection.network import Network, descend
from probvision.detection.scoring import are_right, average_precision, precision_recall
from probvision.detection.stages import Stages
from probvision.detection.training import Recipe, jittered, next_stage, train_stages
from probvision.detection.verifying import cut_out, verify

__all__ = [
    "Cascade",
    "Detections",
    "Features",
    "HaarStump",
    "Level",
    "Network",
    "Recipe",
    "Stages",
    "are_right",
    "average_precision",
    "boost",
    "box_sum",
    "count_features",
    "cut_out",
    "descend",
    "discrete",
    "gentle",
    "integral_image",
    "jittered",
    "mean_and_spread",
    "merge",
    "next_stage",
    "precision_recall",
    "train_stages",
    "verify",
]
