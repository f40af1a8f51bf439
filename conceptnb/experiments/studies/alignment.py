"""Accuracy, alignment and explicitness against concept supervision (GlanceNets, Fig. 3).

A ``share`` is of the training split of the whole grid. A laptop run sees fewer images than a
quarter of that split, so it tests 0.1% in place of the paper's 25%.
"""

from conceptnb.experiments.alignment_trial import TUNED, settings_for, trial
from conceptnb.experiments.experiment import Experiment, Settings
from conceptnb.profiles import by_profile


def grid(profile: str) -> list[Settings]:
    short, published = [0.001, 0.01, 0.1, 0.5, 1.0], [0.01, 0.1, 0.25, 0.5, 1.0]
    return [
        settings_for(profile, family, method) | {"share": share}
        for family, method in TUNED
        for share in by_profile(profile, smoke=short, laptop=short, paper=published)
    ]


EXPERIMENT = Experiment(
    "alignment",
    "GlanceNet against the CBNM at five levels of supervision (G1 to G3, G9)",
    trial,
    grid,
    tolerance=0.15,
)
