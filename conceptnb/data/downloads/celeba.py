"""CelebA as GlanceNets use it: ten attributes, a hair filter and four cluster labels."""

import numpy as np

from conceptnb.data.dataset import ConceptData
from conceptnb.data.downloads.celeba_tables import ATTRIBUTES
from conceptnb.data.downloads.official import open_official
from conceptnb.data.downloads.optional import need
from conceptnb.data.tasks import nearest_mode
from conceptnb.errors import ConceptnbError

__all__ = ["load_celeba"]

PARTS = ("train", "validation", "test")
COLOURS = [ATTRIBUTES.index(f"{colour}_Hair") for colour in ("Black", "Blond", "Brown", "Gray")]
CLUSTERS = 4


def load_celeba(
    part: str = "train", *, one_hair_colour: bool = False, seed: int = 0
) -> ConceptData:
    """One part of the official split, after ``conceptnb data import celeba PATH``.

    A face is kept if it is bald or has a hair colour, but not both. ``one_hair_colour`` also drops
    faces with two colours. ``seed`` picks the clustering, which every part shares.
    """
    if part not in PARTS:
        raise ValueError(f"No part {part!r}. Choose from: {', '.join(PARTS)}.")
    entry = open_official("celeba")
    attributes, partition = entry.table("attributes").astype(np.int64), entry.table("partition")
    bald, colours = attributes[:, ATTRIBUTES.index("Bald")], attributes[:, COLOURS].sum(axis=1)
    kept = bald + (colours if one_hair_colour else colours > 0) == 1
    centres = _modes(attributes[kept & (partition == 0)], seed)
    ids = np.flatnonzero(kept & (partition == PARTS.index(part)))
    sizes = (2,) * len(ATTRIBUTES)
    data = ConceptData("celeba", "official", ATTRIBUTES, sizes, attributes[ids], ids, entry.images)
    return data.with_labels(*nearest_mode(data.concepts, centres))


def _modes(attributes: np.ndarray, seed: int) -> np.ndarray:
    """The k-modes centres of 10,000 random rows. Equal rows are fitted once, with a weight."""
    sample = np.random.default_rng(seed).permutation(attributes)[:10_000]
    distinct, counts = np.unique(sample, axis=0, return_counts=True)
    if len(distinct) < CLUSTERS:
        raise ConceptnbError(
            f"The training faces have {len(distinct)} combinations of attributes, too few for "
            f"{CLUSTERS} clusters. Import more of CelebA."
        )
    model = need("kmodes.kmodes").KModes(CLUSTERS, init="Huang", n_init=10, random_state=seed)
    return np.asarray(model.fit(distinct, sample_weight=counts.tolist()).cluster_centroids_)
