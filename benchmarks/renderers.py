"""Speed, first use and fidelity of the three renderers.

With --write, the fidelity figures also go to notebooks/results/fidelity.json for chapter 1.
"""

import argparse
import importlib
import itertools
import json
import time
from pathlib import Path

import numpy as np

from conceptnb.data.rendered import dsprites, shapes3d
from conceptnb.files import replacing

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT.parent / "shared" / "reference"
STORED = ROOT / "notebooks" / "results" / "fidelity.json"
SPEED_TARGETS = {"dsprites": "≥ 10,000", "shapes3d": "≥ 5,000", "mpi3d_like": "none"}


def dsprites_fidelity(reference):
    """Against the nine tenths of the official samples that fit_dsprites.py does not use."""
    with np.load(reference / "dsprites_official.npz") as official:
        images, classes = official["imgs"], official["latents_classes"][:, 1:]
    held_out = np.flatnonzero(np.arange(len(images)) % 10)
    iou = []
    for rows in np.array_split(held_out, 50):
        ours, theirs = dsprites.render(classes[rows])[:, 0] > 0, images[rows] > 0
        iou.append((ours & theirs).sum(axis=(1, 2)) / (ours | theirs).sum(axis=(1, 2)))
    iou, shape = np.concatenate(iou), classes[held_out, 0]
    return {
        "fitted_images": len(images) - len(held_out),
        "held_out_images": len(held_out),
        "iou": {f.__name__: iou[shape == i].mean().round(4) for i, f in enumerate(dsprites.SHAPES)},
        "bit_exact": (iou == 1).mean().round(4),
    }


def shapes3d_fidelity(reference):
    """Against whole lossless samples; fit_shapes3d.py uses none of the odd-numbered ones.

    The samples are model-labelled. Where a class is unknown, the best-matching one is taken.
    """
    with np.load(reference / "shapes3d_official.npz") as official:
        lossless = official["source"] == 1
        images, classes = official["imgs"][lossless], official["latents_classes"][lossless]
    errors = []
    for image, row in zip(images.transpose(0, 3, 1, 2).astype(int), classes, strict=True):
        sizes = shapes3d.FACTORS.values()
        options = [range(size) if c < 0 else [c] for c, size in zip(row, sizes, strict=True)]
        candidates = shapes3d.render(np.array(list(itertools.product(*options))))
        errors.append(abs(candidates - image).mean(axis=(1, 2, 3)).min())
    return {
        "held_out_images": len(errors[1::2]),
        "held_out_images_with_a_class_inferred": int((classes[1::2] < 0).any(axis=1).sum()),
        "mean_absolute_error": np.mean(errors[1::2]).round(2),
        "mean_absolute_error_of_all": np.mean(errors).round(2),
        "worst_absolute_error_of_all": np.max(errors).round(2),
    }


def speed(name, count=20_000, batch=64):
    """Seconds for a first pass that fills every cache, and images/s in later batches."""
    module = importlib.import_module(f"conceptnb.data.{name}")
    sizes, rng, seconds = list(module.FACTORS.values()), np.random.default_rng(0), []
    for _ in range(4):
        classes, start = rng.integers(sizes, size=(count, len(sizes))), time.perf_counter()
        for row in range(0, count, batch):
            module.render(classes[row : row + batch])
        seconds.append(time.perf_counter() - start)
    return seconds[0], count / np.median(seconds[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, default=REFERENCE)
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()

    print("| Renderer | Measure | Target | Measured |\n|---|---|---|---|")
    for name, target in SPEED_TARGETS.items():
        first, rate = speed(name)
        limit = "≤ 10 s" if name == "shapes3d" else "none"
        print(f"| {name} | First 20,000 images | {limit} | {first:.1f} s |")
        print(f"| {name} | Images/s afterwards, in batches of 64 | {target} | {rate:,.0f} |")
    if not args.reference.is_dir():
        print(f"\nFidelity skipped, and nothing written: no official samples in {args.reference}.")
        return
    sprites, shapes = dsprites_fidelity(args.reference), shapes3d_fidelity(args.reference)
    for shape, iou in sprites["iou"].items():
        print(f"| dsprites | Held-out IoU, {shape} | ≥ 0.99 | {iou} |")
    print(f"| dsprites | Held-out images bit-exact | ≥ 70% | {sprites['bit_exact']:.1%} |")
    print(f"| shapes3d | Held-out absolute error of 255 | ≤ 10 | {shapes['mean_absolute_error']} |")
    if args.write:
        figures = {"version": 1, "dsprites": sprites, "shapes3d": shapes}
        with replacing(STORED) as draft:
            draft.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
