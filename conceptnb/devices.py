"""Where tensors live, and the random numbers drawn there."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from conceptnb.errors import ConceptnbError

__all__ = ["has_bfloat16", "layout", "pick_device", "place", "seeded"]


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """Return the named device, or for ``"auto"`` CUDA if there is one, and else the CPU.

    Apple's GPU has to be asked for, as ``"mps"``: torch can compute wrong gradients there.
    """
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name == "auto":
        return torch.device(present[0] if present else "cpu")
    present += ["mps:0"] * torch.backends.mps.is_available()
    choices = ", ".join(["auto", "cpu", *present])
    try:
        device = torch.device(name)
    except RuntimeError:
        raise ConceptnbError(f"Unknown device {name!r}. Choose from: {choices}.") from None
    if device.type not in ("cpu", "meta") and f"{device.type}:{device.index or 0}" not in present:
        raise ConceptnbError(f"This machine has no device '{name}'. Choose from: {choices}.")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16 itself. Emulating it is slower than float32."""
    if device.type == "cpu":
        return any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
    return device.type != "cuda" or torch.cuda.is_bf16_supported(including_emulation=False)


def layout(device: torch.device | str) -> torch.memory_format:
    """How images lie in memory. Channels-last is faster, but batch norm on Apple's GPU crashes
    on it or returns wrong gradients (torch 2.13, pytorch/pytorch#175189)."""
    return torch.contiguous_format if torch.device(device).type == "mps" else torch.channels_last


def place(model: nn.Module, device: torch.device) -> nn.Module:
    """Move the model, and store its filters in the layout that its batches have."""
    own = [part for part in model.modules() if getattr(part, "plain_layout", False)]
    plain = {module for part in own for module in part.modules()}  # a user's encoder
    for module in model.to(device).modules():
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
            wanted = torch.contiguous_format if module in plain else layout(device)
            module.to(memory_format=wanted)  # type: ignore[call-overload]
    return model


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Make torch's random numbers depend on ``seed`` inside the block, and only there."""
    if device is None or device.type not in ("cuda", "mps"):
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    else:
        with torch.random.fork_rng(devices=[device.index or 0], device_type=device.type):
            torch.manual_seed(seed)
            yield
