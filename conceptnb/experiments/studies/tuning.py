"""Equal tuning for the CBNM and GlanceNet: both sets of published weights, at two learning rates.

The paper's settings are for far longer runs than a laptop's. The winner is the setting with the
highest sum of task accuracy and concept R² on validation images; alignment plays no part.
"""

import pandas as pd

from conceptnb.experiments.alignment_trial import PUBLISHED, TUNED, settings_for, trial
from conceptnb.experiments.experiment import Experiment, Settings
from conceptnb.profiles import by_profile


def grid(profile: str) -> list[Settings]:
    rates = by_profile(profile, smoke=[0.01], laptop=[0.01, 0.03], paper=[4e-4, 1e-3])
    return [
        settings_for(profile, family, method)
        | PUBLISHED[weights]._asdict()
        | {"variant": weights, "lr": lr, "share": 0.1}
        for family, method in TUNED
        for weights in ("dsprites", "mpi3d")
        for lr in rates
    ]


def merit(rows: pd.DataFrame) -> pd.Series:
    """What the tuning maximises, for each row of its table."""
    return rows.curve_task.str[-1] + rows.curve_concepts.str[-1]


EXPERIMENT = Experiment(
    "tuning",
    "Loss weights and learning rate for the CBNM and GlanceNet",
    trial,
    grid,
    seeds=1,
    tolerance=0.15,
)
