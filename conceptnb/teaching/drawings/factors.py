"""What a factor grid's pixels and tasks look like."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from conceptnb.data import ConceptData


def pixel_distances(
    pictures: Mapping[str, np.ndarray], to_moved: np.ndarray, to_square: int
) -> Figure:
    """Four sprites, above the distance from the first to itself moved, and to a square."""
    figure, axes = plt.subplot_mosaic("abcd;eeee", figsize=(6.4, 4.6), height_ratios=[1, 1.7])
    *frames, ax = axes.values()
    for frame, (title, picture) in zip(frames, pictures.items(), strict=True):
        frame.imshow(picture[0], cmap="gray")
        frame.set_title(title)
        frame.axis("off")
    ax.plot(to_moved, marker="o", markersize=3, label="the same heart, moved")
    ax.axhline(to_square, color="C1", linestyle="--", label="a square in the same place")
    ax.set(xlabel="steps to the right (each about a pixel)", ylabel="pixels that differ")
    ax.legend(loc="center right")
    return figure


def task_tables(tasks: Mapping[str, ConceptData], shapes: Sequence[str]) -> Figure:
    """The label of each shape and scale, in one table for each task."""
    figure, axes = plt.subplots(len(tasks), figsize=(6.4, 1.6 * len(tasks)), sharex=True)
    for ax, (name, examples) in zip(axes, tasks.items(), strict=True):
        table = np.zeros(examples.concept_sizes[:2], dtype=int)
        table[examples.concept("shape"), examples.concept("scale")] = examples.labels
        for (shape, scale), label in np.ndenumerate(table):
            ax.bar(scale, 0.92, 0.96, shape - 0.46, color=f"C{label}", alpha=0.45)
            ax.text(scale, shape, label, ha="center", va="center")
        ax.set(title=name, yticks=range(len(shapes)), yticklabels=shapes, frame_on=False)
        ax.set(xlim=(-0.5, table.shape[1] - 0.5), ylim=(len(shapes) - 0.5, -0.5))
        ax.grid(False)
    axes[-1].set_xlabel("scale")
    return figure
