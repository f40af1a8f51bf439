"""What a VAE's latents hold, and what they cost (chapters 4 and 5)."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy.stats import norm

from conceptnb.teaching.pictures import as_pixels
from conceptnb.teaching.plots import one_legend

__all__ = ["curves_and_map", "factor_table", "latent_bars", "latent_maps", "two_posteriors"]


def two_posteriors(mu: float, sigma: float) -> Figure:
    """Normal curves at −μ and +μ, over the prior."""
    z = np.linspace(-4, 4, 400)
    figure, ax = plt.subplots(figsize=(6.4, 2.5))
    ax.fill_between(z, norm.pdf(z), color="0.85", label="silence")
    ax.plot(z, norm.pdf(z, -mu, sigma), label="picture A")
    ax.plot(z, norm.pdf(z, mu, sigma), linestyle="--", label="picture B")
    ax.set(xlabel="latent $z$", ylabel="density", ylim=(0, 2.1))
    ax.legend(loc="upper right")
    return figure


def factor_table(shares: ArrayLike, factors: Sequence[str], label: str) -> Figure:
    """Shares from 0 to 1, (factors, latents), as colours."""
    shares = np.asarray(shares)
    figure, ax = plt.subplots(figsize=(6.4, 3.2))
    figure.colorbar(ax.imshow(shares, vmin=0, vmax=1, aspect="auto"), label=label)
    ax.set_yticks(range(len(factors)), [name.replace("_", " ") for name in factors])
    ax.set(xticks=range(shares.shape[1]), xlabel="latent")
    ax.grid(False)
    return figure


def latent_bars(
    pictures: Mapping[str, np.ndarray],
    heights: ArrayLike,
    label: str,
    *,
    top: float | None = None,
    threshold: float | None = None,
) -> Figure:
    """Named images beside a bar for each latent. Bars under a ``threshold`` are grey."""
    heights = np.asarray(heights)
    mosaic = [[name, "bars"] for name in pictures]
    figure, axes = plt.subplot_mosaic(mosaic, figsize=(6.4, 3.2), width_ratios=[1, 3])  # type: ignore[arg-type]
    for name, picture in pictures.items():
        axes[name].imshow(as_pixels(picture))
        axes[name].set(xticks=[], yticks=[], ylabel=name)
    latents, ax = range(len(heights)), axes["bars"]
    ax.bar(latents, heights, color=np.where(heights < (threshold or 0), "0.6", "C0").tolist())
    ax.set(xticks=latents, xlabel="latent", ylabel=label, ylim=(0, top))
    if threshold is not None:
        ax.axhline(threshold, color="0.2", linestyle="--", linewidth=1)
    return figure


def latent_maps(
    maps: Mapping[str, np.ndarray], sizes: Sequence[int], *, columns: int = 2
) -> Figure:
    """A panel for each titled map: the two latents (N, 2) of a grid of ``sizes`` positions."""
    columns = min(columns, len(maps))
    rows, width = -(-len(maps) // columns), min(3.2 * columns, 6.4)
    size = max(width, 4.2), rows * (min(width / columns, 2.5) + 0.3) + 0.8
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False)
    for ax, (title, z) in zip(axes.flat, maps.items(), strict=False):
        _net(ax, z, sizes)
        ax.set_title(title, fontsize=10.5)
        ax.label_outer()
    one_legend(figure, axes.flat, ncols=2)
    return figure


def curves_and_map(losses: pd.DataFrame, z: np.ndarray, sizes: Sequence[int]) -> Figure:
    """Two columns of losses by step, drawn so that both show if they coincide, and a map."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(6.4, 3.2))
    wide, dashed = losses.columns
    left.plot(losses[wide].dropna(), color="0.75", linewidth=6, label=wide)
    left.plot(losses[dashed].dropna(), color="0.1", linestyle="--", label=dashed)
    left.set(xlabel="step", ylabel="training loss (nats)", ylim=(0, None))
    left.legend()
    _net(right, z, sizes)
    return figure


def _net(ax: Axes, z: np.ndarray, sizes: Sequence[int]) -> None:
    """Join the latents of images that are one step apart, in a frame that fits at any angle."""
    net = z.reshape(*sizes, 2)  # (across, up and down, latent)
    for lines, shade, way in [(net, "C0", "across"), (net.swapaxes(0, 1), "C1", "up or down")]:
        drawn = ax.plot(lines[..., 0], lines[..., 1], color=shade, linewidth=0.7)
        drawn[0].set_label(f"moves {way}")
    reach = 1.03 * np.linalg.norm(z, axis=1).max()
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), xticks=[], yticks=[], aspect="equal")
    ax.set(xlabel="latent 0", ylabel="latent 1")
