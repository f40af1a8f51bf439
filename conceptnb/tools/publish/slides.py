"""Writing a deck of slides for each chapter, to be opened from disk with no network."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from conceptnb.errors import ConceptnbError
from conceptnb.tools.publish import prose
from conceptnb.tools.publish.assets import find_mathjax, find_reveal
from conceptnb.tools.publish.listings import code_style
from conceptnb.tools.publish.storyboard import Slide, storyboard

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
    '<p class="keys"><kbd>→</kbd> next <kbd>F</kbd> full screen <kbd>S</kbd> speaker\'s notes '
    '<kbd>Esc</kbd> all slides <a href="../site/{name}.html">Read the chapter</a></p>'
)


def write_slides(chapters: Sequence[Path], out: Path) -> None:
    """Write ``out/NN_name.html`` for each chapter, and ``out/assets`` for all of them.

    A deck's only link is to its chapter in ``../site``, which is where a workshop keeps the book.
    """
    reveal, mathjax = find_reveal(), find_mathjax()
    decks = {path.stem: _deck(path) for path in chapters}  # so that a fault leaves nothing behind
    assets = out / "assets"
    assets.mkdir(parents=True, exist_ok=True)
    for source, name in REVEAL.items():
        shutil.copyfile(reveal / source, assets / name)
    for file in (mathjax, *(Path(__file__).with_suffix(end) for end in (".css", ".js"))):
        shutil.copyfile(file, assets / file.name)
    (assets / "code.css").write_text(code_style(), encoding="utf-8")
    for name, page in decks.items():
        (out / f"{name}.html").write_text(page, encoding="utf-8")


def _deck(path: Path) -> str:
    slides = storyboard(prose.read_filled(path))
    if not slides or slides[0].kind != "title":
        raise ConceptnbError(f'{path.stem} has no title. Begin its first cell with "# N. Title".')
    slides[0].body += KEYS.format(name=path.stem)
    title = re.sub(r"<[^>]*>", "", slides[0].title)
    return PAGE.format(title=title, slides="\n".join(map(_section, slides)))


def _section(slide: Slide) -> str:
    header = f"<header><p>{slide.part}</p><h2>{slide.title}</h2></header>"
    notes = "".join(dict.fromkeys(slide.notes))
    return (
        f'<section><div class="frame {slide.kind}">{header}<div class="body">{slide.body}</div>'
        f'</div><aside class="notes">{notes}</aside></section>'
    )
