from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conceptnb.data import ConceptData, load


def numbered(pictures):
    """Example i shows the number pictures[i], and has the concept i and the label i mod 2."""
    rows = np.arange(len(pictures))
    images = np.reshape(pictures, (-1, 1, 1)) + 2
    return ConceptData.from_arrays(images, {"row": rows, "third": rows % 3}, rows % 2)


DATA = numbered(np.arange(100))


@pytest.mark.parametrize("rows", [slice(3, 9), [5, 2, 2], np.arange(100) % 7 == 0, -1])
def test_picking_rows_keeps_images_concepts_and_labels_together(rows):
    part, expected = DATA[rows], np.atleast_1d(np.arange(100)[rows])
    assert (part.concept("row") == expected).all()
    assert (part.images().ravel() == expected + 2).all()
    assert (part.labels == expected % 2).all()


def test_no_rows():
    assert len(DATA[[]]) == 0
    assert DATA.images([]).shape == (0, 1, 1, 1)
    assert DATA[:0].image_shape == (1, 1, 1)
    with pytest.raises(ValueError, match="0 distinct images"):
        DATA[:0].split(0.5, 0.5, seed=0)


def test_a_split_has_the_sizes_asked_for_and_follows_its_seed():
    parts = DATA.split(0.8, 0.1, 0.1, seed=0)
    assert [len(part) for part in parts] == [80, 10, 10]
    assert (DATA.split(0.8, 0.1, 0.1, seed=0)[2].ids == parts[2].ids).all()
    assert set(DATA.split(0.8, 0.1, 0.1, seed=1)[2].ids) != set(parts[2].ids)


@given(st.lists(st.integers(0, 39), max_size=15), st.integers(0, 99))
def test_a_split_loses_nothing_and_keeps_twins_together(repeats, seed):
    data = numbered([*range(40), *repeats])
    train, test = data.split(0.6, 0.4, seed=seed)
    assert sorted([*train.ids, *test.ids]) == list(range(len(data)))
    assert not set(train.images().ravel()) & set(test.images().ravel())


def test_orientations_0_and_39_stay_on_one_side():
    data = load("dsprites").subset(orientation=[0, 10, 39], x=[0, 9], y=[3, 30]).dataset()
    train, test = ({i.tobytes() for i in part.images()} for part in data.split(0.5, 0.5, seed=0))
    assert len(train | test) <= len(data) * 2 / 3
    assert not train & test


def test_images_are_compared_once_and_again_if_they_change():
    fetched = []
    data = replace(DATA, fetch=lambda ids: fetched.extend(ids) or DATA.fetch(ids))
    data.split(0.5, 0.5, seed=0)[0].split(0.5, 0.5, seed=1)
    assert len(fetched) == 100
    assert len(set(replace(data, fetch=lambda ids: DATA.fetch(ids // 2)).pictures())) == 50


@pytest.mark.parametrize(
    "fractions", [(1,), (0.5, 0.4), (1.5, -0.5), (0.001, 0.999), (0.999, 0.001)]
)
def test_impossible_splits(fractions):
    with pytest.raises(ValueError, match=r"fractions|too few"):
        numbered(np.zeros(5, int)).split(*fractions, seed=0)


def test_samples_are_nested_and_annotation_follows_them():
    assert set(DATA.sample(10, seed=3).ids) < set(DATA.sample(30, seed=3).ids)
    partial = DATA.annotate(10, seed=3)
    assert set(partial.concept("row")) == {-1, *DATA.sample(10, seed=3).ids}
    assert (partial.labels == DATA.labels).all()
    with pytest.raises(ValueError, match="101 of the 100"):
        DATA.sample(101, seed=0)


def test_keep_concepts():
    kept = DATA.keep_concepts("third")
    assert (kept.concept_names, kept.concept_sizes) == (("third",), (3,))
    assert (kept.concepts[:, 0] == np.arange(100) % 3).all()
    with pytest.raises(ValueError, match="Choose from: row, third"):
        DATA.keep_concepts("half")


@pytest.mark.parametrize("labels", [np.zeros(99), np.full(100, 2), np.full(100, 0.5)])
def test_wrong_labels(labels):
    with pytest.raises(ValueError, match="abels"):
        DATA.with_labels(labels, ["no", "yes"])


@pytest.mark.parametrize("count", [1728, 1727, 1000])
def test_sampling_and_then_splitting_with_one_seed_still_shuffles(count):
    grid = load("dsprites").subset(scale=[3, 4, 5], orientation=[0, 3, 6], x=range(8), y=range(8))
    _, test = grid.dataset().sample(count, seed=0).split(0.8, 0.2, seed=0)
    assert np.bincount(test.concept("shape"), minlength=3).min() > 0.25 * len(test)


def test_the_stored_twins_of_dsprites_give_the_split_that_looking_gives():
    """If the renderer has changed, run benchmarks/dsprites_twins.py."""
    grid = load("dsprites").subset(x=[31, 0, 1, 9, 15, 16], y=[0, 4, 15, 16, 30, 31])
    data, looking = grid.dataset(), replace(grid, render=lambda c: grid.render(c)).dataset()
    for stored, seen in zip(*(d.split(0.8, 0.2, seed=1) for d in (data, looking)), strict=True):
        np.testing.assert_array_equal(stored.ids, seen.ids)
    assert (len(data._fingerprints.known), len(looking._fingerprints.known)) == (0, len(grid))
