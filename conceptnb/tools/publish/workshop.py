"""Exporting a workshop: notebooks for students and for the instructor, slides, and the site."""

import copy
import re
import tempfile
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from nbformat import NotebookNode

from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish import pages, site
from conceptnb.tools.publish.project import find_chapters
from conceptnb.tools.publish.prose import read_filled, substitute
from conceptnb.tools.publish.slides import write_slides
from conceptnb.tools.publish.student import clear_outputs, without_solutions
from conceptnb.tools.publish.updating import read_manifest, update

__all__ = ["export"]


def export(root: Path, out: Path, chapters: Sequence[Path], *, force: bool = False) -> list[str]:
    """Write a kit to ``out``, with notebooks of ``chapters``. Return the files that were changed.

    What someone has changed stays as it is, unless ``force``. The kit is made in a private folder
    first, so a fault in the book changes nothing.
    """
    earlier, every = read_manifest(out), find_chapters(root)
    with tempfile.TemporaryDirectory(prefix="conceptnb-") as scratch:
        stage = Path(scratch).resolve()
        write_notebooks(chapters, stage)
        site.build(root, stage / "site")
        write_slides(every, stage / "slides")
        (stage / "index.html").write_text(_front_page(every, chapters[0]), encoding="utf-8")
        return update(stage, out, earlier, force=force)


def write_notebooks(chapters: Sequence[Path], out: Path) -> None:
    """Write each chapter to ``out/student`` and ``out/instructor``."""
    for path in chapters:
        chapter = read_filled(path)
        _relink(chapter, [each.name for each in chapters])
        student = without_solutions(chapter, path.stem)
        clear_outputs(student)
        nb.write(student, out / "student" / path.name)
        nb.write(_with_open_solutions(chapter), out / "instructor" / path.name)


def _with_open_solutions(chapter: NotebookNode) -> NotebookNode:
    notebook = copy.deepcopy(chapter)
    for cell in notebook.cells:
        if "solution" in nb.tags(cell):
            cell.metadata.pop("jupyter", None)
    return notebook


def _relink(notebook: NotebookNode, neighbours: list[str]) -> None:
    """Point to the kit's site whatever is not a notebook in the same folder."""

    def relink(link: re.Match[str]) -> str:
        page, mark, anchor = link["target"].removeprefix("../book/").partition("#")
        if page == "refs.bib":
            return f"[{link['text']}](../site/references.html)"
        if "://" in page or page in neighbours or not page.endswith((".md", ".ipynb")):
            return link[0]
        return f"[{link['text']}](../site/{page.rpartition('.')[0]}.html{mark}{anchor})"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = substitute(pages.LINK, relink, cell.source)


def _front_page(chapters: Sequence[Path], first: Path) -> str:
    rows = []
    for path in chapters:
        title = nb.read(path).cells[0].source.partition("\n")[0].lstrip("# ")
        rows.append(
            f'<tr><th>{escape(title)}</th><td><a href="site/{path.stem}.html">Read</a></td>'
            f'<td><a href="slides/{path.stem}.html">Slides</a></td></tr>'
        )
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    return template.substitute(rows="\n".join(rows), first=escape(first.name))
