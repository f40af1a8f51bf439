"""Known answers for the leakage scores and the estimators under them."""

import numpy as np
import pytest
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.metrics import roc_auc_score

from conceptnb import metrics
from conceptnb.metrics.information import mutual_information
from conceptnb.metrics.purity import held_out_auc

TRUE = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (500, 1))  # two independent fair concepts
NOISE = np.random.default_rng(0).normal(size=TRUE.shape)
CLEAN = TRUE + 0.02 * NOISE
LEAKY = CLEAN + 0.3 * TRUE[:, ::-1]  # each score also reveals the other concept


def test_leakage_is_the_distance_from_chance():
    labels = np.tile([0, 1], 50)
    predicted = np.where(np.arange(100) < 64, labels, 1 - labels)
    assert metrics.leakage(predicted, labels).value == pytest.approx(0.28)
    assert metrics.leakage(1 - predicted, labels).value == pytest.approx(0.28)
    assert metrics.leakage(["a"] * 6, list("abcabc")).value == pytest.approx(0)
    assert metrics.leakage(list("abcabc"), list("abcabc")).value == pytest.approx(1)
    assert metrics.leakage([0, 1, 1, 1], [0, 1, 1, 1]).floor == pytest.approx(0.5)


def test_rejection_scales_leakage_by_coverage():
    labels = np.tile([0, 1], 50)
    score = metrics.leakage(labels, labels, accepted=np.arange(100) < 15)
    found = (score.value, score.coverage, score.on_accepted, score.accuracy)
    assert found == pytest.approx((0.15, 0.15, 1, 0.575))
    nothing = metrics.leakage(labels, labels, accepted=np.zeros(100, bool))
    assert nothing.value == 0
    assert np.isnan(nothing.on_accepted)


def test_neighbour_estimators_match_scikit_learn_and_a_gaussian():
    a, b = NOISE[:, 0], 0.8 * NOISE[:, 0] + 0.6 * NOISE[:, 1]
    a, b = a / a.std(), b / b.std()
    theirs = mutual_info_regression(a[:, None], b, random_state=0)[0]
    assert mutual_information(a, b) == pytest.approx(theirs, abs=1e-6)
    assert mutual_information(a, b) == pytest.approx(-0.5 * np.log(1 - 0.8**2), abs=0.05)
    classes = np.digitize(b, [-1, 0, 1])
    theirs = mutual_info_classif(a[:, None], classes, random_state=0)[0]
    assert mutual_information(a, classes) == pytest.approx(theirs, abs=1e-6)
    classes[:6] = [4, 5, 5, 6, 6, 6]  # classes with fewer rows than there are neighbours
    theirs = mutual_info_classif(a[:, None], classes, random_state=0)[0]
    assert mutual_information(classes, a) == pytest.approx(theirs, abs=0.002)


def test_ctl():
    label = TRUE[:, 1]  # the first concept says nothing about it, and the second says everything
    assert metrics.ctl(TRUE, TRUE, label).value == 0
    assert metrics.ctl(CLEAN, TRUE, label).value < 0.02
    assert metrics.ctl(LEAKY, TRUE, label).excess == pytest.approx([1, 0], abs=0.01)
    assert metrics.ctl(TRUE[:, ::-1], TRUE, label).excess == pytest.approx([1, 0])  # clipped


def test_icl():
    assert metrics.icl(TRUE[:, [0, 0]], TRUE).value == pytest.approx(1)
    assert metrics.icl(CLEAN[:, [0, 0]], TRUE).value == pytest.approx(1, abs=0.001)
    assert metrics.icl(CLEAN, TRUE).value < 0.01
    shared, own = np.log(4), np.log(len(TRUE)) - 0.92  # own is ψ(rows) − ψ(3)
    assert metrics.icl(LEAKY, TRUE).value == pytest.approx(shared / own, abs=0.01)
    assert "200 of 2000 rows" in metrics.icl(LEAKY, TRUE, max_rows=200).estimator


def test_ois():
    assert metrics.ois(TRUE, TRUE).value == 0
    assert metrics.ois(CLEAN, TRUE).value < 0.06
    leaky = metrics.ois(LEAKY, TRUE)
    assert leaky.purity == pytest.approx(np.ones((2, 2)), abs=0.01)
    assert leaky.oracle == pytest.approx(0.5 + 0.5 * np.eye(2), abs=0.03)
    assert leaky.value == pytest.approx(np.sqrt(0.5), abs=0.04)


def test_ois_with_several_columns_for_a_concept():
    embedding = np.column_stack([CLEAN[:, 0], CLEAN[:, 1], CLEAN[:, 1]])
    purity = metrics.ois(embedding, TRUE, groups=[0, 0, 1]).purity
    assert purity == pytest.approx(np.array([[1, 1], [0.5, 1]]), abs=0.04)


def test_ois_with_text_continuous_and_rare_concepts():
    rng = np.random.default_rng(1)
    colour, size, rare = rng.integers(3, size=2000), rng.random(2000), rng.random(2000) < 0.02
    true = np.array([np.array(["red", "green", "blue"])[colour], size, rare], dtype=object).T
    predicted = np.column_stack([colour, size, rare + 0.01 * NOISE[:, 0]])
    assert np.diag(metrics.ois(predicted, true).purity) == pytest.approx([1, 1, 1], abs=0.01)


def test_the_auc_from_counts_matches_scikit_learn():
    cell, half = np.digitize(NOISE[:, 0], [-1, 0, 1]), np.arange(len(NOISE)) % 2
    target = NOISE.sum(axis=1) > 0  # its rate rises from cell to cell
    expected = np.mean([roc_auc_score(target[half == h], cell[half == h]) for h in (0, 1)])
    assert held_out_auc(cell, target[:, None].astype(float), half) == pytest.approx([expected])


def test_correlated_or_constant_true_concepts_are_not_leakage():
    true = np.column_stack([TRUE, TRUE.max(axis=1), TRUE[:, 0], np.ones(len(TRUE))])
    predicted = true + 0.02 * np.random.default_rng(1).normal(size=true.shape)
    assert metrics.ctl(predicted, true, TRUE.sum(axis=1)).value < 0.02
    assert metrics.icl(predicted, true).value < 0.02
    assert metrics.ois(predicted, true).value < 0.06


@pytest.mark.parametrize(
    ("metric", "arguments", "message"),
    [
        (metrics.leakage, (CLEAN[:, 0], TRUE[:, 0]), "not scores"),
        (metrics.leakage, (TRUE, TRUE[:, 0]), "one value per sample"),
        (metrics.leakage, ([1, 1, 1], [1, 1, 1]), "2 or more classes"),
        (metrics.leakage, ([0, 1, 1], [0, 1, 1], [0.2, 0.5, 1]), "True or False"),
        (metrics.ctl, (CLEAN, TRUE, NOISE[:, 0]), "classes that repeat"),
        (metrics.ctl, (CLEAN, TRUE, TRUE[1:, 0]), "1999 in labels"),
        (metrics.ctl, (CLEAN[:, 0], TRUE, TRUE[:, 0]), "got 1 and 2"),
        (metrics.icl, (CLEAN[:, 0], TRUE[:, 0]), "2 or more concepts"),
        (metrics.icl, (CLEAN[:3], TRUE[:3]), "more than 3 samples"),
        (metrics.ois, (CLEAN[:, 0], TRUE), "one predicted column per true concept"),
    ],
)
def test_wrong_input_is_named(metric, arguments, message):
    with pytest.raises(ValueError, match=message):
        metric(*arguments)


def test_the_floor_behind_a_gate_is_what_a_constant_answer_scores_there():
    labels = np.arange(100) % 2
    accepted = (np.arange(100) < 40) & (labels == 1) | (np.arange(100) == 0)  # 20 odd, 1 even
    constant = metrics.leakage(np.ones(100, int), labels, accepted)
    assert constant.floor == pytest.approx(float(constant)) == pytest.approx(0.19)
    assert metrics.leakage(labels, labels, accepted).floor == pytest.approx(0.19)
    assert metrics.leakage(labels, labels).floor == 0
    assert metrics.leakage(labels, labels, np.zeros(100, bool)).floor == 0
