"""Writing a deck of slides for each chapter, to be opened from disk with no network."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from conceptnb.errors import ConceptnbError
from conceptnb.tools.publish import prose
from conceptnb.tools.publish.assets import find_mathjax, find_reveal
from conceptnb.tools.publish.listings import code_style
from conceptnb.tools.publish.slide_script import Slide, read_slides

__all__ = ["write_slides"]

REVEAL = {
    "dist/reveal.js": "reveal.js",
    "dist/reveal.css": "reveal.css",
    "plugin/notes/notes.js": "notes.js",
    "LICENSE": "reveal-LICENSE.txt",
}
PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="assets/reveal.css">
<link rel="stylesheet" href="assets/code.css">
<link rel="stylesheet" href="assets/slides.css">
</head>
<body>
<div class="reveal fitting"><div class="slides">
{slides}
</div></div>
<script src="assets/reveal.js"></script>
<script src="assets/notes.js"></script>
<script src="assets/slides.js"></script>
<script src="assets/tex-svg-full.js"></script>
</body>
</html>
"""
KEYS = (
    "<kbd>→</kbd> next <kbd>+</kbd><kbd>−</kbd> slider <kbd>F</kbd> full screen "
    "<kbd>S</kbd> notes <kbd>Esc</kbd> all slides"
)


def write_slides(chapters: Sequence[Path], out: Path, *, draft: bool = False) -> dict[str, int]:
    """Write ``out/NN_name.html`` for each chapter, and ``out/assets``. Return the decks' lengths.

    A deck links to its chapter if that is in ``../site``, which is where a workshop keeps the book.
    A ``draft`` needs no current run.
    """
    reveal, mathjax = find_reveal(), find_mathjax()
    decks = {path.stem: _deck(path, draft) for path in chapters}  # a fault leaves nothing behind
    assets = out / "assets"
    assets.mkdir(parents=True, exist_ok=True)
    for source, name in REVEAL.items():
        shutil.copyfile(reveal / source, assets / name)
    for file in (mathjax, *(Path(__file__).with_suffix(end) for end in (".css", ".js"))):
        shutil.copyfile(file, assets / file.name)
    (assets / "code.css").write_text(code_style(), encoding="utf-8")
    for name, slides in decks.items():
        chapter = f"site/{name}.html"
        link = f' <a href="../{chapter}">Read the chapter</a>' * (out.parent / chapter).is_file()
        slides[0].body += f'<p class="keys">{KEYS}{link}</p>'
        title = re.sub(r"<[^>]*>", "", slides[0].title)
        page = PAGE.format(title=title, slides="\n".join(map(_section, slides)))
        (out / f"{name}.html").write_text(page, encoding="utf-8")
    return {name: len(slides) for name, slides in decks.items()}


def _deck(path: Path, draft: bool) -> list[Slide]:
    notebook = prose.read_filled(path, draft=draft)
    try:
        return read_slides(notebook)
    except ConceptnbError as error:
        raise ConceptnbError(f"{path.stem}: {error}") from None


def _section(slide: Slide) -> str:
    header = f"<header><p>{slide.section}</p><h2>{slide.title}</h2></header>"
    return (
        f'<section><div class="frame {slide.look}">{header}<div class="body">{slide.body}</div>'
        f'</div><aside class="notes">{slide.notes}</aside></section>'
    )
