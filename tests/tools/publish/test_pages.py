import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish import pages, prose

RUN = {"version": 1, "profile": "laptop", "seconds": 125.2, "peak_bytes": 1.26e9, "hardware": "X"}


def glued(text, *values):
    metadata = [{"conceptnb": {"kind": "glue", "values": each}} for each in values]
    code = new_code_cell(
        "glue()", outputs=[new_output("display_data", metadata=m) for m in metadata]
    )
    return new_notebook(cells=[new_markdown_cell(text), code], metadata={"conceptnb": RUN})


def test_numbers_are_rewritten_except_in_code_and_maths():
    untouched = " `{{ a }}` $\\hat{{a}}$ $$\n{{a}}\n$$\n```\n{{ a }}\n```"
    notebook = glued('\\$ {{a}} <span data-glue="a">old</span>' + untouched, {"a": "<1*"})
    assert prose.fill(notebook) == []
    span = '<span data-glue="a">&lt;1&#42;</span>'
    assert notebook.cells[0].source == f"\\$ {span} {span}{untouched}"


def test_a_number_that_is_no_longer_computed_leaves_the_text():
    notebook = glued('<span data-glue="gone">7</span>', {"a": "1"}, {"a": "2"})
    twice, missing = prose.fill(notebook)
    assert "'a' is glued twice" in twice
    assert "glue(gone=" in missing
    assert notebook.cells[0].source == "{{ gone }}"


def test_the_run_is_described():
    assert prose.describe_run(RUN) == "2 min 5 s and 1.3 GB of memory (laptop profile; X)"


@pytest.mark.parametrize(
    ("written", "staged"),
    [
        ("[a](../book/reference/data.md#b)", "[a](reference/data.md#b)"),
        ("[A (2020)](../book/refs.bib#a2020)", "{cite:t}`a2020`"),
        ("([A, 2020](../book/refs.bib#a2020))", "({cite:alp}`a2020`)"),
        ("[`code` and $x$](../book/setup.md)", "[`code` and $x$](setup.md)"),
        ("`[a](../book/setup.md)`", "`[a](../book/setup.md)`"),
    ],
)
def test_links_are_staged(written, staged):
    assert pages.as_page(glued(written)).cells[0].source == staged


@pytest.mark.parametrize(
    ("source", "tags"),
    [("glue(a=1)\nconfirm(b, 'c')", ["remove-cell"]), ("a = 1\nglue(a=a)", []), ("%time 1", [])],
)
def test_only_pure_bookkeeping_is_left_off_the_page(source, tags):
    assert nb.tags(pages.as_page(new_notebook(cells=[new_code_cell(source)])).cells[0]) == tags


def test_the_version_cell_is_left_off_the_page():
    cell = new_code_cell("a = 1", metadata={"tags": ["hide-input", "version"]})
    assert "remove-cell" in nb.tags(pages.as_page(new_notebook(cells=[cell])).cells[0])


def exhibit(kind, *tags, caption="What."):
    html = f'<figure class="x"><figcaption style="y">{caption}</figcaption></figure>'
    shown = new_output("display_data", {"text/html": html}, metadata={"conceptnb": {"kind": kind}})
    return new_code_cell("show()", outputs=[shown], metadata={"tags": list(tags)})


def test_a_figure_is_cited_by_the_number_in_its_caption():
    notebook = glued("See {{ fig_map }}.")
    stored = exhibit("slider", "name:map", caption="<strong>Figure 2.</strong> What.")
    notebook.cells += [exhibit("figure"), exhibit("table"), stored]
    assert prose.fill(notebook) == []
    assert prose.as_plain_text(notebook.cells[0].source) == "See Figure 2."
    text, _, *cells = pages.as_page(notebook).cells
    assert text.source == 'See <a href="#figure-2">Figure 2</a>.'
    for cell, label in zip(cells, ["Figure 1", "Table 1", "Figure 2"], strict=True):
        assert f'id="{label.lower().replace(" ", "-")}"' in cell.outputs[0].data["text/html"]
        assert f'"y"><strong>{label}.</strong> What.' in cell.outputs[0].data["text/html"]


def test_a_name_that_is_missing_or_used_twice_is_a_fault():
    notebook = glued("{{ fig_gone }}")
    notebook.cells += [exhibit("figure", "name:map"), exhibit("figure", "name:map")]
    twice, missing = prose.fill(notebook)
    assert "Two cells are tagged name:map" in twice
    assert "tagged name:gone" in missing


def test_the_output_of_an_answer_is_folded():
    (cell,) = pages.as_page(new_notebook(cells=[exhibit("figure", "answer")])).cells
    assert "hide-output" in nb.tags(cell)
    assert cell.metadata["mystnb"]["code_prompt_show"] == "Show the answer"
