import numpy as np
import pytest

from conceptnb import metrics


@pytest.fixture
def normal():
    return np.random.default_rng(0).normal(size=(4, 1000))


def test_task_leakage_and_its_room_have_the_values_of_theory(normal):
    true, hidden, noise, _ = normal
    score = metrics.task_leakage(true + hidden + noise, true, true + hidden)
    assert score.found
    assert (score.value, score.room) == pytest.approx((0.25, 0.5), abs=0.06)


def test_concept_leakage_and_its_room_have_the_values_of_theory(normal):
    a, rest, *noise = normal
    true = np.c_[a, a + rest]  # each leaves half of the other open
    score = metrics.concept_leakage(np.c_[a + rest + noise[0], true[:, 1] + noise[1]], true)
    assert score.found.tolist() == [[False, True], [False, False]]
    assert score.value == pytest.approx(0.5, abs=0.06)
    assert score.room == pytest.approx([0.5, 0.5], abs=0.06)


def test_where_there_is_no_room_beyond_own_still_sees(normal):
    true = np.c_[normal[0] > 0, normal[1] > 0, normal[1] > 0] * 1
    said = true[:, 0] + 2 * true[:, 1] + normal[2]
    blind = metrics.concept_leakage(said, true)
    assert not blind.found.any()
    assert blind.room[1:] == pytest.approx(0, abs=1e-3)
    assert metrics.beyond_own(said, true, true[:, 1]).value == pytest.approx(0.5, abs=0.06)


def test_a_gap_is_not_taken_for_a_class(normal):
    true = np.where(normal[:2] > 1, -1, normal[2:] > 0).T
    with pytest.raises(ValueError, match="not annotated"):
        metrics.mig(normal.T, true)
    marked, empty = (
        metrics.concept_leakage(normal[2:].T, t) for t in (true, np.where(true < 0, np.nan, true))
    )
    np.testing.assert_array_equal(marked.share, empty.share)


def test_columns_need_their_true_concepts(normal):
    with pytest.raises(ValueError, match="own must give each of the 4"):
        metrics.concept_leakage(normal.T, normal[:2].T)


def test_a_gates_refusals_count_as_guesses():
    labels = np.arange(100) % 2
    said = np.where(np.arange(100) < 50, labels, -1)
    with pytest.raises(ValueError, match="accepted="):
        metrics.leakage(said, labels)
    assert metrics.leakage(said, labels, said != -1).value == 0.5
