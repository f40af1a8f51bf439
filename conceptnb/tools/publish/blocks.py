"""A chapter as one flat list of blocks: headings, paragraphs, equations, figures and so on."""

import re
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.pages import LINK
from conceptnb.tools.publish.prose import VERBATIM, as_plain_text, substitute
from conceptnb.tools.publish.student import WRITTEN_SOLUTION

__all__ = ["Block", "count_words", "read_blocks", "render", "render_inline", "sentences"]

KINDS = {
    "paragraph_open": "paragraph",
    "math_block": "equation",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "table_open": "table",
    "blockquote_open": "callout",
    "fence": "listing",
}
DETAILS = r"(<details\b.*?</details>)"
# Up to a full stop that is followed by a new sentence, and is not an abbreviation's or in bold.
SENTENCE_END = r"(?<!\bFig)(?<!\bEq)(?<!\bEqs)(?<!\bApp)(?<!\bal)[.?!][\"”)*]*\s+(?=[^a-z\s])"

_markdown = (
    MarkdownIt("commonmark")
    .enable("table")
    .use(dollarmath_plugin, allow_space=False, renderer=lambda tex, how: _maths(tex, **how))
)


class Block(NamedTuple):
    """``text`` is HTML for a table or a rich output, plain for code, and otherwise Markdown."""

    kind: str
    text: str


def read_blocks(notebook: NotebookNode) -> list[Block]:
    """What a reader sees, in order, without solution cells, bookkeeping or the cells' own code."""
    blocks: list[Block] = []
    for cell in notebook.cells:
        tags = nb.tags(cell)
        if "solution" in tags or "remove-cell" in tags:
            continue
        if "quiz" in tags:
            blocks.append(Block("quiz", _plain(cell.source)))
        elif "exercise" in tags:
            blocks.append(Block("stub", cell.source))
        elif cell.cell_type == "markdown":
            blocks += _from_markdown(_plain(cell.source))
        elif cell.cell_type == "code":
            blocks += _from_outputs(cell.outputs)
    return blocks


def render(markdown: str) -> str:
    return _markdown.render(markdown)


def render_inline(markdown: str) -> str:
    return _markdown.renderInline(" ".join(markdown.split()))


def count_words(text: str) -> int:
    """The length of Markdown or HTML, counting a formula as one word."""
    return len(re.sub(r"<[^>]*>", " ", re.sub(VERBATIM, "x", text, flags=re.DOTALL)).split())


def sentences(paragraph: str) -> list[str]:
    """Split Markdown into sentences, but never inside maths, code, brackets or emphasis."""
    found = [""]
    for piece in substitute(SENTENCE_END, lambda end: end[0] + "\0", paragraph).split("\0"):
        found[-1] += piece
        bare = re.sub(VERBATIM, "", found[-1], flags=re.DOTALL)
        is_closed = len(re.findall(r"\*+", bare)) % 2 == 0 and bare.count("(") <= bare.count(")")
        if is_closed and not re.fullmatch(r"\d+\.\s+", found[-1]):  # the number of an item
            found.append("")
    return [" ".join(sentence.split()) for sentence in found if sentence.strip()]


def _maths(tex: str, display_mode: bool) -> str:
    return rf"\[{escape(tex)}\]" if display_mode else rf"\({escape(tex)}\)"


def _plain(markdown: str) -> str:
    """Keep only the text of links and of computed values."""
    markdown = as_plain_text(markdown)
    return substitute(LINK, lambda link: link["text"], markdown)


def _from_markdown(source: str) -> Iterator[Block]:
    for part in re.split(DETAILS, source, flags=re.DOTALL):
        if part.startswith("<details"):
            if not re.match(WRITTEN_SOLUTION, part, re.DOTALL):
                yield Block("details", part)
            continue
        lines = part.split("\n")
        for token in _markdown.parse(part):
            if token.level == 0 and token.map:
                text = "\n".join(lines[slice(*token.map)]).strip()
                if token.type == "heading_open":
                    yield Block(token.tag, text.lstrip("# "))
                elif token.type == "table_open":
                    yield Block("table", render(text))
                elif token.type in KINDS:
                    yield Block(KINDS[token.type], text)


def _from_outputs(outputs: list[NotebookNode]) -> Iterator[Block]:
    printed = "".join(output.text for output in outputs if output.get("name") == "stdout")
    if printed.strip():
        yield Block("printed", printed.rstrip())
    for output in outputs:
        kind, html = nb.kind_of(output), output.get("data", {}).get("text/html", "")
        if kind in ("figure", "slider", "table"):
            yield Block(kind, html)
        elif kind == "source":
            yield Block(kind, "\n".join(output.data["text/markdown"].split("\n")[1:-1]))
        elif html.startswith('<div class="cnb-card'):
            yield Block("card", html)
        elif html.startswith('<div class="cnb-audit'):
            findings = re.findall(r'<p class="(?:verdict|finding).*?</p>', html, re.DOTALL)
            yield Block("audit", "".join(findings[:4]))  # the verdict, and the first three
