"""The model cache: a cell that is run again does not train again, if it is known to be the same.

It is off until a chapter calls ``setup``, so experiments and scripts always train. An entry is one
safetensors file, named by the call's fingerprint: the ``state_dict``, and in the metadata the
learning ``curves`` as JSON and a ``checksum`` of both. Version 0.1.0 wrote no checksum.
"""

import copy
import inspect
import json
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import platformdirs
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from conceptnb.caching import plugged_in
from conceptnb.caching.fingerprint import fingerprint, method_code
from conceptnb.devices import pick_device, place
from conceptnb.files import replacing

__all__ = ["enable", "folder", "is_intact"]

FORMAT = 1  # each format has its own folder
KEEP = 500  # how many fitted classifiers a kernel holds

_fitted: dict[str, Any] = {}
_announced: set[int] = set()  # the cells that have said that they reuse a probe


def folder() -> Path | None:
    """Where models are kept: under ``CONCEPTNB_MODELS``, else in the user's cache. None if off."""
    root = os.environ.get("CONCEPTNB_MODELS") or platformdirs.user_cache_dir("conceptnb")
    return None if root.lower() == "off" else Path(root).expanduser() / f"models-v{FORMAT}"


def enable(on: bool = True) -> None:
    plugged_in.clear()
    plugged_in.update({"train": _reuse_or_train, "fit": _reuse_or_fit} if on else {})


def is_intact(path: Path) -> bool:
    """Whether a file of the cache holds what was written to it."""
    return _read(path, need_checksum=False) is not None


def _reuse_or_train(train: Callable[..., pd.DataFrame], *args: Any, **kwargs: Any) -> pd.DataFrame:
    call = inspect.signature(train).bind(*args, **kwargs)
    call.apply_defaults()
    model, device, cache = call.arguments["model"], pick_device(call.arguments["device"]), folder()
    given = call.arguments | {"device": device, "progress": None}
    # A score measures with code that is not fingerprinted. The data, which is slow, comes last.
    parts = model, given["loss"], method_code(), _torch_settings(), given
    if cache is None or given["score"] is not None or (key := fingerprint(parts)) is None:
        return train(*args, **kwargs)
    path = cache / f"{key[:32]}.safetensors"
    if (found := _read(path)) is None:
        curves = train(*args, **kwargs)
        _write(path, model.state_dict(), json.dumps(curves.to_dict("split")))
        return curves
    weights, table = found
    place(model, device).eval().load_state_dict(weights)
    print("Loaded from the model cache: this model has been trained before.")
    return pd.DataFrame(table["data"], pd.Index(table["index"], name="step"), table["columns"])


def _torch_settings() -> list[Any]:
    hooks = [v for k, v in vars(torch.nn.modules.module).items() if k.startswith("_global_")]
    numbers = torch.get_default_dtype(), torch.get_float32_matmul_precision()
    casts = torch.is_autocast_enabled("cpu"), torch.is_autocast_enabled("cuda")
    return [str(torch.__version__), torch.get_num_threads(), numbers, casts, hooks]


def _reuse_or_fit(fit: Any, *args: Any) -> Any:
    """scikit-learn's models could be put on disk only as pickles, so they last for one kernel."""
    kind, settings = type(fit.__self__), fit.__self__.get_params()
    is_repeatable = folder() is not None and settings.get("random_state") is not None
    if not is_repeatable or (key := fingerprint((kind, settings, args))) is None:
        return fit(*args)
    if key not in _fitted:
        _fitted[key] = fit(*args)
    elif (cell := _cell_number()) not in _announced:
        _announced.add(cell)
        print("Loaded from the model cache: a probe in this cell has been fitted before.")
    if len(_fitted) > KEEP:
        del _fitted[next(iter(_fitted))]
    return copy.deepcopy(_fitted[key])


def _cell_number() -> int:
    shell = sys.modules.get("IPython") and sys.modules["IPython"].get_ipython()
    return getattr(shell, "execution_count", 0)


def _read(path: Path, *, need_checksum: bool = True) -> tuple[dict[str, Any], Any] | None:
    """A file's weights and curves, or None if it is absent or damaged."""
    try:
        with safe_open(path, "pt") as file:
            names, about = file.keys(), file.metadata() or {}
            weights = {name: file.get_tensor(name) for name in names}
        right = _checksum(path, weights, about["curves"])
        is_whole = about.get("checksum", None if need_checksum else right) == right
        return (weights, json.loads(about["curves"])) if is_whole else None
    except (OSError, SafetensorError, KeyError, ValueError):
        return None


def _write(path: Path, state: dict[str, torch.Tensor], curves: str) -> None:
    weights = {name: weight.cpu().contiguous().clone() for name, weight in state.items()}
    about = {"curves": curves, "checksum": _checksum(path, weights, curves)}
    try:
        with replacing(path) as partial:
            partial.write_bytes(save(weights, about))
    except OSError as error:
        warnings.warn(
            f"The model is trained, but could not be cached in {path.parent} ({error.strerror}). "
            "Set CONCEPTNB_MODELS to a writable folder, or to 'off'.",
            stacklevel=1,
        )


def _checksum(path: Path, weights: dict[str, torch.Tensor], curves: str) -> str:
    return str(fingerprint((path.name, sorted(weights.items()), curves)))
