"""Reading concepts out of any features, with one boosted-tree classifier per concept."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier

from conceptnb.caching import recall
from conceptnb.data import ConceptData
from conceptnb.models.vae import VAE, posterior

__all__ = ["ConceptProbe", "probe_accuracy"]


class ConceptProbe:
    """Features (N, D) -> concept values (N, concepts). Annotations of -1 are ignored.

    Kazhdan et al. use scikit-learn's default booster. We take fewer, larger boosting ``rounds``,
    because the book fits thousands of these.
    """

    def __init__(self, *, rounds: int = 40, seed: int) -> None:
        self.rounds, self.seed = rounds, seed

    def fit(self, features: ArrayLike, concepts: ArrayLike) -> Self:
        """Fit each concept's classifier to the rows in which that concept is annotated."""
        features, concepts = np.asarray(features), np.asarray(concepts)
        if features.ndim != 2 or concepts.ndim != 2 or len(features) != len(concepts):
            raise ValueError(
                "Expected features (N, D) and concepts (N, concepts); "
                f"got {features.shape} and {concepts.shape}."
            )
        self.classifiers_ = []
        for column, values in enumerate(concepts.T):
            if not (known := values >= 0).any():
                raise ValueError(f"Concept {column} has no annotation to learn from.")
            classifier = self._classifier(features.shape[1], len(np.unique(values[known])))
            self.classifiers_.append(recall(classifier.fit, features[known], values[known]))
        return self

    def predict(self, features: ArrayLike) -> np.ndarray:
        """The most likely value (N, concepts) of each concept."""
        features = np.asarray(features)
        return np.stack([classifier.predict(features) for classifier in self.classifiers_], axis=1)

    def _classifier(self, width: int, values: int) -> Any:
        if values == 1:
            return DummyClassifier()
        shared = {"learning_rate": 0.25, "min_samples_leaf": 5, "random_state": self.seed}
        if width > 32:  # a network's layer: each split looks at a random √D of its units
            return GradientBoostingClassifier(
                n_estimators=self.rounds, max_features="sqrt", **shared
            )
        return HistGradientBoostingClassifier(
            max_iter=self.rounds,
            max_leaf_nodes=16,
            max_bins=128,
            l2_regularization=1,
            early_stopping=False,
            **shared,
        )


def probe_accuracy(
    model: VAE, annotated: ConceptData, test: ConceptData, *, rounds: int = 40, seed: int
) -> dict[str, float]:
    """Per-concept test accuracy of a probe on the posterior means. It costs annotations too."""
    probe = ConceptProbe(rounds=rounds, seed=seed)
    probe.fit(posterior(model, annotated)[0], annotated.concepts)
    return test.accuracy(probe.predict(posterior(model, test)[0]))
