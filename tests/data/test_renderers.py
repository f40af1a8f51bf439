"""What all three renderers promise, and their fidelity to the official samples."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from conceptnb.data.rendered import dsprites, mpi3d_like, shapes3d

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "renderers.py"))
each_renderer = pytest.mark.parametrize(
    ("module", "channels"),
    [(dsprites, 1), (shapes3d, 3), (mpi3d_like, 3)],
    ids=["dsprites", "shapes3d", "mpi3d-like"],
)


def random_classes(module, count):
    sizes = list(module.FACTORS.values())
    return np.random.default_rng(0).integers(sizes, size=(count, len(sizes)))


@each_renderer
@pytest.mark.parametrize("count", [0, 1, 5])
def test_images_are_contiguous_bytes(module, channels, count):
    images = module.render(random_classes(module, count))
    assert images.shape == (count, channels, 64, 64)
    assert images.dtype == np.uint8
    assert images.flags.c_contiguous


@each_renderer
def test_an_image_depends_on_its_classes_alone(module, channels):
    classes = random_classes(module, 120)
    together = module.render(classes)
    module.render(classes)[:] = 0  # a caller may scribble on what it gets
    alone = np.concatenate([module.render(row[None].astype(np.uint8)) for row in classes])
    np.testing.assert_array_equal(together, alone)


@pytest.fixture(scope="module")
def measured(reference):
    return {name: BENCHMARK[f"{name}_fidelity"](reference) for name in ("dsprites", "shapes3d")}


def test_sprites_match_official_ones_they_were_not_fitted_to(measured):
    figures = measured["dsprites"]
    assert set(figures["iou"]) == {"square", "ellipse", "heart"}
    assert min(figures["iou"].values()) >= 0.99
    assert figures["bit_exact"] >= 0.7


def test_3d_shapes_match_official_ones_they_were_not_fitted_to(measured):
    assert measured["shapes3d"]["mean_absolute_error"] <= 10
    assert measured["shapes3d"]["worst_absolute_error_of_all"] <= 10


def test_the_figures_that_chapter_1_quotes_are_current(measured):
    stored = json.loads(BENCHMARK["STORED"].read_text(encoding="utf-8"))
    assert stored == {"version": 1, **measured}, "run benchmarks/renderers.py --write"
