"""All that we keep about one claim, and which of its parts are in the paper's own setting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from conceptnb.experiments.claims.groups import Tables, is_published
from conceptnb.experiments.claims.rules import Part
from conceptnb.experiments.claims.verdicts import Claim, PartResult, Reading
from conceptnb.experiments.experiment import Settings

__all__ = ["Record"]

PAPERS = {"K": "Kazhdan et al. 2021", "G": "Marconato et al. 2022"}


@dataclass(frozen=True, kw_only=True)
class Record:
    id: str
    gist: str  # a few words for the index
    statement: str  # the claim, in our words
    where: str  # its place in the paper
    reported: str  # what the paper's text and captions say; nothing is read off a plot
    measured: str  # what our estimates are
    parts: Sequence[Part]  # programs index these, so keep their places and add to `further`
    further: Sequence[Part] = ()  # other estimators, budgets and data, and controls
    data: Sequence[str]  # how the names of the paper's data sets begin; our renderings qualify
    would_take: str = ""  # what would decide it, for as long as it is undecided
    is_number: bool = False  # it names a size and not a direction, so it needs the paper's network
    is_score: bool = False  # the estimates run from 0 to 1, and are no percentages
    is_identity: bool = False  # it is true by arithmetic

    def judge(self, tables: Tables, profile: str) -> Claim:
        main, further = (tuple(self.results(each, tables)) for each in (self.parts, self.further))
        reading = Reading(self.reported, self.measured, self.is_score, self.would_take, self.gist)
        head = self.id, self.statement, PAPERS[self.id[0]], self.where, profile
        return Claim(*head, main, further, reading, self.is_identity)

    def results(self, parts: Sequence[Part], tables: Tables) -> Iterator[PartResult]:
        """Evaluate each part that the tables' grids have, and say which question it answers."""
        for part in parts:
            settings = [each.sample(tables).settings for each in part.quantities()]
            if not all(settings):
                continue
            found = part.evaluate(tables)
            if why := part.aside or self.departure([row for rows in settings for row in rows]):
                note = "; ".join(filter(None, [why, found.note]))
                found = replace(found, counts=False, in_setting=False, note=note)
            yield found

    def departure(self, settings: list[Settings]) -> str:
        """How these trials leave the paper's setting, if they do."""
        if not all(each["dataset"].startswith(tuple(self.data)) for each in settings):
            return "not the paper's data"
        if any(each["source"] == "bundled" for each in settings):
            return "a small part of the paper's data"
        if self.is_number and not all(is_published(each["network"]) for each in settings):
            return "not the paper's network"
        return ""
