"""GlanceNets' Figs. 3, 10 and 11 on CelebA. It needs ``conceptnb data import celeba PATH`` first.

The label's clusters are the same for every seed. Batches are not balanced by class.
"""

from typing import Any

from scipy.special import expit

from conceptnb import data, metrics, models
from conceptnb.experiments import alignment_trial
from conceptnb.experiments.experiment import Experiment, Settings
from conceptnb.experiments.protocol import cross


def trial(
    *, dataset: str, source: str, examples: int | None, variant: str, seed: int, **settings: Any
) -> dict[str, Any]:
    parts = (data.load_celeba(part)[:examples] for part in ("train", "validation", "test"))
    training, validation, test = parts
    model, curves = alignment_trial.fit(training, validation, seed=seed, **settings)
    fitted, z = (models.concept_logits(model, part) for part in (validation, test))
    hair = [at for at, name in enumerate(test.concept_names) if "Hair" in name or name == "Bald"]
    found = metrics.celeba_alignment(
        expit(fitted), validation.concepts, hair, test=(expit(z), test.concepts)
    )
    return {
        "task_accuracy": models.task_accuracy(model, test),
        **alignment_trial.unordered_accuracy(model, test),
        "alignment": found.alignment,
        "explicitness": found.explicitness,
        "r2": found.r2,
        **curves,
    }


def grid(profile: str) -> list[Settings]:
    rows = []
    for base in cross(profile, "glancenet-celeba", share=[0.01, 0.1, 0.25, 0.5, 1.0]):
        base |= {"dataset": "celeba", "source": "official"} | alignment_trial.PUBLISHED[
            "celeba"
        ]._asdict()
        for name, change in alignment_trial.LATENTS.items():
            rows.append(base | {"variant": name} | change)
            if "total_correlation" in change and base["share"] == 1:
                rows[-1]["total_correlation"] = -0.5  # the paper lowers β from 10 to 0.5 here
    return rows


EXPERIMENT = Experiment(
    "celeba",
    "GlanceNet against the CBNM on faces that you supply (G1, G2, G8, G9)",
    trial,
    grid,
    seeds=7,
    tolerance=0.15,
    only_by_name=True,
)
