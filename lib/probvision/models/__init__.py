"""Densities, the searches that fit them, and the classifiers built from them."""

from probvision.models.classifiers import (
    BayesClassifier,
    Classifier,
    LogisticRegression,
    shrunk_normals,
)
from probvision.models.densities import (
    Density,
    Normal,
    NormalInverseWishart,
    StudentT,
    mean_and_covariance,
)
from probvision.models.em import Step, em_steps, log_sum_exp, normalise_logs
from probvision.models.gplvm import GPLVM, RBF, log_posterior
from probvision.models.kmeans import clustering_units, kmeans, kmeans_plus_plus, unexplained_shares
from probvision.models.mixtures import GaussianMixture, MixtureOf
from probvision.models.pca import PCA
from probvision.models.roc import Confusion, Roc, placements, roc
from probvision.models.subspaces import PPCA, FactorAnalyser

# These need numba, which is slow to import.
lazy from probvision.models.ensembles import (
    AdaBoost,
    RandomForest,
    adaboost_rounds,
    boosting_rounds,
    prepare,
    say,
)
lazy from probvision.models.mrf import (
    contrast_weights,
    gibbs_steps,
    graph_cut,
    icm_steps,
    mrf_energy,
    sample_mrf_prior,
)
lazy from probvision.models.splits import gini_after_split, sweep
lazy from probvision.models.trees import DecisionTree, gini

__all__ = [
    "GPLVM",
    "PCA",
    "PPCA",
    "RBF",
    "AdaBoost",
    "BayesClassifier",
    "Classifier",
    "Confusion",
    "DecisionTree",
    "Density",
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
    "adaboost_rounds",
    "boosting_rounds",
    "clustering_units",
    "contrast_weights",
    "em_steps",
    "gibbs_steps",
    "gini",
    "gini_after_split",
    "graph_cut",
    "icm_steps",
    "kmeans",
    "kmeans_plus_plus",
    "log_posterior",
    "log_sum_exp",
    "mean_and_covariance",
    "mrf_energy",
    "normalise_logs",
    "placements",
    "prepare",
    "roc",
    "sample_mrf_prior",
    "say",
    "shrunk_normals",
    "sweep",
    "unexplained_shares",
]
