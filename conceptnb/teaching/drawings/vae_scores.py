"""Stored rows of the ``disentanglement`` experiment (chapters 4 and 5).

Each function takes rows whose column ``model`` names the method.
"""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from conceptnb.teaching.plots import mark_live, one_legend, plot_seeds
from conceptnb.teaching.style import colour

__all__ = ["loss_and_mig", "scores_by_k", "scores_by_model"]


def scores_by_model(
    panels: Mapping[str, pd.DataFrame], live: Mapping[str, float], method: str
) -> Figure:
    """DCI above MIG, for each titled data set. ``live`` is a run of ``method`` on the first."""
    counts = [rows.model.nunique() for rows in panels.values()]
    size = min(6.4, 1.6 * sum(counts)), 4.6
    figure, axes = plt.subplots(
        2, len(panels), figsize=size, sharex="col", sharey=True, width_ratios=counts, squeeze=False
    )
    for column, (title, rows) in zip(axes.T, panels.items(), strict=True):
        rows = rows.assign(model=rows.model.str.replace("Ada-", "Ada-\n"))
        for ax, score in zip(column, ["dci", "mig"], strict=True):
            plot_seeds(ax, rows, x="model", y=score, by="model")
            ax.set(xlabel="", ylabel=score.upper(), ylim=(0, 1))
            ax.label_outer()
        column[0].set_title(title)
    place = list(next(iter(panels.values())).model.unique()).index(method)
    for ax, score in zip(axes[:, 0], ["dci", "mig"], strict=True):
        mark_live(ax, place - 0.25, live[score], method=method)
    axes[0, 0].get_legend().remove()
    return figure


def loss_and_mig(rows: pd.DataFrame) -> Figure:
    """Learning curves: the loss above its final value, after its steep first fall, and MIG."""
    lists = {"curve_step": int, "curve_loss": float, "curve_mig": float}
    curves = rows.explode(list(lists), ignore_index=True).astype(lists)
    curves["excess"] = curves.curve_loss - curves.groupby(["model", "seed"]).curve_loss.transform(
        "last"
    )
    later = curves[curves.curve_step > curves.curve_step.max() / 10]
    figure, (left, right) = plt.subplots(1, 2, figsize=(6.4, 3.6))
    plot_seeds(left, later, x="curve_step", y="excess", by="model", band=True)
    plot_seeds(right, curves, x="curve_step", y="curve_mig", by="model", band=True)
    left.set(xlabel="step", ylabel="loss above its final value (nats)")
    right.set(xlabel="step", ylabel="MIG on validation images", ylim=(0, None))
    one_legend(figure, [left, right], ncols=3)
    return figure


def scores_by_k(rows: pd.DataFrame, baseline: float) -> Figure:
    """DCI, over the plain VAE's ``baseline``, and the marks of the rule's guesses, against k."""
    marks = {"found": "found", "false_alarms": "false alarms", "exactly_right": "exactly right"}
    guesses = rows.rename(columns=marks).melt("k", list(marks.values()), "mark", "share")
    figure, (left, right) = plt.subplots(1, 2, figsize=(6.4, 3.5))
    left.axhline(baseline, color=colour("VAE"), linestyle="--", label="VAE (mean)")
    plot_seeds(left, rows, x="k", y="dci", by="model")
    plot_seeds(right, guesses, x="k", y="share", by="mark")
    for ax, label in [(left, "DCI"), (right, "the rule's guesses")]:
        ax.set(xlabel="factors changed, $k$", ylabel=label, xticks=rows.k.unique(), ylim=(-0.03, 1))
    right.yaxis.set_major_formatter("{x:.0%}")
    return figure
