"""MIG and SAP: how far ahead of the rest is the latent that best explains each factor?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from conceptnb.metrics.columns import (
    as_classes,
    as_matrix,
    equal_width_bins,
    latents_and_factors,
    standardised,
    varying,
)
from conceptnb.metrics.information import discrete_information, entropy
from conceptnb.metrics.score import Score

__all__ = ["Gap", "mig", "sap"]


@dataclass(frozen=True, eq=False, repr=False)
class Gap(Score):
    matrix: np.ndarray  # (latents, factors): mutual information in nats, or squared correlation
    per_factor: np.ndarray  # (factors,), NaN for a constant factor


def mig(z: ArrayLike, factors: ArrayLike, *, bins: int = 20) -> Gap:
    """The mutual information gap, from 0 to 1 (best).

    For each factor, the gap between the two latents that say most about it, as a share of its
    entropy. ``z`` is (samples, latents) and ``factors`` is (samples, factors).
    """
    latents, columns = latents_and_factors(z, factors)
    varies = varying(columns)
    binned = [equal_width_bins(latent, bins) for latent in latents.T]
    classes = [as_classes(column, bins) for column in columns]
    information = np.array([[discrete_information(a, b) for b in classes] for a in binned])
    gaps = top_gap(information) / np.where(varies, [entropy(b) for b in classes], np.nan)
    estimator = f"mutual information in {bins} equal-width bins"
    return Gap(float(np.nanmean(gaps)), estimator, information, gaps)


def sap(z: ArrayLike, factors: ArrayLike) -> Gap:
    """Separated attribute predictability, from 0 to 1 (best).

    For each factor, the gap between its two largest squared correlations with a latent. Factors
    are read as numbers, so the order of a categorical factor's classes matters.
    """
    latents, columns = latents_and_factors(z, factors)
    varies = varying(columns)
    correlation = standardised(latents).T @ standardised(as_matrix(columns, "factors"))
    explained = (correlation / len(latents)) ** 2  # (latents, factors)
    gaps = np.where(varies, top_gap(explained), np.nan)
    return Gap(float(np.nanmean(gaps)), "squared Pearson correlation", explained, gaps)


def top_gap(matrix: np.ndarray) -> np.ndarray:
    """Each column's largest entry minus its second largest (0 if there is one row)."""
    ranked = np.sort(np.vstack([matrix, np.zeros(matrix.shape[1])]), axis=0)
    return ranked[-1] - ranked[-2]
