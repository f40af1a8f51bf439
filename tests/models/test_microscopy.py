from functools import partial

import numpy as np
import torch

from conceptnb import models
from conceptnb.models.microscopy import Whiten, logits_over_views, turned, whitened_network

IMAGES = np.random.default_rng(0).integers(256, size=(20, 3, 64, 64), dtype=np.uint8)


def test_the_eight_views_differ_and_their_average_ignores_a_turn():
    x = torch.tensor(IMAGES[:2])
    assert len({turned(x, view).numpy().tobytes() for view in range(8)}) == 8
    model = models.CBM((3, 64, 64), [2, 3], network=partial(whitened_network, IMAGES), seed=0)
    upright, turn = (logits_over_views(model, turned(x, view).numpy()) for view in (0, 5))
    assert torch.allclose(upright, turn, atol=1e-5)


def test_whitened_patches_are_centred_uncorrelated_and_of_unit_variance():
    patches = Whiten(IMAGES, 24)(torch.tensor(IMAGES) / 255).transpose(0, 1).flatten(1)
    assert patches.mean(1).abs().max() < 1e-3
    assert torch.allclose(patches.cov(), torch.eye(24), atol=0.01)
