"""Train the small model on the book's first page, and record its answers in book/landing.json."""

import base64
import io
import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from conceptnb import models
from conceptnb.data import load
from conceptnb.training import recipe_for

CONCEPTS = {"shape": ["square", "ellipse", "heart"], "size": ["1", "2", "3", "4", "5", "6"]}
HEART, LARGE = 2, 3  # large means a size of 4 or more, counting from 1
ANNOTATIONS, SEED = 1000, 0  # few, so that there are mistakes to correct


def record(steps: int = 500) -> dict:
    sprites = load("dsprites-reduced").dataset().keep_concepts("shape", "scale")
    labels = (sprites.concept("shape") == HEART) & (sprites.concept("scale") >= LARGE)
    training, test = sprites.with_labels(labels, ("no", "yes")).split(0.85, 0.15, seed=SEED)
    training, test = training.sample(ANNOTATIONS, seed=SEED), test.sample(2000, seed=SEED)

    model = models.CBM(training.image_shape, training.concept_sizes, 2, seed=SEED)
    recipe = replace(recipe_for("cbm"), steps=steps)
    models.fit_concepts(model, training, recipe, seed=SEED, device="cpu", progress=False)
    models.fit_independent(model, training, seed=SEED)

    read = models.predict_concepts(model, test)
    mended = models.intervene(model, read, torch.tensor(test.concepts))
    right, right_after = (models.predict_labels(model, c) == test.labels for c in (read, mended))
    bad_shape, bad_size = (model.decide(read).numpy() != test.concepts).T
    large_heart, curable = test.labels == 1, ~right & right_after
    kinds = [  # the first test image of each kind is shown
        curable & large_heart & bad_shape & ~bad_size,
        curable & bad_size & ~bad_shape,
        curable & ~large_heart & bad_shape,
        right & large_heart & ~bad_shape & ~bad_size,
    ]
    return {
        "version": 1,
        "concepts": CONCEPTS,
        "annotations": ANNOTATIONS,
        "test_images": len(test),
        "always_no": float(1 - test.labels.mean()),
        "accuracy": float(right.mean()),
        "corrected_accuracy": float(right_after.mean()),
        "cases": [case(model, test, read, int(kind.argmax())) for kind in kinds if kind.any()],
    }


@torch.no_grad()
def case(model, test, read, row: int) -> dict:
    """One image, and the model's answer for every way of setting its concepts; -1 leaves one be."""
    told = list(itertools.product(*(range(-1, len(values)) for values in CONCEPTS.values())))
    activations = models.intervene(model, read[row].repeat(len(told), 1), torch.tensor(told))
    yes = model.label_predictor(activations).softmax(1)[:, 1].double().numpy().round(4)
    Image.fromarray(test.images(row)[0, 0]).save(png := io.BytesIO(), "PNG", optimize=True)
    heads = read[row].split(list(test.concept_sizes))
    return {
        "image": "data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
        "truth": test.concepts[row].tolist(),
        "label": int(test.labels[row]),
        "read": [np.round(head.tolist(), 4).tolist() for head in heads],
        "yes": {",".join(map(str, key)): float(p) for key, p in zip(told, yes, strict=True)},
    }


if __name__ == "__main__":
    path = Path(__file__).resolve().parents[1] / "book" / "landing.json"
    path.write_text(json.dumps(record()) + "\n", encoding="utf-8")
