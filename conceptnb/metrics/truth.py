"""A true concept or a label that may have gaps, and the features that a probe reads from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from conceptnb.metrics.columns import (
    as_columns,
    as_matrix,
    not_annotated,
    one_hot,
    same_length,
    standardised,
)

FEW = 20  # a true concept with at most this many whole values is read as classes


@dataclass(frozen=True)
class Truth:
    """A true concept, or the label."""

    name: str
    values: np.ndarray  # (rows,): numbers, or class numbers from 0; NaN where not annotated
    classes: tuple[str, ...] = ()  # their names; empty if the values are continuous
    ordered: bool = True  # false for text, and for a concept predicted one class per column

    @classmethod
    def of(cls, column: pd.Series, most: int = FEW) -> Self:
        name, levels = str(column.name), column.dropna().unique()
        is_text = column.dtype == "category"
        if not is_text and len(levels) > (most if (levels % 1 == 0).all() else 10):
            return cls(name, column.to_numpy())
        codes, levels = pd.factorize(column, sort=True)
        classes = tuple(level if is_text else f"{level + 0.0:.12g}" for level in levels)
        return cls(name, np.where(codes < 0, np.nan, codes), classes, ordered=not is_text)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def is_nominal(self) -> bool:
        return len(self.classes) > 2 and not self.ordered

    def matrix(self) -> np.ndarray:
        """(rows, classes) of 0 and 1, or (rows, 1) of values."""
        return one_hot(self.values, len(self.classes)) if self.classes else self.values[:, None]

    def plain(self) -> np.ndarray:
        """Features for trees and neighbours."""
        return self.scaled(self.matrix() if self.is_nominal else self.values[:, None])

    def basis(self, pieces: int) -> np.ndarray:
        """Columns whose weighted sums are any function of a class, or a bent line in a number."""
        if self.classes:
            return self.scaled(self.matrix()[:, 1:])
        steps = np.arange(pieces) / pieces
        knots = np.unique(np.nanquantile(self.values, steps)) if self.known.any() else np.zeros(1)
        return self.scaled(np.maximum(self.values[:, None] - knots, 0))

    def scaled(self, features: np.ndarray) -> np.ndarray:
        """Standardised where annotated. A gap gets the mean, which is 0."""
        result = np.zeros(features.shape)
        if self.known.any():
            result[self.known] = standardised(features[self.known])
        return result


def bases(true: Sequence[Truth]) -> list[np.ndarray]:
    """Each concept's basis, with as many bends as the rows can pay for."""
    pieces = np.clip(len(true[0].values) // (15 * len(true)), 1, 8 if len(true) < 100 else 3)
    return [truth.basis(int(pieces)) for truth in true]


def as_truths(values: Any, name: str, most: int = FEW) -> list[Truth]:
    """The columns of an array, tensor or data frame. NaN is a gap, and so is our own −1."""
    if isinstance(values, list) and values and isinstance(values[0], Truth):
        return values
    frame = pd.DataFrame(values.detach().cpu().double() if hasattr(values, "detach") else values)
    truths = []
    for key, column in frame.infer_objects().items():
        is_number = pd.api.types.is_numeric_dtype(column)
        column = column.astype(float if is_number else "category").rename(f"{name}[{key}]")
        if is_number and np.isinf(column).any():
            raise ValueError(f"Column {key} of {name} has an infinite value.")
        column = column.mask(not_annotated(column.to_numpy())) if is_number else column
        if column.nunique() < 2:
            raise ValueError(f"Column {key} of {name} needs 2 or more different values.")
        truths.append(Truth.of(column, most))
    return truths


def leak_inputs(
    predicted: Any, true: Any, own: Sequence[int] | np.ndarray | None, groups: Any
) -> tuple[np.ndarray, list[Truth], np.ndarray, np.ndarray | None]:
    """The arguments that task leakage and concept leakage share, checked against each other."""
    scores = as_matrix(as_columns(predicted, "predicted"), "predicted")
    truths = as_truths(true, "true")
    same_length(predicted=scores, true=truths[0].values)
    owners = np.arange(scores.shape[1]) if own is None else np.asarray(own)
    if owners.shape != scores.shape[1:] or not set(owners) <= set(range(-1, len(truths))):
        raise ValueError(
            f"own must give each of the {scores.shape[1]} predicted columns its true concept, "
            f"from 0 to {len(truths) - 1}, or −1 if it has none."
        )
    if groups is not None:
        groups = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        same_length(predicted=scores, groups=groups)
    return scores, truths, owners, groups
