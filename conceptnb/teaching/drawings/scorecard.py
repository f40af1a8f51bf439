"""Chapter 12's figures: the book on one page, simulated studies, and paired seeds."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from conceptnb.teaching.plots import mark_live, plot_seeds
from conceptnb.teaching.style import colour

__all__ = ["one_page", "paired", "studies"]


def one_page(
    tiles: Mapping[str, tuple[Sequence[str], str]],
    tables: Mapping[str, pd.DataFrame],
    titles: Sequence[str],
) -> Figure:
    """``tiles`` gives each verdict its claims and its colour; ``tables`` are stored results."""
    figure = plt.figure(figsize=(7, 6.8))
    rows = figure.add_gridspec(2, height_ratios=[1.5, 5.3])
    top, bottom = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    sizes = [len(ids) for ids, _ in tiles.values()]
    top.suptitle(f"{sum(sizes)} claims from two papers, tested on a laptop's budget", weight="bold")
    ax = top.add_subplot(xlim=(-3.9, max(10.6, *sizes)), ylim=(len(tiles) - 0.5, -0.5))
    ax.axis("off")
    for row, (verdict, (ids, shade)) in enumerate(tiles.items()):
        ax.text(-0.7, row, f"{len(ids)} {verdict}", ha="right", va="center", color=shade)
        for place, id in enumerate(ids):
            ax.barh(row, 0.92, 0.86, left=place - 0.46, color=shade)
            ax.text(place, row, id, ha="center", va="center_baseline", color="white", size=10)

    panels = bottom.subplots(2, 2).flat
    for ax, draw, title in zip(panels, (smuggling, budgets, loudness, gate), titles, strict=True):
        draw(ax, tables)
        ax.set_title(title, loc="left", weight="bold", size=10.5)
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.minorticks_off()
    return figure


def smuggling(ax: Axes, tables: Mapping[str, pd.DataFrame]) -> None:
    rows = tables["incomplete"].sort_values("regime", ascending=False)
    plot_seeds(ax, rows, x="regime", y="task_accuracy", by="regime")
    ax.axhline(rows.ceiling.mean(), color="0.4", ls="--", lw=1)
    ax.text(1.48, rows.ceiling.mean() - 0.003, "their ceiling", ha="right", va="top")
    ax.set(xlabel="training, with concepts missing", ylim=(0.84, 0.97), yticks=[0.85, 0.9, 0.95])


def budgets(ax: Axes, tables: Mapping[str, pd.DataFrame]) -> None:
    rows = tables["efficiency"].query("dataset == 'dsprites-reduced' and method != 'wvae'")
    rows = rows.assign(method=rows.method.str.upper())
    plot_seeds(ax, rows, x="budget", y="accuracy", by="method", band=True)
    ax.legend(ax.get_lines(), ["bottleneck", "extraction"], loc="lower right")
    ax.set(xscale="log", xlabel="annotated sprites", ylabel="concept accuracy", ylim=(0, 1.05))
    ax.set_xticks([300, 3000, 30000], ["300", "3,000", "30,000"])


def loudness(ax: Axes, tables: Mapping[str, pd.DataFrame]) -> None:
    moves = {"dsprites-quiet-position": "a little", "dsprites-loud-position": "a lot"}
    rows = tables["loudness"].query("method == 'wvae'")
    rows = rows.assign(moves=rows.dataset.map(moves)).dropna(subset="moves").sort_values("moves")
    _points(ax, rows, "moves", "accuracy_orientation", "Ada-ML-VAE")
    ax.set(xlabel="the sprite moves", ylabel="angle accuracy", ylim=(0, 1.05))


def gate(ax: Axes, tables: Mapping[str, pd.DataFrame]) -> None:
    names = {
        "leakage_none": "no gate",
        "leakage_paper": "gate",
        "constant_paper": "gate, constant\nconcepts",
    }
    rows = tables["leakage_mnist"].query("method == 'glancenet'")[list(names)].rename(columns=names)
    _points(ax, rows.melt(var_name="gate", value_name="leakage"), "gate", "leakage", "GlanceNet")
    ax.set(xlabel="", ylabel="leakage on MNIST", ylim=(0, None))


def studies(intervals: Sequence[tuple[float, float, float]], margin: float) -> tuple[Figure, str]:
    """Each study's (estimate, low, high) against a target above ``margin``, and their tally."""
    shades = {"pass": "#007A5A", "undecided": "#6B6B6B", "fail": "#B84A00"}
    figure, ax = plt.subplots(figsize=(6.4, 3))
    ax.axhspan(100 * margin, 10, fc=shades["pass"], alpha=0.13)
    ax.axhline(0, color="0.5", lw=1)
    count = dict.fromkeys(shades, 0)
    for place, (mean, low, high) in enumerate(intervals, start=1):
        outcome = "pass" if low > margin else "fail" if high < margin else "undecided"
        count[outcome] += 1
        ax.plot([place, place], [100 * low, 100 * high], color=shades[outcome])
        ax.plot(place, 100 * mean, "o", color=shades[outcome], ms=4)
    ax.set(ylim=(-1, 10), xticks=[], xlabel="studies", ylabel="lead (points)")
    return figure, ", ".join(f"{n} {outcome}" for outcome, n in count.items())


def paired(stored: pd.DataFrame, live: Mapping[str, float]) -> Figure:
    """A line for each seed, which is a row of ``stored``, through the columns named in ``live``."""
    figure, ax = plt.subplots()
    names, scores = [f"{name} heads" for name in live], list(live.values())
    ax.plot(names, stored[list(live)].T.to_numpy(), "o-", color="0.65", lw=1, ms=4)
    ax.plot(names, scores, color=colour("CBM"))
    mark_live(ax, range(len(names)), scores, method="CBM")
    ax.set(xlim=(-0.4, len(names) - 0.6), ylabel="concept accuracy")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _points(ax: Axes, rows: pd.DataFrame, x: str, y: str, method: str) -> None:
    plot_seeds(ax, rows, x=x, y=y)
    for line in ax.get_lines():
        line.set_color(colour(method))
