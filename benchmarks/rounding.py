"""How far rounding alone moves a result: python benchmarks/rounding.py

It trains the CBNM of the dSprites leakage test several times with one seed. Each run after the
first moves every initial weight to a neighbouring float, as another processor's arithmetic might.
"""

import torch
from scipy.special import expit

from conceptnb import models
from conceptnb.experiments.alignment_trial import build
from conceptnb.experiments.leakage_trial import MODELS, partition, probe_leakage
from conceptnb.training import recipe_for, train

torch.set_num_threads(1)
parts, recipe = partition("dsprites", seed=0), recipe_for("leakage-dsprites")
weights = MODELS["dsprites", "cbnm"][0]
for run in range(4):
    model, loss = build("cbnm", parts.training, weights, network=recipe.network, seed=0)
    torch.manual_seed(run)
    for weight in model.parameters() if run else ():
        weight.data = weight.data.nextafter(torch.randn_like(weight) * 1e9)
    train(model, loss, parts.training, recipe, seed=0, device="cpu", progress=False)
    codes = [expit(models.concept_logits(model, part)) for part in (parts.probe, parts.test)]
    leakage = float(probe_leakage(codes, [parts.probe.labels, parts.test.labels]))
    shape = models.concept_accuracy(model, parts.held_out)["shape"]
    print(f"run {run}: leakage {leakage:.3f}, accuracy on familiar shapes {shape:.3f}", flush=True)
