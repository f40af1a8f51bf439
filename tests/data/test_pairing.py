import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conceptnb.data import ConceptData, load, pairs


def table(concepts):
    return ConceptData.from_arrays(np.arange(2, len(concepts) + 2).reshape(-1, 1, 1), concepts)


def changed(data, rows):
    return data.concepts[rows[:, 0]] != data.concepts[rows[:, 1]]


@pytest.fixture(scope="module")
def train():
    grid = load("dsprites").subset(orientation=[0, 10, 20, 39], x=[0, 9, 20], y=[3, 30])
    return grid.dataset().split(0.7, 0.3, seed=0)[0]


@pytest.mark.parametrize("k", range(1, 6))
def test_exactly_k_concepts_change_and_each_as_often(train, k):
    rows = pairs(train, 5000, k=k, seed=0)
    assert rows.shape == (5000, 2)
    assert 0 <= rows.min() <= rows.max() < len(train)
    assert (changed(train, rows).sum(axis=1) == k).all()
    assert changed(train, rows).mean(axis=0) == pytest.approx(k / 5, abs=0.03)
    assert changed(train, rows)[:300].any(axis=0).all()  # shuffled, not concept by concept


def test_no_pair_is_one_picture_twice(train):
    images, rows = train.images(), pairs(train, 2000, seed=0)
    assert len({image.tobytes() for image in images}) < len(train)
    assert (images[rows[:, 0]] != images[rows[:, 1]]).any(axis=(1, 2, 3)).all()


def test_the_seed_decides(train):
    assert (pairs(train, 50, seed=1) == pairs(train, 50, seed=1)).all()
    assert (pairs(train, 50, seed=1) != pairs(train, 50, seed=2)).any()


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=7), st.integers(1, 3))
@pytest.mark.filterwarnings("ignore:.*never occur")
def test_every_possible_pair_turns_up_and_no_other(concepts, k):
    data = table(concepts)
    differences = (data.concepts[:, None] != data.concepts).sum(axis=2)
    if possible := set(map(tuple, np.argwhere(differences == k))):
        assert set(map(tuple, pairs(data, 3000, k=k, seed=0))) == possible
    else:
        with pytest.raises(ValueError, match="Found no two"):
            pairs(data, 1, k=k, seed=0)


def test_rows_with_a_missing_concept_are_skipped():
    assert set(pairs(table([[0, 0], [0, -1], [0, 1]]), 50, seed=0).ravel()) == {0, 2}


def test_twins_alone_make_no_pair():
    grid = load("dsprites").subset(shape=[2], scale=[0], orientation=[0, 39], x=[0], y=[0])
    with pytest.raises(ValueError, match="different pictures"):
        pairs(grid.dataset(), 1, seed=0)


def test_edges(train):
    assert pairs(train, 0, seed=0).shape == (0, 2)
    with pytest.raises(ValueError, match="of the 0 examples"):
        pairs(train[:0], 1, seed=0)
    with pytest.raises(ValueError, match="k from 1 to 5"):
        pairs(train, 1, k=6, seed=0)
    with pytest.raises(ValueError, match="too many ways"):
        pairs(table(np.eye(40, dtype=int)), 1, k=20, seed=0)
