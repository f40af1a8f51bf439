"""How often each rule gives each verdict, on made-up sweeps whose truth is known."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from conceptnb.experiments.claims import Above, Below, Equivalent, Exceeds, NoBetter, Within
from conceptnb.experiments.claims.groups import Quantity, Sample

YES, NO = "reproduced", "not reproduced"
SWEEPS, SEEDS = 300, 10


@dataclass
class Given(Quantity):
    values: np.ndarray

    def sample(self, tables):
        settings = [{"dataset": "toys", "source": "made-up"}]
        return Sample(pd.Series(self.values), settings, "score", SEEDS, np.zeros(2))


def shares(rule, first, second, noise=0.02):
    """The share of sweeps that counts for each verdict. A seed's luck is common to both arms."""
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(SWEEPS):
        luck = rng.normal(0, 2 * noise, SEEDS)
        arms = (mean + luck + rng.normal(0, noise, SEEDS) for mean in (first, second))
        result = rule(*(Given(np.minimum(arm, 1)) for arm in arms)).evaluate()
        found[result.verdict] += result.counts / SWEEPS
    return found


# Each rule, with a value of the first arm at which it is true, on the line, and false.
RULES = {
    "exceeds": (lambda a, b: Exceeds(a, b, 0.04), 0.6, 0.54, 0.5),
    "no better": (lambda a, b: NoBetter(a, b, 0.04), 0.5, 0.54, 0.6),
    "equivalent": (lambda a, b: Equivalent(a, b, 0.05), 0.5, 0.55, 0.6),
    "above": (lambda a, b: Above(a, 0.5), 0.57, 0.5, 0.43),
    "below": (lambda a, b: Below(a, 0.5), 0.43, 0.5, 0.57),
    "within": (lambda a, b: Within(a, 0.4, 0.6), 0.5, 0.6, 0.67),
}


@pytest.mark.parametrize(("rule", "true", "line", "false"), RULES.values(), ids=RULES)
def test_a_rule_finds_the_truth_and_errs_as_rarely_one_way_as_the_other(rule, true, line, false):
    for value, right, wrong in [(true, YES, NO), (false, NO, YES)]:
        found = shares(rule, value, 0.5)
        assert (found[right] > 0.9, found[wrong]) == (True, 0)
    found = shares(rule, line, 0.5)  # 2.5% in each tail
    assert 0.005 < found[YES] < 0.05
    assert 0.005 < found[NO] < 0.05


@pytest.mark.parametrize("name", ["exceeds", "no better", "equivalent"])
def test_a_comparison_at_the_ceiling_never_counts(name):
    assert sum(shares(RULES[name][0], 1, 1, noise=0.002).values()) == 0
