"""Finding the book and its chapters on disk."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from conceptnb.errors import ConceptnbError
from conceptnb.installation import book_here, install_command, is_bundled, own_book

__all__ = ["find_chapters", "find_root", "require", "working_folder", "writable"]


def find_root(*, bundled: bool = False) -> Path:
    """The folder with ``book/`` in it: around the working directory, else around the package.

    With ``bundled``, the book inside an installed wheel will do too. Only read from that one.
    """
    root = book_here() or own_book()
    if is_bundled(root) and not bundled:
        raise ConceptnbError(
            "There is no book here. Make a copy with `conceptnb init DIR`, and run this in DIR."
        )
    return root


def working_folder(root: Path) -> Path:
    """Where ``_build`` goes: in the book, or here if the book is the bundled one."""
    return Path.cwd() if is_bundled(root) else root


def writable(folder: Path) -> Path:
    """``folder`` in full, unless it is a file or lies inside the package."""
    if folder.exists() and not folder.is_dir():
        raise ConceptnbError(f"{folder} is a file. Choose a folder.")
    if is_bundled(folder):
        raise ConceptnbError(f"{folder} is inside the installed package. Choose another folder.")
    return folder.resolve()


def find_chapters(root: Path, names: Sequence[str] = ()) -> list[Path]:
    """The named chapters, or all. A name is a number, a file stem or the path of a notebook."""
    chapters = sorted((root / "notebooks").glob("[0-9][0-9]_*.ipynb"))
    return list(dict.fromkeys(_find(name, chapters) for name in names)) if names else chapters


def _find(name: str, chapters: list[Path]) -> Path:
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name).resolve()
    for path in chapters:
        if name.zfill(2) in (path.stem[:2], path.stem[3:], path.stem, path.name):
            return path
    choices = ", ".join(path.stem for path in chapters) or "(notebooks/ has none)"
    raise ConceptnbError(f"Unknown chapter {name!r}. Choose from: {choices}.")


def require(extra: str, *modules: str) -> None:
    """Raise, saying what to install, unless ``modules`` can be imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise ConceptnbError(f"This command needs {module}. Run: {install_command(extra)}")
