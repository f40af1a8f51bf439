"""Setting a chapter up, and tying its prose to its results."""

import warnings
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import torch

from conceptnb.caching import reuse
from conceptnb.devices import pick_device
from conceptnb.errors import ConceptnbError
from conceptnb.profiles import check_profile
from conceptnb.teaching import outputs
from conceptnb.teaching.style import STYLE

__all__ = ["confirm", "glue", "setup"]

SOURCES = ("rendered", "official")
_chapter = {"profile": "laptop"}  # one chapter runs in a kernel; `setup` says at which profile


def setup(profile: str, device: str | torch.device, seed: int, source: str) -> torch.device:
    """Check a chapter's parameters, and return the device.

    It also sets the figure style, seeds torch and switches the model cache on.
    """
    _chapter["profile"] = check_profile(profile)
    if source not in SOURCES:
        raise ConceptnbError(f"Unknown source {source!r}. Choose from: {', '.join(SOURCES)}.")
    if not isinstance(seed, int) or seed < 0:
        raise ConceptnbError(f"The seed must be a whole number, 0 or more; got {seed!r}.")
    chosen = pick_device(device)
    torch.manual_seed(seed)
    outputs.start_numbering()
    reuse.enable()
    plt.close(plt.figure())  # starts the backend, which would otherwise reset part of the style
    plt.rcParams.update(STYLE)
    # Notices for library authors are noise here. Other warnings stay, without their file paths.
    warnings.simplefilter("ignore", FutureWarning)
    warnings.simplefilter("ignore", DeprecationWarning)
    warnings.formatwarning = _short_warning
    if profile == "smoke":
        text = (
            "Models train for moments only, to show that the code runs. The numbers mean nothing."
        )
        outputs.emit("banner", outputs.notice("note", "Smoke profile.", text))
    return chosen


def _short_warning(message: Any, category: type[Warning], *_: Any, **__: Any) -> str:
    return f"{category.__name__}: {message}\n"


def glue(**values: str | int) -> None:
    """Name computed values for the prose: ``glue(accuracy=f"{accuracy:.1%}")``.

    ``conceptnb run`` writes them wherever a Markdown cell says ``{{ accuracy }}``. The cell lists
    them too, so that a reader who runs the notebook sees their own figures beside the text's.
    """
    for name, value in values.items():
        if isinstance(value, bool) or not (isinstance(value, str) or hasattr(value, "__index__")):
            raise ValueError(f'Format {name} as text, such as f"{{{name}:.2f}}"; got {value!r}.')
    texts = {name: str(value) for name, value in values.items()}
    line = "In this run: " + "; ".join(f"{k.replace('_', ' ')} = {v}" for k, v in texts.items())
    bundle = {"text/html": f"<small>{escape(line)}</small>", "text/plain": line}
    outputs.emit("glue", bundle, values=texts)


def confirm(condition: Any, sentence: str, *, stored: bool = False) -> None:
    """Check that a ``sentence`` of the text is true of the results.

    A sentence about ``stored`` results must always hold, so it raises if it does not. A live run
    may differ with the seed or the machine: then the reader gets a notice, and such a run may not
    be committed. Live results are not checked at the smoke profile.
    """
    outputs.require_text(sentence=sentence)
    if condition:
        return
    if stored:
        raise AssertionError(f"The stored results do not support the text: {sentence}")
    if _chapter["profile"] != "smoke":
        title = "This run differs from the text, which says:"
        outputs.emit("unconfirmed", outputs.notice("note", title, sentence), sentence=sentence)
