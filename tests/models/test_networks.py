from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from conceptnb import data, models
from conceptnb.batches import Feed, shuffled
from conceptnb.models.networks import ENCODERS, Moments, decoder, encoder
from conceptnb.recipes import PAPER
from conceptnb.training import Recipe, train

SHAPES = {
    "glancenet-mpi3d": (3, 64, 64),
    "glancenet-celeba": (3, 64, 64),
    "glancenet-mnist": (1, 28, 28),
}
CBM = partial(models.CBM, concept_sizes=[2, 2], n_classes=2)
GLANCENET = partial(models.GlanceNet, concept_sizes=[2, 2], n_classes=2, opaque=2)
METHODS = {
    "cbnm": (partial(models.CBNM, concept_sizes=[2, 2], n_classes=2), models.cbnm_loss),
    "glancenet": (
        GLANCENET,
        partial(models.glancenet_loss, weights=models.Weights(total_correlation=1)),
    ),
    "classifier": (partial(models.Classifier, n_classes=2), models.label_loss),
    "cbm": (CBM, models.concept_loss),
    "joint-cbm": (CBM, models.joint_loss),
    "hard-cbm": (partial(CBM, hard=True), models.joint_loss),
    "hard-sigmoid-cbm": (partial(CBM, heads="sigmoid", hard=True), models.joint_loss),
    "vae": (models.VAE, models.vae_loss),
    "tcvae": (models.VAE, models.tcvae_loss),
    "weak-vae": (models.VAE, models.weak_loss),
    "gvae": (models.VAE, partial(models.weak_loss, average=models.gvae_average)),
    "equalised": (models.VAE, partial(models.weak_loss, weigh=models.equalising_weights)),
}


def noise(shape):
    images = np.random.default_rng(0).integers(256, size=(4, *shape), dtype=np.uint8)
    return data.ConceptData.from_arrays(images, [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


def feature_maps(network, x):
    """(channels, side) after each convolution."""
    seen = []
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            layer.register_forward_hook(lambda _, inputs, out: seen.append(tuple(out.shape[1:3])))
    network.eval()(x)
    return seen


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("standard", [(32, 32), (32, 16), (64, 8), (64, 4)]),
        ("glancenet-dsprites", [(32, 32), (32, 16), (64, 8), (128, 4), (256, 2), (256, 1)]),
        ("glancenet-mpi3d", [(32, 31), (32, 15), (64, 7), (128, 3), (256, 1)]),
        ("glancenet-celeba", [(128, 30), (256, 13), (512, 5), (1024, 1)]),
    ],
)
def test_the_papers_encoders_have_their_tables_sizes(name, expected):
    assert feature_maps(encoder(name, (3, 64, 64), 14), torch.zeros(1, 3, 64, 64)) == expected


def test_the_glancenet_decoder_has_its_tables_sizes():
    sizes = feature_maps(decoder("glancenet-mpi3d", 21, (3, 64, 64)), torch.zeros(1, 21))
    assert sizes == [(256, 1), (256, 2), (128, 6), (128, 14), (64, 30), (64, 62), (3, 64)]


@pytest.mark.parametrize("shape", [(1, 64, 64), (1, 28, 28), (3, 20, 44)])
def test_the_compact_networks_take_any_image_size(shape):
    assert models.VAE(shape, seed=0)(torch.zeros(2, *shape)).shape == (2, *shape)


def test_moments_give_the_amount_and_place_of_a_feature():
    maps = torch.zeros(1, 1, 3, 5)
    maps[0, 0, 0, 3] = 15
    assert Moments(3, 5)(maps)[0].tolist() == pytest.approx([1, 0.5, -1])


@pytest.mark.parametrize("name", PAPER)
def test_each_paper_recipe_takes_a_step_on_the_cpu(name):
    recipe = replace(PAPER[name], steps=1, epochs=None)
    build, loss = METHODS.get(name, METHODS["glancenet"])
    examples = noise(SHAPES.get(recipe.network, (1, 64, 64)))
    model = build(examples.image_shape, network=recipe.network, seed=0)
    before = next(model.parameters()).clone()
    held_out = examples if recipe.patience else None
    curve = train(model, loss, examples, recipe, seed=0, held_out=held_out, progress=False)
    assert np.isfinite(curve.loss[1])
    assert recipe.patience or not torch.equal(before, next(model.parameters()).cpu())


@pytest.mark.parametrize(
    ("method", "network"),
    [
        *((method, "compact-vae" if "vae" in method else "compact") for method in METHODS),
        *(("vae", network) for network in ENCODERS),
    ],
)
def test_a_step_keeps_every_tensor_on_the_device(method, network):
    """On the meta device a stray CPU tensor is an error, and so is reading a value."""
    build, loss = METHODS[method]
    examples, meta = noise(SHAPES.get(network, (1, 64, 64))), torch.device("meta")
    model = build(examples.image_shape, network=network, seed=0).to(meta)
    rows = next(shuffled(torch.arange(4, device=meta).view(2, 2), 2))
    value = loss(model, Feed(examples, meta, reads=4)[rows])
    value.backward()
    torch.optim.Adam(model.parameters()).step()
    assert value.is_meta
    assert next(model.parameters()).grad.is_meta


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="this machine has no GPU")
@pytest.mark.parametrize("option", [{}, {"mixed_precision": True}, {"compile": True}])
@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_on_a_gpu(method, option):
    build, loss = METHODS[method]
    examples = noise((1, 64, 64))
    model = build(examples.image_shape, seed=0)
    options = {"seed": 0, "device": torch.accelerator.current_accelerator(), "progress": False}
    curve = train(model, loss, examples, Recipe(steps=60, **option), **options)
    assert not next(model.parameters()).is_cpu
    assert curve.loss.iloc[-1] < curve.loss.iloc[1]
