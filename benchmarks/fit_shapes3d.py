"""Fit the ``Scene`` of conceptnb/data/shapes3d.py to official images.

It uses the even-numbered lossless samples whose six classes are all known, and three frames
of the official animation, because those samples hold only one capsule. The odd-numbered
lossless samples are left for benchmarks/renderers.py, which measures the fidelity.
"""

import argparse
from pathlib import Path

import numpy as np

from conceptnb.data.rendered.shapes3d import Scene, paint, trace

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
CAPSULE_FRAMES = [67, 70, 74]
# For each number: a first guess, and a step that moves an edge or a shade visibly.
GUESS_AND_STEP = {
    "camera_distance": (7.9, 0.06),
    "camera_height": (2.4, 0.025),
    "camera_pitch": (0.03, 0.003),
    "focal_length": (77, 0.5),
    "wall_distance": (9, 0.15),
    "wall_height": (5, 0.05),
    "cylinder_size": (1.05, 0.02),
    "sphere_size": (1.2, 0.02),
    "capsule_size": (0.9, 0.02),
    "lamp_x": (-3, 0.2),
    "lamp_y": (0, 0.2),
    "lamp_z": (15, 0.5),
    "lamp_tilt_x": (0, 0.02),
    "lamp_tilt_y": (0, 0.02),
    "lamp_focus": (5, 0.1),
    "gloss": (0.15, 0.02),
    "floor_ambient": (0.35, 0.02),
    "floor_lamp": (1, 0.02),
    "wall_ambient": (0.35, 0.02),
    "wall_headlight": (0.6, 0.02),
    "wall_lamp": (0.7, 0.02),
    "object_ambient": (0.35, 0.02),
    "object_headlight": (0.6, 0.02),
    "object_lamp": (0.8, 0.02),
}


def fit(errors, values, steps, rounds=10):
    """Damped Gauss-Newton on the mean absolute error, with derivatives by finite steps."""
    for _ in range(rounds):
        steps = -steps  # alternate sides, so that neither biases the fit
        error = errors(values)
        slopes = np.array([errors(values + step) - error for step in np.diag(steps)])
        weighted = slopes / np.sqrt(error**2 + 25)
        curvature, gradient = weighted @ slopes.T, weighted @ error
        diagonal = np.diag(curvature.diagonal() + 1)
        moves = [np.linalg.solve(curvature + d * diagonal, gradient) for d in (1e-4, 3e-3, 0.1)]
        trials = [values - length * steps * move for move in moves for length in (1, 2)]
        values = min([values, *trials], key=lambda trial: abs(errors(trial)).mean())
    return values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, default=REFERENCE)
    path = parser.parse_args().reference / "shapes3d_official.npz"
    if not path.is_file():
        print(f"Skipped: no official samples at {path}.")
        return
    with np.load(path) as official:
        classes, lossless = official["latents_classes"], np.flatnonzero(official["source"] == 1)
        rows = [row for row in lossless[::2] if classes[row].min() >= 0] + CAPSULE_FRAMES
        images = official["imgs"][rows].transpose(0, 3, 1, 2)

    def errors(values):
        scene = Scene(**dict(zip(GUESS_AND_STEP, values.tolist(), strict=True)))
        drawn = [paint(trace(*row[3:], scene), row[:3]) for row in classes[rows].tolist()]
        # The samples were cut from figures, whose frames tint the outermost pixels.
        return (np.array(drawn) - images)[:, :, 1:-1, 1:-1].ravel()

    values = fit(errors, *np.array(list(GUESS_AND_STEP.values())).T)
    print(f"Mean absolute error on {len(rows)} images: {abs(errors(values)).mean():.2f} of 255\n")
    print("| Number | Value |\n|---|---|")
    for name, value in zip(GUESS_AND_STEP, values, strict=True):
        print(f"| {name} | {value:.4f} |")


if __name__ == "__main__":
    main()
