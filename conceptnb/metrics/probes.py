"""The small models that look for a leak. Each predicts a row without having seen its answer."""

import numpy as np
from scipy.optimize import nnls
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from conceptnb.metrics.columns import one_hot
from conceptnb.metrics.resampling import Groups, folds

TREES = 40


def ridge(x: np.ndarray, y: np.ndarray, seed: int, groups: Groups) -> np.ndarray:
    """Five-fold ridge regression of the matrix ``y``, in closed form."""
    predicted, gram = np.zeros(y.shape), x.T @ x
    penalty = (1 + x.shape[1]) * np.eye(x.shape[1])
    for fit, test in folds(len(x), 5, seed, groups):
        mean = y[fit].mean(axis=0)
        weights = np.linalg.solve(gram - x[test].T @ x[test] + penalty, x[fit].T @ (y[fit] - mean))
        predicted[test] = mean + x[test] @ weights
    return predicted


def forest(x: np.ndarray, y: np.ndarray, seed: int, groups: Groups) -> np.ndarray:
    """Each row is predicted by trees that drew neither it nor another row of its group."""
    is_classes = y.shape[1] > 1
    target = y.argmax(axis=1) if is_classes else y[:, 0]
    trees = (ExtraTreesClassifier if is_classes else ExtraTreesRegressor)(
        max_features=min(x.shape[1], 40), min_samples_leaf=5, bootstrap=True, random_state=seed
    )
    if groups is None:
        trees.set_params(n_estimators=TREES, oob_score=True).fit(x, target)
        return trees.oob_decision_function_ if is_classes else trees.oob_prediction_[:, None]
    predicted = np.zeros(y.shape)
    for fit, test in folds(len(x), 5, seed, groups):
        trees.set_params(n_estimators=15).fit(x[fit], target[fit])  # as many as miss a given row
        if is_classes:
            predicted[test] = trees.predict_proba(x[test]) @ one_hot(trees.classes_, y.shape[1])
        else:
            predicted[test, 0] = trees.predict(x[test])
    return predicted


def experts(
    wide: np.ndarray, narrow: np.ndarray, y: np.ndarray, seed: int, groups: Groups
) -> list[np.ndarray]:
    """Two held-out predictions of ``y``, which is one-hot or a single column of values.

    Ridge regression reads the ``wide`` features. A forest reads the ``narrow`` ones and the ridge's
    answer.
    """
    line = ridge(wide, y, seed, groups)
    x = np.hstack([narrow, line]) if y.shape[1] <= 10 else narrow
    return [line, forest(x, y, seed, groups)]


def blend(predictions: list[np.ndarray], y: np.ndarray, seed: int, groups: Groups) -> np.ndarray:
    """Mix held-out predictions, with weights chosen on other rows. A useless one gets no weight."""
    mixed = np.zeros(y.shape)
    for fit, test in folds(len(y), 5, seed, groups):
        mean = y[fit].mean(axis=0)
        columns = np.column_stack([(one[fit] - mean).ravel() for one in predictions])
        weights = nnls(columns, (y[fit] - mean).ravel(), maxiter=100)[0]
        mixed[test] = mean + sum(
            w * (one[test] - mean) for w, one in zip(weights, predictions, strict=True)
        )
    return mixed.clip(0, 1) if y.shape[1] > 1 else mixed
