"""The three ways to train a concept bottleneck model (Kazhdan et al., A.2.1)."""

from functools import partial
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from conceptnb.batches import Batch
from conceptnb.data import ConceptData
from conceptnb.models.cbm import CBM, Bottleneck, concept_loss, joint_loss
from conceptnb.models.classifier import label_loss
from conceptnb.models.evaluation import predict_concepts
from conceptnb.recipes import Recipe
from conceptnb.training import train

__all__ = ["fit_concepts", "fit_independent", "fit_joint", "fit_sequential"]

# The label predictor is a logistic regression on a few dozen numbers: about a second's work.
LABEL_RECIPE = Recipe(steps=1000, batch_size=256, lr=0.1)


def fit_concepts(
    model: Bottleneck, data: ConceptData, recipe: Recipe, **options: Any
) -> pd.DataFrame:
    """Train the concept predictor on the annotated examples. ``options`` go to ``train``."""
    model.check(data, labels=False)
    return train(model, concept_loss, data.annotated(), recipe, **options)


def fit_independent(model: CBM, data: ConceptData, *, seed: int) -> None:
    """After ``fit_concepts``: the label predictor learns, afresh, from the *true* concepts.

    Every example with an annotation counts. A gap in it is filled with that concept's average.
    """
    _check(model, data)
    data = data.annotated()
    if not (seen := data.known.any(axis=0)).all():
        raise ValueError(
            f"{data.concept_names[seen.argmin()]} is never annotated, so there is no true value "
            "to learn from. Use fit_sequential, or leave it out with keep_concepts."
        )
    model.scale.measure(data)
    truth = model.encode(torch.tensor(data.concepts))  # (N, units)
    known = torch.tensor(data.known)[:, model.owner.cpu()]
    _fit_labels(model, truth.where(known, truth.sum(0) / known.sum(0)), data, seed)


def fit_sequential(model: CBM, data: ConceptData, *, seed: int) -> None:
    """After ``fit_concepts``: the label predictor learns, afresh, from the *predicted* concepts."""
    _check(model, data)
    _fit_labels(model, predict_concepts(model, data), data, seed)


def fit_joint(
    model: Bottleneck,
    data: ConceptData,
    recipe: Recipe,
    *,
    concept_weight: float = 1.0,
    **options: Any,
) -> pd.DataFrame:
    """Train both predictors at once on L_y + λ·L_c. ``options`` go to ``train``."""
    model.check(data, labels=True)
    if not concept_weight >= 0:
        raise ValueError(f"concept_weight must be 0 or more; got {concept_weight}.")
    return train(model, partial(joint_loss, concept_weight=concept_weight), data, recipe, **options)


def _fit_labels(model: CBM, activations: Tensor, data: ConceptData, seed: int) -> None:
    model.take_names(data)
    model.forget_labels()
    examples = Batch(activations, torch.tensor(data.concepts), torch.tensor(data.labels))
    layer = model.label_predictor
    device = layer.weight.device
    train(layer, label_loss, examples, LABEL_RECIPE, seed=seed, device=device, progress=False)


def _check(model: CBM, data: ConceptData) -> None:
    if not isinstance(model, CBM):
        raise ValueError(
            f"Only a CBM has a label predictor to fit apart; got a {type(model).__name__}."
        )
    model.check(data, labels=True)
