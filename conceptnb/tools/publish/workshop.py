"""Exporting a workshop: notebooks for students and for the instructor, slides, and the site."""

import tempfile
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from conceptnb.data.downloads.carrying import pack
from conceptnb.data.downloads.official import open_official
from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish import site
from conceptnb.tools.publish.handouts import write_handouts
from conceptnb.tools.publish.project import find_chapters
from conceptnb.tools.publish.slides import write_slides
from conceptnb.tools.publish.updating import read_manifest, update

__all__ = ["export"]


def export(
    root: Path, out: Path, chapters: Sequence[Path], *, force: bool = False, cells: bool = False
) -> list[str]:
    """Write a kit to ``out``, with notebooks of ``chapters``. Return the files that were changed.

    What someone has changed stays as it is, unless ``force``. The kit is made in a private folder
    first, so a fault in the book changes nothing. ``cells`` adds the converted photographs.
    """
    earlier, every = read_manifest(out), find_chapters(root)
    with tempfile.TemporaryDirectory(prefix="conceptnb-") as scratch:
        stage = Path(scratch).resolve()
        if cells:
            pack(open_official("cells"), stage / "data" / "cells")
        write_handouts(root, chapters, stage)
        site.build(root, stage / "site")
        write_slides(every, stage / "slides")
        (stage / "index.html").write_text(_front_page(every, chapters[0]), encoding="utf-8")
        return update(stage, out, earlier, force=force)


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
