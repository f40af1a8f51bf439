"""The decks in a real browser, opened from disk."""

from pathlib import Path

import pytest

from conceptnb.tools.publish.project import find_chapters
from conceptnb.tools.publish.slides import write_slides

CHAPTERS = find_chapters(Path(__file__).resolve().parents[2])
# Measures where things really are, with each folded answer open in turn.
FAULTS = """() => {
  document.querySelector(".reveal").classList.add("fitting");  // lays out every slide
  return [...document.querySelectorAll(".frame")].flatMap((frame, index) => {
    const faults = new Set(), edge = frame.getBoundingClientRect();
    for (const folded of [null, ...frame.querySelectorAll("details")]) {
      if (folded) folded.open = true;
      for (const part of frame.querySelectorAll(
        "h2, p, li, td, img, input, summary, figcaption, pre span, mjx-container > svg"
      )) {
        const box = part.getBoundingClientRect();
        if (!box.width || part.matches("details:not([open]) > :not(summary), " +
                                       "details:not([open]) > :not(summary) *")) continue;
        if (box.left < edge.left || box.right > edge.right || box.top < edge.top ||
            box.bottom > edge.bottom || part.matches("figcaption") &&
            part.scrollHeight > part.clientHeight + 2) faults.add("overflows");
        if (part.matches("img") && box.height < 150) faults.add("has a tiny picture");
      }
      if (folded) folded.open = false;
    }
    if (parseFloat(getComputedStyle(frame).fontSize) < 18) faults.add("has tiny text");
    if (frame.querySelector("[data-mjx-error], [fill=red], .math:not(:has(svg))"))
      faults.add("has maths that is not typeset");
    return [...faults].map((fault) => `slide ${index + 1} ${fault}`);
  });
}"""


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    out = tmp_path_factory.mktemp("slides")
    write_slides(CHAPTERS, out)
    return out


def open_deck(page, path):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(path.as_uri())
    page.wait_for_selector(".reveal.ready")


def go_to(page, selector):
    """Go to the first slide that has this, and return its number."""
    return page.evaluate(
        """(selector) => {
          const index = Reveal.getSlides().findIndex((slide) => slide.querySelector(selector));
          Reveal.slide(index);
          return index;
        }""",
        selector,
    )


def test_every_slide_fits_with_its_maths_typeset_and_nothing_comes_from_outside(page, decks):
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("requestfailed", lambda request: faults.append(request.url))
    for chapter in CHAPTERS:
        open_deck(page, decks / f"{chapter.stem}.html")
        faults += [f"{chapter.stem}: {fault}" for fault in page.evaluate(FAULTS)]
        assert "_solution" not in page.text_content("body")
    assert faults == []
    assert page.outside == []

    page.evaluate("document.querySelector('.objectives ul').innerHTML += '<li>x</li>'.repeat(30)")
    assert page.evaluate(FAULTS) == ["slide 2 overflows"]


def test_a_lecturer_can_use_a_slider_a_quiz_and_the_notes(page, decks):
    open_deck(page, decks / "02_concept_bottlenecks.html")
    number = go_to(page, "input")
    picture = page.locator(".present img")
    before = picture.get_attribute("src")
    page.focus(".present input")
    page.keyboard.press("ArrowRight")
    assert picture.get_attribute("src") != before
    assert page.evaluate("Reveal.getIndices().h") == number
    page.keyboard.press("PageDown")  # as from a clicker
    assert page.evaluate("Reveal.getIndices().h") == number + 1

    go_to(page, ".quiz")
    answers = page.locator(".present details > p:visible")
    assert answers.count() == 0
    page.locator(".present details:not(.right) summary").first.click()
    assert [text[:3] for text in answers.all_inner_texts()] == ["No."]
    page.click(".present details.right summary")
    assert [text[:4] for text in answers.all_inner_texts()] == ["Yes."]

    go_to(page, ".notes .math")
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    opened.value.wait_for_selector(".speaker-controls-notes svg")
    assert page.outside == []
