"""What a workshop's participants open in JupyterLab: the notebooks, and the pages that they cite.

JupyterLab shows an HTML file without its style, maths or links. So a kit's links lead to notebooks
and Markdown, which it does show, and never into the site.
"""

import copy
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from nbformat import NotebookNode

from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.pages import LINK, add_to_opening
from conceptnb.tools.publish.project import find_chapters
from conceptnb.tools.publish.prose import read_filled, substitute
from conceptnb.tools.publish.student import clear_outputs, without_solutions

__all__ = ["write_handouts"]

WHOSE_NUMBERS = "The numbers in the text are the book's. Those of your own run may differ a little."
GENERATED = r"^\{\{ \w+ \}\}$|^```\{.*?^```$"  # what only the site's build can write


def write_handouts(root: Path, chapters: Sequence[Path], out: Path) -> None:
    """Write ``chapters`` to ``student`` and ``instructor``, and the rest to ``book``."""
    names = {path.name for path in chapters}
    for path in dict.fromkeys([*chapters, *find_chapters(root)]):
        chapter = read_filled(path)
        student = without_solutions(chapter, path.stem)
        if path.name in names:
            add_to_opening(student, WHOSE_NUMBERS)
            clear_outputs(student)
            _write(student, out / "student" / path.name, names, out)
            _write(_for_instructor(chapter), out / "instructor" / path.name, names, out)
        else:  # to be read, with its outputs
            _write(student, out / "book" / path.name, names, out)
    for page in (root / "book").rglob("*.md"):
        target = out / page.relative_to(root)
        text = _relink(_plain(page, root / "book"), target.parent, names, out)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")
    for references in (root / "book").glob("*.bib"):
        shutil.copy(references, out / "book")


def _for_instructor(chapter: NotebookNode) -> NotebookNode:
    notebook = copy.deepcopy(chapter)
    notebook.cells = [cell for cell in notebook.cells if not nb.is_bookkeeping(cell)]
    for cell in notebook.cells:
        if "solution" in nb.tags(cell):
            cell.metadata.pop("jupyter", None)
    return notebook


def _write(notebook: NotebookNode, path: Path, names: set[str], out: Path) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _relink(cell.source, path.parent, names, out)
    nb.write(notebook, path)


def _relink(markdown: str, folder: Path, names: set[str], out: Path) -> str:
    """Point each link to a chapter at the kit's copy, as seen from ``folder``."""

    def relink(link: re.Match[str]) -> str:
        page, mark, anchor = link["target"].partition("#")
        if "://" in page or not page.endswith(".ipynb"):
            return link[0]
        name, own = Path(page).name, "instructor" if folder.name == "instructor" else "student"
        path = Path(os.path.relpath(out / (own if name in names else "book") / name, folder))
        return f"[{link['text']}]({path.as_posix()}{mark}{anchor})"

    return substitute(LINK, relink, markdown)


def _plain(page: Path, book: Path) -> str:
    """A page without the syntax that only the site's build understands."""
    built = page.relative_to(book).with_suffix(".html").as_posix()
    note = f"*For this part, open the kit's `site/{built}` in a browser.*"
    text = re.sub(GENERATED, note, page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)
    return re.sub(r"\{cite:\w+\}`([^`\d]+)(\d+)\w*`", lambda m: f"{m[1].title()} ({m[2]})", text)
