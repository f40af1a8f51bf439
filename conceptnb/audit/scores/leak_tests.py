"""The two tests of leakage: what each found, what it could not see, and what is tried instead."""

from typing import Any, NamedTuple

import numpy as np

from conceptnb import metrics
from conceptnb.audit.concepts import Predicted
from conceptnb.audit.limits import MIN_ROWS
from conceptnb.audit.reading.pairing import explained
from conceptnb.audit.reading.table import listed
from conceptnb.audit.scores.intervals import Estimate, of_mean
from conceptnb.audit.study import Skip, Study, Unfit
from conceptnb.metrics.columns import one_hot, standardised
from conceptnb.metrics.concept_leak import ERRORS, Shares
from conceptnb.metrics.task_leak import MARGIN, evened
from conceptnb.metrics.truth import Truth

__all__ = ["concept_leakage", "task_leakage"]

BLIND = 0.05  # with less room than this, a test counts as not made
DIM = 0.25  # with less than this it is weak, so each prediction is also tested on its own
MANY = 10  # the probes learn a label with more classes poorly, and overstate its room
HOPELESS = 0.5  # nor does a test count if it could miss this share of a prediction


class Look(NamedTuple):
    """One way of looking for leaks. Each array is (predicted concepts, suspects)."""

    share: np.ndarray
    error: np.ndarray
    found: np.ndarray
    estimator: str


def task_leakage(study: Study) -> dict[str, Estimate]:
    study = study.usable(true="some", label=True)
    label, parts = study.target, [concept.values for concept in study.predicted]
    result = metrics.task_leakage(study.latents, study.true, [label], **options(study, parts))
    owners = [concept.name for concept in study.predicted for _ in range(concept.width)]
    has_many, unseen = len(label.classes) > MANY, []
    if is_blind := result.room < BLIND and not result.found:
        unseen.append(f"task leakage, because the true concepts all but determine `{label.name}`")
    elif is_blind := has_many and result.low < -MARGIN:  # more columns only make the probes worse
        unseen.append(f"task leakage, because `{label.name}` has too many classes for these rows")
    elif rare := [c.name for c, truth in study.pairs if truth.known.sum() < MIN_ROWS]:
        unseen.append(f"task leakage through {listed(rare, 4)}, for want of annotations")
    is_weak = (result.room < DIM or has_many) and not result.found
    details = {
        "flagged": result.found,
        "carrier": owners[result.trace.argmax()] if result.trace.max() > 5 else None,
        "measure": "accuracy" if label.classes else "R²",
        "true_alone": result.true_alone,
        "together": result.together,
        "room": result.room,
        "could_miss": None if is_blind else result.could_miss,
        "not_tested": unseen,
        "beyond_own": label_beyond_own(study) if is_weak else [],
    }
    numbers = result.low, result.high, 0, "no leak", len(study)
    rest = details, "not tested" * is_blind, of_mean(result.per_row, study)
    return {"task_leakage": Estimate(result.value, result.estimator, *numbers, *rest)}


def label_beyond_own(study: Study) -> list[dict[str, Any]]:
    """The predictions that say more about the label than their own true concept does.

    An unpaired column is given the true concept that explains it best, in case it is a copy.
    """
    own = [concept.partner for concept in study.predicted]
    if spare := [at for at, partner in enumerate(own) if partner is None]:
        columns = [study.predicted[at] for at in spare]
        nothing = np.zeros(len(spare))
        fits = [explained(columns, t)[0] if t.known.any() else nothing for t in study.true]
        for at, closest in zip(spare, np.argmax(fits, axis=0), strict=True):
            own[at] = closest
    look = on_its_own(study, [study.target], own)
    return [
        {"concept": study.predicted[i].name, "share": float(look.share[i, 0])}
        for i, _ in strongest(look)
    ]


def concept_leakage(study: Study) -> dict[str, Estimate]:
    """Three looks, each at what the last left: at the values, their ranks, and each on its own."""
    study = study.usable(true="some")
    if len(study.true) < 2:
        raise Skip("needs 2 or more true concepts")
    if not study.pairs:
        raise Unfit("no predicted column could be paired with a true concept")
    parts = [concept.values for concept in study.predicted]
    fine = [fine_detail(concept, study) for concept in study.predicted]
    try:
        result, ranked = (
            metrics.concept_leakage(np.hstack(p), study.true, **options(study, p))
            for p in (parts, fine)
        )
    except ValueError as error:
        raise Unfit(str(error).rstrip(".")) from None
    partners = np.array([-1 if c.partner is None else c.partner for c in study.predicted])[:, None]
    counts = (partners >= 0) & (partners != np.arange(len(study.true)))  # (predicted, true)
    clear, faint = per_concept(result, parts), per_concept(ranked, fine)
    faint = faint._replace(found=faint.found & counts & ~clear.found)
    is_unnamed = ~(clear.found | faint.found).any(axis=1, keepdims=True)
    loose = likeliest_suspects(study, counts & is_unnamed & (result.room < DIM))
    looks = {"pairs": clear, "faint_pairs": faint, "beyond_own": loose}

    is_found = clear.found | faint.found | loose.found
    could_miss = np.maximum.reduceat(result.could_miss, starts(parts))
    is_blind = counts & ~clear.found & ~faint.found & (result.room < BLIND)
    is_thin = counts & ~is_found & ~is_blind & ~(could_miss < HOPELESS)
    is_seen = counts & ~is_blind & ~is_thin
    shares = np.select([faint.found, loose.found], [faint.share, loose.share], clear.share)
    details: dict[str, Any] = {
        "flagged": bool((is_found & counts).any()),
        **{key: named_pairs(study, look) for key, look in looks.items()},
        "matrix": shares.clip(0).tolist(),
        "blind": ((is_blind | is_thin) & ~is_found).tolist(),
        "room": result.room.tolist(),
        "could_miss": float(could_miss[is_seen].max()) if is_seen.any() else None,
        "not_tested": unseen_pairs(study, is_blind, is_thin),
    }
    headline, caveat = (result.value, result.estimator, result.low, result.high), ""
    if details["flagged"] and not (clear.found & counts).any():
        look = faint if faint.found.any() else loose
        at = tuple(strongest(look)[0])
        value, reach = float(look.share[at]), 1.96 * float(look.error[at])
        estimator = look.estimator + ", in ranks" * (look is faint)
        headline = value, estimator, value - reach, min(1, value + reach)
    elif details["not_tested"] and not details["flagged"]:
        caveat = "partly not tested" if is_seen.any() else "not tested"
    return {"concept_leakage": Estimate(*headline, 0, "no leak", len(study), details, caveat)}


def likeliest_suspects(study: Study, wanted: np.ndarray) -> Look:
    """Of the ``wanted`` pairs, each prediction's strongest leak, given only its own true value."""
    share, error, found = np.zeros(wanted.shape), np.zeros(wanted.shape), wanted.copy()
    if not (suspects := np.flatnonzero(wanted.any(axis=0))).size:
        return Look(share, error, found, "")
    look = on_its_own(study, [study.true[j] for j in suspects])
    share[:, suspects], error[:, suspects] = look.share, look.error
    found[:, suspects] &= look.found
    best = one_hot(np.where(found, share, 0).argmax(axis=1), wanted.shape[1]) == 1
    return Look(share, error, found & best, look.estimator)


def on_its_own(study: Study, suspects: list[Truth], own: list[Any] | None = None) -> Look:
    parts = [np.hstack([c.values, fine_detail(c, study)]) for c in study.predicted]
    given = options(study, parts, own)
    return per_concept(metrics.beyond_own(np.hstack(parts), study.true, suspects, **given), parts)


def named_pairs(study: Study, look: Look) -> list[dict[str, Any]]:
    return [
        {"concept": study.predicted[i].name, "encodes": study.true[j].name, "share": share}
        for i, j in strongest(look)
        for share in [float(look.share[i, j])]
    ]


def unseen_pairs(study: Study, is_blind: np.ndarray, is_thin: np.ndarray) -> list[str]:
    unseen = []
    if names := [study.true[j].name for j in np.flatnonzero(is_blind.any(axis=0))]:
        unseen.append(f"some leaks of {listed(names, 4)}, which the other true concepts determine")
    if is_thin.any():
        i, j = np.argwhere(is_thin)[0]
        unseen.append(
            f"{is_thin.sum():,} pairs such as `{study.predicted[i].name}` and "
            f"`{study.true[j].name}`, for want of annotated rows or groups"
        )
    return unseen


def options(study: Study, parts: list[np.ndarray], own: list[Any] | None = None) -> dict[str, Any]:
    """What the estimators need to know about ``parts``, which has each concept's columns."""
    own = own or [-1 if concept.partner is None else concept.partner for concept in study.predicted]
    widths = [part.shape[1] for part in parts]
    return {"own": np.repeat(own, widths), "groups": study.groups, "seed": study.seed}


def fine_detail(concept: Predicted, study: Study) -> np.ndarray:
    """The ranks of a concept's scores, and how strongly they back the right class."""
    truth = None if concept.partner is None else study.true[concept.partner]
    if truth is None or not truth.classes:
        return concept.values
    values = standardised(evened(concept.values, [truth], np.zeros(concept.width, dtype=int)))
    signs = np.sign(truth.matrix().T @ values)  # (classes, columns): above or below the average?
    backing = (values * (truth.matrix() @ signs)).sum(axis=1, keepdims=True)
    return np.hstack([values, backing])


def starts(parts: list[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *(part.shape[1] for part in parts[:-1])])


def per_concept(result: Shares, parts: list[np.ndarray]) -> Look:
    """Of a concept's columns, the clearest speaks for it."""
    clarity = np.split(result.share - ERRORS * result.error + result.found, starts(parts)[1:])
    best = starts(parts)[:, None] + np.array([part.argmax(axis=0) for part in clarity])
    share, error, found = (
        np.take_along_axis(array, best, 0) for array in (result.share, result.error, result.found)
    )
    return Look(share, error, found, result.estimator)


def strongest(look: Look) -> np.ndarray:
    """The row and column of each finding, from the largest share down."""
    return np.argwhere(look.found)[np.argsort(-look.share[look.found], kind="stable")]
