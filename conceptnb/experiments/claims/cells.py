"""Do GlanceNets' claims carry over to blood cells? The parts that the ``cells`` study adds.

GlanceNet meets two CBNMs: one with its own loss weights, and one with the weights that suited the
CBNM best. A lead's control is the lead before training. A tie's control sets the trained GlanceNet
against the untrained CBNM, which a score that can tell models apart must not call a tie.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from conceptnb.experiments.claims.groups import Group
from conceptnb.experiments.claims.rules import Equivalent, Exceeds, Part

__all__ = ["alike", "better_aligned", "gains"]

CBNMS = {"cbnm": "same loss weights", "cbnm, equal weights": "each model's best weights"}
CEILING = 0.94  # either estimator's score for the validation cells' true concepts


def scored(result: str, variant: str, **where: Any) -> Group:
    return Group("cells", result, {"variant": variant, **where}, curves=[f"curve_{result}"])


def untrained(group: Group) -> Group:
    def at_start(rows: pd.DataFrame) -> pd.Series:
        return rows[group.curves[0]].str[0].groupby(rows.seed).mean()

    return Group("cells", at_start, group.where, f"{group.value}, untrained")


def lead(first: Group, second: Group, by: float, **options: Any) -> Part:
    control = untrained(first) - untrained(second)
    return Exceeds(first, second, by, ceiling=CEILING, control=control, **options)


def alike(result: str, within: float) -> list[Part]:
    glancenet = scored(result, "glancenet")
    rivals = {f"cells, {words}": scored(result, name) for name, words in CBNMS.items()}
    return [
        Equivalent(glancenet, rival, within, label=label, control=glancenet - untrained(rival))
        for label, rival in rivals.items()
    ]


def better_aligned(estimators: Mapping[str, str], by: float, claimed: float) -> list[Part]:
    return [
        lead(
            scored(result, "glancenet"),
            scored(result, name),
            by,
            claimed=claimed,
            label=f"cells, {words}, {estimator}",
        )
        for name, words in CBNMS.items()
        for result, estimator in estimators.items()
    ]


def gains(variants: Iterable[str], by: float) -> list[Part]:
    result = "alignment_weak_lasso"
    plain = scored(result, "glancenet", share=0.1)
    return [lead(scored(result, v), plain, by, label=f"cells: {v}", about=v) for v in variants]
