"""A table of numbers drawn as shaded tiles."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

__all__ = ["draw_tiles"]


def draw_tiles(ax: Axes, table: pd.DataFrame, shades: pd.DataFrame, digits: int) -> None:
    """Write each value on a tile that is as dark as its shade, from 0 to 1. NaN leaves a gap."""
    ax.pcolormesh(shades, cmap="Blues", vmin=-0.04, vmax=1.25, ec="white", lw=1.5)
    for (row, column), value in np.ndenumerate(table.round(digits)):
        if not np.isnan(value):
            ink = "white" if shades.iloc[row, column] > 0.7 else "0.1" if value else "0.5"
            text = f"{value:.{digits}f}" if value else "0"
            ax.text(column + 0.5, row + 0.5, text, color=ink, ha="center", va="center", size=10)
    ax.set_xticks(np.arange(table.shape[1]) + 0.5, table.columns)
    ax.set_yticks(np.arange(len(table)) + 0.5, table.index)
    ax.set(ylim=(len(table), 0), frame_on=False)
    ax.tick_params(length=0, labeltop=True, labelbottom=False, labelcolor="0.1", labelsize=10)
    ax.grid(False)
