"""Checking that today's code still produces the stored results."""

import random
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from conceptnb.experiments.experiment import Experiment
from conceptnb.experiments.store import Row, row_key
from conceptnb.experiments.sweeps.plan import Trial
from conceptnb.experiments.sweeps.runner import execute
from conceptnb.experiments.sweeps.workers import Pool

__all__ = ["differences", "sample", "verify"]


def sample(trials: Sequence[Trial], size: int) -> list[Trial]:
    """Up to ``size`` stored trials of each table: a random choice, but the same one every time."""
    chosen = []
    for table in dict.fromkeys(trial.table for trial in trials):
        keys = table.stored()
        stored = [trial for trial in trials if trial.table is table and trial.key in keys]
        chosen += random.Random(0).sample(stored, min(size, len(stored)))
    return chosen


def verify(trials: Sequence[Trial], pool: Pool, report: Callable[[str], None] = print) -> int:
    """Run stored trials again, change no table, and return how many of them disagree."""
    stored = {id(t): next(r for r in t.table.rows() if row_key(r) == t.key) for t in trials}
    disagreeing = 0
    for done, (trial, outcome) in enumerate(execute(list(trials), pool), start=1):
        if outcome.error:
            faults = [f"FAILED: {outcome.error}"]
        else:
            row = stored[id(trial)]
            faults = differences(trial.table.experiment, row["results"], outcome.results)
            then, now = row["provenance"]["hardware"], outcome.provenance["hardware"]
            if faults and then != now:
                faults.append(f"note that it was stored on {then}, and this is {now}")
        disagreeing += bool(faults)
        report(f"[{done}/{len(trials)}] {trial}: {'; '.join(faults) or 'agrees'}")
    return disagreeing


def differences(experiment: Experiment, stored: Row, fresh: Row) -> list[str]:
    """Describe each result that differs by more than its tolerance."""
    faults = []
    for name in stored | fresh:
        patterns = experiment.tolerances.items()
        tolerance = next((t for p, t in patterns if fnmatchcase(name, p)), experiment.tolerance)
        if tolerance is None:
            continue
        if name not in stored or name not in fresh:
            faults.append(f"{name} is {'no longer returned' if name in stored else 'not stored'}")
        elif not agrees(stored[name], fresh[name], tolerance):
            faults.append(f"{name} was {stored[name]}, is {fresh[name]} (tolerance {tolerance})")
    return faults


def agrees(old: Any, new: Any, tolerance: float) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(agrees, old, new, [tolerance] * len(old)))
    if isinstance(old, int | float) and isinstance(new, int | float):
        return abs(old - new) <= tolerance * (1 + 1e-9)  # in floats, 0.55 - 0.5 exceeds 0.05
    return old == new
