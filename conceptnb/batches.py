"""From data sets to tensors: batches for training, and a model's outputs on a whole data set."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from conceptnb.data import ConceptData
from conceptnb.data.user_input import as_inputs
from conceptnb.devices import layout

__all__ = ["Batch", "as_input", "infer"]

CACHE_BYTES = 2**29  # on a CPU, larger image sets are fetched batch by batch instead
BLOCK = 256  # images handled at a time outside training

Inputs = ConceptData | np.ndarray | Tensor  # a data set, uint8 images, or features (N, d)


class Batch(NamedTuple):
    """What a loss receives. Concepts that are not annotated are -1, or NaN if continuous."""

    x: Tensor  # (B, channels, height, width) from 0 to 1, or features (B, d)
    c: Tensor  # (B, concepts) integers, or floats if any concept is continuous or soft
    y: Tensor  # (B,) integers


class Unlabelled(Batch):
    """A batch of data without a task, on which a loss that needs labels fails clearly."""

    @property
    def y(self) -> Tensor:
        raise ValueError("This data has no task labels. Attach some with task or with_labels.")


def annotated(concepts: Tensor, continuous: Tensor) -> Tensor:
    """(B, concepts): True where a value is given. ``continuous`` marks the measurements."""
    return (concepts >= 0) | (continuous.to(concepts.device) & ~concepts.isnan())


def as_input(images: np.ndarray | Tensor, device: torch.device | str = "cpu") -> Tensor:
    """uint8 images (N, C, H, W) -> floats from 0 to 1, in the layout that convolutions prefer.

    Features (N, d) keep their values.
    """
    x = images if isinstance(images, Tensor) else torch.tensor(np.ascontiguousarray(images))
    if x.ndim == 2:
        return x.float().to(device)
    if x.dtype != torch.uint8 or x.ndim != 4:
        raise ValueError(
            "Expected uint8 images of shape (N, channels, height, width), or features (N, d); "
            f"got {x.dtype} of shape {tuple(x.shape)}."
        )
    return x.to(device).to(torch.float32, memory_format=layout(device)).mul_(1 / 255)


class Feed:
    """A data set on a device. Images stay there as uint8, a quarter the size of floats."""

    def __init__(self, data: ConceptData | Batch, device: torch.device, reads: int) -> None:
        """``reads`` is how many images will be asked for: a cache that is read once is a waste."""
        self.data, self.device = data, device
        self.x: Tensor | None = None
        self.batch = Unlabelled if isinstance(data, ConceptData) and data.labels is None else Batch
        if isinstance(data, Batch):  # tensors already, such as concepts for a label predictor
            self.x, self.c, self.y = (tensor.to(device) for tensor in data)
            return
        labels = np.full(len(data), -1) if data.labels is None else data.labels
        kind = torch.float32 if data.concepts.dtype.kind == "f" else torch.long
        self.c = torch.tensor(data.concepts, dtype=kind, device=device)
        self.y = torch.tensor(labels, dtype=torch.long, device=device)
        room = torch.cuda.mem_get_info(device)[0] // 2 if device.type == "cuda" else CACHE_BYTES
        if len(data.image_shape) == 1:
            if len(data) <= reads and len(data) * data.image_shape[0] * 4 <= room:
                self.x = as_input(data.images(), device)
            return
        channels, height, width = data.image_shape
        if len(data) <= reads and len(data) * channels * height * width <= room:
            self.x = torch.empty(
                len(data), height, width, channels, dtype=torch.uint8, device=device
            )
            for start in range(0, len(data), BLOCK):
                block = slice(start, start + BLOCK)
                self.x[block] = torch.tensor(data.images(block)).permute(0, 2, 3, 1)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Tensor) -> Batch:
        if isinstance(self.data, Batch) or (self.x is not None and self.x.ndim == 2):
            x = self.x[rows]  # type: ignore[index]
        elif self.x is None:
            x = as_input(self.data.images(rows.cpu().numpy()), self.device)
        else:
            x = as_input(self.x.index_select(0, rows).permute(0, 3, 1, 2), self.device)
        return self.batch(x, self.c[rows], self.y[rows])


def shuffled(examples: Tensor, batch_size: int) -> Iterator[Tensor]:
    """Endless batches of rows: each pass visits ``examples`` in a new order.

    ``examples`` is (N, 1) rows or (N, 2) pairs of rows. A batch of pairs lists every first image
    and then every second one. All batches are full: the remainder of a pass is left out.
    """
    size = min(batch_size, len(examples))
    while True:
        order = examples[torch.randperm(len(examples), device=examples.device)]
        for start in range(0, len(examples) - size + 1, size):
            yield order[start : start + size].T.flatten()


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Inside the block: no gradients, no dropout, and batch norm uses its running statistics."""
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, mode in modes.items():
            module.training = mode


def keep_frozen(model: nn.Module) -> None:
    """Put each part whose weights are all frozen in evaluation mode. Freezing alone would leave
    its batch norm collecting statistics, and its dropout on."""
    learning = [weight.requires_grad for weight in model.parameters()]
    if learning and not any(learning):
        for module in model.modules():
            module.training = False
    elif not all(learning):
        for child in model.children():
            keep_frozen(child)


def device_of(model: nn.Module) -> torch.device:
    """Where the model's weights are."""
    return next((weight.device for weight in model.parameters()), torch.device("cpu"))


def inputs(model: nn.Module, images: Inputs, size: int = BLOCK) -> Iterator[Tensor]:
    """The images or features of a data set or an array, in blocks on the model's device."""
    if len(images) == 0:
        raise ValueError("Expected at least one image; got none.")
    fetch: Callable[[slice], Any]
    if isinstance(images, ConceptData):
        fetch = images.images
    else:  # as_inputs refuses text and NaN among features
        fetch = (as_inputs(images) if np.ndim(images) == 2 else images).__getitem__
    for start in range(0, len(images), size):
        yield as_input(fetch(slice(start, start + size)), device_of(model))


def infer(
    model: nn.Module, images: Inputs, method: Callable[[Tensor], Tensor] | None = None
) -> Tensor:
    """The output of the model, or of one ``method`` of it, for every example, on the CPU."""
    with evaluating(model):
        return torch.cat([(method or model)(x).cpu() for x in inputs(model, images)])
