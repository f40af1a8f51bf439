import pytest

from conceptnb.tools.publish.search import passages

PAGE = r"""<section id="title"><h1>2. Waists<a class="headerlink">#</a></h1><p>An opening.</p>
<section id="probes"><h2>Probes</h2><p>A <strong>probe</strong> reads.</p>
<div class="cell_input">code()</div><details><summary>Solution</summary>Secret.</details>
<div class="math">\[x\]</div><figure><figcaption>A caption.</figcaption></figure>
<dl><dt id="term-nat">Nat</dt><dd>A unit. <a href="../04_a.html#b">Chapter 4</a></dd></dl>
<dl class="py function"><dt class="sig" id="conceptnb.metrics.mig">mig(z)</dt><dd>A gap.</dd></dl>
</section><section id="quiz"><h2>Quiz</h2><p>Which?</p></section></section>"""


def test_each_section_term_and_entry_has_its_own_address_and_only_its_own_prose():
    found = list(passages("02_a", PAGE))
    assert {p["url"]: (p["kind"], p["title"], p["text"]) for p in found} == {
        "02_a.html#title": ("section", "2. Waists", "An opening."),
        "02_a.html#probes": ("section", "Probes", "A probe reads. A caption."),
        "02_a.html#term-nat": ("term", "Nat", "A unit. Chapter 4"),
        "02_a.html#conceptnb.metrics.mig": ("api", "metrics.mig", "A gap."),
    }
    assert [link for p in found for link in p["links"]] == ["04_a.html#b"]


@pytest.mark.parametrize(
    ("tex", "shown"),
    [(r"\beta", "β"), (r"\lambda = 1", "λ = 1"), (r"\mathbf{x}", "x"), (r"\frac{a}{b}", "…")],
)
def test_a_snippet_shows_no_tex(tex, shown):
    (found,) = passages("a", rf'<section><h1>A</h1><span class="math">\({tex}\)</span></section>')
    assert found["text"] == shown
