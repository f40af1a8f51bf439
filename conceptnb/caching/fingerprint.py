"""A digest of a call to ``train``, if everything in it is of a kind that we can vouch for.

Those kinds are plain values, arrays, data sets, PyTorch's layers and the package's own methods.
Any other code could read a file, a setting or the clock, so it has no fingerprint.
"""

import hashlib
import re
import sys
import types
from collections import OrderedDict
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import torch

from conceptnb.data import ConceptData

__all__ = ["fingerprint", "method_code"]

PLAIN = {type(None), type(...), bool, int, float, str, bytes, range, slice}
PLAIN |= {torch.device, torch.dtype, np.float32, np.float64, np.int64, np.str_}
PLAIN |= {types.UnionType, types.GenericAlias}
METHODS = r"conceptnb\.(models|training|batches|recipes|devices)\b"
OURS = METHODS + r"|conceptnb\.(data|metrics|caching|errors|files|profiles)\b"
LIBRARIES = (
    r"(torch|numpy|pandas|scipy|sklearn|safetensors|tqdm|builtins|collections|contextlib"
    r"|copy|dataclasses|functools|itertools|numbers|pathlib|reprlib|typing|abc)\b|namedtuple_"
)
MAX_PIXELS = 2**30  # reading more, only to recognise them, could take longer than training


class Unknown(Exception):
    """Something that may behave differently next time, for all that we can see."""


def fingerprint(value: Any) -> str | None:
    """A digest of ``value`` that is the same in every process, or None if any part is unknown."""
    digest, seen = hashlib.sha256(), {}  # type: ignore[var-annotated]

    def add(item: Any) -> None:
        if type(item) in PLAIN or type(item).__module__ in ("typing", "collections.abc"):
            digest.update(f"{item!r},".encode())
        elif type(item) is np.ndarray and not item.dtype.hasobject:
            digest.update(f"{item.dtype}{item.shape}".encode() + item.tobytes())
        elif id(item) in seen:  # a shared layer or weight, or a circle
            digest.update(f"@{seen[id(item)][0]},".encode())
        else:
            if hasattr(item, "__dict__"):
                seen[id(item)] = len(seen), item  # held, so that its id is not used again
            digest.update(f"{type(item).__name__}(".encode())
            for part in _parts(item):
                add(part)
            digest.update(b")")

    try:
        add(value)
    except Unknown:
        return None
    return digest.hexdigest()


def method_code() -> list[Any]:
    """All that the methods' modules hold just now, so that an edit or a patch shows."""
    return [_members(sys.modules[name]) for name in sorted(sys.modules) if re.match(METHODS, name)]


def _members(owner: Any) -> dict[str, Any]:
    return {
        name: item.__name__ if isinstance(item, types.ModuleType) else item
        for name, item in vars(owner).items()
        if not name.startswith(("__", "_abc")) or isinstance(item, types.FunctionType)
    }


def _parts(item: Any) -> Iterable[Any]:
    """What ``item`` is made of. Types must match exactly, since a subclass can do anything."""
    kind = type(item)
    if kind in (list, tuple, dict, OrderedDict):
        return item.items() if isinstance(item, dict) else item
    if kind in (set, frozenset):
        return sorted(item, key=repr)
    if kind in (torch.Tensor, torch.nn.Parameter) and item.is_leaf and not vars(item):
        raw = item.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
        hooks = item._backward_hooks, item._post_accumulate_grad_hooks
        return item.dtype, list(item.shape), item.requires_grad, raw, hooks
    if kind is ConceptData and len(item) * np.prod(item.image_shape) <= MAX_PIXELS:
        names = sorted(item.__dataclass_fields__.keys() - {"fetch", "_fingerprints"})
        blocks = (item.images(slice(at, at + 1024)) for at in range(0, len(item), 1024))
        return [*(getattr(item, name) for name in names), *map(fingerprint, blocks)]
    if kind is partial:
        return item.func, item.args, item.keywords
    if kind in (property, classmethod, staticmethod):
        return (item.fget, item.fset) if kind is property else [item.__func__]
    if kind is types.CodeType:
        return item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_argcount
    home, name = str(getattr(item, "__module__", "")), str(getattr(item, "__name__", ""))
    is_published = isinstance(item, type) or getattr(sys.modules.get(home), name, None) is item
    if re.match(LIBRARIES, home) and is_published:
        return home, name
    if kind is types.FunctionType and re.match(f"{OURS}|{LIBRARIES}", item.__globals__["__name__"]):
        closure = [cell.cell_contents for cell in item.__closure__ or ()]
        return item.__code__, item.__defaults__, item.__kwdefaults__, closure
    if isinstance(item, type) and re.match(OURS, home):
        return item.__qualname__, item.__bases__, _members(item)
    if kind.__name__ in ("_tuplegetter", "_HAS_DEFAULT_FACTORY_CLASS") or item is tuple.__new__:
        return ()  # the fittings of named tuples and data classes
    if isinstance(item, torch.nn.Module):  # its hooks are filed under serial numbers: drop those
        own = {k: [*v.values()] if k.endswith("_hooks") else v for k, v in vars(item).items()}
        return kind, kind.forward, own
    if re.match(METHODS, kind.__module__):
        return kind, tuple(item) if isinstance(item, tuple) else vars(item)
    raise Unknown
