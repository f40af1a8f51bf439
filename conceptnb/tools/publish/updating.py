"""Writing a workshop over an earlier one, without losing what anyone has changed in it."""

import hashlib
import json
import shutil
from pathlib import Path

from conceptnb.errors import ConceptnbError
from conceptnb.files import replacing

__all__ = ["read_manifest", "update"]

# Format 1: {"version": 1, "files": {path: SHA-256 of what the export wrote there}}
MANIFEST = ".conceptnb-workshop.json"


def read_manifest(out: Path) -> dict[str, str]:
    """What earlier exports wrote. Without this record, every file counts as someone's work."""
    try:
        manifest = json.loads((out / MANIFEST).read_text(encoding="utf-8"))
        if manifest["version"] > 1:
            raise ConceptnbError(f"{out} is from a newer conceptnb. Upgrade, or use a new folder.")
        return dict(manifest["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def update(stage: Path, out: Path, earlier: dict[str, str], *, force: bool) -> list[str]:
    """Make ``out`` like ``stage``. Return the files someone changed, kept unless ``force``."""
    found = sorted(p for p in stage.rglob("*") if p.is_file() and not p.name.startswith("."))
    fresh = {path.relative_to(stage).as_posix(): _digest(path) for path in found}
    written, changed = dict(earlier), []
    try:
        for name, digest in fresh.items():
            target = out / name
            present = _digest(target) if target.exists() else None
            if present not in (None, digest, earlier.get(name)):
                changed.append(name)
                if not force:
                    continue
            if present != digest:
                with replacing(target) as partial:
                    shutil.copyfile(stage / name, partial)
            written[name] = digest
        # What an earlier export wrote and this one has not, such as another route's chapters
        for path in [path for path in out.rglob("*") if path.is_file()]:
            name = path.relative_to(out).as_posix()
            if name in earlier and name not in fresh and _digest(path) == earlier[name]:
                path.unlink()
                del written[name]
    finally:
        with replacing(out / MANIFEST) as partial:
            partial.write_text(json.dumps({"version": 1, "files": written}), encoding="utf-8")
    return changed


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
