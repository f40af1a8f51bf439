"""What an audit found, and the verdict that follows from it."""

import math
from dataclasses import dataclass, field

from conceptnb.audit.scores.intervals import Estimate

__all__ = ["CLEAR", "FOUND", "UNTESTED", "Diagnosis", "Results"]

FOUND, CLEAR, UNTESTED = "Leakage found", "No leakage found", "Leakage not tested"
SIZES = {"task_leakage": "the label's variance", "concept_leakage": "a concept's variation"}


@dataclass(frozen=True)
class Diagnosis:
    """One thing that the scores show, in plain language."""

    kind: str  # "leak", "warning" or "info"
    text: str  # column names are between backticks


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    rows: int  # in the table, whether or not every score could use them
    scores: dict[str, Estimate]
    skipped: dict[str, str]  # why each other score is absent
    findings: list[Diagnosis]
    pairing: dict[str, dict[str, str] | None]  # each predicted concept's true one, and how found
    factors: list[str]  # the true concepts, in the order of the matrices' columns
    missing: dict[str, int]  # empty cells, for each column that has any
    notes: list[str]
    source: str = ""  # the file's name
    not_tested: list[str] = field(default_factory=list)  # leaks that it cannot show, and why
    signature: str = ""  # the same for tables whose rows have the same annotations and groups

    @property
    def flagged(self) -> bool:
        """Was a leak found? False does not mean that one was looked for: see ``verdict``."""
        return any(finding.kind == "leak" for finding in self.findings)

    @property
    def verdict(self) -> str:
        """One of "Leakage found", "No leakage found" and (any blind test) "Leakage not tested"."""
        if self.flagged:
            return FOUND
        return CLEAR if self._tests and not self.not_tested else UNTESTED

    @property
    def headline(self) -> str:
        """The verdict, with what was not tested and how large a leak could have been missed."""
        rows, unseen = f"({self.rows:,} rows).", "; ".join(self.not_tested)
        if self.flagged or not self._tests:
            return f"{self.verdict} {rows}" + f" Not tested: {unseen}." * bool(unseen)
        sizes = [
            f"{math.ceil(100 * size)}% of {whole}"
            for name, whole in SIZES.items()
            if name in self.scores and (size := self.scores[name].details["could_miss"])
        ]
        if unseen:
            text = f"{UNTESTED} in full {rows} Not tested: {unseen}. The other tests found nothing."
        elif SIZES.keys() <= set(self._tests):
            text = f"{CLEAR} {rows}"
        else:
            text = f"{CLEAR} by {' and '.join(self._tests)} alone {rows}"
        return text + f" A leak of up to {' or '.join(sizes)} could have been missed." * bool(sizes)

    @property
    def _tests(self) -> list[str]:
        return [name for name, score in self.scores.items() if "flagged" in score.details]

    def reasons(self) -> list[str]:
        """One line for each reason for skipping."""
        names: dict[str, list[str]] = {}
        for name, reason in self.skipped.items():
            names.setdefault(reason, []).append(name)
        return [f"{', '.join(group)}: {reason}." for reason, group in names.items()]
