from pathlib import Path

import numpy as np
import pytest
import torch
from torch import distributions

from conceptnb import models
from conceptnb.devices import seeded
from conceptnb.training import Batch, as_input

CASES = np.load(Path(__file__).parents[1] / "metrics" / "metric_cases.npz")
PAIRS = ["few_changed", "random", "direction_matters", "tie_at_threshold"]


def case(prefix, *names):
    return [torch.tensor(CASES[f"{prefix}__{name}"]) for name in names]


@pytest.fixture
def loss_of(sprites):
    """A loss on one fixed model, batch and draw of noise."""

    def evaluate(loss, rows=range(8), **options):
        model = models.VAE(sprites.image_shape, 4, seed=0).eval()
        with seeded(0):
            return loss(model, Batch(as_input(sprites.images(list(rows))), None, None), **options)

    return evaluate


def elbo_terms(model, batch):
    mu, logvar = model.encode(batch.x)
    q = distributions.Normal(mu, (logvar / 2).exp())
    z = q.rsample()
    likelihood = distributions.Bernoulli(logits=model.decoder(z)).log_prob(batch.x).sum((1, 2, 3))
    kl = distributions.kl_divergence(q, distributions.Normal(0, 1)).sum(1)
    return likelihood.mean(), kl.mean(), models.total_correlation(z, mu, logvar)


def test_losses_are_the_negative_elbo_at_beta_one_and_weight_the_right_term(loss_of):
    likelihood, kl, tc = loss_of(elbo_terms)
    for loss, term in [(models.vae_loss, kl), (models.tcvae_loss, tc)]:
        assert torch.allclose(loss_of(loss, beta=1), kl - likelihood)
        assert torch.allclose(loss_of(loss, beta=5), kl - likelihood + 4 * term)


@pytest.mark.parametrize("average", [models.gvae_average, models.mlvae_average])
def test_pairs_of_one_image_twice_cost_the_plain_loss(loss_of, average):
    twice = [0, 1, 2, 0, 1, 2]
    weak = loss_of(models.weak_loss, twice, average=average)
    assert torch.allclose(weak, loss_of(models.vae_loss, twice))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("independent", -16.217923872488292),
        ("correlated", -11.542604573099613),
        ("prior", -10.39720770839918),
        ("sharp", -0.09725023284849854),
        ("one_latent", 0),
    ],
)
def test_total_correlation_matches_disentanglement_lib(name, expected):
    value = models.total_correlation(*case(f"tc__{name}", "z", "mu", "logvar"))
    assert value.item() == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("rule", ["gvae", "mlvae"])
def test_adaptive_averaging_matches_disentanglement_lib(name, rule):
    parts = ["mu1", "logvar1", "mu2", "logvar2"]
    mu1, logvar1, mu2, logvar2 = case(f"ada__{name}", *parts)
    twice_delta, shared = case(f"ada__{name}", "delta", "shared")
    delta = models.pair_divergence(mu1, logvar1, mu2, logvar2)
    assert torch.allclose(2 * delta, twice_delta, rtol=0, atol=1e-9)
    assert torch.equal(models.shared_latents(delta), shared.bool())
    average = getattr(models, f"{rule}_average")
    tied = models.tie_posteriors(torch.cat([mu1, mu2]), torch.cat([logvar1, logvar2]), average)
    expected = case(f"ada__{name}", *(f"{rule}_{part}" for part in parts))
    assert torch.allclose(tied[0], torch.cat(expected[0::2]), rtol=0, atol=1e-9)
    assert torch.allclose(tied[1], torch.cat(expected[1::2]), rtol=0, atol=1e-9)


def test_equalising_weights_make_every_change_equally_loud():
    x = torch.zeros(6, 1, 4, 4)
    x[3, 0, :2], x[4, 0, 0, :2] = 1, 1  # pairs that differ in 8, 2 and no pixels
    weights = models.equalising_weights(x)
    assert torch.equal(weights[:3], weights[3:])
    assert (weights[3:] * x[3:]).sum((1, 2, 3)).tolist() == [8, 8, 0]
    assert (weights[3:][x[3:] == 0] == 1).all()


def test_drawing_a_posterior_mean_gives_the_reconstruction(sprites):
    model = models.VAE(sprites.image_shape, seed=0).eval()
    drawn = models.draw(model, models.posterior(model, sprites[:3])[0])
    assert drawn.dtype == np.uint8
    assert np.abs(drawn - 255 * model(as_input(sprites[:3].images())).detach().numpy()).max() < 0.51
    with pytest.raises(ValueError, match=r"shape \(N, 10\)"):
        models.draw(model, np.zeros((1, 3)))


@pytest.mark.parametrize("channels", [1, 3])
def test_reordering_the_pixels_changes_no_bit_of_the_reconstruction_error(channels):
    stored = torch.rand(2, 8, 16, 16, channels, generator=torch.Generator().manual_seed(0))
    x, logits = stored[0].movedim(-1, 1), stored[1].logit().movedim(-1, 1).requires_grad_()
    plain = torch.nn.functional.binary_cross_entropy_with_logits(logits, x, reduction="sum") / 8
    ours = models.reconstruction_error(logits, x)
    assert ours == plain
    assert torch.equal(*(torch.autograd.grad(loss, logits)[0] for loss in (ours, plain)))
