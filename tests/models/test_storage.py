import json

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from conceptnb import models
from conceptnb.errors import ConceptnbError
from conceptnb.training import Recipe, infer, train


@pytest.mark.parametrize("kind", ["CBM", "CBNM", "Classifier", "GlanceNet", "VAE"])
def test_a_trained_model_comes_back_with_its_settings(sprites, tmp_path, kind):
    shape = sprites.image_shape
    sizes, options = (shape, sprites.concept_sizes, 3), {"ordered": (1, 2), "seed": 1}
    model, loss = {
        "CBNM": (models.CBNM(*sizes, **options), models.cbnm_loss),
        "GlanceNet": (models.GlanceNet(*sizes, opaque=2, **options), models.glancenet_loss),
        "CBM": (models.CBM(shape, sprites.concept_sizes, 3, hard=True, seed=1), models.joint_loss),
        "Classifier": (models.Classifier(shape, np.int64(3), seed=1), models.label_loss),
        "VAE": (models.VAE(shape, 4, seed=1), models.vae_loss),
    }[kind]
    recipe = Recipe(steps=3)
    train(model, loss, sprites, recipe, seed=0, device="cpu", progress=False)
    models.save_model(model, tmp_path / "model.safetensors", recipe.settings())
    loaded = models.load_model(tmp_path / "model.safetensors")
    assert (type(loaded), loaded.settings) == (type(model), model.settings)
    assert Recipe(**loaded.notes) == recipe
    assert torch.allclose(infer(loaded, sprites[:9]), infer(model, sprites[:9]), atol=1e-5)


@pytest.fixture
def saved(tmp_path):
    models.save_model(models.CBM((1, 8, 8), [2], 2, seed=0), path := tmp_path / "model.safetensors")
    return path


def test_format_1_keeps_its_tensor_names(saved):
    """Renaming a layer would strand saved files: it needs a new format and a migration."""
    assert sorted(name for name in load_file(saved) if name.endswith("weight")) == [
        "_label_predictor.weight",
        *(
            f"concept_predictor.{block}.{layer}.weight"
            for block in ("conv1", "conv2", "conv3", "dense1")
            for layer in (0, 1)
        ),
        "concept_predictor.out.weight",
    ]


@pytest.mark.parametrize("fault", ["truncated", "pickle", "foreign"])
def test_other_files_are_refused(saved, fault):
    if fault == "truncated":
        saved.write_bytes(saved.read_bytes()[:-10])
    elif fault == "pickle":
        torch.save({"weight": torch.ones(1)}, saved)
    else:
        save_file({"weight": torch.ones(1)}, saved)
    with pytest.raises(ConceptnbError, match="damaged or was not written by save_model"):
        models.load_model(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    with safe_open(saved, "pt") as file:
        about = json.loads(file.metadata()["conceptnb"]) | {"format": 3}
    save_file(load_file(saved), newer := saved.with_name("newer"), {"conceptnb": json.dumps(about)})
    with pytest.raises(ConceptnbError, match=r"format 3.*Upgrade"):
        models.load_model(newer)


def test_a_failed_save_keeps_the_earlier_file(saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="notes must be JSON"):
        models.save_model(models.load_model(saved), saved, {"recipe": Recipe(steps=1)})
    assert saved.read_bytes() == before
