"""The model cache returns what training would have, and only when nothing has changed."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch

from conceptnb import training
from conceptnb.caching import reuse
from conceptnb.caching.fingerprint import fingerprint
from conceptnb.models import ConceptProbe

# A notebook's cell. Each test edits it as a student would.
CELL = """
import torch
from conceptnb import data, models
from conceptnb.training import Recipe, train

WEIGHT = 1.0
sprites = data.task(data.load("dsprites-reduced"), "shape").sample(48, seed=0)

def penalty(logits):
    return logits.square().mean()

class Model(models.CBM):
    def extra(self):
        return 0.0

def loss(model, batch, power=1):
    tidy = sum(penalty(model.concept_predictor(x)) for x in [batch.x]) ** power
    return models.concept_loss(model, batch) + WEIGHT * tidy + model.extra()

model = Model(sprites.image_shape, sprites.concept_sizes, 3, seed=0)
curves = train(
    model, loss, sprites, Recipe(steps=3, batch_size=8), seed=0, device="cpu", checkpoints=1,
    score=lambda model: models.concept_accuracy(model, sprites[:4]),
)
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CONCEPTNB_MODELS", str(tmp_path / "models"))
    reuse.enable()
    yield reuse.folder()
    reuse.enable(False)


@pytest.fixture
def run(monkeypatch):
    """Runs a cell, and returns its variables, with ``trained`` saying if it took a step."""
    steps, step = [], torch.optim.Adam.step
    monkeypatch.setattr(torch.optim.Adam, "step", lambda self: (steps.append(1), step(self)))

    def run_cell(source=CELL):
        steps.clear()
        exec(source, names := {"__name__": "__main__"})
        return names | {"trained": bool(steps)}

    return run_cell


def test_a_second_run_gets_the_same_model_without_training(run, capsys):
    first = run()
    assert "cache" not in capsys.readouterr().out
    second = run("# a comment, and so other line numbers\nx = y = 1\n" + CELL)
    assert (first["trained"], second["trained"]) == (True, False)
    assert "Loaded from the model cache" in capsys.readouterr().out
    pd.testing.assert_frame_equal(first["curves"], second["curves"], check_exact=True)
    outputs = [training.infer(each["model"], each["sprites"]) for each in (first, second)]
    assert torch.equal(*outputs)
    assert not second["model"].training


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("WEIGHT = 1.0", "WEIGHT = 2.0"),
        (".square()", ".abs()"),
        ("power=1", "power=2"),
        ("return 0.0", "return 1.0"),
        ("+ WEIGHT", "- WEIGHT"),
        ("48, seed=0", "48, seed=1"),
        ("48, seed=0)", "48, seed=0).annotate(40, seed=0)"),
        ("3, seed=0", "3, seed=1"),
        ("steps=3", "steps=4"),
        ("seed=0, device", "seed=1, device"),
        ("checkpoints=1", "checkpoints=3"),
        ("sprites[:4]", "sprites[:5]"),
        ("curves = ", "model.concept_predictor.out.requires_grad_(False)\ncurves = "),
    ],
)
def test_any_change_trains_again(run, old, new):
    assert CELL.count(old) == 1
    run()
    assert run(CELL.replace(old, new))["trained"]


def test_a_change_inside_the_package_trains_again(run, monkeypatch):
    run()
    monkeypatch.setattr("conceptnb.models.cbm.concept_error", lambda _, logits, c: logits.mean())
    assert run()["trained"]


def test_a_change_to_an_imported_file_changes_the_fingerprint(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    found = []
    for value in (1, 1, 22):
        (tmp_path / "my_helpers.py").write_text(f"def weight(): return {value}", encoding="utf-8")
        source = "import my_helpers\ndef loss(): return my_helpers.weight()"
        exec(source, names := {"__name__": "__main__"})
        found.append(fingerprint(names["loss"]))
        del sys.modules["my_helpers"]
    assert found[0] == found[1] != found[2]


def test_a_method_of_a_named_tuple_counts_as_code():
    source = "import typing\nclass Weights(typing.NamedTuple):\n a: int\n def b(self): return {}"
    found = []
    for value in (1, 1, 2):
        exec(source.format(value), names := {"__name__": "__main__"})
        found.append(fingerprint(names["Weights"](0)))
    assert found[0] == found[1] != found[2]


def test_a_new_kernel_finds_the_model(run):
    run()
    program = "from conceptnb import reuse; reuse.enable()\n" + CELL
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, env=environment)
    assert b"Loaded from the model cache" in result.stdout, result.stderr


@pytest.mark.parametrize(
    "extra",
    [
        "log = []\ndef note(): log.append(1)",  # a file could not bring the list back
        "endless = (n for n in range(99))\ndef note(): next(endless)",  # cannot be looked into
    ],
)
def test_a_loss_that_does_more_than_compute_always_runs(run, extra):
    source = extra + CELL.replace("    tidy =", "    note()\n    tidy =")
    assert [run(source)["trained"] for _ in range(2)] == [True, True]


def test_a_damaged_file_is_replaced(run, cache):
    run()
    (path,) = cache.iterdir()
    path.write_bytes(path.read_bytes()[:-100])
    assert [run()["trained"] for _ in range(2)] == [True, False]


def test_a_cache_that_cannot_be_written_costs_only_a_warning(run, cache):
    cache.parent.write_text("a file, where the folder should be", encoding="utf-8")
    with pytest.warns(UserWarning, match="Set CONCEPTNB_MODELS"):
        assert run()["trained"]


@pytest.mark.parametrize("how", ["the variable", "no setup"])
def test_it_can_be_off(run, cache, monkeypatch, how):
    if how == "no setup":
        reuse.enable(False)
    else:
        monkeypatch.setenv("CONCEPTNB_MODELS", "off")
    assert [run()["trained"] for _ in range(2)] == [True, True]
    assert not cache.exists()


def test_a_probe_is_fitted_once_for_the_same_data_and_settings():
    features = np.random.default_rng(0).normal(size=(40, 3))
    concepts = (features[:, :1] > 0).astype(int)

    def fitted(features, rounds=2):
        return ConceptProbe(rounds=rounds, seed=0).fit(features, concepts).classifiers_[0]

    assert fitted(features) is fitted(features.copy())
    assert fitted(features) is not fitted(features, rounds=3)
    assert fitted(features) is not fitted(-features)
