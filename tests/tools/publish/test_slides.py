import re
import shutil
from html import unescape
from pathlib import Path

import pytest
from nbformat import v4

from conceptnb.errors import ConceptnbError
from conceptnb.tools.publish import assets
from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.blocks import sentences
from conceptnb.tools.publish.listings import MAX_LINES, short_listings
from conceptnb.tools.publish.project import find_chapters
from conceptnb.tools.publish.slides import write_slides
from conceptnb.tools.publish.storyboard import MAX_ROWS, storyboard

CHAPTERS = find_chapters(Path(__file__).resolve().parents[3])
OPENING = """# 3. Gauges

*What does $z$ mean?*

> **Objectives.** By the end you can read a gauge; and
> doubt it.
>
> **Prerequisites.** None.

Some history."""
QUESTION = """**Question 1.** Which is $2$?

<details><summary>A. One</summary>

**No.** Too few.

</details>

<details><summary>B. Two</summary>

**Yes.** Exactly.

</details>"""


def text(source, *tags):
    return v4.new_markdown_cell(source, metadata={"tags": list(tags)})


def code(source, *tags, outputs=()):
    return v4.new_code_cell(source, metadata={"tags": list(tags)}, outputs=list(outputs))


def shown(kind, content, mime="text/html"):
    return v4.new_output("display_data", {mime: content}, metadata={"conceptnb": {"kind": kind}})


def figure(caption):
    html = f"<figure><figcaption>{caption}</figcaption></figure>"
    return code("show(fig)", outputs=[shown("figure", html)])


def board(*cells):
    return storyboard(v4.new_notebook(cells=list(cells)))


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def test_a_deck_opens_with_the_question_and_the_objectives():
    title, aims = board(text(OPENING))
    assert "<h1>Gauges</h1>" in title.body
    assert r"What does \(z\) mean?" in words(title.body)
    assert [words(note) for note in title.notes] == ["Some history."]
    assert re.findall("<li>(.*?)</li>", aims.body) == ["read a gauge", "doubt it"]


def test_prose_goes_to_the_notes_of_the_figure_that_it_is_about():
    first, second = board(
        text("## Part\n\n### Detail\n\nLook at [this](02_x.ipynb)."),
        figure("One"),
        text('It rose by <span data-glue="rise">4</span>.\n\nNow another.'),
        code("glue(rise=4)", outputs=[shown("glue", "In this run: rise = 4")]),
        figure("Two"),
        text("It fell."),
    )
    assert (first.part, first.title, words(first.body)) == ("Part", "Detail", "One")
    assert first.notes == ["<p>Look at this.</p>\n", "<p>It rose by 4.</p>\n"]
    assert words(" ".join(second.notes)) == "Now another. It fell."


def test_an_equation_keeps_its_introduction_its_symbols_and_its_code():
    source = '````python\ndef area(a):\n    """The area."""\n    return a * a\n````'
    preamble = "A long " + "and long " * 30 + "preamble."
    (slide,) = board(
        text(
            f"## Area\n\n{preamble} It is\n\n$$\nA < a_1 * b_1 * c,\n$$\n\nwith $a$ a side. More."
        ),
        code("show_source(area)", outputs=[shown("source", source, "text/markdown")]),
    )
    assert words(slide.body) == (
        r"It is \[A < a_1 * b_1 * c,\] with \(a\) a side. def area(a): return a * a"
    )
    assert preamble in slide.notes[0]
    assert "More." in slide.notes[-1]


def test_the_equations_of_one_sentence_share_a_slide():
    slides = board(text("## E\n\nSo\n\n$$a,$$\n\nand\n\n$$b.$$\n\nNext,\n\n$$c.$$"))
    assert [words(slide.body) for slide in slides] == [r"So \[a,\] and \[b.\]", r"Next, \[c.\]"]


def test_a_sentence_in_bold_gets_a_slide_and_a_term_in_bold_does_not():
    (slide,) = board(text("## Fit\n\nThis is **a long bold term**. **Always quote the fit.** So."))
    assert (slide.kind, words(slide.body)) == ("point", "Always quote the fit.")


def test_paragraphs_with_headings_in_bold_share_a_slide():
    (slide,) = board(text("## Which?\n\n**Pairs.** Use them. With care.\n\n**None.** Look. Hard."))
    assert words(slide.body) == "Pairs. Use them. None. Look."


def test_an_exercise_shows_its_statement_and_hint_but_nothing_that_answers_it():
    first, second = board(
        text("## Exercises\n\n### Exercise 1: area\n\nWrite `area`."),
        code("def check(area): assert area(2) == SECRET", "check"),
        code("def area(a): ...", "exercise"),
        text("<details><summary>Hint</summary>\n\nMultiply.\n\n</details>"),
        code("SECRET", "solution"),
        figure("SECRET"),
        text(
            "It gives SECRET.\n\n### Exercise 2: why\n\nWhy?\n\n"
            "<details><summary>Solution</summary>\n\nSECRET\n\n</details>"
        ),
    )
    assert words(first.body) == "Write area. def area(a): ... Hint Multiply."
    assert (second.title, words(second.body)) == ("Exercise 2: why", "Why?")
    assert first.notes == second.notes == []


def test_each_quiz_question_has_a_slide_that_knows_the_right_answer():
    slides = board(text("## Quiz\n\nChoose."), text(QUESTION, "quiz"), text(QUESTION, "quiz"))
    assert [slide.title for slide in slides] == ["Question 1"] * 2
    options = re.findall(r"<details(.*?)><summary>(.)", slides[0].body)
    assert options == [("", "A"), (' class="right"', "B")]


@pytest.mark.parametrize("count", [1, MAX_ROWS, MAX_ROWS + 1, 3 * MAX_ROWS])
def test_a_long_table_continues_under_its_header(count):
    slides = board(text("## T\n\n| head |\n|---|\n" + "".join(f"| {k} |\n" for k in range(count))))
    rows = [re.findall(r"<td[^>]*>(\d+)", slide.body) for slide in slides]
    assert [int(row) for part in rows for row in part] == list(range(count))
    assert max(map(len, rows)) <= MAX_ROWS
    assert all("<th>head" in slide.body for slide in slides)


def test_a_long_list_is_shared_among_slides():
    slides = board(text("## Pitfalls\n\n" + f"- {'word ' * 40}\n" * 4))
    assert [slide.body.count("<li>") for slide in slides] == [2, 2]


def test_a_long_item_is_cut_short_and_stays_whole_in_the_notes():
    (slide,) = board(text(f"## Why\n\n1. **One.** Brief. And {'on ' * 60}end.\n2. Two."))
    assert re.findall("<li>(.*?)</li>", slide.body) == ["<strong>One.</strong> Brief.", "Two."]
    assert "end." in slide.notes[0]


def test_a_section_of_prose_shows_how_each_paragraph_begins():
    more = "And " + "on " * 60 + "end."
    (slide,) = board(text(f"## Debate\n\nSome say yes. {more}\n\nOthers say no. {more}"))
    assert words(slide.body) == "Some say yes. Others say no."


def test_a_listing_loses_its_docstring_and_its_checks_and_a_long_one_is_left_out():
    short = 'def f(x):\n    """Half.\n\n    More."""\n    if x < 0:\n        raise Oops\n'
    short += "    return x / 2"
    (html,) = short_listings(short + "\n\n\ndef long():\n" + "    step()\n" * MAX_LINES)
    assert words(html) == "Half. def f(x): ... # reject bad input return x / 2"


def test_sentences_do_not_end_inside_maths_brackets_or_references():
    parts = ["See Fig. 3 and $a. B$.", "(One. Two.)", "*Is it? Yes.*", "Koh et al. (2020) agree."]
    assert sentences(" ".join(parts)) == parts


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    out = tmp_path_factory.mktemp("kit") / "slides"
    write_slides(CHAPTERS, out)
    return out


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_real_deck_has_every_exercise_and_question_and_no_solution_or_dead_link(decks, chapter):
    page = (decks / f"{chapter.stem}.html").read_text(encoding="utf-8")
    cells = nb.read(chapter).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert page.count('class="frame exercise"') == prose.count("### Exercise ") > 0
    assert page.count('<details class="right">') == sum("quiz" in nb.tags(c) for c in cells)
    kinds = [nb.kind_of(output) for cell in cells for output in cell.get("outputs", [])]
    assert page.count('class="frame slider') == kinds.count("slider")
    for unwanted in ("_solution", "Solution<", "In this run:", "data-glue", "{{ ", "**</"):
        assert unwanted not in re.sub(r"(?s)<pre>.*?</pre>", lambda pre: words(pre[0]), page)
    for solution in re.findall(r"(?s)<summary>Solution</summary>(.*?)</details>", prose):
        assert max(re.findall(r"[A-Za-z ,]+", solution), key=len).strip() not in page
    targets = set(re.findall(r'(?:href|src)="(?!data:)([^"]*)"', page))
    assert {t for t in targets if not (decks / t).is_file()} == {f"../site/{chapter.stem}.html"}


def test_reveal_travels_with_its_licence(decks):
    assert "Hakim El Hattab" in (decks / "assets" / "reveal-LICENSE.txt").read_text("utf-8")


def test_a_chapter_with_stale_outputs_is_refused_and_nothing_is_written(tmp_path):
    path = Path(shutil.copy(CHAPTERS[0], tmp_path))
    notebook = nb.read(path)
    nb.code_cells(notebook)[-1].source += "\nprint(1)"
    nb.write(notebook, path)
    with pytest.raises(ConceptnbError, match="Run it again"):
        write_slides([CHAPTERS[1], path], tmp_path / "slides")
    assert not (tmp_path / "slides").exists()


@pytest.mark.parametrize("find", [assets.find_mathjax, assets.find_reveal])
def test_a_missing_library_is_named_with_its_remedy(find, monkeypatch, tmp_path):
    monkeypatch.setattr(assets, "_installed", lambda name: [])
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    with pytest.raises(ConceptnbError, match=r"slides need .*install"):
        find()
