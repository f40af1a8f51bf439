"""Where the model cache plugs in. Until a chapter's ``setup`` switches it on, these only call."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

__all__ = ["recall", "reusing"]

P = ParamSpec("P")
T = TypeVar("T")

plugged_in: dict[str, Callable[..., Any]] = {}  # filled by `reuse.enable`


def reusing(train: Callable[P, T]) -> Callable[P, T]:
    """Let the cache answer a call to ``train`` that it knows to have been made before."""

    @functools.wraps(train)
    def reuse_or_train(*args: P.args, **kwargs: P.kwargs) -> T:
        return plugged_in["train"](train, *args, **kwargs) if plugged_in else train(*args, **kwargs)

    return reuse_or_train


def recall(fit: Callable[..., T], *args: Any) -> T:
    """``fit(*args)`` of a scikit-learn model, which the cache may answer likewise."""
    return plugged_in["fit"](fit, *args) if plugged_in else fit(*args)
