"""GlanceNet without each of its ingredients in turn, on dSprites at 1% supervision.

The whole model and the CBNM, with the same seeds, are in the ``alignment`` experiment.
"""

from conceptnb.experiments.alignment_trial import settings_for, trial
from conceptnb.experiments.experiment import Experiment, Settings

VARIANTS: dict[str, Settings] = {
    "no decoder": {"reconstruction": 0},
    "no sampling": {"noise": False},
    "no prototype loss": {"prototype": 0},
    "plain prior": {"prior": "standard"},
}


def grid(profile: str) -> list[Settings]:
    whole = settings_for(profile, "dsprites", "glancenet") | {"share": 0.01}
    return [whole | {"variant": name} | change for name, change in VARIANTS.items()]


EXPERIMENT = Experiment(
    "ablation", "Which of GlanceNet's ingredients matters", trial, grid, tolerance=0.15
)
