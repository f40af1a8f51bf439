"""What the scores mean, in plain language."""

from collections.abc import Iterator
from typing import Any

from conceptnb.audit.reading.table import listed
from conceptnb.audit.results import Diagnosis
from conceptnb.audit.scores.intervals import Estimate
from conceptnb.audit.scores.leak_tests import BLIND
from conceptnb.audit.study import Study

__all__ = ["diagnoses"]

Scores = dict[str, Estimate]
Finding = Diagnosis  # its name in 0.1.0


def diagnoses(study: Study, scores: Scores, warnings: list[str]) -> list[Diagnosis]:
    """The leaks first. ``warnings`` are those about the table itself."""
    rules = about_task, about_pairs, about_shift, about_accuracy, about_shape
    found = [Diagnosis("warning", text) for text in warnings]
    found += [finding for rule in rules for finding in rule(study, scores)]
    return sorted(found, key=lambda finding: ["leak", "warning", "info"].index(finding.kind))


def amount(value: float, measure: str) -> str:
    return f"{value:.1%}" if measure == "accuracy" else f"{value:.2f}"


def about_task(study: Study, scores: Scores) -> Iterator[Diagnosis]:
    if leak := scores.get("task_leakage"):
        name, measure = study.target.name, leak.details["measure"]
        alone, both = (amount(leak.details[key], measure) for key in ("true_alone", "together"))
        if leak.details["flagged"]:
            carrier = leak.details["carrier"]
            yield Diagnosis(
                "leak",
                f"The predicted concepts say something about `{name}` that the true ones do not. "
                f"They explain another {leak.value:.1%} of its variance; a probe's {measure} is "
                f"{alone} without them and {both} with them."
                + f" The clearest trace is in `{carrier}`."
                * bool(carrier),
            )
        elif leak.details["beyond_own"]:
            yield from about_single_columns(study, leak.details["beyond_own"])
        elif leak.details["could_miss"] is None:
            cause = (
                f"The true concepts leave only {room:.1%} of the variance of `{name}` open"
                if (room := leak.details["room"]) < BLIND
                else f"The probes cannot learn so many classes of `{name}` from these rows"
            )
            yield Diagnosis(
                "warning",
                f"{cause}, so task leakage is near 0 for any model. Tested one at a time, no "
                "predicted concept says more about it than its own true value.",
            )
        elif leak.high > 0.05:
            yield Diagnosis(
                "warning",
                f"{leak.rows:,} rows are too few to rule out leakage about `{name}`: it could be "
                f"as much as {leak.high:.0%} of its variance.",
            )
        else:
            yield Diagnosis(
                "info",
                f"Once the true concepts are known, the predicted ones add nothing clear about "
                f"`{name}`: a probe's {measure} is {alone} without them and {both} with them.",
            )
    if (change := scores.get("intervention")) and change.high < -0.005:
        measure, curve = change.details["measure"], change.details["curve"]
        start, end = (amount(curve[at]["value"], measure) for at in (0, -1))
        yield Diagnosis(
            "warning",
            f"Correcting the concepts lowers a refitted head's {measure} from {start} to {end}.",
        )


def about_single_columns(study: Study, found: list[dict[str, Any]]) -> Iterator[Diagnosis]:
    paired, label = {concept.name for concept, _ in study.pairs}, study.target.name
    for is_paired, beyond in [(True, "its own true value does"), (False, "any one true concept")]:
        if own := [one for one in found if (one["concept"] in paired) == is_paired]:
            first, *others = (one["concept"] for one in own)
            yield Diagnosis(
                "leak",
                f"`{first}`{'' if is_paired else ' has no true concept, and'} says more about "
                f"`{label}` than {beyond}: the label explains {own[0]['share']:.0%} of what is "
                "left of it." + f" The same goes for {listed(others, 4)}." * bool(others),
            )


def about_pairs(study: Study, scores: Scores) -> Iterator[Diagnosis]:
    if not (score := scores.get("concept_leakage")):
        return
    paired = {concept.name for concept, _ in study.pairs}
    plain = {pair["concept"] for pair in score.details["pairs"]}
    for name, others, share in by_concept(score.details["pairs"]):
        if name in paired:
            size = f"{share} of its variation once the other true concepts are known"
            yield Diagnosis("leak", f"`{name}` also encodes {others}: that is {size}.")
        else:
            yield Diagnosis("warning", f"`{name}` has no true concept, but encodes {others}.")
    for name, other, share in by_concept(score.details["beyond_own"]):
        size = f"{share} of its variation once its own true value is known"
        yield Diagnosis(
            "leak",
            f"`{name}` also encodes {other}, or something that goes with it: that is {size}.",
        )
    for name, others, share in by_concept(score.details["faint_pairs"]):
        if name in plain:
            continue
        yield Diagnosis(
            "leak",
            f"The confidence of `{name}` depends on {others}: that is {share} of the variation in "
            "its ranks. The trace is in the fine detail, where only a flexible head could read it.",
        )
    if not any(score.details[key] for key in ("pairs", "faint_pairs", "beyond_own", "not_tested")):
        yield Diagnosis("info", "No predicted concept was found to encode another true concept.")


def by_concept(pairs: list[dict[str, Any]]) -> Iterator[tuple[str, str, str]]:
    """Each predicted concept, what it encodes and the largest share, as text."""
    for name in dict.fromkeys(pair["concept"] for pair in pairs):
        own = [pair for pair in pairs if pair["concept"] == name]
        share = "up to " * (len(own) > 1) + f"{own[0]['share']:.0%}"
        yield name, listed([pair["encodes"] for pair in own], 4), share


def about_shift(study: Study, scores: Scores) -> Iterator[Diagnosis]:
    if not (score := scores.get("leakage")):
        return
    details, gate = score.details, score.details["gate"]
    text = f"On shifted rows a probe reads `{study.target.name}` from the concepts with "
    text += f"{details['accuracy']:.0%} accuracy"
    rejection = (
        f" Rejecting unfamiliar rows keeps {gate['coverage']:.0%} of them, and takes the leakage "
        f"score from {score.value:.2f} to {gate['value']:.2f}."
    )
    if score.low <= score.baseline:
        yield Diagnosis("info", f"{text}, no better than always giving the commonest label.")
    elif "true_accuracy" in details:
        text += f", against {details['true_accuracy']:.0%} from the true concepts."
        yield Diagnosis("leak", text + rejection) if details["flagged"] else Diagnosis("info", text)
    else:
        text += ". That is leakage if the true concepts could not solve the task there."
        yield Diagnosis("warning", text + rejection)


def about_accuracy(study: Study, scores: Scores) -> Iterator[Diagnosis]:
    if score := scores.get("concept_accuracy"):
        each = score.details["per_concept"]
        if poor := [name for name, one in each.items() if one["low"] <= one["baseline"]]:
            yield Diagnosis("warning", f"Not clearly better than a constant guess: {listed(poor)}.")
        binary = {truth.name for truth in study.true if len(truth.classes) == 2}
        if turned := [name for name, one in each.items() if name in binary and one["high"] < 0.3]:
            yield Diagnosis("warning", f"Mostly wrong, so perhaps reversed: {listed(turned)}.")
        for name, one in each.items():
            if one.get("refitted", 0) > max(one["value"], one["baseline"]) + 0.1:
                yield Diagnosis(
                    "warning",
                    f"Read as {one['read_as']}, `{one['predicted']}` is {one['value']:.0%} right, "
                    f"but a refitted read-out gets {one['refitted']:.0%} of `{name}` from it. Its "
                    "scale, or the order of its classes, is not what the audit assumed.",
                )
        if unmarked := [truth.name for _, truth in study.pairs if truth.name not in each]:
            yield Diagnosis("warning", f"Too few annotations for an accuracy: {listed(unmarked)}.")
    taken = {concept.partner for concept in study.predicted}
    if lonely := [truth.name for at, truth in enumerate(study.true) if at not in taken]:
        yield Diagnosis("info", f"No predicted column stands for {listed(lonely)}.")


def about_shape(study: Study, scores: Scores) -> Iterator[Diagnosis]:
    if "monotonicity" in scores:
        partner = {truth.name: concept.name for concept, truth in study.pairs}
        for name in scores["monotonicity"].details["folded"]:
            yield Diagnosis(
                "warning",
                f"`{partner[name]}` both rises and falls as `{name}` grows, so a higher value does "
                "not always mean more.",
            )
