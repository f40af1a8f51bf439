"""The book's one figure style.

The colours are Okabe and Ito's, which stay apart under colour blindness, and each method has its
own marker too. Figures are drawn on white, so that they read the same in light and dark themes.
"""

import re
from typing import Any

from cycler import cycler

BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, GREY, INK = "#E69F00", "#56B4E9", "#777777", "#222222"
INDIGO, WINE = "#332288", "#882255"  # two more, from Paul Tol's muted scheme
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INDIGO, GREY)
MARKERS = "os^DvPX<"

# Methods that share a colour never share a marker.
METHODS = {
    "CBM": (BLUE, "o"),
    "independent": (GREEN, "v"),
    "sequential": (ORANGE, "^"),
    "joint": (BLUE, "o"),
    "CBNM": (BLUE, "o"),
    "CME": (ORANGE, "s"),
    "VAE": (GREY, "v"),
    "β-VAE": (PURPLE, "^"),
    "β-TCVAE": (INDIGO, "P"),
    "Ada-GVAE": (GREEN, "D"),
    "Ada-ML-VAE": (WINE, "X"),
    "GlanceNet": (VERMILION, "D"),
    "CG-VAE": (WINE, "s"),
    "black box": (INK, "X"),
    "chance": (GREY, "_"),
}

# At 6.4 inches and 11 points, the labels can still be read on a phone.
STYLE: dict[Any, Any] = {
    "figure.figsize": (6.4, 3.6),
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "font.size": 11,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.titlesize": 11.5,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#999999",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "xtick.color": "#555555",
    "ytick.color": "#555555",
    "xtick.labelsize": 10.5,
    "ytick.labelsize": 10.5,
    "lines.linewidth": 2,
    "legend.edgecolor": "#DDDDDD",  # a frame, so that its markers are not taken for data
    "legend.fontsize": 10.5,
    "image.cmap": "viridis",
    "image.interpolation": "nearest",
}


def _key(name: object) -> str:
    return re.sub(r"[^a-z0-9]", "", str(name).lower().replace("β", "beta"))


def method_style(name: object) -> tuple[str, str] | None:
    """A method's colour and marker, however it is spelt ("β-VAE", "beta_vae"); else None."""
    return next((style for known, style in METHODS.items() if _key(known) == _key(name)), None)


def colour(method: str) -> str:
    """The colour that ``method`` has throughout the book."""
    if (style := method_style(method)) is None:
        raise ValueError(
            f"No colour for {method!r}. Choose from: {', '.join(METHODS)}; "
            'for anything that is not a method use "C0", "C1", …'
        )
    return style[0]
