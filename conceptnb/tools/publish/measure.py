"""Measuring a chapter's run: its time, its memory and the machine."""

import contextlib
import os
import platform
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import torch


@contextlib.contextmanager
def measuring() -> Iterator[dict[str, float]]:
    """Yield a dict that ends up with the block's seconds and its child processes' peak memory."""
    usage: dict[str, float] = {"seconds": 0, "peak_bytes": 0}
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(0.2):
            with contextlib.suppress(psutil.Error):  # a child may end while we look
                children = psutil.Process().children(recursive=True)
                in_use = sum(child.memory_info().rss for child in children)
                usage["peak_bytes"] = max(usage["peak_bytes"], in_use)

    watcher = threading.Thread(target=watch, daemon=True)
    started = time.perf_counter()
    watcher.start()
    try:
        yield usage
    finally:
        finished.set()
        watcher.join()
        usage["seconds"] = round(time.perf_counter() - started, 1)


def describe_hardware(device: torch.device) -> str:
    """For example, "2 cores of AMD EPYC 9R14" or "NVIDIA H100"."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "an Apple GPU"
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores = min(usable or 1, int(limit)) if limit.isdigit() else usable or 1
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text(encoding="utf-8") if cpuinfo.exists() else ""
    model = re.search(r"model name\s*: (.+)", text)
    name = model[1] if model else platform.processor() or platform.machine()
    name = " ".join(re.sub(r"\((R|TM)\)|\d+-Core|Processor|CPU|@.*", "", name).split())
    return f"{cores} core{'s' * (cores > 1)} of {name}"
