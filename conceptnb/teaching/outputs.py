"""The HTML that the teaching calls put under a cell.

Each output says what it is in its metadata, under ``conceptnb``. That is how the publishing tools
and the tests find a chapter's figures, sliders, numbers and checks.
"""

import base64
from html import escape
from typing import Any

from IPython.display import display
from latex2mathml.converter import convert as to_mathml
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

NOTICE_COLOURS = {"good": "#009E73", "bad": "#D55E00", "note": "#E69F00", "todo": "#888888"}

figure_numbers: dict[str, int] = {}  # by alt text; empty until a chapter is set up
# Browsers set MathML by themselves. TeX would need MathJax, which Colab's outputs lack.
_markdown = MarkdownIt("commonmark", {"html": False}).use(
    dollarmath_plugin, allow_space=False, renderer=lambda tex, _: to_mathml(tex)
)


def emit(kind: str, bundle: dict[str, Any], **facts: Any) -> None:
    """Display a MIME bundle, labelled as a ``kind`` of output."""
    display(bundle, metadata={"conceptnb": {"kind": kind, **facts}}, raw=True)


def inline(text: str) -> str:
    """One paragraph of Markdown, with ``$maths$``, as HTML."""
    return _markdown.renderInline(" ".join(text.split()))


def require_text(**texts: str) -> None:
    """Raise unless each of ``texts`` says something."""
    for name, text in texts.items():
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"Expected a sentence for {name}; got {text!r}.")


def numbered(caption: str, alt: str) -> str:
    """In a chapter, ``caption`` after its figure's number, which a second showing keeps."""
    if not figure_numbers:
        return caption
    return f"**Figure {figure_numbers.setdefault(alt, len(figure_numbers))}.** {caption}"


def start_numbering() -> None:
    figure_numbers.clear()
    figure_numbers[""] = 0


def figure(body: str, caption: str, kind: str) -> str:
    """``body`` with its caption below."""
    return (
        f'<figure class="cnb-{kind}" style="margin:0.5em 0">{body}'
        f'<figcaption style="max-width:46em;margin-top:0.5em">{inline(caption)}</figcaption>'
        "</figure>"
    )


def data_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode("ascii")


def image(source: str, alt: str, width: int, *, pixelated: bool) -> str:
    """An image that is ``width`` CSS pixels wide, or as wide as a narrow screen allows."""
    style = "max-width:100%;height:auto" + ";image-rendering:pixelated" * pixelated
    alt = escape(" ".join(alt.split()))
    return f'<img src="{source}" alt="{alt}" width="{width}" style="{style}">'


def notice(tone: str, title: str, text: str = "") -> dict[str, str]:
    """The MIME bundle of a short boxed message."""
    edge = f"border-left:4px solid {NOTICE_COLOURS[tone]};padding:0.4em 0.8em"
    body = f"<strong>{escape(title)}</strong> {escape(text)}"
    return {
        "text/html": f'<div class="cnb-notice" style="{edge};white-space:pre-wrap">{body}</div>',
        "text/plain": f"{title} {text}".strip(),
    }
