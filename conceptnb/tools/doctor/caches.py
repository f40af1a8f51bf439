"""The model cache and the data cache. A chapter runs without either.

The checks leave both as they find them.
"""

import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from conceptnb.errors import ConceptnbError
from conceptnb.tools.doctor.diagnosis import Diagnosis, size

__all__ = ["check_data_cache", "check_model_cache"]

ROOM = 200_000_000  # bytes; a disk with less than this counts as full


def check_model_cache() -> Iterator[Diagnosis]:
    from conceptnb.caching import reuse

    try:
        folder = reuse.folder()
    except RuntimeError:  # which would stop the first cell that trains
        yield _no_home("models", "fail", "CONCEPTNB_MODELS")
        return
    if folder is None:
        yield Diagnosis(
            "models", "ok", "The cache is off, so a cell trains each time that it runs."
        )
        return
    files = sorted(folder.glob("*.safetensors"))
    problems = list(_writing_problems("models", folder, "CONCEPTNB_MODELS"))
    if damaged := [file for file in files if not reuse.is_intact(file)]:
        message = f"{len(damaged)} of {len(files)} cached models are damaged, in {folder}"
        fix = "Nothing is needed: each is trained again when used. You may delete the folder."
        problems.append(Diagnosis("models", "warn", message, fix))
    yield from problems or [_summary("models", folder, len(files))]


def check_data_cache() -> Iterator[Diagnosis]:
    from conceptnb.data.downloads import cache

    try:
        folder = cache.folder()
    except ConceptnbError:  # "packages" has reported that pooch is missing
        yield Diagnosis("data", "skip", "Not checked: only the official files need this cache.")
        return
    except RuntimeError:
        yield _no_home("data", "warn", "CONCEPTNB_DATA")
        return
    names = [path.name for path in sorted(folder.glob("[!.]*")) if path.is_dir()]
    problems = list(_writing_problems("data", folder, "CONCEPTNB_DATA"))
    for name in names:
        try:
            if cache.entry(name) is None:
                fix = f'Use source = "rendered", or run: conceptnb data import {name} PATH'
                problems.append(Diagnosis("data", "warn", f"{folder / name} is damaged.", fix))
        except ConceptnbError:
            fix = "Ask its owner for access, or set CONCEPTNB_DATA to a folder of your own."
            problems.append(Diagnosis("data", "warn", f"{folder / name} cannot be read.", fix))
    yield from problems or [_summary("data", folder, len(names))]


def _no_home(check: str, status: Literal["warn", "fail"], variable: str) -> Diagnosis:
    message = f"{variable} is {os.environ.get(variable)!r}, but there is no such home folder."
    return Diagnosis(
        check, status, message, f"Set the environment variable {variable} to a full path."
    )


def _writing_problems(check: str, folder: Path, variable: str) -> Iterator[Diagnosis]:
    elsewhere = f"the environment variable {variable} to a writable folder."
    probe = _nearest(folder) / f".conceptnb-{uuid.uuid4().hex}"
    try:
        try:  # not tempfile, which on Windows retries a forbidden folder almost for ever
            probe.write_bytes(b"conceptnb")
        finally:
            probe.unlink(missing_ok=True)
    except OSError as error:
        message = f"Cannot write to {folder} ({error.strerror}). The chapters still run."
        yield Diagnosis(check, "warn", message, f"Set {elsewhere}")
        return
    if (free := shutil.disk_usage(_nearest(folder)).free) < ROOM:
        message = f"Only {size(free)} are free for {folder}"
        yield Diagnosis(check, "warn", message, f"Make room on that disk, or set {elsewhere}")


def _nearest(folder: Path) -> Path:
    """The folder, or if it has not been made yet, the one in which it would be."""
    folder = folder.absolute()
    return next((path for path in (folder, *folder.parents) if os.path.lexists(path)), folder)


def _summary(check: str, folder: Path, count: int) -> Diagnosis:
    used = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    free = shutil.disk_usage(_nearest(folder)).free
    return Diagnosis(check, "ok", f"{count} cached ({size(used)}; {size(free)} free) in {folder}")
