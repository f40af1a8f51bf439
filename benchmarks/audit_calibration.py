"""How often does the audit accuse a clean model or clear a leaky one, and do its intervals cover?

    python benchmarks/audit_calibration.py [--wbcatt FOLDER] [--seeds 40] [--first 0] [KIND…]

Each kind of table is drawn afresh for every seed, and audited with three pretend models. The clean
one scores each concept as its true value plus noise. The other two also move the first concept's
logit by one standard deviation of that noise, up or down according to another true concept, or to
the label. The tables print as Markdown. FOLDER holds WBCAtt's pbc_attr_v1_*.csv.
"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from conceptnb.audit import SCORES, audit, compare

ROWS, LARGE = 800, 40_000  # a LARGE table's score stands in for the true value
MODELS = "clean", "leaks a concept", "leaks the label"
TESTS = ["concept_accuracy", "task_accuracy", "task_leakage", "concept_leakage"]


def per_image(rng, rows, concepts=6):
    """Correlated yes-or-no concepts, and a label that they leave partly open."""
    true = (rng.normal(size=(rows, concepts)) + rng.normal(size=(rows, 1)) > 0) * 1
    label = true[:, 1:4].sum(axis=1) + rng.normal(size=rows) > 1.5
    return pd.DataFrame(true).add_prefix("c"), label * 1


def class_level(rng, rows):
    """Every image has the 12 concepts of its class, of which there are 10."""
    label = rng.integers(10, size=rows)
    true = np.random.default_rng(0).integers(2, size=(10, 12))[label]
    return pd.DataFrame(true).add_prefix("c"), label


def colours(rng, rows):
    """Four correlated concepts of three colours each."""
    true = np.digitize(rng.normal(size=(rows, 4)) + rng.normal(size=(rows, 1)), [-0.6, 0.6])
    label = true[:, 1:3].sum(axis=1) + 1.5 * rng.normal(size=rows) > 2
    return pd.DataFrame(np.array(["black", "blue", "red"])[true]).add_prefix("c"), label * 1


def cells(rng, rows, annotations):
    """Real annotations. The model is pretend, and leaks `cell_shape` into `cell_size`."""
    drawn = annotations.sample(rows, replace=rows > len(annotations), random_state=rng)
    drawn = drawn.reset_index(drop=True)
    return drawn.drop(columns=["img_name", "label", "path"]), pd.factorize(drawn.label, True)[0]


KINDS = {
    "per-image": {"draw": per_image},
    "class-level": {"draw": class_level},
    "one-hot": {"draw": colours, "one_hot": True},
    "grouped": {"draw": per_image, "views": 5},
    "sparse": {"draw": partial(per_image, concepts=24), "gaps": 0.15},
    "rounded": {"draw": colours, "decimals": 2},
}


def tables(seed, rows, draw, one_hot=False, views=1, gaps=0.0, decimals=6):
    """One table for each of MODELS. They share their rows, but not their noise."""
    rng, unit = np.random.default_rng(seed), np.arange(rows) // views
    true, label = draw(rng, rows // views)
    true, label = true.iloc[unit].reset_index(drop=True), label[unit]
    codes = {name: pd.factorize(column, sort=True) for name, column in true.items()}
    other = codes[true.columns[1]][0]
    shown = pd.get_dummies(true, prefix_sep="::", dtype=int) if one_hot else true
    shown = shown.mask(rng.random(shown.shape) < gaps).add_prefix("true_")
    for leak in (np.zeros(rows), np.where(other == 0, -1, 1), np.where(label % 2, 1, -1)):
        columns = {}
        for at, (name, (code, levels)) in enumerate(codes.items()):
            shared, own = rng.normal(size=(2, rows, len(levels)))  # views share half of their noise
            noise = (shared[unit] + own) / np.sqrt(2)
            noise[:, -1] += leak * (at == 0)
            if list(levels) == [0, 1]:
                columns[f"pred_{name}"] = expit(1.5 * (3 * (code - 0.5) + noise[:, 1]))
            else:
                logits = 1.5 * (3 * np.eye(len(levels))[code] + noise)
                chances = expit(logits - 2.25) if one_hot else softmax(logits, axis=1)
                columns |= {f"pred_{name}::{k}": p for k, p in zip(levels, chances.T, strict=True)}
        is_right = rng.random(rows) < expit(1.5 + rng.normal(size=rows)[unit])
        answer = np.where(is_right, label, (label + 1) % (label.max() + 1))
        table = pd.DataFrame(columns).round(decimals).join(shown)
        yield table.assign(y=label, answer=answer, unit=unit)


def run(table, seed, scores):
    options = {"table": table, "scores": scores, "seed": seed, "progress": False}
    group = "unit" if table.unit.duplicated().any() else None
    return audit("pred_*", "true_*", "y", group=group, prediction="answer", **options)


def outcome(report):
    leaky = next(iter(report.pairing))
    if any(one.kind == "leak" and f"`{leaky}`" in one.text for one in report.findings):
        return "named"
    return "flagged" if report.flagged else "not tested" if report.not_tested else "cleared"


def covers(score, value):
    return score.low <= value <= score.high


def measure(kind, seeds):
    """Counts of each model's outcomes, and of the intervals that cover their true value."""
    cheap = ["concept_accuracy", "task_accuracy", "concept_leakage"]
    clean, mixed, _ = (run(t, 0, cheap).scores for t in tables(10**6, LARGE, **kind))
    gap = mixed["concept_accuracy"].value - clean["concept_accuracy"].value
    outcomes, covered = defaultdict(Counter), Counter()
    for seed in seeds:
        drawn = zip(MODELS, tables(seed, ROWS, **kind), strict=True)
        reports = {model: run(table, seed, TESTS) for model, table in drawn}
        for model, report in reports.items():
            outcomes[model][outcome(report)] += 1
        first, second = (reports[model].scores for model in MODELS[:2])
        for name in cheap[:2]:
            covered[name] += covers(first[name], clean[name].value)
        row = compare(reports).table().set_index(["model", "score"]).loc[MODELS[1], cheap[0]]
        covered["paired difference"] += row.difference_low <= gap <= row.difference_high
        covered["task_leakage, clean"] += covers(first["task_leakage"], 0)
        covered["concept_leakage, leaky"] += covers(second[cheap[2]], mixed[cheap[2]].value)
    print(dict(outcomes), covered, file=sys.stderr, flush=True)
    return outcomes, covered


def other_intervals(seeds):
    """The remaining scores on clean per-image tables, and task leakage where theory gives it.

    Some estimators drift with the number of rows, so their mean at this size is a second target.
    """
    names = [name for name in SCORES if name not in TESTS]
    whole = run(next(tables(10**6, LARGE, per_image)), 0, names).scores
    found = defaultdict(list)
    for seed in seeds:
        for name, score in run(next(tables(seed, ROWS, per_image)), seed, names).scores.items():
            found[name, whole[name].value].append(score)
        true, hidden, noise = np.random.default_rng(seed).normal(size=(3, ROWS))
        options = {"scores": ["task_leakage"], "seed": seed, "progress": False}
        score = audit(true + hidden + noise, true, true + hidden, **options).scores["task_leakage"]
        found["task_leakage", 0.25].append(score)
    for (name, value), scores in found.items():
        mean = np.mean([score.value for score in scores])
        counts = [sum(covers(score, target) for score in scores) for target in (value, mean)]
        yield name, f"{value:.3f}", counts[0], f"{mean:.3f}", counts[1]


def show(heads, rows):
    for row in [heads, ["---"] * len(heads), *rows]:
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"{', '.join(KINDS)} or WBCAtt")
    parser.add_argument("--wbcatt", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    args, kinds = parser.parse_args(), dict(KINDS)
    if args.wbcatt:
        if not (files := sorted(args.wbcatt.glob("pbc_attr_v1_*.csv"))):
            parser.error(f"{args.wbcatt} has no pbc_attr_v1_*.csv")
        kinds["WBCAtt"] = {"draw": partial(cells, annotations=pd.concat(map(pd.read_csv, files)))}
    if unknown := set(args.kinds) - set(kinds):
        parser.error(f"no table of the kind {', '.join(unknown)}")
    seeds = range(args.first, args.first + args.seeds)
    found = {name: measure(kinds[name], seeds) for name in args.kinds or kinds}

    rows, failed = [], False
    for name, (outcomes, _) in found.items():
        clean, *leaky = (outcomes[model] for model in MODELS)
        accused = clean["named"] + clean["flagged"]
        counts = [
            f"{c['named']} / {c['flagged']} / {c['not tested']} / {c['cleared']}" for c in leaky
        ]
        rows.append([name, f"{accused} / {clean['not tested']} / {clean['cleared']}", *counts])
        failed |= accused > 0.1 * len(seeds)
        failed |= any(
            c["cleared"] or c["named"] + c["not tested"] < 0.9 * len(seeds) for c in leaky
        )
    print(f"Of {len(seeds)} seeds. Clean: flagged / not tested / cleared.")
    print("Leaky: named / flagged without the column's name / not tested / cleared.\n")
    show(["Table", *(model.capitalize() for model in MODELS)], rows)
    print("Intervals that cover the true value:\n")
    heads = list(next(iter(found.values()))[1])
    show(["Table", *heads], [[name, *covered.values()] for name, (_, covered) in found.items()])
    if not args.kinds:
        show(["Score", "True value", "Covered", "Mean", "Covered"], other_intervals(seeds))
    print(f"{time.process_time():.0f} s of CPU time.")
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
