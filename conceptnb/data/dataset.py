"""Images with their concepts and, optionally, a task label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conceptnb.data.identical_images import Fingerprints

__all__ = ["ConceptData"]

MISSING = -1  # the value of a concept that nobody annotated


@dataclass(frozen=True, eq=False)
class ConceptData:
    """A table of examples whose images are fetched only when asked for.

    Get one from ``FactorGrid.dataset`` or ``ConceptData.from_arrays``.
    """

    name: str
    source: str  # "rendered", "official", "bundled" or "user"
    concept_names: tuple[str, ...]
    concept_sizes: tuple[int, ...]  # how many values each concept takes
    concepts: np.ndarray = field(repr=False)  # (N, concepts) integers; -1 where not annotated
    ids: np.ndarray = field(repr=False)  # (N,) where each example is in the store behind `fetch`
    fetch: Callable[[np.ndarray], np.ndarray] = field(repr=False)  # ids -> uint8 (n, C, H, W)
    labels: np.ndarray | None = field(default=None, repr=False)  # (N,) integers
    label_names: tuple[str, ...] = ()
    may_repeat: bool = True  # can two examples be the same picture?
    _fingerprints: Any = field(default=None, repr=False)  # shared by all the parts of a data set

    def __post_init__(self) -> None:
        if self._fingerprints is None or self._fingerprints.fetch is not self.fetch:
            object.__setattr__(self, "_fingerprints", Fingerprints(self.fetch))

    @classmethod
    def from_arrays(
        cls,
        images: ArrayLike,
        concepts: Any,
        labels: ArrayLike | None = None,
        *,
        name: str = "my data",
    ) -> ConceptData:
        """Wrap your own uint8 images and concept table (a data frame, dict or 2-D array)."""
        from conceptnb.data.user_input import as_images, encode_column, encode_table

        pixels = as_images(images)
        names, sizes, codes = encode_table(concepts, len(pixels))
        data = cls(name, "user", names, sizes, codes, np.arange(len(pixels)), pixels.__getitem__)
        if labels is None:
            return data
        return data.with_labels(*encode_column(labels, "labels", len(pixels)))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> ConceptData:
        """The examples picked by a slice, an index array or a mask."""
        rows = np.atleast_1d(np.arange(len(self))[rows])
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, concepts=self.concepts[rows], ids=self.ids[rows], labels=labels)

    @property
    def n_classes(self) -> int:
        """How many values the task's label takes: 0 if there is no task."""
        return len(self.label_names)

    @property
    def image_shape(self) -> tuple[int, ...]:
        """The shape of one image: (channels, height, width)."""
        return self.fetch(self.ids[:1]).shape[1:]

    def images(self, rows: Any = slice(None)) -> np.ndarray:
        """The images of ``rows`` (default: all) as uint8 (n, channels, height, width)."""
        return self.fetch(np.atleast_1d(self.ids[rows]))

    def concept(self, name: str) -> np.ndarray:
        """One concept's value for every example."""
        return self.concepts[:, self._column(name)]

    def accuracy(self, predicted: ArrayLike) -> dict[str, float]:
        """For each concept, the share of its annotated values that ``predicted`` has right."""
        predicted = np.asarray(predicted)
        if predicted.shape != self.concepts.shape:
            raise ValueError(f"Expected shape {self.concepts.shape}; got {predicted.shape}.")
        annotated = self.concepts != MISSING
        right = ((predicted == self.concepts) & annotated).sum(axis=0)
        return {
            name: float(hits / total) if total else float("nan")
            for name, hits, total in zip(self.concept_names, right, annotated.sum(0), strict=True)
        }

    def with_labels(self, labels: ArrayLike, names: Sequence[str]) -> ConceptData:
        """Attach a task: ``labels[i]`` is example i's index into ``names``."""
        labels = np.asarray(labels)
        if labels.shape != (len(self),):
            raise ValueError(f"Expected {len(self)} labels, one per example; got {labels.shape}.")
        if not (known := np.isin(labels, np.arange(len(names)))).all():
            row = int(known.argmin())
            raise ValueError(f"Labels must be 0 to {len(names) - 1}; row {row} has {labels[row]}.")
        return replace(self, labels=labels.astype(np.int64), label_names=tuple(names))

    def keep_concepts(self, *names: str) -> ConceptData:
        """Forget every concept but these. The images and labels stay as they are."""
        columns = [self._column(name) for name in names]
        sizes = tuple(self.concept_sizes[column] for column in columns)
        kept = self.concepts[:, columns]
        return replace(self, concept_names=names, concept_sizes=sizes, concepts=kept)

    def sample(self, count: int, *, seed: int) -> ConceptData:
        """``count`` distinct examples. With one seed, smaller samples lie inside larger ones."""
        return self[self._draw(count, seed)]

    def annotate(self, count: int, *, seed: int) -> ConceptData:
        """Keep the concepts of ``sample(count, seed=seed)`` and mark all the others missing."""
        rows = self._draw(count, seed)
        concepts = np.full_like(self.concepts, MISSING)
        concepts[rows] = self.concepts[rows]
        return replace(self, concepts=concepts)

    def annotated(self, *, fully: bool = False) -> ConceptData:
        """The examples that have some concept annotated or, with ``fully``, every concept."""
        known = self.concepts != MISSING
        if not (rows := known.all(axis=1) if fully else known.any(axis=1)).any():
            raise ValueError(f"{self.name} has no {'fully ' * fully}annotated example.")
        return self[rows]

    def split(self, *fractions: float, seed: int) -> tuple[ConceptData, ...]:
        """Shuffle and cut into parts, e.g. ``split(0.8, 0.1, 0.1, seed=0)``.

        Identical pictures stay together, so that no test image was also a training image.
        """
        if len(fractions) < 2 or min(fractions) <= 0 or not np.isclose(sum(fractions), 1):
            raise ValueError(f"Expected two or more positive fractions of sum 1; got {fractions}.")
        _, first, picture = np.unique(self.pictures(), return_index=True, return_inverse=True)
        place = np.random.default_rng(seed).permutation(len(self))[first[picture]]
        order = np.argsort(place, kind="stable")  # shuffled, with twins side by side
        cuts = np.round(np.cumsum(fractions[:-1]) * len(self)).astype(int).clip(max=len(self) - 1)
        parts = np.split(
            order, np.searchsorted(place[order], place[order][cuts]) if len(self) else 1
        )
        if any(len(part) == 0 for part in parts):
            raise ValueError(f"{len(first)} distinct images are too few to split by {fractions}.")
        return tuple(self[part] for part in parts)

    def pictures(self, rows: Any = slice(None)) -> np.ndarray:
        """One number for each of ``rows``, equal where the images are identical."""
        ids = np.atleast_1d(self.ids[rows])
        return self._fingerprints(ids) if self.may_repeat else ids

    def _draw(self, count: int, seed: int) -> np.ndarray:
        if not 0 <= count <= len(self):
            raise ValueError(f"Cannot draw {count} of the {len(self)} examples of {self.name}.")
        # Its own random stream: with the same seed and stream, `split` would undo this shuffle.
        return np.random.default_rng([seed, 1]).permutation(len(self))[:count]

    def _column(self, name: str) -> int:
        if name not in self.concept_names:
            raise ValueError(f"No concept {name!r}. Choose from: {', '.join(self.concept_names)}.")
        return self.concept_names.index(name)
