"""Choosing what goes on each slide of a chapter. The prose goes into the speaker's notes."""

import base64
import math
import re
import struct
from dataclasses import dataclass, field, replace
from html import escape

from nbformat import NotebookNode

from conceptnb.tools.publish.blocks import (
    Block,
    count_words,
    read_blocks,
    render,
    render_inline,
    sentences,
)
from conceptnb.tools.publish.listings import MAX_LINES, listing, short_listings

__all__ = ["Slide", "storyboard"]

# What one slide can hold and still be read from the back of a room.
MAX_ROWS = 12  # of a table
MAX_WORDS = 115  # of a list
TABLE_WORDS = 95
ITEM_WORDS = 50  # of one item in a list
GIST_WORDS = 75  # taken from a section that is all prose
LEAD_WORDS = 40  # that introduce an equation
UNFINISHED = r",\s*\\]\s*</div>\s*$"  # a slide whose last equation ends with a comma
POINT = r"(?<=[.?!:] )\*\*([A-Z][^*]*[.?!])\*\*"  # a whole sentence in bold
TOPIC = r"\*\*[^*]*[.?]\*\*\s"  # the same at the start of a paragraph, where it is a heading


@dataclass
class Slide:
    """One slide, in HTML. ``kind`` chooses its layout; ``part`` is the heading above its title."""

    kind: str
    body: str
    title: str = ""
    part: str = ""
    notes: list[str] = field(default_factory=list)


def storyboard(notebook: NotebookNode) -> list[Slide]:
    """The slides of a chapter, from its Markdown and its stored outputs."""
    slides: list[Slide] = []
    part = ""
    for heading, blocks in _sections(read_blocks(notebook)):
        title = render_inline(heading.text)
        part = title if heading.kind == "h2" else part
        if heading.kind == "h1":
            made = _opening(heading.text, blocks)
        elif re.match(r"Exercise \d", heading.text):
            made = [_exercise(blocks)]
        elif heading.text == "Quiz":
            made = [_question(block.text) for block in blocks if block.kind == "quiz"]
        elif heading.text in ("Exercises", "Sources"):
            made = []
        else:
            made = _section(blocks)
        for slide in made:
            slide.title = slide.title or title
            slide.part = part if part != slide.title else ""
        slides += made
    return slides


def _sections(blocks: list[Block]) -> list[tuple[Block, list[Block]]]:
    sections: list[tuple[Block, list[Block]]] = []
    for block in blocks:
        if re.fullmatch(r"h\d", block.kind):
            sections.append((block, []))
        elif sections:
            sections[-1][1].append(block)
    return sections


def _opening(heading: str, blocks: list[Block]) -> list[Slide]:
    """The title with the chapter's question, the objectives, and any picture that follows them."""
    number, _, name = heading.partition(". ")
    name = render_inline(name)
    question, *rest = blocks or [Block("paragraph", "")]
    title = Slide("title", f'<p class="number">Chapter {number}</p><h1>{name}</h1>')
    title.body += render(question.text)
    title.notes = [render(block.text) for block in rest if block.kind == "paragraph"]
    slides = [title]
    for block in rest:
        text = " ".join(re.sub(r"(?m)^> ?", "", block.text).replace("\n\n", "\0").split())
        if aims := re.search(r"\*\*Objectives\.\*\* (By the end you can )?([^\0]*?)\.?\0", text):
            items = [re.sub(r"^and ", "", aim) for aim in aims[2].split("; ")]
            body = render("\n".join(f"- {item}" for item in items))
            slides.append(Slide("objectives", body, "By the end you can" if aims[1] else "Aims"))
        elif block.kind in ("figure", "slider", "table"):
            slides += [replace(slide, title=name) for slide in _exhibit(block, "", "")]
    return slides


def _exercise(blocks: list[Block]) -> Slide:
    """The statement, the stub and the folded hint. Whatever follows them may give the answer."""
    body = ""
    for block in blocks:
        if block.kind == "stub":
            body += listing(re.sub(r"\n{3,}", "\n\n", block.text))
        elif block.kind in ("paragraph", "equation", "list", "listing", "table", "details"):
            body += render(block.text)
        if block.kind == "details":
            break
    return Slide("exercise", body)


def _question(markdown: str) -> Slide:
    number = re.match(r"\*\*(Question \d+)\.\*\*", markdown)
    body = render(markdown[number.end() :] if number else markdown)
    right = r"<details>(?=(?:(?!</details>).)*?</summary>\s*<p><strong>Yes)"
    body = re.sub(right, '<details class="right">', body, flags=re.DOTALL)
    return Slide("quiz", body, number[1] if number else "")


def _section(blocks: list[Block]) -> list[Slide]:
    """A slide for each exhibit, with the prose that introduces and interprets it as its notes."""
    slides: list[Slide] = []
    prose: list[str] = []  # since the last slide
    texts = ["", *(block.text if block.kind == "paragraph" else "" for block in blocks), ""]
    for place, block in enumerate(blocks):
        made = _exhibit(block, before=texts[place], after=texts[place + 2])
        if made and slides:
            slides[-1].notes += prose[:-1] or prose
            prose = prose[-1:]
        if len(made) == 1 and slides and (joined := _join(slides[-1], made[0])):
            slides[-1].body, made = joined, []
        if made:
            made[0].notes, prose = prose, []
            slides += made
        elif block.kind == "printed":
            prose.append(f"<pre>{escape(block.text)}</pre>")
        if block.kind in ("paragraph", "list", "callout", "listing", "details"):
            prose.append(render(block.text))
    if not slides and (paragraphs := [text for text in texts if text][:4]):
        share = min(ITEM_WORDS, GIST_WORDS // len(paragraphs))
        gist = [line for text in paragraphs for line in sentences(_start(text, share))]
        slides = [Slide("statement", render("\n\n".join(gist)))]
    if slides:
        slides[-1].notes += prose
    return slides


def _exhibit(block: Block, before: str, after: str) -> list[Slide]:
    """The slides, if any, that show ``block``, given the paragraphs on either side of it."""
    match block.kind:
        case "figure" | "slider":
            return [_picture(block)]
        case "table":
            return [Slide("table", part) for part in _split_table(block.text)]
        case "equation":
            return [Slide("equation", _lead(before) + render(block.text) + _tail(after))]
        case "source":
            return [Slide("source", code) for code in short_listings(block.text)]
        case "listing" if before:
            return [Slide("listing", _lead(before) + render(block.text))]
        case "audit" | "card":
            return [Slide(block.kind, block.text)]
        case "paragraph" if re.match(TOPIC, block.text):
            return [Slide("topics", render(" ".join(sentences(block.text)[:2])))]
        case "paragraph" if points := re.findall(POINT, " ".join(block.text.split())):
            return [Slide("point", render("\n\n".join(points)))]
        case "list":
            lead = _lead(before, words=0) if before.endswith((":", ",", "that")) else ""
            return [Slide("list", lead + render(part)) for part in _split_list(block.text)]
        case "printed" if _is_result(block.text):
            return [Slide("printed", _lead(before) + f"<pre>{escape(block.text)}</pre>")]
    return []


def _picture(block: Block) -> Slide:
    """A figure or a slider, with the shape that decides whether its caption goes beside it."""
    html = re.sub(r' style="(?!min-width)[^"]*"', "", block.text)
    png = re.search(r'src="data:image/png;base64,(.{32})', html)
    width, height = struct.unpack(">II", base64.b64decode(png[1])[16:]) if png else (2, 1)
    panels = html.count('class="cnb-panel"')
    shape = "panels" if panels > 1 else "tall" if width < 1.85 * height else "wide"
    across = panels if panels <= 5 else math.ceil(panels / 2)
    html = html.replace('class="cnb-panels"', f'class="cnb-panels" style="--across:{across}"')
    pixels = " pixels" if "image-rendering:pixelated" in block.text else ""
    return Slide(f"{block.kind} {shape}{pixels}", html)


def _lead(paragraph: str, words: int = LEAD_WORDS) -> str:
    """The end of a paragraph: its last sentence, and as many before that as ``words`` allows."""
    parts = sentences(paragraph)
    while len(parts) > 1 and count_words(" ".join(parts)) > words:
        parts.pop(0)
    return render(" ".join(parts))


def _tail(paragraph: str) -> str:
    """The sentence after an equation, if it finishes the one before or explains the symbols."""
    first = (sentences(paragraph) or [""])[0]
    explains = first[:1].islower() or ("$" in first and not first.endswith((":", ",")))
    return render(first) if explains and first.endswith((".", ")")) else ""


def _start(paragraph: str, words: int) -> str:
    """A paragraph's first sentence, and as many more as ``words`` allows."""
    parts = sentences(paragraph)
    while len(parts) > 1 and count_words(" ".join(parts)) > words:
        parts.pop()
    return " ".join(parts)


def _is_result(printed: str) -> bool:
    """Whether a cell printed a few numbers to compare, and not names or a line of progress."""
    has_numbers = re.search(r"\d", printed) and not re.search(r"[({]'", printed)
    return bool(has_numbers) and 0 < printed.count("\n") < MAX_LINES + 8


def _join(first: Slide, second: Slide) -> str | None:
    """One body for two slides that belong together, such as an equation and its code."""
    both = first.body + second.body
    if first.kind == second.kind == "topics" and count_words(both) < 2 * LEAD_WORDS:
        return both
    if first.kind == second.kind == "equation" and re.search(UNFINISHED, first.body):
        return both
    if (first.kind, second.kind) == ("equation", "source") and both.count("<pre") == 1:
        code = second.body[second.body.index('<div class="highlight"') :]
        return first.body + code if code.count("\n") <= 6 else None
    return None


def _split_list(markdown: str) -> list[str]:
    items = [_start(item, ITEM_WORDS) for item in re.split(r"\n(?=[-*] |\d+\. )", markdown)]
    return ["\n".join(part) for part in _share(items, count_words(" ".join(items)) / MAX_WORDS)]


def _split_table(html: str) -> list[str]:
    head, rows, foot = re.split(r"</?tbody>", re.sub(r' style="[^"]*"', "", html))
    rows = re.sub(r"<td>(?=[^<]{,24}</td>)", '<td class="short">', rows)  # these never wrap
    items = re.findall(r"<tr>.*?</tr>", rows, flags=re.DOTALL)
    load = max(len(items) / MAX_ROWS, count_words(rows) / TABLE_WORDS)
    return [f"{head}<tbody>{''.join(part)}</tbody>{foot}" for part in _share(items, load)]


def _share(items: list[str], load: float) -> list[list[str]]:
    """Share the words of ``items`` evenly among enough slides for a ``load``; a slide holds 1."""
    sizes = [count_words(item) + 5 for item in items]  # a new line takes room too
    slides: dict[int, list[str]] = {}
    for place, item in enumerate(items):
        middle = (sum(sizes[:place]) + sizes[place] / 2) / sum(sizes)
        slides.setdefault(int(middle * math.ceil(load)), []).append(item)
    return list(slides.values())
