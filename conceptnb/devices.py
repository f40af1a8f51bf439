"""Where tensors live, and the random numbers drawn there."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from conceptnb.errors import ConceptnbError

__all__ = ["has_bfloat16", "pick_device", "place", "seeded"]


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """Return the named device, or for ``"auto"`` the first of CUDA, MPS and CPU that exists."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps:0"] * torch.backends.mps.is_available()
    if name == "auto":
        return torch.device(present[0] if present else "cpu")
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


def place(model: nn.Module, device: torch.device) -> nn.Module:
    """Move the model, and store its filters channels-last, as the batches are."""
    for module in model.to(device).modules():
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
            module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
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
