"""Softmax against sigmoid heads on 3D Shapes, with 1% of the training images annotated.

With every image annotated, as in ``heads``, both forms are perfect, and neither can be better.
On a pilot seed, both did best on validation images at this rate, out of six from 0.00125 to 0.04.
"""

from conceptnb.experiments.experiment import Experiment, Settings
from conceptnb.experiments.protocol import cross
from conceptnb.experiments.studies.heads import trial
from conceptnb.profiles import by_profile


def grid(profile: str) -> list[Settings]:
    rows = cross(
        profile,
        "cbm",
        dataset=["shapes3d-reduced"],
        annotations=[128],
        heads=["softmax", "sigmoid"],
    )
    return [
        row | by_profile(profile, smoke={}, laptop={"steps": 400, "lr": 0.005}, paper={})
        for row in rows
    ]


EXPERIMENT = Experiment(
    "heads_scarce",
    "Softmax against sigmoid heads, with room to differ (K10)",
    trial,
    grid,
    seeds=10,
)
