"""Joint against sequential training when three of the label's five factors are no concepts.

These are the two settings of ``regimes`` that K11 is about, with more seeds and a learning curve.
"""

from conceptnb.experiments.experiment import Experiment, Settings
from conceptnb.experiments.studies import regimes


def grid(profile: str) -> list[Settings]:
    return [
        row | {"checkpoints": 4}
        for row in regimes.grid(profile)
        if row["concepts"] != "all" and not row["hard"]
        if row["regime"] == "sequential" or row["concept_weight"] == 0.1
    ]


EXPERIMENT = Experiment(
    "incomplete", "Joint training with incomplete concepts (K11)", regimes.trial, grid, seeds=10
)
