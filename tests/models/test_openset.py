import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from conceptnb import data, models
from conceptnb.models import OpenSetGate


def evidence(count, seed, spread=1.0):
    """A tight class at (−10, −10) and a loose one at (10, 10); errors of about 50."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    z = (20 * labels - 10)[:, None] + spread * (1 + labels)[:, None] * rng.normal(size=(count, 2))
    return z, 50 + spread * rng.exponential(size=count), labels


@pytest.fixture
def gate():
    z, errors, labels = evidence(2000, 0)
    return OpenSetGate().fit(z, errors, labels=labels)


@given(st.integers(0, 1000), st.integers(20, 300))
def test_each_check_passes_95_percent_of_each_class_and_both_pass_90(seed, count):
    z, errors, labels = evidence(count, seed)
    passed = OpenSetGate().fit(z, errors, labels=labels).strangeness(z, errors) <= 1
    assert min(passed[labels == 0, 0].mean(), passed[labels == 1, 0].mean()) >= 0.95
    assert 0.95 <= passed[:, 1].mean() <= 0.95 + 2 / count
    assert passed.all(axis=1).mean() >= 0.9


def test_a_decision_names_the_check_that_failed(gate):
    z = [[-10, -10], [14, 10], [-6, -10], [10, 10], [0, 0]]
    decision = gate.decide([0, 0, 0, 1, 1], z, [50, 50, 50, 99, 99])
    assert decision.labels.tolist() == [0, 0, -1, -1, -1]
    assert decision.failed.tolist() == ["", "", "distance", "reconstruction", "both"]


@pytest.mark.parametrize("asked", [0.5, 0.9, 0.98])
def test_calibration_delivers_the_rate_asked_for_when_training_data_flatter(gate, asked):
    new = evidence(4000, 1, spread=2)[:2]
    assert gate.accepts(*new).mean() < 0.5
    rates = [
        gate.calibrate(*evidence(99, seed, spread=2)[:2], acceptance=asked).accepts(*new).mean()
        for seed in range(2, 202)
    ]
    assert np.mean(rates) == pytest.approx(asked, abs=0.015)


def test_calibration_takes_the_conformal_rank():
    errors = np.arange(1.0, 20)
    gate = OpenSetGate().fit(None, errors).calibrate(None, errors, acceptance=0.9)
    assert gate.accepts(None, [18, 18.01]).tolist() == [True, False]  # ⌈20 × 0.9⌉ = 18
    with pytest.raises(ValueError, match="takes 99 held-out examples; got 19"):
        gate.calibrate(None, errors, acceptance=0.99)


def test_given_centres_are_used_and_identical_examples_are_accepted():
    z, labels = np.ones((10, 1)), np.full(10, 1)
    gate = OpenSetGate().fit(z, labels=labels, centres=[[9], [0]])
    assert gate.accepts([[1], [-0.5], [1.5], [9]]).tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda gate: OpenSetGate(95), "between 0 and 1"),
        (lambda gate: OpenSetGate().accepts([[0, 0]]), "fit first"),
        (lambda gate: OpenSetGate().fit([[0, 0]]), "need labels"),
        (lambda gate: gate.accepts(None), "needs concept scores"),
        (lambda gate: gate.accepts([[0, 0]]), "distance and reconstruction"),
        (lambda gate: gate.accepts([[0, 0, 0]], [1]), "Expected 2 concepts"),
        (lambda gate: gate.accepts([[0, 0]], [1, 2]), "1 rows, and errors has 2"),
        (lambda gate: gate.accepts([[0, 0], [0, np.nan]], [1, 2]), "not finite in row 1"),
    ],
)
def test_bad_input_is_named(gate, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(gate)


def test_a_blend_of_neighbours_has_no_error_and_a_point_off_their_plane_has_its_distance():
    known = torch.tensor([[0.0, 0, 0], [2, 0, 0], [0, 2, 0]])
    errors = models.neighbour_errors(known, torch.tensor([[0.5, 0.5, 0], [0.5, 0.5, 1]]))
    assert errors == pytest.approx([0, 1], abs=0.01)


def test_stroke_features_ignore_where_a_digit_is_and_survive_a_blank():
    digits = np.pad(data.load_mnist("test")[:2].images(), ((0, 0), (0, 0), (3, 3), (3, 3)))
    first, other = models.stroke_features(digits)
    moved, blank = models.stroke_features(np.stack([np.roll(digits[0], 2, 2), 0 * digits[0]]))
    assert (first - moved).norm() < 0.1 * (first - other).norm()
    assert blank.isfinite().all()


def test_tensors_with_gradients_give_what_arrays_do():
    z, labels = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) % 2
    tensor = torch.tensor(z, requires_grad=True)
    found = OpenSetGate().fit(tensor, labels=torch.tensor(labels)).strangeness(tensor)
    assert found == pytest.approx(OpenSetGate().fit(z, labels=labels).strangeness(z), abs=1e-5)
