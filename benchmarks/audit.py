"""Time `conceptnb audit` on planted tables, against its budgets.

    python benchmarks/audit.py [CASE…]

Each case writes a CSV file and audits it in a fresh process with one thread. The time is that
process's CPU time, start-up and reading included, so other work on the machine hardly changes it.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

# rows, concepts, classes, seconds allowed (None: ten times the case with a tenth of the rows)
CASES = {
    "small": (10_000, 20, 10, 30),
    "small-x10": (100_000, 20, 10, None),
    "cub": (6_000, 112, 200, 180),
    "cub-x10": (60_000, 112, 200, None),
    "text": (1_000_000, 2, 500, 600),  # the label and one concept are text, with that many classes
}
MEMORY = 2e9


def write(path, rows, concepts, classes):
    """Concepts follow the class with some flips, and so, a little, do the predictions' errors."""
    rng = np.random.default_rng(0)
    typical, label = rng.random((classes, concepts)) < 0.3, rng.integers(classes, size=rows)
    true = typical[label] ^ (rng.random((rows, concepts)) < 0.2)
    logits = 5 * (true - 0.5) + typical[label] + rng.normal(size=true.shape)
    columns = {f"pred_c{at}": column for at, column in enumerate(expit(logits).T.round(6))}
    columns |= {f"true_c{at}": column for at, column in enumerate(true.T.astype(int))}
    pd.DataFrame(columns | {"y": label}).to_csv(path, index=False)


def write_text(path, rows, _, classes):
    rng, names = np.random.default_rng(0), np.array([f"kind {at}" for at in range(classes)])
    kind, other, label = names[rng.integers(classes, size=(3, rows))]
    red, (is_right, follows) = rng.integers(2, size=rows), rng.random((2, rows)) < 0.8
    columns = {"pred_kind": np.where(is_right, kind, other), "pred_red": red + rng.random(rows)}
    columns |= {"true_kind": kind, "true_red": red, "y": np.where(follows, kind, label)}
    pd.DataFrame(columns).round(4).to_csv(path, index=False)


def measure(path):
    """The audit's JSON, CPU seconds and peak bytes."""
    options = ["--concepts", "pred_*", "--factors", "true_*", "--label", "y", "--json"]
    command = [sys.executable, "-m", "conceptnb", "audit", path, *options]
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    with subprocess.Popen(
        [*command, "--report", path.with_suffix(".html")],
        stdout=subprocess.PIPE,
        env=os.environ | one_thread,
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return json.loads(output), usage.ru_utime + usage.ru_stime, peak


def main(names):
    taken, failed = {}, False
    for name in names or CASES:
        *shape, budget = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "outputs.csv"
            (write_text if name == "text" else write)(path, *shape)
            report, taken[name], peak = measure(path)
        base = name.removesuffix("-x10")
        budget = budget or 10 * taken.get(base, CASES[base][3])
        memory = 2 * MEMORY if name == "text" else MEMORY
        failed |= taken[name] > budget or peak > memory
        print(
            f"{name}: {shape[0]:,} rows × {shape[1]} concepts, {shape[2]} classes: "
            f"{taken[name]:.1f} s of {budget:.0f} s, {peak / 1e9:.2f} GB of {memory / 1e9:.0f} GB, "
            f"{len(report['scores'])} scores. {report['verdict']}.",
            flush=True,
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
