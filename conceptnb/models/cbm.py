"""The concept bottleneck model (Koh et al. 2020) and its losses: image -> concepts -> label."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from conceptnb.batches import Batch, annotated
from conceptnb.devices import seeded
from conceptnb.models.interface import ConceptModel
from conceptnb.models.networks import Network, encoder
from conceptnb.models.scaling import ConceptScale

__all__ = ["CBM", "Bottleneck", "concept_error", "concept_loss", "joint_loss"]


class Bottleneck(ConceptModel):
    """A concept model with one unit for each value of each concept, still without its networks.

    With ``heads="softmax"`` a concept's units compete (the multi-task CBM of Kazhdan et al.,
    A.2.1); with ``"sigmoid"`` each is a binary concept of its own. With ``hard=True`` the
    classifier sees decisions, not probabilities. A continuous concept, of size 0, is one linear
    unit in standard deviations from its mean. A new method adds ``concepts`` and ``classify``.
    """

    value: Tensor
    linear: Tensor

    def __init__(
        self,
        concept_sizes: Sequence[int],
        n_classes: int,
        *,
        heads: str = "softmax",
        hard: bool = False,
    ) -> None:
        super().__init__(concept_sizes, [size or 1 for size in concept_sizes], n_classes)
        if heads not in ("softmax", "sigmoid"):
            raise ValueError(f"heads must be 'softmax' or 'sigmoid'; got {heads!r}.")
        self.heads, self.hard, self.scale = heads, hard, ConceptScale(self.sizes)
        value = torch.cat([torch.arange(width) for width in self.widths])  # what a unit stands for
        self.register_buffer("value", value, persistent=False)
        self.register_buffer("linear", self.continuous[self.owner], persistent=False)

    def activate(self, logits: Tensor) -> Tensor:
        """Concept logits (B, units) -> the activations (B, units) that the label predictor sees."""
        logits, extra = logits.tensor_split([self.units], 1)
        if self.heads == "softmax":
            soft = torch.cat([head.softmax(1) for head in logits.split(self.widths, 1)], 1)
        else:
            soft = logits.sigmoid()
        if self.hard:
            hard = self.encode(self.decide(logits)) if self.heads == "softmax" else (logits > 0) * 1
            soft = hard.detach() + (soft - soft.detach())  # its value, with the gradient of `soft`
        return torch.cat([torch.where(self.linear.to(logits.device), logits, soft), extra], 1)

    def decide(self, logits: Tensor) -> Tensor:
        """Logits or activations (B, units) -> each concept's likeliest value (B, concepts)."""
        heads = torch.as_tensor(logits)[:, : self.units].split(self.widths, 1)
        values = torch.stack([head.argmax(1) for head in heads], 1)
        if all(self.sizes):
            return values
        measurements = self.scale.undo(torch.stack([head[:, 0] for head in heads], 1))
        return torch.where(self.continuous.to(values.device), measurements, values)

    def encode(self, concepts: Tensor) -> Tensor:
        """Concept values (B, concepts) -> activations (B, units). A missing value gives zeros."""
        given = self.scale(concepts.float())[:, self.owner.to(concepts.device)]  # (B, units)
        # 1 at the unit of that value and 0 elsewhere; a soft concept p gives 1 − p and p.
        shares = (1 - (given - self.value.to(given.device)).abs()).clamp(min=0)
        return torch.where(self.linear.to(given.device), given, shares).nan_to_num()

    one_hot = encode


class CBM(Bottleneck):
    """A concept predictor g followed by a linear label predictor f.

    ``Bottleneck`` explains ``heads`` and ``hard``. ``n_classes=0`` leaves f out, for data without
    a task. ``network`` is a name, or a function that builds your own encoder.
    """

    def __init__(
        self,
        image_shape: Sequence[int],
        concept_sizes: Sequence[int],
        n_classes: int = 0,
        *,
        heads: str = "softmax",
        hard: bool = False,
        network: Network = "compact",
        seed: int,
    ) -> None:
        super().__init__(concept_sizes, n_classes, heads=heads, hard=hard)
        with seeded(seed):
            self.concept_predictor = encoder(network, image_shape, self.units)
            self._label_predictor = nn.Linear(self.units, n_classes) if n_classes else None
        self._untrained = deepcopy(self.label_predictor.state_dict()) if n_classes else {}

    @property
    def label_predictor(self) -> nn.Linear:
        """f, the linear layer from the bottleneck's activations to the class logits."""
        if self._label_predictor is None:
            raise ValueError("This CBM predicts concepts only. Build it with n_classes for a task.")
        return self._label_predictor

    def concepts(self, x: Tensor) -> Tensor:
        """g: images or features -> concept logits (B, units)."""
        return self.concept_predictor(x)

    def classify(self, activations: Tensor) -> Tensor:
        """f: activations (B, units) -> class logits."""
        return self.label_predictor(activations)

    def forget_labels(self) -> None:
        """Give f the weights with which it was built."""
        self.label_predictor.load_state_dict(self._untrained)


def concept_error(model: Bottleneck, logits: Tensor, concepts: Tensor) -> Tensor:
    """L_c: each concept's cross-entropy, averaged over its annotated examples, then summed.

    A continuous concept has a squared error instead.
    """
    known = annotated(concepts, model.continuous)  # (B, concepts)
    heads = logits[:, : model.units].split(model.widths, 1)
    targets = model.encode(concepts).split(model.widths, 1)
    errors = []
    for head, target, size in zip(heads, targets, model.sizes, strict=True):
        if size == 0:
            errors.append((head - target).square().sum(1))
        elif model.heads == "softmax":
            errors.append(-(target * head.log_softmax(1)).sum(1))
        else:
            errors.append(F.binary_cross_entropy_with_logits(head, target, reduction="none").sum(1))
    error = torch.stack(errors, 1) * known  # (B, concepts)
    return (error.sum(0) / known.sum(0).clamp(min=1)).sum()


def concept_loss(model: Bottleneck, batch: Batch) -> Tensor:
    """Trains the concept predictor alone, as the independent and sequential regimes do."""
    return concept_error(model, model.concepts(batch.x), batch.c)


def joint_loss(model: Bottleneck, batch: Batch, concept_weight: float = 1.0) -> Tensor:
    """L_y + λ·L_c, where λ is ``concept_weight``. Both terms shape the concept predictor."""
    logits = model.concepts(batch.x)
    label_error = F.cross_entropy(model.classify(model.activate(logits)), batch.y)
    return label_error + concept_weight * concept_error(model, logits, batch.c)
