"""How long the chapters will take here: their stored times, scaled by this machine's pace."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

from conceptnb.errors import ConceptnbError
from conceptnb.tools.doctor.book import StoredRun, stored_runs
from conceptnb.tools.doctor.diagnosis import Diagnosis
from conceptnb.tools.publish.project import find_root

__all__ = ["check_time"]

# The range runs from the estimate divided by this to the estimate times it. It is an allowance,
# not a confidence interval: chapters mix training and plotting differently, and laptops throttle.
SPREAD = 1.5
SLOW = 3  # a machine that takes this many times as long as the stored runs gets advice


def check_time() -> Iterator[Diagnosis]:
    if not (runs := stored_runs()):
        yield Diagnosis("time", "skip", "Not predicted: no chapter has a stored run.")
        return
    groups = _groups(runs)
    if not any(run.pace for run in runs.values()):
        hardware = " and ".join(sorted({run.hardware for run in runs.values()}))
        times = {
            name: f"{_minutes(sum(runs[path].seconds for path in paths))} min"
            for name, paths in groups.items()
        }
        message = f"Not scaled to this machine. The stored runs took, on {hardware}:"
        yield Diagnosis("time", "skip", message, details=_table(times))
        return

    from conceptnb.tools.publish.pace import measure_pace

    pace = measure_pace("auto")
    here = {path: run.seconds * pace / (run.pace or pace) for path, run in runs.items()}
    details = _table({name: _range(sum(here[p] for p in paths)) for name, paths in groups.items()})
    if unscaled := [path.stem[:2] for path, run in runs.items() if not run.pace]:
        details += f"\nCounted at the stored machine's time: chapter {', '.join(unscaled)}."
    ratio = sum(here.values()) / sum(run.seconds for run in runs.values())
    message = f"To run every cell once, expect about {ratio:.1f} times the stored run times:"
    if ratio < SLOW:
        yield Diagnosis("time", "ok", message, details=details)
    else:
        fix = "Plug in, turn off battery saving and close other programs. Or run ahead of class."
        yield Diagnosis("time", "warn", message, fix, details)


def _groups(runs: dict[Path, StoredRun]) -> dict[str, list[Path]]:
    """The chapters of each line of the forecast."""
    routes = {}
    with contextlib.suppress(ImportError, OSError, ConceptnbError):  # the book's total will do
        from conceptnb.tools.publish.routes import read_routes

        routes = read_routes(find_root(bundled=True))
    slowest = max(runs, key=lambda path: runs[path].seconds)
    return {
        **{f"route {name}": paths for name, paths in routes.items() if set(paths) <= runs.keys()},
        f"longest chapter ({slowest.stem[:2]})": [slowest],
        f"all {len(runs)} chapters": list(runs),
    }


def _range(seconds: float) -> str:
    low, high = math.floor(seconds / SPREAD / 60), math.ceil(seconds * SPREAD / 60)
    return f"{low} to {high} min" if low else f"under {high} min"


def _minutes(seconds: float) -> int:
    return max(1, round(seconds / 60))


def _table(rows: dict[str, str]) -> str:
    return "\n".join(f"{name:<22}{value}" for name, value in rows.items())
