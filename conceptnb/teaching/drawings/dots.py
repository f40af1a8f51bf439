"""Many named scores side by side, where the names are too long for a horizontal axis."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from conceptnb.teaching.style import MARKERS, PALETTE

__all__ = ["dot_plot"]


def dot_plot(series: dict[str, pd.DataFrame], xlabel: str) -> Figure:
    """A line for each column's name, and on it each series' mean and range over its rows."""
    names = list(next(iter(series.values())).columns)
    figure, ax = plt.subplots(figsize=(6.4, 1.1 + 0.33 * len(names)))
    for at, (label, table) in enumerate(series.items()):
        places = [row + 0.2 * (at - (len(series) - 1) / 2) for row in range(len(names))]
        ax.hlines(places, table[names].min(), table[names].max(), PALETTE[at], alpha=0.5)
        ax.plot(table[names].mean(), places, MARKERS[at], color=PALETTE[at], label=label)
    ax.set_yticks(range(len(names)), [name.replace("_", " ") for name in names])
    ax.set(xlabel=xlabel, ylim=(len(names) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=len(series), columnspacing=1, handletextpad=0)
    return figure
