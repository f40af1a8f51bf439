"""A digest of values *and of the code that they would run*, the same in every process.

A function counts as its instructions, its defaults and all that it refers to, so editing a helper
or a constant that a loss uses changes the loss's fingerprint. Comments, line numbers and the cell
that it was typed in do not count. An installed library counts as its name and version.
"""

import dis
import hashlib
import sys
import sysconfig
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch

from conceptnb.data.identical_images import Fingerprints

__all__ = ["fingerprint"]

PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)
# What Python keeps in a class for its own use; some of it appears only once it is needed.
HOUSEKEEPING = {"__dict__", "__weakref__", "__slotnames__", "__annotations__", "__firstlineno__"}
HOUSEKEEPING |= {"__doc__", "__dataclass_fields__", "__dataclass_params__", "_abc_impl"}
HOOKS = [name for name in vars(torch.nn.Module()) if "_hooks" in name]


def fingerprint(value: Any, ignoring: Collection[Any] = ()) -> str | None:
    """A digest of ``value``, or None if part of it cannot be looked into, such as an open file.

    The objects in ``ignoring`` count only by where they occur, and not by what they hold.
    """
    digest, seen = hashlib.sha256(), {id(item): (n, item) for n, item in enumerate(ignoring)}

    def add(item: Any) -> None:
        if type(item) in PLAIN:
            digest.update(f"{item!r},".encode())
        elif id(item) in seen:  # also ends a cycle
            digest.update(f"@{seen[id(item)][0]},".encode())
        elif isinstance(item, np.ndarray) and not item.dtype.hasobject:
            digest.update(f"{item.dtype}{item.shape}".encode())
            digest.update(np.ascontiguousarray(item).reshape(-1).view(np.uint8).data)
        else:
            if isinstance(item, FunctionType | type) or hasattr(item, "__dict__"):
                seen[id(item)] = (len(seen), item)  # held, so that its id is not used again
            digest.update(f"{type(item).__qualname__}(".encode())
            for part in _parts(item):
                add(part)
            digest.update(b")")

    try:
        add(value)
    except Exception:  # whatever an object raises when it refuses to be taken apart
        return None
    return digest.hexdigest()


def _parts(item: Any) -> Collection[Any]:
    """What ``item`` is made of."""
    if type(item) in (list, tuple):
        return item
    if type(item) is dict:
        return list(item.items())
    if isinstance(item, set | frozenset):
        return sorted(item, key=repr)
    if isinstance(item, torch.Tensor):
        raw = item.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
        return str(item.dtype), tuple(item.shape), item.requires_grad, raw
    if isinstance(item, torch.nn.Module):  # its hooks are filed under serial numbers: drop those
        return type(item), vars(item) | {name: list(vars(item)[name].values()) for name in HOOKS}
    if isinstance(item, Fingerprints):  # a memo, which fills as a data set is used
        return ()
    if isinstance(item, CodeType):
        return item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_argcount
    if isinstance(item, ModuleType):
        return item.__name__, _version(item.__name__)
    if isinstance(item, MethodType):
        return item.__func__, item.__self__
    if isinstance(item, BuiltinFunctionType):
        return item.__qualname__, item.__self__
    if isinstance(item, property):
        return item.fget, item.fset
    if isinstance(item, cached_property):
        return (item.func,)
    if isinstance(item, FunctionType):
        return _function_parts(item)
    if isinstance(item, type):
        if _is_library(item.__module__):
            return item.__module__, item.__qualname__, _version(item.__module__)
        members = {name: member for name, member in vars(item).items() if name not in HOUSEKEEPING}
        return item.__qualname__, item.__bases__, members
    if hasattr(item, "__wrapped__"):  # such as a class method, or what functools.cache returns
        return (item.__wrapped__,)
    recipe = item.__reduce_ex__(4)  # how pickle would rebuild it
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _function_parts(function: FunctionType) -> Collection[Any]:
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    home = function.__globals__.get("__name__", "")
    if _is_library(home):  # it may still wrap something of the reader's, as torch.no_grad() does
        wrapped = getattr(function, "__wrapped__", None)
        own = [wrapped] if wrapped else closure
        return home, function.__qualname__, _version(home), own
    steps = list(_instructions(function.__code__))
    names = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
    used = [function.__globals__.get(name) for name in names]
    used += [sys.modules.get(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
    attributes = sorted({step.argval for step in steps if step.opcode in dis.hasname})
    modules = [item for item in used + closure if isinstance(item, ModuleType)]
    for module in modules:  # it grows, to follow `package.module.function`
        if not _is_library(module.__name__):
            found = [vars(module)[name] for name in attributes if name in vars(module)]
            modules += [m for m in found if isinstance(m, ModuleType) and m not in modules]
            used += found
    return function.__code__, function.__defaults__, function.__kwdefaults__, closure, used


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # an inner function or a comprehension
            yield from _instructions(constant)


@cache
def _is_library(module: str) -> bool:
    """Is it code that only an upgrade changes? The book's own package is the reader's to edit."""
    package = module.partition(".")[0]
    if package in ("__main__", "conceptnb"):
        return module.startswith("conceptnb.caching")  # which refers to all that it has remembered
    if package in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(package), "__file__", None)
    installed = {"site-packages", "dist-packages", Path(sysconfig.get_path("purelib")).name}
    return file is not None and not installed.isdisjoint(Path(file).parts)


def _version(module: str) -> str:
    return str(getattr(sys.modules.get(module.partition(".")[0]), "__version__", ""))
