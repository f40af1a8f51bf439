"""What students get of each committed chapter. test_nbval.py runs it."""

import re
from pathlib import Path

import nbformat

from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.routes import find_route
from conceptnb.tools.publish.student import FALLBACK, clear_outputs, without_solutions

ROOT = Path(__file__).resolve().parents[2]


def count(notebook, tag):
    return sum(tag in nb.tags(cell) for cell in notebook.cells)


def test_solutions_go_and_the_help_stays(chapter):
    whole = nb.read(chapter)
    student = without_solutions(whole, chapter.stem)
    clear_outputs(student)
    nbformat.validate(student)
    before, after = nbformat.writes(whole), nbformat.writes(student)
    assert not re.search(r"_solution|<summary>Solution|# Solution|ours until then|data-glue", after)
    for kept in ("<summary>Hint", "### Exercise"):
        assert after.count(kept) == before.count(kept) >= 3
    for tag in ("check", "exercise", "quiz"):
        assert count(student, tag) == count(whole, tag) > 0


def test_every_blank_says_what_to_do(chapter):
    stubs = [cell for cell in nb.read(chapter).cells if "exercise" in nb.tags(cell)]
    for cell in stubs:
        (message,) = [o.data["text/plain"] for o in cell.outputs if nb.kind_of(o) == "verdict"]
        assert re.fullmatch(r"(Your turn|✗ Not yet)\. \w+( \S+){4,}", message, re.DOTALL)


def test_the_three_hour_route_has_the_key_exercises_and_uses_their_answers():
    used = set()
    for path in find_route(ROOT, "3-hours"):
        title = None
        for cell in nb.read(path).cells:
            title = [title, *re.findall(r"^### Exercise \d+: (.+)", cell.source, re.MULTILINE)][-1]
            if re.search(FALLBACK, cell.source, re.MULTILINE):
                used.add(title)
    key = ("joint loss", "KL term", "shared-latent rule", "alignment entropy", "rejection rule")
    assert used >= {f"the {name}" for name in key}


def test_no_cell_of_the_three_hour_route_took_over_90_seconds_in_its_stored_run():
    for path in find_route(ROOT, "3-hours"):
        run = nb.record(nb.read(path))
        assert re.match(r"[12] cores? ", run["hardware"]), "store a run made on two cores"
        assert 0 < run["longest_cell"] <= 90, path.stem
