"""What a claim's verdict would be with more seeds, if their mean and spread stayed the same."""

from dataclasses import replace

import numpy as np

from conceptnb.errors import ConceptnbError
from conceptnb.experiments.claims.intervals import interval
from conceptnb.experiments.claims.rules import MIN_SEEDS, Part
from conceptnb.experiments.claims.verdicts import Finding

__all__ = ["with_seeds"]


def with_seeds(part: Part, found: Finding, seeds: int) -> Finding:
    """Judge ``part`` again, on ``seeds`` imagined values with the stored mean and spread."""
    if seeds < MIN_SEEDS:
        raise ConceptnbError(f"A verdict needs at least {MIN_SEEDS} seeds; got {seeds}.")
    if np.isnan(found.low) or found.seeds >= seeds:  # no spread to go by, or nothing to add
        return found
    steps = np.linspace(-1, 1, seeds)
    steps /= steps.std(ddof=1)
    values = [np.mean(own) + np.std(own, ddof=1) * steps for own in found.values]
    span = interval(*values)
    verdict = part.decide(span, [interval(own) for own in values])
    return replace(found, verdict=verdict, note="a forecast", seeds=seeds, **span._asdict())
