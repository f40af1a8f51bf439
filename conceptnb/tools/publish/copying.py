"""Copying the book out of the package: the work behind ``conceptnb init``."""

import shutil
from pathlib import Path

from conceptnb.errors import ConceptnbError
from conceptnb.files import replacing
from conceptnb.installation import own_book
from conceptnb.tools.publish.project import find_chapters, writable

__all__ = ["copy_book"]


def copy_book(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy this version's book into ``folder``. Return the files copied, and those that differ.

    A file that is there already is never touched.
    """
    source, folder = own_book(), writable(folder)
    if folder.is_relative_to(source / "book"):
        raise ConceptnbError(f"{folder} is inside the book to be copied. Choose another folder.")
    copied, kept = [], []
    for name in _book_files(source):
        target = folder / name
        if not target.exists():
            with replacing(target) as partial:
                shutil.copyfile(source / name, partial)
            copied.append(name)
        elif target.is_dir() or target.read_bytes() != (source / name).read_bytes():
            kept.append(name)
    return copied, kept


def _book_files(root: Path) -> list[Path]:
    """What a wheel carries (see pyproject.toml), without whatever else lies in a checkout."""
    tables = [p for p in root.glob("notebooks/results/*.json*") if not p.match("*.smoke.jsonl")]
    found = [*root.glob("book/**/*"), *find_chapters(root), *tables]
    names = sorted(path.relative_to(root) for path in found if path.is_file())
    return [n for n in names if not any(p.startswith((".", "_build", "__")) for p in n.parts)]
