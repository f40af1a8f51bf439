"""The papers' claims, with verdicts computed from the stored results.

``statements`` says what is claimed, ``readings`` what the papers report, and ``kazhdan`` and
``glancenets`` hold the rules.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

from conceptnb.errors import ConceptnbError
from conceptnb.experiments.claims.groups import Group
from conceptnb.experiments.claims.more_seeds import with_seeds
from conceptnb.experiments.claims.rules import (
    Above,
    Below,
    Equivalent,
    Exceeds,
    Part,
    Within,
)
from conceptnb.experiments.claims.statements import PAPERS, STATEMENTS
from conceptnb.experiments.claims.verdicts import Claim
from conceptnb.experiments.experiment import load
from conceptnb.experiments.store import Table
from conceptnb.profiles import check_profile

__all__ = [
    "Above",
    "Below",
    "Claim",
    "Equivalent",
    "Exceeds",
    "Group",
    "Part",
    "Within",
    "all_claims",
    "claim",
    "forecast",
]


def all_rules() -> dict[str, list[Part]]:
    from conceptnb.experiments.claims import glancenets, kazhdan  # they import this module

    return kazhdan.RULES | glancenets.RULES


def claim(id: str, profile: str = "laptop", folder: str | Path | None = None) -> Claim:
    """Apply the rule of one claim, K1 to K12 or G1 to G10, to the stored results."""
    if id not in STATEMENTS:
        raise ConceptnbError(f"Unknown claim {id!r}. Choose from: {', '.join(STATEMENTS)}.")
    tables = cache(lambda name: Table(load(name), profile, folder))
    findings = tuple(part.evaluate(tables) for part in all_rules()[id])
    statement, where = STATEMENTS[id]
    return Claim(id, statement, PAPERS[id[0]], where, check_profile(profile), findings)


def all_claims(profile: str = "laptop", folder: str | Path | None = None) -> list[Claim]:
    """Every claim with its verdict, in order."""
    return [claim(id, profile, folder) for id in STATEMENTS]


def forecast(stored: Claim, seeds: int) -> Claim:
    """The claim as it would stand with ``seeds`` seeds of the same mean and spread.

    This is for planning an experiment. It is no result: new seeds move the mean and the spread.
    """
    pairs = zip(all_rules()[stored.id], stored.findings, strict=True)
    return replace(stored, findings=tuple(with_seeds(*pair, seeds) for pair in pairs))
