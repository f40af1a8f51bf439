"""The papers' claims, with verdicts computed from the stored results.

``kazhdan`` and ``glancenets`` hold a record of each claim. Its parts are made of the ``rules``,
which also serve for a study of your own.
"""

from functools import cache
from pathlib import Path

from conceptnb.errors import ConceptnbError
from conceptnb.experiments.claims import glancenets, kazhdan
from conceptnb.experiments.claims.forecasts import forecast
from conceptnb.experiments.claims.groups import Group
from conceptnb.experiments.claims.rules import (
    Above,
    Below,
    Equivalent,
    Exceeds,
    NoBetter,
    Part,
    Within,
)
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
    "NoBetter",
    "Part",
    "Within",
    "all_claims",
    "claim",
    "forecast",
]

RECORDS = {record.id: record for record in (*kazhdan.RECORDS, *glancenets.RECORDS)}


def claim(id: str, profile: str = "laptop", folder: str | Path | None = None) -> Claim:
    """Apply the rule of one claim, K1 to K12 or G1 to G10, to the stored results."""
    if id not in RECORDS:
        raise ConceptnbError(f"Unknown claim {id!r}. Choose from: {', '.join(RECORDS)}.")
    tables = cache(lambda name: Table(load(name), profile, folder))
    return RECORDS[id].judge(tables, check_profile(profile))


def all_claims(profile: str = "laptop", folder: str | Path | None = None) -> list[Claim]:
    """Every claim with its verdict, in order."""
    return [claim(id, profile, folder) for id in RECORDS]
