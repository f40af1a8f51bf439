"""The model cache returns what training would have, and only when nothing has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from conceptnb import training
from conceptnb.caching import reuse
from conceptnb.caching.fingerprint import fingerprint
from conceptnb.models import ConceptProbe
from conceptnb.tools.doctor.caches import check_model_cache

# A notebook's cell. Each test edits it as a student would.
CELL = """
import functools, torch
from conceptnb import data, models
from conceptnb.training import Recipe, train

sprites = data.task(data.load("dsprites-reduced"), "shape").sample(48, seed=0)
loss = functools.partial(models.joint_loss, concept_weight=1.0)
model = models.CBM(sprites.image_shape, sprites.concept_sizes, 3, seed=0)
curves = train(
    model, loss, sprites, Recipe(steps=3, batch_size=8), seed=0, device="cpu", checkpoints=1,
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
        ("weight=1.0", "weight=2.0"),
        ("3, seed=0", "3, hard=True, seed=0"),
        ("48, seed=0", "48, seed=1"),
        ("48, seed=0)", "48, seed=0).annotate(40, seed=0)"),
        ("3, seed=0", "3, seed=1"),
        ("steps=3", "steps=4"),
        ("seed=0, device", "seed=1, device"),
        ("checkpoints=1", "checkpoints=3"),
        ("checkpoints=1", "checkpoints=1, held_out=sprites[:5]"),
        ("curves = ", "model.concept_predictor.out.requires_grad_(False)\ncurves = "),
    ],
)
def test_any_change_trains_again(run, old, new):
    assert CELL.count(old) == 1
    run()
    assert run(CELL.replace(old, new))["trained"]


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        ("VAE(shape, seed=0)", "functools.partial(models.vae_loss, beta=4)"),
        ("CBNM(shape, sprites.concept_sizes, 3, seed=0)", "models.cbnm_loss"),
        ("GlanceNet(shape, sprites.concept_sizes, 3, seed=0)", "models.glancenet_loss"),
    ],
)
def test_a_reused_model_equals_the_trained_one_in_every_attribute(run, model, loss):
    lines = f"shape = sprites.image_shape\nmodel, loss = models.{model}, {loss}\ncurves = "
    first, second = (run(CELL.replace("curves = ", lines)) for _ in range(2))
    assert (first["trained"], second["trained"]) == (True, False)
    assert fingerprint(first["model"]) == fingerprint(second["model"]) is not None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("models.cbm.concept_error", lambda _, logits, c: logits.mean()),
        ("models.cbm.CBM.activate", lambda _, logits: logits),
        ("training.CHECK_EVERY", 2),
    ],
)
def test_a_change_inside_the_package_trains_again(run, monkeypatch, name, value):
    run()
    monkeypatch.setattr(f"conceptnb.{name}", value)
    assert run()["trained"]


def test_a_function_of_the_package_that_is_edited_and_reloaded_trains_again(run, monkeypatch):
    run()
    edited = (lambda model, logits, concepts: logits.mean()).__code__
    monkeypatch.setattr("conceptnb.models.cbm.concept_error.__code__", edited)
    assert run()["trained"]


def test_data_counts_by_its_images_wherever_they_come_from(run):
    lines = """
import dataclasses
images = sprites.images()
images[-1] = {}
rows = {{key: row for row, key in enumerate(sprites.ids)}}
sprites = dataclasses.replace(sprites, fetch=lambda ids: images[[rows[key] for key in ids]])
curves = """
    runs = [run(CELL.replace("curves = ", lines.format(last))) for last in (0, 0, 255)]
    assert [each["trained"] for each in runs] == [True, False, True]


def test_a_folder_that_is_read_lazily_counts_by_its_pixels(run, tmp_path):
    table = "pd.DataFrame({'file': [f'{n}.png' for n in range(9)], 'a': [0, 1, 2] * 3})"
    lines = f"""import pandas as pd
table = {table}
sprites = data.read_folder({str(tmp_path)!r}, table.assign(y=table.a), ["a"], "y", lazy=True)
loss = """
    trained = []
    for last in (0, 0, 255):
        for number, grey in enumerate([*range(8), last]):
            Image.new("RGB", (8, 8), (grey, 0, 0)).save(tmp_path / f"{number}.png")
        trained.append(run(CELL.replace("loss = ", lines))["trained"])
    assert trained == [True, False, True]


def test_a_new_kernel_finds_the_model():
    program = "from conceptnb.caching import reuse; reuse.enable()\n" + CELL
    kernels = (os.environ | {"PYTHONHASHSEED": seed} for seed in "37")
    printed = [subprocess.check_output([sys.executable, "-c", program], env=e) for e in kernels]
    assert [b"Loaded from the model cache" in each for each in printed] == [False, True]


@pytest.mark.parametrize(
    "own",
    [
        "loss = lambda model, batch: models.joint_loss(model, batch)",
        "loss = functools.wraps(models.joint_loss)(lambda m, b: models.joint_loss(m, b))",
        "loss = torch.autocast('cpu', enabled=False)(models.joint_loss)",
        "model.__class__ = type('Mine', (models.CBM,), {'__module__': '__main__'})",
        "model.config = functools",
        "model.config = type('Dots', (dict,), {})()",
        "model.concept_predictor.register_forward_hook(lambda *_: None)",
        "model.label_predictor.weight.register_hook(lambda gradient: gradient)",
        "model.label_predictor.weight.scale = 2",
        "train = functools.partial(train, score=lambda model: {})",
    ],
)
def test_code_of_the_readers_own_always_trains(run, cache, own):
    assert run(CELL.replace("curves = ", f"{own}\ncurves = "))["trained"]
    assert not cache.exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:-100],
        lambda whole: whole[:-1000] + b"\1" * 1000,
        lambda whole: whole.replace(b"[0, 3]", b"[0, 4]"),  # the steps of the curves
    ],
)
def test_a_damaged_file_is_replaced(run, cache, damage):
    run()
    (path,) = cache.iterdir()
    assert reuse.is_intact(path)
    path.write_bytes(damage(path.read_bytes()))
    assert not reuse.is_intact(path)
    assert [run()["trained"] for _ in range(2)] == [True, False]


def test_a_file_of_version_0_1_0_is_whole_and_is_left_as_it_is(run, cache):
    cache.mkdir(parents=True)
    old = Path(shutil.copy(Path(__file__).with_name("0.1.0.safetensors"), cache))
    before = old.read_bytes()
    assert [run()["trained"] for _ in range(2)] == [True, False]
    (diagnosis,) = check_model_cache()
    assert (cache.name, diagnosis.status, diagnosis.message[:8]) == ("models-v1", "ok", "2 cached")
    assert old.read_bytes() == before
    old.write_bytes(before[:-1])
    assert "1 of 2 cached models are damaged" in next(check_model_cache()).message


def test_a_file_without_a_checksum_is_never_reused(run, cache):
    run()
    (path,) = cache.iterdir()
    path.write_bytes(path.read_bytes().replace(b"checksum", b"whatever"))
    assert run()["trained"]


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


def test_a_probe_is_fitted_once_for_the_same_data_and_settings(monkeypatch, capsys):
    monkeypatch.setattr(reuse, "_fitted", {})
    monkeypatch.setattr(reuse, "_announced", set())
    features = np.random.default_rng(0).normal(size=(40, 3))
    concepts = (features[:, :1] > 0).astype(int)
    for x, rounds in [(features, 2), (features, 3), (-features, 2)]:
        ConceptProbe(rounds=rounds, seed=0).fit(x, concepts)
    assert capsys.readouterr().out == ""
    again = [ConceptProbe(rounds=2, seed=0).fit(features.copy(), concepts) for _ in range(2)]
    assert len(reuse._fitted) == 3
    assert capsys.readouterr().out.count("from the model cache") == 1
    assert again[0].classifiers_[0] is not again[1].classifiers_[0]
