import numpy as np
import pytest
import torch

from conceptnb.teaching import exercise, expect


@exercise
def check_double(double):
    expect(double(torch.tensor([1.0, 2.0], requires_grad=True)), [2, 4], "Multiply by two.")


def stub(x):
    raise NotImplementedError


def crash(x):
    return np.linalg.inv(np.zeros(3))


@pytest.mark.parametrize(
    ("answer", "status", "message"),
    [
        (lambda x: x * 2.00001, "correct", ""),
        (stub, "blank", "Complete the code"),
        (..., "blank", "Complete the code"),
        (lambda x: ..., "blank", "Complete the code"),
        (lambda x: None, "wrong", "`return` missing"),
        (lambda x: x + 1, "wrong", "Expected [2 4], but got [2. 3.]. Multiply by two."),
        (lambda x: x * float("nan"), "wrong", "got [nan nan]"),
        (lambda x: 2 * x[None], "wrong", "Expected shape (2,), but got (1, 2)"),
        (lambda x: ["2", "4"], "wrong", "got ['2' '4']"),
        (crash, "wrong", "It came from: return np.linalg.inv(np.zeros(3))"),
    ],
)
def test_a_check_says_what_is_wrong_and_never_raises(answer, status, message):
    verdict = check_double(answer)
    assert verdict.status == status
    assert bool(verdict) == (status == "correct")
    assert message in verdict.message


def test_a_bare_assertion_is_quoted():
    @exercise
    def check(answer):
        if answer <= 0:
            raise AssertionError

    assert check(-1).message == "This does not hold: raise AssertionError"


def test_a_forgotten_return_is_named_before_whatever_the_check_would_say():
    @exercise
    def check(loss):
        assert torch.is_tensor(loss()), "Drop `.item()`."

    def forgetful():
        torch.zeros(1)

    def in_place() -> None:
        pass

    assert check(forgetful).message == "`forgetful` gave None. Is a `return` missing?"
    assert check(lambda: 1.0).message.startswith("Drop `.item()`.")
    assert check(in_place).message.startswith("Drop `.item()`.")


def test_a_forgotten_return_in_a_module_gets_a_hint():
    class Model(torch.nn.Module):
        def forward(self, x):
            x.sum()

    assert "`return` missing" in exercise(lambda m: m()(torch.ones(1)).shape)(Model).message
