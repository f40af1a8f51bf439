"""Chapter 13's questions, on photographs of blood cells, after ``conceptnb data download cells``.

Every row is scored on the official test split. A seed sets the weights, the batches and which
``share`` of the training cells is annotated: the same cells for every method. Every network trains
on all eight views. The methods, each with ``macro_f1`` and ``accuracy``, also by concept:

``cbm``
    The whitened network. ``macro_f1`` is over eight views and favours rare values;
    ``macro_f1_plain`` does neither, and ``macro_f1_views`` only the first. ``macro_f1_both_*`` are
    against the first annotators on the test cells that both groups saw.
``compact cbm``, ``joint cbm``
    With every annotation, ``REGIME_all``, ``REGIME_first`` and ``REGIME_second`` are the curves of
    ``cell_scores.corrections``.
``cme``
    ``task_accuracy`` is its black box's. ``curve_macro_f1`` goes with ``curve_annotations``.
``cbnm``, ``glancenet``
    Told apart by ``variant``, and trained on Eq. 5's natural batches. They have ``task_accuracy``,
    ``alignment_weak_lasso`` (Lasso 0.001 on σ(μ)) and ``dci`` (trees). ``curve_*`` follow those
    and ``accuracy`` on the validation split, from before the first step.

``accepted_CHECK_GROUP`` is the share of a group that passes a check which 95% of the test cells
pass (``cell_scores.acceptance``), for the models that have 10% of the annotations or more.

Everything was chosen on the validation split with seed 100. Of the paper's two sets of loss
weights, by task accuracy plus macro-F1, GlanceNet did better with γ = 7λ and the CBNM with γ = λ.
That ratio moves alignment, so the CBNM runs with both: ``cbnm`` shares GlanceNet's weights, and
``cbnm, equal weights`` has its own winner.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from conceptnb import data, models
from conceptnb.data import ConceptData
from conceptnb.experiments import cell_scores
from conceptnb.experiments.experiment import Experiment, Settings
from conceptnb.experiments.protocol import examples_for, named, rounds_for
from conceptnb.models.microscopy import logits_over_views, turning, whitened_network
from conceptnb.profiles import by_profile
from conceptnb.training import Loss, Recipe, infer, recipe_for, train

RECIPES = {  # each: ours, and the name of the papers' recipe that the paper profile takes
    "whitened": (Recipe(steps=2500, lr=1e-2, network="whitened"), "cbm"),
    "compact": (Recipe(steps=1000, lr=2e-2), "cbm"),
    "few": (Recipe(steps=500, lr=2e-2), "cbm"),
    "glancenet": (Recipe(steps=800, lr=1e-2), "glancenet-mpi3d"),
}
WEIGHTS = {"label": 1000, "concept": 7000}
BUDGETS = (0.01, 0.03, 0.1)
SHARES = (0.01, 0.1, 1.0)
VARIANTS: dict[str, tuple[Settings, tuple[float, ...]]] = {
    "cbnm": ({"method": "cbnm"}, SHARES),
    "cbnm, equal weights": ({"method": "cbnm", "concept": 1000}, SHARES),
    "glancenet": ({"method": "glancenet"}, SHARES),
    "opaque latents": ({"method": "glancenet", "opaque": 10}, (0.1,)),
    "β-TCVAE": ({"method": "glancenet", "opaque": 30, "total_correlation": 9}, (0.1,)),
}
ACCEPTED = 0.95


def recipe(name: str, profile: str) -> Recipe:
    """The recipe of that name in ``RECIPES``, for a profile."""
    ours, published = RECIPES[name]
    paper = recipe_for(published, "paper")
    return by_profile(profile, smoke=replace(ours, steps=8), laptop=ours, paper=paper)


def annotate(training: ConceptData, share: float, seed: int) -> ConceptData:
    """The training cells, with the concepts of ``share`` of them."""
    return training.annotate(min(len(training), max(10, round(share * len(training)))), seed=seed)


class Trial(NamedTuple):
    """What every method gets."""

    training: ConceptData
    validation: ConceptData
    test: ConceptData
    second: ConceptData  # the test cells as the second annotators saw them
    unknown: ConceptData
    recipe: Recipe
    seed: int
    device: str

    @property
    def sizes(self) -> tuple[tuple[int, ...], tuple[int, ...], int]:
        return self.training.image_shape, self.training.concept_sizes, self.training.n_classes

    def fit(self, model: Any, loss: Loss, cells: ConceptData, **options: Any) -> pd.DataFrame:
        options |= {"seed": self.seed, "device": self.device, "progress": False}
        return train(model, turning(loss), cells, self.recipe, **options)

    def naming(self, predicted: ArrayLike) -> dict[str, float]:
        f1 = cell_scores.macro_f1(self.test, predicted).to_dict()
        return named("macro_f1", f1) | named("accuracy", self.test.accuracy(predicted))

    def scores(self, model: models.ConceptModel) -> dict[str, float]:
        activations = models.predict_concepts(model, self.test)
        right = models.predict_labels(model, activations) == self.test.labels
        return self.naming(model.decide(activations)) | {"task_accuracy": right.mean()}

    def curves(self, model: models.CBM, regime: str) -> dict[str, list[float]]:
        curves = cell_scores.corrections(model, self.test, self.second, seed=self.seed)
        return {f"{regime}_{who}": curve for who, curve in curves.items()}

    def accepted(self, check: str, scores: tuple[np.ndarray, np.ndarray]) -> dict[str, float]:
        shares = cell_scores.acceptance(self.test, self.unknown, scores, ACCEPTED)
        return {f"accepted_{check}_{group}": share for group, share in shares.items()}

    def gates(self, model: models.ConceptModel) -> dict[str, float]:
        gate = model.fit_gate(self.training[:2000])
        columns: dict[str, float] = {}
        known, unknown = (
            cell_scores.strangeness(model, gate, cells) for cells in (self.test, self.unknown)
        )
        for check in known:
            columns |= self.accepted(check, (known[check], unknown[check]))
        return columns


def best_cbm(run: Trial) -> dict[str, Any]:
    whitened = partial(whitened_network, run.training[:300].images())
    network = whitened if run.recipe.network == "whitened" else run.recipe.network
    model = models.CBM(*run.sizes[:2], network=network, seed=run.seed)
    run.fit(model, models.concept_loss, run.training)
    plain, views = infer(model, run.test, model.concepts), logits_over_views(model, run.test)
    said = model.decide(cell_scores.favour_rare(model, views, run.training)).numpy()
    both = run.second.known.all(axis=1)
    rivals = {"both_model": said[both], "both_second": run.second.concepts[both]}
    scored = {name: (run.test[both], values) for name, values in rivals.items()}
    for name, logits in {"plain": plain, "views": views}.items():
        scored[name] = run.test, model.decide(logits).numpy()
    others = {f"macro_f1_{n}": cell_scores.macro_f1(*pair).mean() for n, pair in scored.items()}
    return run.naming(said) | others


def compact_cbm(run: Trial) -> dict[str, Any]:
    model = models.CBM(*run.sizes, network=run.recipe.network, seed=run.seed)
    run.fit(model, models.concept_loss, run.training.annotated())
    if not run.training.known.all():
        return run.naming(model.decide(models.predict_concepts(model, run.test)))
    models.fit_independent(model, run.training, seed=run.seed)
    independent = run.curves(model, "independent")
    models.fit_sequential(model, run.training, seed=run.seed)
    return run.scores(model) | independent | run.curves(model, "sequential") | run.gates(model)


def joint_cbm(run: Trial) -> dict[str, Any]:
    model = models.CBM(*run.sizes, network=run.recipe.network, seed=run.seed)
    run.fit(model, models.joint_loss, run.training)
    return run.scores(model) | run.curves(model, "joint")


def cme(run: Trial, *, layers: str, rounds: int) -> dict[str, Any]:
    shape, _, classes = run.sizes
    box = models.Classifier(shape, classes, network=run.recipe.network, seed=run.seed)
    run.fit(box, models.label_loss, run.training)
    counts, scores = [], []
    for share in (*BUDGETS, 1.0):
        annotated = annotate(run.training, share, run.seed).annotated()
        reader = models.CME(box, layers.split(), rounds=rounds, probe="forest", seed=run.seed)
        scores.append(run.naming(reader.fit_concepts(annotated).predict_concepts(run.test)))
        counts.append(len(annotated))
    doubts = cell_scores.doubt(box, run.test), cell_scores.doubt(box, run.unknown)
    return {
        **scores[-1],
        "task_accuracy": np.mean(infer(box, run.test).argmax(1).numpy() == run.test.labels),
        "curve_annotations": counts,
        "curve_macro_f1": [each["macro_f1"] for each in scores],
        **run.accepted("confidence", doubts),
    }


def cbnm(run: Trial, **weights: Any) -> dict[str, Any]:
    model = models.CBNM(*run.sizes, network=run.recipe.network, seed=run.seed)
    return _alignment(run, model, partial(models.cbnm_loss, **weights))


def glancenet(run: Trial, *, opaque: int = 0, **weights: float) -> dict[str, Any]:
    model = models.GlanceNet(*run.sizes, opaque=opaque, network=run.recipe.network, seed=run.seed)
    return _alignment(run, model, partial(models.glancenet_loss, weights=models.Weights(**weights)))


def _alignment(run: Trial, model: models.ConceptModel, loss: Loss) -> dict[str, Any]:
    def watch(model: models.ConceptModel) -> dict[str, float]:
        cells = run.validation
        readings = models.predict_concepts(model, cells)
        return {
            "task_accuracy": np.mean(models.predict_labels(model, readings) == cells.labels),
            "accuracy": np.mean(model.decide(readings).numpy() == cells.concepts),
            **cell_scores.aligned(readings.numpy(), cells),
        }

    # Plain draws, which are Eq. 5's natural batches.
    curve = run.fit(model, loss, run.training, score=watch, checkpoints=2)
    readings = models.predict_concepts(model, run.test).numpy()
    return {
        **run.scores(model),
        **cell_scores.aligned(readings, run.test),
        "curve_step": curve.index,
        **{f"curve_{name}": curve[name] for name in curve.columns.drop("loss")},
        **(run.gates(model) if run.training.known.mean() > 0.05 else {}),
    }


METHODS: dict[str, Any] = {
    "cbm": best_cbm,
    "compact cbm": compact_cbm,
    "joint cbm": joint_cbm,
    "cme": cme,
    "cbnm": cbnm,
    "glancenet": glancenet,
}


def trial(
    *, method: str, share: float, examples: int | None, seed: int, device: str, **settings: Any
) -> dict[str, Any]:
    for name in ("dataset", "source", "variant"):  # these only describe the row
        settings.pop(name, None)
    plan = Recipe(**{n: settings.pop(n) for n in Recipe.__dataclass_fields__ if n in settings})
    training = annotate(data.load_cells("train")[:examples], share, seed)
    parts = "validation", "test", "unknown"
    validation, test, unknown = (data.load_cells(part)[:examples] for part in parts)
    second = data.load_cells("test", annotators="second")[:examples]
    run = Trial(training, validation, test, second, unknown, plan, seed, device)
    return METHODS[method](run, **settings) | {"annotations": len(training.annotated())}


def grid(profile: str) -> list[Settings]:
    def row(plan: str, share: float = 1.0, **settings: Any) -> Settings:
        base = {"dataset": "cells", "source": "official", "examples": examples_for(profile)}
        return base | recipe(plan, profile).settings() | {"share": share} | settings

    layers = by_profile(profile, smoke="dense1", laptop="moments dense1", paper="conv4 dense1")
    return [
        *(
            row("glancenet", share, variant=name, **WEIGHTS | change)
            for name, (change, shares) in VARIANTS.items()
            for share in shares
        ),
        row("whitened", method="cbm"),
        row("compact", method="compact cbm"),
        row("compact", method="joint cbm"),
        row("compact", method="cme", layers=layers, rounds=rounds_for(profile)),
        *(row("few", share, method="compact cbm") for share in BUDGETS),
    ]


EXPERIMENT = Experiment(
    "cells",
    "Chapter 13's comparisons on photographs of blood cells (G1, G2, G8, G9)",
    trial,
    grid,
    seeds=5,
    tolerance=0.15,
    tolerances={"accepted_*_blue": 0.35},  # few cells are on blue slides
    only_by_name=True,
)
