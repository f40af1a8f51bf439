"""A miniature chapter, timed, so that a stored run time can be carried over to another machine.

Like a chapter, it is partly training, which more cores or a GPU speed up, and partly plotting,
which they do not. The stored paces are times of exactly this work: after changing it, run every
chapter again.
"""

import statistics
import time

import torch
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from conceptnb.batches import Batch
from conceptnb.devices import pick_device, place, seeded
from conceptnb.models.vae import VAE, vae_loss

__all__ = ["measure_pace"]

ROUNDS = 3
STEPS, PLOTS = 9, 5  # in one round: on one core, each takes about half of its time


def measure_pace(device: str | torch.device = "auto") -> float:
    """The seconds that this machine takes, just now, for a fixed piece of work.

    A first round is not timed, and the median of the others discounts a passing disturbance.
    """
    device = pick_device(device)
    model = VAE((1, 64, 64), seed=0)
    place(model, device)
    optimiser = torch.optim.Adam(model.parameters(), fused=device.type in ("cpu", "cuda"))

    def one_round(steps: int, plots: int) -> float:
        started = time.perf_counter()
        for _ in range(steps):
            optimiser.zero_grad()
            loss = vae_loss(model, batch)
            loss.backward()
            optimiser.step()
        loss.item()  # waits for a GPU to finish
        for _ in range(plots):
            figure = Figure(figsize=(6.4, 3.6), dpi=100, layout="constrained")
            figure.subplots().plot(range(100), marker="o")
            FigureCanvasAgg(figure).draw()
        return time.perf_counter() - started

    with seeded(0, device):
        nothing = torch.zeros(64, device=device)
        batch = Batch(torch.rand(64, 1, 64, 64, device=device).round(), nothing, nothing)
        one_round(3, 1)
        return round(ROUNDS * statistics.median(one_round(STEPS, PLOTS) for _ in range(ROUNDS)), 3)
