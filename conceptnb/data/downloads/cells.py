"""Photographs of blood cells (Acevedo et al. 2020) with experts' concepts (Tsutsui et al. 2023)."""

from dataclasses import replace

import numpy as np

from conceptnb.data.dataset import ConceptData
from conceptnb.data.downloads.cells_tables import ATTRIBUTES, KINDS, UNKNOWN_KINDS
from conceptnb.data.downloads.official import open_official

__all__ = ["blue_slides", "load_cells"]

PARTS = ("train", "validation", "test", "unknown")


def load_cells(part: str = "train", *, annotators: str = "first") -> ConceptData:
    """One part of the white blood cells, after ``conceptnb data download cells``.

    "train", "validation" and "test" are the official split of five kinds of cell, with 11
    concepts and the kind as the label. "unknown" holds three other kinds, which have labels of
    their own and no annotated concept. Each part comes in one fixed, shuffled order.

    With ``annotators="second"`` the rows are the same, but the concepts are those of other
    experts. They saw a tenth of the cells, so the other rows are not annotated.
    """
    if part not in PARTS:
        raise ValueError(f"No part {part!r}. Choose from: {', '.join(PARTS)}.")
    if annotators not in ("first", "second"):
        raise ValueError(f"annotators must be 'first' or 'second'; got {annotators!r}.")
    entry = open_official("cells")
    ids = np.flatnonzero(entry.table("parts") == PARTS.index(part))
    ids = np.random.default_rng(0).permutation(ids)  # they are stored kind by kind
    concepts, kinds = entry.table(annotators)[ids].astype(np.int64), entry.table("kinds")[ids]
    values = tuple(ATTRIBUTES.values())
    sizes = tuple(map(len, values))
    data = ConceptData("cells", "official", tuple(ATTRIBUTES), sizes, concepts, ids, entry.images)
    data = replace(data, value_names=values)
    if part == "unknown":
        return data.with_labels(kinds - len(KINDS), tuple(UNKNOWN_KINDS.values()))
    return data.with_labels(kinds, KINDS)


def blue_slides(cells: ConceptData) -> np.ndarray:
    """(N,): True where a photograph's background is bluish, and not the usual beige.

    The background is the brightest thing in the picture, so we compare the brightest values of the
    red and blue channels.
    """
    red, _, blue = np.quantile(cells.images(), 0.95, axis=(2, 3)).T
    return red - blue < 20
