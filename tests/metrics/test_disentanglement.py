"""Known answers, awkward columns and wrong input for the metrics of (z, factors)."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from conceptnb import metrics

RNG = np.random.default_rng(0)
FACTORS = RNG.integers([3, 5, 8], size=(300, 3))
CODE = FACTORS / [2, 4, 7]
NOISY = CODE + 0.02 * RNG.normal(size=CODE.shape)
NAMES = ["mig", "sap", "irs", "dci", "alignment", "monotonicity"]
each_metric = pytest.mark.parametrize("metric", [getattr(metrics, n) for n in NAMES], ids=NAMES)


@each_metric
def test_a_perfect_code_scores_near_one_and_names_its_estimator(metric):
    score = metric(CODE, FACTORS)
    assert 0.95 < float(score) < 1 + 1e-9
    assert score.estimator
    assert score.estimator in repr(score)
    assert f"{score:.2f}" == f"{score.value:.2f}"


@each_metric
def test_constant_columns_change_nothing(metric):
    tenth = np.full((len(CODE), 1), 0.1)  # its mean is not exactly 0.1
    padded = metric(np.hstack([tenth, NOISY]), np.hstack([FACTORS, tenth]))
    assert padded.value == pytest.approx(metric(NOISY, FACTORS).value, abs=0.005)


@each_metric
def test_a_constant_code_scores_zero(metric):
    assert metric(np.full((len(CODE), 2), 0.1), FACTORS).value == 0


@each_metric
def test_a_duplicate_latent_costs_only_the_gap_scores(metric):
    expected = 0 if metric in (metrics.mig, metrics.sap) else 1
    assert metric(np.hstack([CODE, CODE]), FACTORS).value == pytest.approx(expected, abs=1e-6)


@each_metric
def test_rescaled_factors_and_other_containers_give_the_same_score(metric):
    expected = metric(NOISY, FACTORS).value
    assert metric(pd.DataFrame(NOISY), CODE.tolist()).value == pytest.approx(expected)


@each_metric
def test_continuous_factors(metric):
    factors = np.random.default_rng(1).random((1500, 2))  # with fewer, chance lowers MIG
    rotated = factors @ [[1, 1], [1, -1]]
    assert metric(factors, factors).value > 0.9
    assert metric is metrics.monotonicity or metric(rotated, factors).value < 0.6


@pytest.mark.parametrize("metric", [metrics.mig, metrics.irs, metrics.dci, metrics.alignment])
def test_a_text_factor_is_categorical(metric):
    named = pd.DataFrame(FACTORS).astype({0: object})
    named[0] = np.array(["square", "ellipse", "heart"])[FACTORS[:, 0]]
    z = np.hstack([np.eye(3)[FACTORS[:, 0]], CODE[:, 1:]])
    options = {"categorical": [0]} if metric is metrics.alignment else {}
    assert metric(z, named).value == pytest.approx(metric(z, FACTORS, **options).value, abs=1e-3)


def with_value(array, value):
    array = array.astype(object)
    array[7, 1] = value
    return array


@each_metric
@pytest.mark.parametrize(
    ("z", "factors", "message"),
    [
        (CODE.T, FACTORS, "3 in z and 300 in factors"),
        (CODE[:0], FACTORS[:0], "at least 2 samples"),
        (CODE[:, :, None], FACTORS, r"got \(300, 3, 1\)"),
        (with_value(CODE, np.inf), FACTORS, "Column 1 of z .* row 7"),
        (CODE, with_value(FACTORS, None), "Column 1 of factors .* row 7"),
        (CODE, with_value(np.full((300, 2), "red"), np.nan), "Column 1 of factors .* row 7"),
        (np.full((300, 2), "red"), FACTORS, "Column 0 of z must hold numbers"),
        (CODE, 0 * FACTORS, "varying factors, got 0"),
    ],
)
def test_wrong_arrays_are_named(metric, z, factors, message):
    with pytest.raises(ValueError, match=message):
        metric(z, factors)


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        (metrics.dci, {"estimator": "svm"}, "'forest' or 'gbt'"),
        (metrics.dci, {"test": (CODE[:, :2], FACTORS)}, r"test must have \(3, 3\)"),
        (metrics.alignment, {"regressor": "ridge"}, "'ols' or 'lasso'"),
        (metrics.alignment, {"regressor": "lasso", "alpha": 0}, "alpha must be positive"),
        (metrics.alignment, {"categorical": [3]}, "from 0 to 2"),
        (metrics.alignment, {"categorical": [True, False, False]}, "column numbers"),
        (metrics.alignment, {"groups": [0, 1]}, "all 3 factor columns"),
        (metrics.alignment, {"groups": [0, 0, 0]}, "2 or more varying factors"),
        (metrics.monotonicity, {"latent": [0, 1, 3]}, "from 0 to 2"),
        (metrics.mig, {"bins": 1}, "at least 2"),
        (metrics.irs, {"quantile": 99}, "at most 1"),
    ],
)
def test_wrong_options_are_named(metric, options, message):
    with pytest.raises(ValueError, match=message):
        metric(CODE, FACTORS, **options)


def test_predicting_the_mean_earns_explicitness_but_no_r2():
    z, factors = np.random.default_rng(1).random((2, 20_000, 2))
    uniform, binary = metrics.alignment(z, factors), metrics.alignment(z, factors > 0.5)
    assert (uniform.explicitness, binary.explicitness) == pytest.approx((0.5, -0.5), abs=0.01)
    assert (uniform.r2, binary.r2) == pytest.approx((0, 0), abs=0.01)


def test_float32_softmax_outputs_are_seen_to_be_collinear():
    logits = 3 * np.eye(3)[FACTORS[:, 0]] + np.random.default_rng(1).normal(size=(300, 3))
    z = np.hstack([softmax(logits, axis=1), NOISY[:, 1:]])
    exact = metrics.alignment(z, FACTORS, categorical=[0])
    rounded = metrics.alignment(z.astype(np.float32), FACTORS, categorical=[0])
    assert rounded.importance == pytest.approx(exact.importance, abs=1e-4)


def test_informativeness_is_held_out_or_absent():
    noise = np.random.default_rng(1).normal(size=(300, 3))
    assert metrics.dci(noise, FACTORS).informativeness is None
    score = metrics.dci(noise[:200], FACTORS[:200], test=(noise[200:], FACTORS[200:]))
    assert score.informativeness == pytest.approx((1 / 3 + 1 / 5 + 1 / 8) / 3, abs=0.07)
    assert score.informativeness_train > 0.6


def test_monotonicity_sees_a_fold_and_forgives_a_bend():
    factors = np.tile(np.arange(3), 100)[:, None].repeat(3, axis=1)
    z = np.column_stack([np.exp(3 * factors[:, 0]), -factors[:, 1], abs(factors[:, 2] - 1)])
    score = metrics.monotonicity(z, factors, latent=[0, 1, 2])
    # The fold's curve is (1, -2, 1), of variance 2; the closest rising one, (-½, -½, 1), has ½.
    assert score.per_factor == pytest.approx([1, 1, 0.25])
    assert score.direction[:2].tolist() == [1, -1]
    assert score.strength == pytest.approx([1, 1, 1])
    assert metrics.monotonicity(NOISY[:, ::-1], FACTORS).latent.tolist() == [2, 1, 0]


def test_the_celeba_variant():
    rng = np.random.default_rng(1)
    attributes = np.hstack([np.eye(5)[rng.integers(5, size=400)], rng.integers(2, size=(400, 5))])
    z = 0.1 + 0.8 * attributes
    perfect = metrics.celeba_alignment(z, attributes, hair=range(5))
    assert perfect.importance.shape == (6, 6)
    assert perfect.importance.argmax(axis=0).tolist() == [0, 1, 2, 3, 4, 5]
    assert min(perfect.value, perfect.r2) > 0.8

    mixed = np.hstack([z[:, :5], z[:, 5:] @ (np.eye(5) + 0.5 * np.roll(np.eye(5), 1, axis=0))])
    assert metrics.celeba_alignment(mixed, attributes, range(5)).value < perfect.value - 0.2

    two_colours = np.vstack([attributes, np.ones((50, 10))])
    again = metrics.celeba_alignment(np.vstack([z, rng.random((50, 10))]), two_colours, range(5))
    assert again.importance == pytest.approx(perfect.importance)
    with pytest.raises(ValueError, match="0 or 1"):
        metrics.celeba_alignment(z, 2 * attributes - 1, range(5))


def test_the_metrics_do_not_import_torch():
    check = "import sys, conceptnb.metrics; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_dci_does_not_depend_on_the_latents_units():
    rng = np.random.default_rng(0)
    factors = rng.integers([2, 3], size=(300, 2))
    z = factors + 0.2 * rng.normal(size=factors.shape)
    assert metrics.dci(1e-9 * z, factors).value == pytest.approx(
        metrics.dci(z, factors).value, 0.01
    )
