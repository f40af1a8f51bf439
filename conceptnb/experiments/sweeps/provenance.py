"""Which code and which machine produced a row. Host names and paths are never recorded."""

import platform
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path

import conceptnb

__all__ = ["commit", "hardware", "versions"]


def output_of(*command: str, cwd: Path | None = None) -> str:
    """What a command prints, or nothing if it is missing or fails."""
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, check=True, encoding="utf-8")
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.strip()


def commit(package: Path = Path(conceptnb.__file__).parent) -> str | None:
    """The commit, ending in ``-dirty`` if the package differs from it; None outside a checkout."""
    git = ("git", "--no-optional-locks")
    if not output_of(*git, "ls-files", "__init__.py", cwd=package):
        return None
    changed = output_of(*git, "status", "--porcelain", ".", cwd=package)
    return output_of(*git, "rev-parse", "--short=10", "HEAD", cwd=package) + "-dirty" * bool(
        changed
    )


@cache
def hardware(device: str) -> str:
    """The model of the GPU or processor behind ``device``."""
    if device.startswith("cuda"):
        import torch

        return torch.cuda.get_device_name(device)
    if platform.system() == "Darwin":
        return output_of("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()
    if (info := Path("/proc/cpuinfo")).exists():
        for line in info.read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


@cache
def versions() -> dict[str, str]:
    """The versions of the software that decides a result."""
    own = {"conceptnb": conceptnb.__version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in ("torch", "numpy", "scikit-learn")}
