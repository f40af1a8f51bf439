"""Exercises that check themselves, and never stop the notebook."""

import functools
import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conceptnb.teaching import outputs
from conceptnb.teaching.pictures import as_array

__all__ = ["exercise", "expect"]

HEADINGS = {
    "correct": ("good", "✓ Correct."),
    "wrong": ("bad", "✗ Not yet."),
    "blank": ("todo", "Your turn."),
}


@dataclass(frozen=True)
class Verdict:
    """What a check found. It is true if the answer was right, and shows itself as a message."""

    status: str  # "correct", "wrong" or "blank"
    message: str = ""

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __repr__(self) -> str:
        return f"{HEADINGS[self.status][1]} {self.message}".strip()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        facts = {"conceptnb": {"kind": "verdict", "status": self.status}}
        return outputs.notice(*HEADINGS[self.status], self.message), facts


def exercise(test: Callable[..., object]) -> Callable[..., Verdict]:
    """Turn ``test(answer)``, which raises if the answer is wrong, into a check that never raises.

    An answer that is ``...``, or that raises NotImplementedError, has not been attempted.
    A function that fails after returning None is told so, unless it is annotated ``-> None``.
    """
    blank = Verdict("blank", "Complete the code above, then run the cell again.")

    @functools.wraps(test)
    def check(*answers: Any) -> Verdict:
        if any(answer is ... for answer in answers):
            return blank
        silent: list[str] = []
        try:
            test(*(_watched(answer, silent) for answer in answers))
        except NotImplementedError:
            return blank
        except Exception as error:
            return Verdict("wrong", silent[0] if silent else _explained(error))
        return Verdict("correct")

    return check


def _watched(answer: Any, silent: list[str]) -> Any:
    """``answer``, which if it is a function leaves a message in ``silent`` on returning None."""
    if not inspect.isfunction(answer) or answer.__annotations__.get("return", ...) is None:
        return answer

    @functools.wraps(answer)
    def watched(*args: Any, **kwargs: Any) -> Any:
        if (result := answer(*args, **kwargs)) is None:
            silent.append(f"`{answer.__name__}` gave None. Is a `return` missing?")
        return result

    return watched


def _explained(error: Exception) -> str:
    if isinstance(error, AssertionError):
        return str(error) or f"This does not hold: {_last_line(error)}"
    hint = "\nSomething is None. Is a `return` missing?" * ("NoneType" in str(error))
    return f"{type(error).__name__}: {error}\nIt came from: {_last_line(error)}{hint}"


def _last_line(error: Exception) -> str:
    """The innermost line of the traceback that is in the same notebook or script as the check."""
    frames = list(traceback.walk_tb(error.__traceback__))[1:]  # the first is `check` itself
    own = [entry for entry in frames if entry[0].f_globals is frames[0][0].f_globals]
    return (traceback.StackSummary.extract(own)[-1].line or "") if own else "the call to the check"


def expect(got: Any, wanted: Any, why: str, *, tolerance: float = 1e-4) -> None:
    """Inside a check: require ``got`` to equal ``wanted``, or else explain ``why`` it should.

    Numbers, arrays and tensors must match in shape, and in value to within ``tolerance`` (absolute
    plus relative).
    """
    if got is ...:
        raise NotImplementedError
    if got is None and wanted is not None:
        raise AssertionError("Got None. Is a `return` missing?")
    ours, theirs = as_array(wanted), as_array(got)
    if theirs.shape != ours.shape:
        raise AssertionError(f"Expected shape {ours.shape}, but got {theirs.shape}. {why}")
    if ours.dtype.kind in "biuf" and theirs.dtype.kind in "biuf":
        same = np.allclose(theirs, ours, rtol=tolerance, atol=tolerance, equal_nan=True)
    else:
        same = np.array_equal(theirs, ours)
    if not same:
        raise AssertionError(f"Expected {_shown(ours)}, but got {_shown(theirs)}. {why}")


def _shown(array: np.ndarray) -> str:
    return np.array2string(array, precision=4, threshold=12).removesuffix(".")  # 9, not "9."
