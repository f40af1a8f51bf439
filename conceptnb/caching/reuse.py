"""The model cache: a cell that is run again does not train again, unless something has changed.

It is off until a chapter calls ``setup``, so experiments and scripts always train. A network is
kept on disk as one safetensors file, named by the fingerprint of all that went into training it.
Format 1: its ``state_dict``, and its learning curves as JSON in the metadata entry ``curves``.
"""

import inspect
import json
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import platformdirs
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from conceptnb.caching import plugged_in
from conceptnb.caching.fingerprint import fingerprint
from conceptnb.data import ConceptData
from conceptnb.devices import pick_device, place
from conceptnb.files import replacing

__all__ = ["enable", "folder", "is_intact"]

FORMAT = 1  # each format has its own folder
KEEP = 500  # how many results `recall` holds
T = TypeVar("T")

_recalled: dict[str, Any] = {}


def folder() -> Path | None:
    """Where models are kept: under ``CONCEPTNB_MODELS``, else in the user's cache. None if off."""
    root = os.environ.get("CONCEPTNB_MODELS") or platformdirs.user_cache_dir("conceptnb")
    return None if root.lower() == "off" else Path(root).expanduser() / f"models-v{FORMAT}"


def is_intact(path: Path) -> bool:
    """Whether a file of the cache is whole."""
    try:
        with safe_open(path, "np") as file:  # which compares the header with the file's length
            return "curves" in (file.metadata() or {})
    except (OSError, SafetensorError):
        return False


def enable(on: bool = True) -> None:
    plugged_in.clear()
    plugged_in.update({"train": reuse_or_train, "fit": recall} if on else {})


def reuse_or_train(train: Callable[..., pd.DataFrame], *args: Any, **kwargs: Any) -> pd.DataFrame:
    if (cache := folder()) is None:
        return train(*args, **kwargs)
    call = inspect.signature(train).bind(*args, **kwargs)
    call.apply_defaults()
    given = dict(call.arguments)
    model, data, progress = given["model"].eval(), given["data"], given.pop("progress")
    given["device"] = device = pick_device(given["device"])
    glimpse = data.images(slice(16)) if isinstance(data, ConceptData) else None  # of its files
    if (key := fingerprint((train, given, glimpse))) is None:
        return train(*args, **kwargs)

    path = cache / f"{key[:32]}.safetensors"
    if (curves := _load(path, model)) is not None:
        place(model, device)
        if progress:
            print("Loaded from the model cache: this model has been trained before.")
        return curves
    before = _all_but_weights(given)
    curves = train(*args, **kwargs)
    # A file restores only weights and curves. If the call did more, such as adding to a list
    # of the caller's, then it has to run every time.
    if _all_but_weights(given) == before:
        _store(path, model, curves)
    return curves


def recall(fit: Callable[..., T], *args: Any) -> T:
    """``fit(*args)``, or what the same call returned earlier in this kernel.

    This is for scikit-learn's models, which could be put on disk only as pickles.
    """
    if folder() is None or (key := fingerprint((fit, args))) is None:
        return fit(*args)
    if key not in _recalled:
        _recalled[key] = fit(*args)
        if len(_recalled) > KEEP:
            del _recalled[next(iter(_recalled))]
    return _recalled[key]


def _all_but_weights(given: dict[str, Any]) -> str | None:
    weights = list(given["model"].state_dict(keep_vars=True).values())
    return fingerprint((given["model"], given["loss"], given["score"]), ignoring=weights)


def _load(path: Path, model: nn.Module) -> pd.DataFrame | None:
    try:
        with safe_open(path, "pt") as file:
            table = json.loads((file.metadata() or {})["curves"])
            weights = {name: file.get_tensor(name) for name in model.state_dict()}
    except (OSError, SafetensorError, KeyError, ValueError):
        return None  # absent or damaged: train, and write it afresh
    model.load_state_dict(weights)
    return pd.DataFrame(table["data"], pd.Index(table["index"], name="step"), table["columns"])


def _store(path: Path, model: nn.Module, curves: pd.DataFrame) -> None:
    names_are_text = all(isinstance(name, str) for name in curves.columns)
    if not names_are_text or any(dtype != "float64" for dtype in curves.dtypes):
        return  # a score that returns something else would not come back as it was
    weights = {name: w.cpu().contiguous().clone() for name, w in model.state_dict().items()}
    try:
        with replacing(path) as partial:
            partial.write_bytes(save(weights, {"curves": json.dumps(curves.to_dict("split"))}))
    except OSError as error:
        warnings.warn(
            f"The model is trained, but could not be cached in {path.parent} ({error.strerror}). "
            "Set CONCEPTNB_MODELS to a writable folder, or to 'off'.",
            stacklevel=1,
        )
