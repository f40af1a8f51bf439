import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from conceptnb.data import load
from conceptnb.data.catalogue import MPI3D, NAMES
from conceptnb.data.downloads.sources import SOURCES

COUNTS = {
    "dsprites": (737_280, (3, 6, 40, 32, 32)),
    "dsprites-colour": (2_949_120, (3, 6, 40, 32, 32, 4)),
    "dsprites-reduced": (36_864, (3, 6, 8, 16, 16)),
    "dsprites-loud-position": (5_760, (3, 6, 20, 4, 4)),
    "dsprites-quiet-position": (5_760, (3, 6, 20, 4, 4)),
    "dsprites-green-purple": (5_832, (3, 3, 4, 9, 9, 2)),
    "dsprites-green-blue": (5_832, (3, 3, 4, 9, 9, 2)),
    "dsprites-green-turquoise": (5_832, (3, 3, 4, 9, 9, 2)),
    "shapes3d": (480_000, (10, 10, 10, 8, 4, 15)),
    "shapes3d-reduced": (16_000, (5, 5, 5, 4, 4, 8)),
    "shapes3d-small": (16_000, (10, 10, 10, 4, 4, 1)),
    "shapes3d-large": (16_000, (10, 10, 10, 4, 4, 1)),
    "mpi3d-like": (1_036_800, (6, 6, 2, 3, 3, 40, 40)),
}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in MPI3D])
def test_counts(name):
    grid = load(name)
    assert (grid.name, grid.source) == (name, "rendered")
    assert (len(grid), grid.factor_sizes) == COUNTS[name]


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("dsprites-reduced", [2, 5, 35, 30, 30]),
        ("dsprites-loud-position", [2, 5, 19, 30, 30]),
        ("dsprites-quiet-position", [2, 5, 19, 3, 3]),
        ("dsprites-green-blue", [2, 2, 6, 16, 16, 2]),
        ("shapes3d-reduced", [8, 8, 8, 6, 3, 14]),
        ("shapes3d-small", [9, 9, 9, 3, 3, 0]),
        ("shapes3d-large", [9, 9, 9, 7, 3, 0]),
    ],
)
def test_set_ups_end_where_the_appendix_says(name, last):
    grid = load(name)
    assert grid.original(grid.classes(len(grid) - 1)).tolist() == [last]


@pytest.mark.parametrize(
    ("second", "rgb"),
    [("purple", [255, 0, 255]), ("blue", [0, 0, 255]), ("turquoise", [0, 255, 217])],
)
def test_colours(second, rgb):
    images = load(f"dsprites-green-{second}").images([[2, 1, 0, 0, 0, 0], [2, 1, 0, 0, 0, 1]])
    assert images.max(axis=(2, 3)).tolist() == [[0, 255, 0], rgb]
    assert (images.any(axis=1) == (load("dsprites").images([[2, 1, 0, 0, 0]])[0] > 0)).all()


@pytest.mark.parametrize(
    ("drawn", "official"), [("dsprites",) * 2, ("shapes3d",) * 2, ("mpi3d-like", "mpi3d-toy")]
)
def test_both_sources_have_the_same_factors(drawn, official):
    grid, source = load(drawn), SOURCES[official]
    assert list(zip(grid.factor_names, grid.factor_sizes, strict=True)) == list(
        source.factors.items()
    )
    assert len(grid) == source.rows


@pytest.mark.parametrize(
    ("name", "keep"),
    [
        ("shapes3d", {"floor_hue": [0], "wall_hue": [0], "object_hue": [0]}),
        (
            "mpi3d-like",
            {"object_color": [4], "background_color": [0], "object_size": [0], "object_shape": [0]},
        ),
    ],
)
def test_grids_that_splits_do_not_search_for_twins_have_none(name, keep):
    data = load(name).subset(**keep).dataset()
    assert len(set(replace(data, may_repeat=True).pictures())) == len(data)


def test_official_rows_are_in_the_order_assumed(reference):
    with np.load(reference / "dsprites_official.npz") as sample:
        assert (load("dsprites").classes(sample["index"]) == sample["latents_classes"][:, 1:]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sprites"], "Choose from: dsprites"),
        (["dsprites", "real"], "'rendered' or 'official'"),
        (["mpi3d-toy"], "stand-in 'mpi3d-like'"),
        (["mnist"], "load_mnist"),
        (["celeba"], "load_celeba"),
    ],
)
def test_wrong_names(arguments, message):
    with pytest.raises(ValueError, match=message):
        load(*arguments)


def test_rendered_data_needs_neither_torch_nor_the_extra():
    code = (
        "import sys; from conceptnb.data import load; load('dsprites').dataset().images([0]);"
        "print(*{'torch', 'pooch', 'h5py', 'kmodes', 'mlxtend', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
