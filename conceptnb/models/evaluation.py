"""Reading, scoring, correcting and explaining any concept model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from conceptnb.batches import Inputs, device_of, evaluating, infer
from conceptnb.data import ConceptData
from conceptnb.models.cbm import Bottleneck
from conceptnb.models.cbnm import LayerModel
from conceptnb.models.corrections import as_values, blank, position
from conceptnb.models.interface import ConceptModel
from conceptnb.models.vae import reconstruction_errors

__all__ = [
    "concept_accuracy",
    "concept_logits",
    "concept_table",
    "explain",
    "explain_concepts",
    "intervene",
    "intervention_curve",
    "predict_concepts",
    "predict_labels",
    "reconstruction_errors",
    "task_accuracy",
    "uncertainty",
]


def concept_logits(model: ConceptModel, images: Inputs) -> np.ndarray:
    """The concept logits (N, units)."""
    return infer(model, images, model.concepts).numpy()


def predict_concepts(model: ConceptModel, images: Inputs) -> Tensor:
    """The bottleneck's activations (N, units). ``model.decide`` turns them into values."""
    return model.activate(infer(model, images, model.concepts))


def predict_labels(model: ConceptModel, activations: Tensor | np.ndarray) -> np.ndarray:
    """The label (N,) for each row of activations, whether predicted or corrected."""
    return _class_logits(model, _rows(model, activations)).argmax(1).numpy()


def concept_table(model: ConceptModel, images: Inputs) -> pd.DataFrame:
    """The activations under their names, such as "shape=heart", as the audit takes them.

    A continuous concept is in its own units. Columns that belong to no concept are "extra 0", ….
    """
    activations = predict_concepts(model, images)
    table = pd.DataFrame(activations.numpy())
    table.columns = _unit_names(model) + [f"extra {n}" for n in range(table.shape[1] - model.units)]
    for at in np.flatnonzero(np.equal(model.sizes, 0)).tolist():
        table[model.names.concepts[at]] = model.decide(activations)[:, at].numpy()
    return table


def concept_accuracy(model: ConceptModel, data: ConceptData) -> dict[str, float]:
    """For each concept, the share of its annotated examples whose value is predicted exactly.

    A continuous concept gets R² instead.
    """
    model.check(data, labels=False)
    logits = infer(model, data, model.concepts)
    # A bottleneck can decide from its logits, which do not tie as two sigmoids at 1 do.
    values = model.decide(logits if isinstance(model, Bottleneck) else model.activate(logits))
    return data.accuracy(values.numpy())


def task_accuracy(model: ConceptModel, data: ConceptData) -> float:
    """The share of labels predicted correctly, with no intervention."""
    model.check(data, labels=True)
    return float(np.mean(predict_labels(model, predict_concepts(model, data)) == data.labels))


def uncertainty(model: ConceptModel, images: Inputs) -> np.ndarray:
    """(N, concepts): the probability that the model gives to the values that it did not choose.

    A continuous concept, or an ordered one with a single unit, has no such probability: it gets 0.
    """
    heads = infer(model, images, model.concepts)[:, : model.units].double().split(model.widths, 1)
    doubts = []
    for head, size in zip(heads, model.sizes, strict=True):
        if head.shape[1] == 1 and size == 2:  # one logit, for the second value against the first
            head = torch.cat([torch.zeros_like(head), head], 1)
        doubts.append(1 - head.softmax(1).amax(1))
    return torch.stack(doubts, 1).numpy()


def intervene(model: ConceptModel, activations: Tensor | np.ndarray, concepts: Any) -> Tensor:
    """Overwrite the activations of some concepts with those of their true values.

    ``concepts`` is a dict or data frame by name, such as ``{"shape": "heart"}``, with one value
    for all rows or one for each. Or it is an array or tensor (N, concepts), in which NaN, or -1
    for a concept that is not continuous, leaves one be.
    """
    activations = _rows(model, activations)
    values = as_values(model, concepts, len(activations))
    return model.correct(activations, values.to(activations.device))


def intervention_curve(
    model: ConceptModel, data: ConceptData, *, order: str | Sequence[str] = "random", seed: int = 0
) -> list[float]:
    """Task accuracy with 0, 1, 2, … concepts corrected. One without an annotation stays as it is.

    ``order`` is "random", which differs for each example; "uncertain", for each example's most
    uncertain concept first; or a list of names, which may leave some out.
    """
    model.check(data, labels=True)
    steps, shape = len(model.sizes), data.concepts.shape
    if not isinstance(order, str):
        chosen = [position(name, data.concept_names, "concept") for name in order]
        if len(set(chosen)) < (steps := len(chosen)):
            raise ValueError(f"order names a concept twice: {list(order)}.")
        turn = np.full(shape, steps)  # when each example's each concept is corrected
        turn[:, chosen] = np.arange(steps)
    elif order == "random":
        turn = np.random.default_rng(seed).random(shape).argsort(axis=1)
    elif order == "uncertain":
        turn = (-uncertainty(model, data)).argsort(axis=1, kind="stable").argsort(axis=1)
    else:
        raise ValueError(f"order must be 'random', 'uncertain' or a list of names; got {order!r}.")
    activations, curve = predict_concepts(model, data), []
    for count in range(steps + 1):
        told = np.where(turn < count, data.concepts, np.nan)
        labels = predict_labels(model, intervene(model, activations, told))
        curve.append(float(np.mean(labels == data.labels)))
    return curve


def explain(
    model: ConceptModel, activations: Tensor | np.ndarray, names: Sequence[str] | None = None
) -> pd.DataFrame:
    """What each concept adds to each class's logit, for one example's activations (units,).

    Rows are named like "shape = heart", and columns after the classes. With ``names`` the rows
    take those, and the columns are numbered. Each column adds up to its class's logit.
    """
    if np.ndim(activations) != 1 or (names is not None and len(names) != len(model.sizes)):
        raise ValueError(
            f"Expected one example's {model.units} activations and {len(model.sizes)} names; "
            f"got shape {np.shape(activations)} and {len(names or model.sizes)} names."
        )
    example = _rows(model, activations[None]).cpu()
    if names is not None:
        return _contributions(model, example, model.owner.cpu(), names)
    values = zip(*model.names[:2], model.decide(example)[0].tolist(), strict=True)
    rows = [f"{name} = {named[int(v)] if named else f'{v:.3g}'}" for name, named, v in values]
    table = _contributions(model, example, model.owner.cpu(), rows)
    return table.set_axis(list(model.names.classes), axis=1)


def explain_concepts(
    model: LayerModel, image: np.ndarray, names: Sequence[str] | None = None
) -> pd.DataFrame:
    """``explain`` for a CBNM or GlanceNet and one image, unit by unit and for the winning class.

    The ``contribution`` column is ``weight`` × ``activation``, and adds up to the class's logit.
    """
    if len(names := _unit_names(model) if names is None else names) != model.units:
        raise ValueError(f"Expected {model.units} names, one for each unit; got {len(names)}.")
    example = predict_concepts(model, image[None])
    table = _contributions(model, example, torch.arange(model.units), names)
    best, layer = table.sum().argmax(), model.head.classifier
    weight = [*layer.weight[best].tolist(), layer.bias[best].item()]
    columns = {"activation": [*(2 * example[0] - 1).tolist(), 1], "weight": weight}
    return pd.DataFrame(columns | {"contribution": table[best].to_numpy()}, index=table.index)


def _contributions(
    model: ConceptModel, example: Tensor, groups: Tensor, names: Sequence[str]
) -> pd.DataFrame:
    """How far the logits fall when one group of units is made neutral. For a linear classifier
    that is weight × activation. What the groups and the bias leave over is the row "other"."""
    neutral = torch.zeros_like(example)
    neutral[:, : model.units] = model.encode(blank(model, 1))
    dropped = torch.zeros(len(names), example.shape[1], dtype=torch.bool)
    dropped[groups, torch.arange(model.units)] = True
    cases = torch.cat([example, neutral, torch.where(dropped, neutral, example)])
    whole, bias, without = _class_logits(model, cases).double().split([1, 1, len(names)])
    table = pd.DataFrame(torch.cat([whole - without, bias]).numpy(), index=[*names, "bias"])
    other = whole[0].numpy() - table.sum()
    if other.abs().max() > 1e-4 * table.abs().sum().max():
        table.loc["other"] = other
    return table


def _class_logits(model: ConceptModel, activations: Tensor) -> Tensor:
    with evaluating(model):
        return model.classify(activations.to(device_of(model))).cpu()


def _rows(model: ConceptModel, activations: Tensor | np.ndarray) -> Tensor:
    rows = activations if isinstance(activations, Tensor) else torch.tensor(np.array(activations))
    if rows.ndim != 2 or rows.shape[1] < model.units:
        raise ValueError(
            f"Expected activations of shape (N, {model.units}), as predict_concepts gives; "
            f"got {tuple(rows.shape)}."
        )
    return rows.float()


def _unit_names(model: ConceptModel) -> list[str]:
    return [
        f"{name}={values[unit]}" if width > 1 else name
        for name, values, width in zip(*model.names[:2], model.widths, strict=True)
        for unit in range(width)
    ]
