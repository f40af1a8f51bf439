"""Cutting source code down to what can be read on a slide."""

import ast

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from conceptnb.tools.publish.blocks import render

__all__ = ["MAX_LINES", "code_style", "listing", "short_listings"]

MAX_LINES = 17


def listing(code: str) -> str:
    """Highlighted code. The style sheet sizes it by its longest line."""
    columns = max(map(len, code.split("\n")))
    return highlight(code, PythonLexer(), HtmlFormatter(cssstyles=f"--columns:{columns}"))


def code_style() -> str:
    return "\n".join(HtmlFormatter(style="xcode").get_token_style_defs(".highlight"))


def short_listings(source: str) -> list[str]:
    """HTML for each slideful of ``source``. A definition that no slide can hold is left out.

    Each stands under the summary of its docstring, with its checks of bad input cut to a comment.
    """
    slides: list[str] = []
    room = 0  # the lines that are left on the last slide
    for node in ast.parse(source).body:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            continue
        lines, summary = source.split("\n")[: node.end_lineno], ast.get_docstring(node) or ""
        for inner in reversed(node.body):
            place = slice(inner.lineno - 1, inner.end_lineno)
            if summary and inner is node.body[0]:
                del lines[place]
            elif isinstance(inner, ast.If) and _only_raises(inner):
                lines[place] = [" " * inner.col_offset + "...  # reject bad input"]
        lines = lines[node.lineno - 1 :]
        html = render(summary.partition("\n\n")[0]) + listing("\n".join(lines))
        needed = len(lines) + 5  # with the summary and the margins
        if needed <= room:
            slides[-1], room = slides[-1] + html, room - needed
        elif len(lines) <= MAX_LINES:
            slides, room = [*slides, html], MAX_LINES + 3 - needed
    return slides


def _only_raises(check: ast.If) -> bool:
    return isinstance(check.body[0], ast.Raise) and not check.orelse
