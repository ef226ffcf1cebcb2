"""Densities, the searches that fit them, and the classifiers built from them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from probvision.models.classifier import BayesClassifier
from probvision.models.conjugate import NormalInverseWishart
from probvision.models.em import Step, em_steps
from probvision.models.factor_analysis import FactorAnalyser
from probvision.models.gaussian_mixture import GaussianMixture
from probvision.models.gplvm import GPLVM
from probvision.models.logistic import LogisticRegression
from probvision.models.logs import log_sum_exp, normalise_logs
from probvision.models.mixture_of import MixtureOf
from probvision.models.normal import Normal
from probvision.models.pca import PCA
from probvision.models.roc import Confusion, Roc, roc
from probvision.models.seeding import kmeans_plus_plus
from probvision.models.student import StudentT
from probvision.models.subspace import PPCA

if TYPE_CHECKING:
    from probvision.models.boosting import AdaBoost
    from probvision.models.forest import RandomForest
    from probvision.models.trees import DecisionTree

# These need numba, which is slow to import, so they are loaded when first asked for.
_LAZY = {"AdaBoost": "boosting", "DecisionTree": "trees", "RandomForest": "forest"}

__all__ = [
    "GPLVM",
    "PCA",
    "PPCA",
    "AdaBoost",
    "BayesClassifier",
    "Confusion",
    "DecisionTree",
    "FactorAnalyser",
    "GaussianMixture",
    "LogisticRegression",
    "MixtureOf",
    "Normal",
    "NormalInverseWishart",
    "RandomForest",
    "Roc",
    "Step",
    "StudentT",
    "em_steps",
    "kmeans_plus_plus",
    "log_sum_exp",
    "normalise_logs",
    "roc",
]

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
