"""Reading a trained CBNM or GlanceNet: its concepts, its reconstructions and its reasons."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from conceptnb.batches import evaluating, inputs
from conceptnb.data import ConceptData
from conceptnb.models.vae import VAE

__all__ = ["concept_logits", "explain_concepts", "reconstruction_errors"]


def concept_logits(model: Any, images: ConceptData | np.ndarray) -> np.ndarray:
    """The concept logits (N, k) of a ``CBNM`` or a ``GlanceNet``."""
    with evaluating(model):
        return torch.cat([model.concepts(x) for x in inputs(model, images)]).cpu().numpy()


def reconstruction_errors(
    model: VAE, images: ConceptData | np.ndarray, *, squared: bool = False
) -> np.ndarray:
    """(N,): each image's cross-entropy with what the decoder draws from its posterior mean.

    ``squared=True`` gives the squared error instead, which is what GlanceNets' App. C names.
    """
    errors = []
    with evaluating(model):
        for x in inputs(model, images):
            logits = model.decoder(model.encode(x)[0])
            if squared:
                pixels = (logits.sigmoid() - x) ** 2
            else:
                pixels = F.binary_cross_entropy_with_logits(logits, x, reduction="none")
            errors.append(pixels.sum((1, 2, 3)))
    return torch.cat(errors).cpu().numpy()


def explain_concepts(model: Any, image: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    """Why one image (C, H, W) gets its class: a row for each concept unit, and one for the bias.

    The ``contribution`` column is ``weight`` × ``activation``, and adds up to the class's logit.
    """
    if len(names) != model.head.units:
        raise ValueError(f"Expected {model.head.units} names, one for each unit; got {len(names)}.")
    activation = np.append(np.tanh(concept_logits(model, image[None])[0] / 2), 1)
    weights = np.column_stack([each.detach().cpu() for each in model.head.classifier.parameters()])
    weight = weights[(weights @ activation).argmax()]
    columns = {"activation": activation, "weight": weight, "contribution": weight * activation}
    return pd.DataFrame(columns, index=[*names, "bias"])
