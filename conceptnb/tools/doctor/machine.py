"""The machine's memory, and the device that ``device="auto"`` picks."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from conceptnb.tools.doctor.book import stored_runs
from conceptnb.tools.doctor.diagnosis import Diagnosis, cause, reinstall, size

__all__ = ["check_device", "check_memory"]

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil sees the host's memory instead


def check_memory() -> Iterator[Diagnosis]:
    import psutil

    memory = psutil.virtual_memory()
    total = memory.total
    with contextlib.suppress(OSError, ValueError):  # there is no such file, or it says "max"
        total = min(total, int(CONTAINER_LIMIT.read_text(encoding="utf-8")))
    free = min(memory.available, total)
    found = f"{size(free)} free of {size(total)}"
    peak = max((run.peak_bytes for run in stored_runs().values()), default=0)
    message = f"{found}; the largest chapter needs {size(peak)}."
    if not peak:
        yield Diagnosis("memory", "skip", f"{found}, but no stored run to compare that with.")
    elif total < peak:
        fix = "Give this machine or container more memory, or read the site, which needs none."
        yield Diagnosis("memory", "fail", message, fix)
    elif free < peak:
        fix = "Close other programs. In JupyterLab, choose Kernel > Shut Down All Kernels."
        yield Diagnosis("memory", "warn", message, fix)
    else:
        yield Diagnosis("memory", "ok", message)


def check_device() -> Iterator[Diagnosis]:
    import torch

    from conceptnb.devices import pick_device

    device = pick_device("auto")
    threads = torch.get_num_threads()
    try:
        # With nine pixels of 1, the derivative by each weight of a 2×2 filter is 4.
        weights = torch.ones(1, 1, 2, 2, device=device, requires_grad=True)
        torch.conv2d(torch.ones(1, 1, 3, 3, device=device), weights).sum().backward()
        if weights.grad is None or weights.grad.flatten().tolist() != [4, 4, 4, 4]:
            raise ArithmeticError("it gives a wrong answer")
    except Exception as error:
        fix = 'Set device = "cpu" in the parameters cell of each chapter. The book needs no GPU.'
        message = f'"auto" picks {device}, which cannot compute: {cause(error)}'
        yield Diagnosis(
            "device", "fail", message, reinstall("torch") if device.type == "cpu" else fix
        )
        return
    if device.type != "cpu":
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else "Apple GPU"
        yield Diagnosis(
            "device", "ok", f'"auto" picks {device} ({name}), and it computes correctly.'
        )
        return
    message = f'"auto" picks the CPU ({threads} thread{"s" * (threads > 1)})'
    if threads == 1 < (os.cpu_count() or 1) and os.environ.get("OMP_NUM_THREADS") == "1":
        fix = "Unset the environment variable OMP_NUM_THREADS, to train on every core."
        yield Diagnosis("device", "warn", f"{message}, though there are more cores.", fix)
    else:
        unused = "PyTorch cannot use NVIDIA GPUs here, but the book needs none."
        details = unused if shutil.which("nvidia-smi") else ""
        yield Diagnosis("device", "ok", f"{message}, and it computes correctly.", details=details)
