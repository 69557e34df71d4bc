"""Tools for scikit-learn models: splitters, transformers, and the study of bias and variance."""

from qoverfit.learning.curves import complexity_curve, learning_curve
from qoverfit.learning.decomposition import decompose, decompose_known, measure_drift
from qoverfit.learning.descent import double_descent
from qoverfit.learning.features import default_features
from qoverfit.learning.shrinkage import empirical_bayes, optimal_shrinkage, shrunk_mean_error
from qoverfit.learning.transformers import Deseason, Detrend, Difference, ScaleByVolatility
from qoverfit.study.complexity import complexity_example
from qoverfit.validation.splitters import CombinatorialPurgedCV, PurgedKFold, WalkForward

__all__ = [
    "CombinatorialPurgedCV",
    "Deseason",
    "Detrend",
    "Difference",
    "PurgedKFold",
    "ScaleByVolatility",
    "WalkForward",
    "complexity_curve",
    "complexity_example",
    "decompose",
    "decompose_known",
    "default_features",
    "double_descent",
    "empirical_bayes",
    "learning_curve",
    "measure_drift",
    "optimal_shrinkage",
    "shrunk_mean_error",
]
