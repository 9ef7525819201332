"""Plexa: a parallel simulator for neural networks of any shape.

    model = plexa.train("penguins.csv", target="species")
    model.predict("new.csv")

`plexa.estimators` has the estimators for scikit-learn.
"""

from typing import TYPE_CHECKING

from ._answers import Column, Curves
from ._api import lib as _lib
from ._catalog import Entry, Parameter, catalog
from ._description import HeldOut, Trial
from ._recipes import Projection
from .compress import Footprint, compress, footprint
from .data import Data
from .errors import DeviceError, DivergedError, PlexaWarning, UnsupportedError
from .exchange.sklearn_import import from_sklearn
from .exchange.torch_import import from_torch
from .explain import Explainer, Explanation
from .forecast import Backtest
from .hopfield import Hopfield
from .maps import Map
from .model import Model, load
from .net import Links, Network, Unit
from .plots import Picture
from .progress import Progress
from .scan import Bank, Peak, Region, find_peaks, patches
from .stream import Stream
from .training import train
from .trials import cross_validate

__version__: str = _lib.plx_version().decode()

# fmt: off
__all__ = [
    "Backtest", "Bank", "Column", "Curves", "Data", "DeviceError", "DivergedError", "Entry",
    "Explainer",
    "Explanation", "Footprint", "HeldOut", "Hopfield", "Links", "Map", "Model", "Network",
    "Parameter", "Peak", "Picture", "PlexaWarning", "Progress", "Projection", "Region", "Stream",
    "Trial", "Unit", "UnsupportedError", "catalog", "compress", "cross_validate", "find_peaks",
    "footprint", "from_sklearn", "from_torch", "load", "patches", "train",
]
_ESTIMATORS = (
    "ART", "ARTMAPClassifier", "BernoulliRBM", "CascadeClassifier", "CascadeRegressor",
    "MLPClassifier", "MLPRegressor", "RBFClassifier", "RBFRegressor", "SOM",
    "TabularClassifier", "TabularRegressor",
)
# fmt: on

if TYPE_CHECKING:
    from .estimators import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """scikit-learn is optional and slow to import, so the estimators load on first use."""
        if name not in _ESTIMATORS:
            raise AttributeError(f"module 'plexa' has no attribute {name!r}")
        from . import estimators

        return getattr(estimators, name)
