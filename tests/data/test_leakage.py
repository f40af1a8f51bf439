import numpy as np
import pytest

from conceptnb.data import dsprites_leakage, encode, load_mnist, mnist_leakage
from conceptnb.data.downloads.official import import_official


def centres(data):
    """Each sprite's centre of mass as (x, y) position classes."""
    images = data.images()[:, 0] / 255
    along = np.stack([images.sum(axis=1), images.sum(axis=2)], axis=1)
    return (along @ (np.arange(64) + 0.5) / along.sum(axis=2) - 16) * 31 / 32


def test_dsprites_trains_on_the_centre_and_tests_on_two_corners():
    seen, unseen = dsprites_leakage()
    assert len(seen) == 2_880
    assert np.bincount(unseen.labels).tolist() == [46_080, 46_080]
    assert (seen.labels == seen.concept("shape")).all()
    assert len(encode(seen).names) == 5
    assert (unseen.concept_names, unseen.concept_sizes) == (seen.concept_names, seen.concept_sizes)
    seen, unseen = (d[d.concept("shape") == 1].sample(300, seed=0) for d in (seen, unseen))
    assert set(centres(seen).round().ravel()) == {15, 16}
    assert set(centres(unseen[unseen.labels == 0]).round().ravel()) == set(range(8))
    assert set(centres(unseen[unseen.labels == 1]).round().ravel()) == set(range(24, 32))


def test_a_nearer_shift():
    _, unseen = dsprites_leakage(corner=[14])
    ellipses = unseen[unseen.concept("shape") == 1]
    assert (centres(ellipses).round() == 14 + 3 * ellipses.labels[:, None]).all()
    with pytest.raises(ValueError, match="0 to 14"):
        dsprites_leakage(corner=[15])


def test_mnist_trains_on_fours_and_fives():
    digits = load_mnist("test")
    digit = dict(zip(digits.ids, digits.labels, strict=True))
    seen, unseen = mnist_leakage(digits)
    assert (len(seen), len(unseen)) == (200, 800)
    assert [digit[i] for i in seen.ids] == (seen.concepts @ [4, 5]).tolist()
    assert [digit[i] % 2 for i in unseen.ids] == unseen.labels.tolist()
    assert not unseen.concepts.any()


def test_the_official_test_digits_number_as_in_the_paper(reference):
    import_official("mnist-test", reference / "mnist")
    assert len(mnist_leakage(load_mnist("test", "official"))[1]) == 8_126
