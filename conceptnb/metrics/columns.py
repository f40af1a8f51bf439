"""Checking the metrics' inputs, and deciding which columns hold classes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Columns = list[np.ndarray]  # one (N,) array per column: float64, or text
HeldOut = tuple[ArrayLike, ArrayLike]  # latents and factors of rows that nothing is fitted on


def as_columns(values: Any, name: str) -> Columns:
    """Split an array, tensor or data frame into columns. A vector is one column."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().double()
    array = np.asarray(values)
    if array.ndim not in (1, 2) or len(array) < 2 or array.size == 0:
        raise ValueError(
            f"{name} must have shape (samples, columns) with at least 2 samples, got {array.shape}."
        )
    array = array.reshape(len(array), -1)
    return [checked(column, f"Column {at} of {name}") for at, column in enumerate(array.T)]


def checked(column: np.ndarray, where: str) -> np.ndarray:
    try:
        column = column.astype(np.float64) + 0.0  # −0.0 becomes 0.0
        bad = ~np.isfinite(column)
    except (TypeError, ValueError):
        bad = np.array([not isinstance(value, str | bytes) for value in column])
        column = column.astype(str)
    if bad.any():
        row = int(bad.argmax())
        raise ValueError(
            f"{where} has a missing, infinite or mistyped value in row {row}: {column[row]}."
        )
    return column


def not_annotated(column: np.ndarray) -> np.ndarray:
    """Where a column has our mark for a gap: −1 among values from 0 up. Signs, ±1, are values."""
    if is_text(column):
        return np.full(len(column), False)
    rest = column[(column != -1) & ~np.isnan(column)]
    return (column == -1) & (rest >= 0).all() & (rest != 1).any()


def annotated(columns: Columns, name: str) -> Columns:
    """True concepts or labels, for a score that needs all of them."""
    for at, column in enumerate(columns):
        if (gaps := not_annotated(column)).any():
            raise ValueError(
                f"Column {at} of {name} has −1, which means not annotated, in {gaps.sum()} of "
                f"{len(gaps)} rows. Leave those rows out; or if −1 is a value, add 1 to the column."
            )
    return columns


def is_text(column: np.ndarray) -> bool:
    return column.dtype.kind == "U"


def as_matrix(columns: Columns, name: str) -> np.ndarray:
    """Numeric columns as one (N, columns) array."""
    for at, column in enumerate(columns):
        if is_text(column):
            raise ValueError(f"Column {at} of {name} must hold numbers, got text.")
    return np.column_stack(columns)


def same_length(**named: np.ndarray) -> None:
    if len({len(array) for array in named.values()}) > 1:
        lengths = " and ".join(f"{len(array)} in {name}" for name, array in named.items())
        raise ValueError(f"Expected the same number of samples (first axis), got {lengths}.")


def latents_and_factors(z: ArrayLike, factors: ArrayLike) -> tuple[np.ndarray, Columns]:
    """The two arguments that most metrics take, checked against each other."""
    latents, columns = as_matrix(as_columns(z, "z"), "z"), as_columns(factors, "factors")
    same_length(z=latents, factors=columns[0])
    return latents, annotated(columns, "factors")


def held_out(test: HeldOut, z: np.ndarray, factors: Columns) -> tuple[np.ndarray, Columns]:
    """The ``test`` argument, checked against the rows that were fitted."""
    if len(test) != 2:
        raise ValueError("test must be a pair (z, factors) of held-out rows.")
    test_z, test_factors = latents_and_factors(*test)
    got, expected = (test_z.shape[1], len(test_factors)), (z.shape[1], len(factors))
    if got != expected:
        raise ValueError(f"test must have {expected} latent and factor columns, got {got}.")
    if list(map(is_text, test_factors)) != list(map(is_text, factors)):
        raise ValueError("test must hold text in the same factor columns as factors does.")
    return test_z, test_factors


def varying(factors: Columns, at_least: int = 1) -> np.ndarray:
    """Which factors take more than one value. The others say nothing, and are left out."""
    varies = np.array([(column != column[0]).any() for column in factors])
    if varies.sum() < at_least:
        raise ValueError(
            f"This score needs {at_least} or more varying factors, got {varies.sum()}."
        )
    return varies


def is_discrete(column: np.ndarray) -> bool:
    """Text, at most 256 whole numbers, or at most 64 other numbers that repeat."""
    if is_text(column):
        return True
    levels = np.unique(column)
    if (levels % 1 == 0).all():
        return len(levels) <= 256
    return len(levels) <= min(64, len(column) // 2)


def codes(column: np.ndarray) -> np.ndarray:
    """Number the distinct values 0, 1, 2, … in order."""
    return np.unique(column, return_inverse=True)[1]


def one_hot(classes: np.ndarray, size: int) -> np.ndarray:
    return np.equal.outer(classes, np.arange(size)).astype(float)


def standardised(matrix: np.ndarray) -> np.ndarray:
    """Columns of mean 0 and variance 1; a constant one becomes zeros."""
    spread = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), np.inf)
    return (matrix - matrix.mean(axis=0)) / spread


def equal_width_bins(column: np.ndarray, bins: int) -> np.ndarray:
    """Cut the range into ``bins`` intervals; the maximum falls in the last."""
    if bins < 2:
        raise ValueError(f"bins must be at least 2, got {bins}.")
    return codes(np.digitize(column, np.linspace(column.min(), column.max(), bins + 1)[:-1]))


def as_classes(column: np.ndarray, bins: int = 20) -> np.ndarray:
    """A discrete column's classes, or a continuous one's bins."""
    return codes(column) if is_discrete(column) else equal_width_bins(column, bins)
