"""The linear heads that the audit fits, since it does not have the model's own."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from conceptnb.metrics.columns import one_hot
from conceptnb.metrics.resampling import Groups, folds
from conceptnb.metrics.truth import Truth

__all__ = ["cross_fitted", "linear_head"]


def linear_head(
    x: np.ndarray, y: np.ndarray, classes: int, c: float = 1.0
) -> Callable[[np.ndarray], np.ndarray]:
    """Logistic regression, giving (rows, classes); or with no classes ridge, giving (rows, 1)."""
    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    if not classes:
        line = Ridge(alpha=1 / c).fit((x - centre) / spread, y)
        return lambda new: line.predict((new - centre) / spread)[:, None]
    seen = one_hot(np.unique(y), classes)  # a rare class may be absent from these rows
    if len(seen) == 1:
        return lambda new: np.repeat(seen, len(new), axis=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # separable classes never converge
        model = LogisticRegression(C=c).fit((x - centre) / spread, y.astype(int))
    return lambda new: model.predict_proba((new - centre) / spread) @ seen


def cross_fitted(
    x: np.ndarray, truth: Truth, seed: int, groups: Groups, c: float = 1
) -> np.ndarray:
    """Each half of the rows, predicted by a linear head that was fitted on the other half."""
    predicted = np.zeros((len(x), len(truth.classes) or 1))
    for fit, test in folds(len(x), 2, seed, groups):
        most = np.flatnonzero(fit & truth.known)[:: 1 + len(x) // 20_000]
        if len(most):
            head = linear_head(x[most], truth.values[most], len(truth.classes), c)
            predicted[test] = head(x[test])
    return predicted
