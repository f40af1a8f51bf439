"""The small models that the audit fits. Each predicts a row without having seen its answer."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import nnls
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from conceptnb.metrics.mig_sap import standardised

__all__ = ["basis", "blend", "cross_fitted", "experts", "linear_head", "one_hot", "standardised"]

TREES = 40


def one_hot(codes: np.ndarray, size: int) -> np.ndarray:
    return np.equal.outer(codes, np.arange(size)).astype(float)


def basis(values: np.ndarray, classes: int, pieces: int) -> np.ndarray:
    """Columns whose weighted sums are any function of a class, or a bent line in a number."""
    if classes:
        return standardised(one_hot(values, classes)[:, 1:])
    knots = np.unique(np.quantile(values, np.arange(pieces) / pieces))
    return standardised(np.maximum(values[:, None] - knots, 0))


def folds(rows: int, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of the rows to fit and the rows to predict."""
    fold = np.random.default_rng(seed).permutation(rows) % count
    return ((fold != k, fold == k) for k in range(count))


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


def cross_fitted(x: np.ndarray, y: np.ndarray, classes: int, seed: int, c: float = 1) -> np.ndarray:
    """Each half of the rows, predicted by a linear head that was fitted on the other half."""
    predicted = np.zeros((len(x), classes or 1))
    for fit, test in folds(len(x), 2, seed):
        most = np.flatnonzero(fit)[:: 1 + len(x) // 20_000]
        predicted[test] = linear_head(x[most], y[most], classes, c)(x[test])
    return predicted


def ridge(x: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    """Five-fold ridge regression of the matrix ``y``, in closed form."""
    predicted, gram = np.zeros(y.shape), x.T @ x
    penalty = (1 + x.shape[1]) * np.eye(x.shape[1])
    for fit, test in folds(len(x), 5, seed):
        mean = y[fit].mean(axis=0)
        weights = np.linalg.solve(gram - x[test].T @ x[test] + penalty, x[fit].T @ (y[fit] - mean))
        predicted[test] = mean + x[test] @ weights
    return predicted


def experts(wide: np.ndarray, narrow: np.ndarray, y: np.ndarray, seed: int) -> list[np.ndarray]:
    """Two held-out predictions of ``y``, which is one-hot or a single column of values.

    Ridge regression reads the ``wide`` features. A forest reads the ``narrow`` ones and the ridge's
    answer, and predicts each row with the trees that did not draw it.
    """
    line = ridge(wide, y, seed)
    x = np.hstack([narrow, line]) if y.shape[1] <= 10 else narrow
    is_classes = y.shape[1] > 1
    forest = (ExtraTreesClassifier if is_classes else ExtraTreesRegressor)(
        TREES,
        max_features=min(x.shape[1], 40),
        min_samples_leaf=5,
        bootstrap=True,
        oob_score=True,
        random_state=seed,
    )
    forest.fit(x, y.argmax(axis=1) if is_classes else y[:, 0])
    return [line, forest.oob_decision_function_ if is_classes else forest.oob_prediction_[:, None]]


def blend(predictions: list[np.ndarray], y: np.ndarray, seed: int) -> np.ndarray:
    """Mix held-out predictions, with weights chosen on other rows. A useless one gets no weight."""
    mixed = np.zeros(y.shape)
    for fit, test in folds(len(y), 5, seed):
        mean = y[fit].mean(axis=0)
        columns = np.column_stack([(one[fit] - mean).ravel() for one in predictions])
        weights = nnls(columns, (y[fit] - mean).ravel(), maxiter=100)[0]
        mixed[test] = mean + sum(
            w * (one[test] - mean) for w, one in zip(weights, predictions, strict=True)
        )
    return mixed.clip(0, 1) if y.shape[1] > 1 else mixed
