"""What all models share, and the five methods that make one a concept model.

    x ─concepts→ logits ─activate→ activations ─classify→ class logits
                                    │       ↑
                                 decide   encode
                                    ↓       │
                                  concept values

``evaluation`` and ``storage`` use nothing else, so they take a new method as it is.
"""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from conceptnb.batches import Inputs, annotated, infer, keep_frozen
from conceptnb.data import ConceptData
from conceptnb.models.openset import Decision, OpenSetGate
from conceptnb.models.scaling import Scale

__all__ = ["ConceptModel", "Model", "Names"]


class Names(NamedTuple):
    """What the training data calls its concepts, each concept's values, and its classes."""

    concepts: Sequence[str] = ()
    values: Sequence[Sequence[str]] = ()
    classes: Sequence[str] = ()

    def check(self, data: ConceptData, *, labels: bool) -> None:
        """Raise if ``data`` gives one of these names another number."""
        for ours, theirs in [
            (self.concepts, data.concept_names),
            *zip(self.values, data.value_names, strict=False),
            *[(self.classes, data.label_names)] * labels,
        ]:
            shared = [name for name in ours if name in theirs and not name.isdigit()]
            if any(ours.index(name) != theirs.index(name) for name in shared):
                raise ValueError(
                    f"The model learned the order {list(ours)}, but {data.name} has "
                    f"{list(theirs)}. Wrap it with from_arrays(..., like=training)."
                )


class Model(nn.Module):
    """A module that remembers its arguments in ``settings``, so that it can be built again."""

    settings: dict[str, Any]
    names = Names()
    gate: OpenSetGate | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        model = super().__new__(cls)
        call = inspect.signature(cls.__init__).bind_partial(model, *args, **kwargs)
        call.apply_defaults()
        given = dict(list(call.arguments.items())[1 : len(call.args)]) | call.kwargs
        several = tuple | list | range | set | np.ndarray
        model.settings = {k: list(v) if isinstance(v, several) else v for k, v in given.items()}
        return model

    def prepare(self, data: ConceptData) -> None:
        """Learn the data's names and units. ``train`` calls this; a loop of your own should too."""
        for module in self.modules():
            if isinstance(module, Scale):
                module.measure(data)
        self.take_names(data)
        self.gate = None  # its thresholds were set for the weights as they were

    def take_names(self, data: ConceptData) -> None:
        """Call the concepts, their values and the classes what ``data`` calls them."""
        self.names = Names(data.concept_names, data.value_names, data.label_names)

    def train(self, mode: bool = True) -> Self:
        """As for any module, but frozen parts stay in evaluation mode."""
        keep_frozen(super().train(mode))
        return self


class ConceptModel(Model):
    """A model whose label comes from concepts. Concept i has ``widths[i]`` units.

    Logits and activations are (B, units), concept by concept. Further columns may follow, such as
    a side channel or embeddings: they belong to no concept, and no correction touches them.
    ``activate``, ``decide`` and ``encode`` have no weights, and take tensors on any device.
    """

    owner: Tensor
    continuous: Tensor

    def __init__(self, concept_sizes: Sequence[int], widths: Sequence[int], n_classes: int) -> None:
        super().__init__()
        if len(concept_sizes) == 0 or min(concept_sizes) < 0:
            raise ValueError(
                f"Expected each concept's number of values, 0 if continuous; got {concept_sizes}."
            )
        self.sizes, self.widths = [*map(int, concept_sizes)], [*map(int, widths)]
        self.units, self.n_classes = sum(self.widths), int(n_classes)
        owner = np.repeat(np.arange(len(widths)), widths)  # each unit's concept
        self.register_buffer("owner", torch.tensor(owner), persistent=False)
        self.register_buffer("continuous", torch.tensor(self.sizes) == 0, persistent=False)
        self.names = Names(
            tuple(f"concept {at}" for at in range(len(widths))),
            tuple(tuple(map(str, range(size))) for size in self.sizes),
            tuple(map(str, range(n_classes))),
        )

    def concepts(self, x: Tensor) -> Tensor:
        """Images or features -> concept logits."""
        raise NotImplementedError

    def activate(self, logits: Tensor) -> Tensor:
        """Concept logits -> the activations that the classifier sees, and a correction replaces."""
        raise NotImplementedError

    def classify(self, activations: Tensor) -> Tensor:
        """Activations -> class logits."""
        raise NotImplementedError

    def decide(self, activations: Tensor, /) -> Tensor:
        """Activations -> each concept's value (B, concepts)."""
        raise NotImplementedError

    def encode(self, concepts: Tensor) -> Tensor:
        """Concept values (B, concepts) -> activations (B, units), neutral for a missing value."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """Images or features -> class logits, by way of the concepts."""
        return self.classify(self.activate(self.concepts(x)))

    def correct(self, activations: Tensor, concepts: Tensor) -> Tensor:
        """The activations, with those of each annotated concept replaced by its true value's."""
        read, extra = activations.tensor_split([self.units], 1)
        told = annotated(concepts, self.continuous)[:, self.owner.to(concepts.device)]
        return torch.cat([torch.where(told, self.encode(concepts), read), extra], 1)

    def take_names(self, data: ConceptData) -> None:
        if list(data.concept_sizes) == self.sizes:
            self.names = self.names._replace(concepts=data.concept_names, values=data.value_names)
        if data.n_classes == self.n_classes:
            self.names = self.names._replace(classes=data.label_names)

    def check(self, data: ConceptData, *, labels: bool) -> None:
        """Raise unless the model was built for this data's concepts and, if needed, its task."""
        if list(data.concept_sizes) != self.sizes:
            raise ValueError(
                f"The model has concepts of sizes {self.sizes}, but {data.name} has "
                f"{list(data.concept_sizes)}."
            )
        if labels and data.labels is None:
            raise ValueError(
                f"{data.name} has no task labels. Attach some with task or with_labels."
            )
        if labels and self.n_classes == 0:
            raise ValueError("This model predicts concepts only. Give it n_classes for a task.")
        if labels and data.n_classes != self.n_classes:
            raise ValueError(
                f"The model has {self.n_classes} classes, but the task has {data.n_classes}."
            )
        self.names.check(data, labels=labels)

    def evidence(self, images: Inputs) -> tuple[np.ndarray, np.ndarray | None]:
        """What a gate looks at: the concept logits and, given a decoder, reconstruction errors."""
        return infer(self, images, self.concepts)[:, : self.units].numpy(), None

    def fit_gate(self, training: ConceptData, share: float = 0.95) -> OpenSetGate:
        """A gate whose every check passes ``share`` of the training data. It is also kept in
        ``self.gate``, and so is saved with the model."""
        self.gate = OpenSetGate(share).fit(*self.evidence(training), labels=training.labels)
        return self.gate

    def predict(self, images: Inputs, gate: OpenSetGate | None = None) -> Decision:
        """Each example's label, or −1 and the check that failed if ``gate`` rejects it."""
        labels = infer(self, images).argmax(1).numpy()
        if gate is None:
            return Decision(labels, np.full(len(labels), ""))
        return gate.decide(labels, *self.evidence(images))
