"""Estimators for scikit-learn. Each keeps its fitted `plexa.Model` in `model_`."""

import importlib.util

if not importlib.util.find_spec("sklearn"):
    raise ImportError("Plexa's estimators need scikit-learn: pip install scikit-learn")

from ._cascade import CascadeClassifier, CascadeRegressor
from ._mlp import MLPClassifier, MLPRegressor
from ._prototypes import ART, SOM, ARTMAPClassifier, RBFClassifier, RBFRegressor
from ._rbm import BernoulliRBM
from ._tabular import TabularClassifier, TabularRegressor

__all__ = [
    "ART",
    "SOM",
    "ARTMAPClassifier",
    "BernoulliRBM",
    "CascadeClassifier",
    "CascadeRegressor",
    "MLPClassifier",
    "MLPRegressor",
    "RBFClassifier",
    "RBFRegressor",
    "TabularClassifier",
    "TabularRegressor",
]
