"""Fit the sizes in conceptnb/data/dsprites.py to every tenth official sample.

The other nine tenths are left for benchmarks/renderers.py, which measures the fidelity.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import minimize

from conceptnb.data.rendered import dsprites

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
FIRST_GUESS = [(9.6,), (12.8, 7.2), (9.6, 0.67, 1.4)]


def edge_pixels(images, classes):
    """u, v and colour of the pixels beside the outline: the others say nothing about it."""
    corner, u, v = dsprites.sprite_frame(classes)
    windows = sliding_window_view(images, (dsprites.WINDOW,) * 2, axis=(1, 2))
    white = windows[np.arange(len(images)), corner[:, 1], corner[:, 0]] > 0
    edge = np.any([white != np.roll(white, s, axis) for s in (1, -1) for axis in (1, 2)], axis=0)
    return u[edge], v[edge], white[edge]


def fit(inside, guess, u, v, white):
    """The sizes that colour the fewest pixels wrongly, and how many that is."""

    def wrong(sizes):
        return np.count_nonzero(inside(u, v, *sizes) != white)

    for step in (0.05, 0.01, 0.002):
        simplex = np.vstack([guess, guess + step * np.eye(len(guess))])
        guess = minimize(wrong, guess, method="Nelder-Mead", options={"initial_simplex": simplex}).x
    return guess, wrong(guess)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, default=REFERENCE)
    path = parser.parse_args().reference / "dsprites_official.npz"
    if not path.is_file():
        print(f"Skipped: no official samples at {path}.")
        return
    with np.load(path) as official:
        images, classes = official["imgs"][::10], official["latents_classes"][::10, 1:].astype(int)
    print("| Shape | Sizes | Images | Wrong pixels |\n|---|---|---|---|")
    for shape, (inside, guess) in enumerate(zip(dsprites.SHAPES, FIRST_GUESS, strict=True)):
        rows = classes[:, 0] == shape
        sizes, wrong = fit(inside, np.array(guess), *edge_pixels(images[rows], classes[rows]))
        print(f"| {inside.__name__} | {sizes.round(4).tolist()} | {rows.sum()} | {wrong} |")


if __name__ == "__main__":
    main()
