"""The student's version of a chapter: the same notebook without its solutions."""

import copy
import re
import textwrap

from nbformat import NotebookNode

from conceptnb.errors import ConceptnbError
from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.prose import as_plain_text

__all__ = ["clear_outputs", "without_solutions"]

WRITTEN_SOLUTION = r"<details[^>]*>\s*<summary>\W*Solution.*?</details>\s*"
# How a cell of the book uses an answer: `mine = area if check_area(area) else area_solution`.
FALLBACK = r"^(?P<use>\w+ = (?P<answer>\w+)) if (?P<check>\w+\((?P=answer)\)) else \w+_solution$"
WAITING = "The rest of this exercise uses your code. Run this cell again once {}."


def without_solutions(chapter: NotebookNode, name: str) -> NotebookNode:
    """A copy of ``chapter`` with its hints and checks, but no solution, slide or bookkeeping.

    Where the book falls back on a solution, the rest of that exercise waits for the student's
    answer instead, so the notebook still runs from top to bottom with every blank left blank.
    """
    notebook, kept = copy.deepcopy(chapter), []
    checks: list[str] = []  # what the rest of the current section waits for
    for cell in notebook.cells:
        if {"solution", "slides"}.intersection(nb.tags(cell)) or nb.is_bookkeeping(cell):
            continue
        if cell.cell_type == "markdown":
            cell.source = re.sub(WRITTEN_SOLUTION, "", cell.source, flags=re.DOTALL).strip()
            checks = [] if re.search(r"^#{1,3} ", cell.source, re.MULTILINE) else checks
        elif cell.cell_type == "code":
            new = [use["check"] for use in re.finditer(FALLBACK, cell.source, re.MULTILINE)]
            checks = list(dict.fromkeys(checks + new))
            cell.source = re.sub(FALLBACK, r"\g<use>", cell.source, flags=re.MULTILINE)
            if solution := re.search(r"\b\w+_solution\b", cell.source):
                if "remove-cell" in nb.tags(cell):  # the book's own bookkeeping
                    continue
                raise ConceptnbError(
                    f"{name} uses {solution[0]}, which students will not have. Use it only on a "
                    f"line of the form `mine = answer if check(answer) else {solution[0]}`."
                )
            if checks and not {"exercise", "check"}.intersection(nb.tags(cell)):
                cell.source = _waiting(cell.source, checks, announce=bool(new))
        if cell.source:
            kept.append(cell)
    notebook.cells = kept
    return notebook


def _waiting(source: str, checks: list[str], *, announce: bool) -> str:
    guarded = f"if {' and '.join(checks)}:\n{textwrap.indent(source, '    ')}"
    message = WAITING.format("its checks pass" if len(checks) > 1 else "its check passes")
    return f'{guarded}\nelse:\n    print("{message}")' if announce else guarded


def clear_outputs(notebook: NotebookNode) -> None:
    """Leave the running to the student. The text keeps the book's numbers, as plain text."""
    notebook.metadata.pop("conceptnb", None)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = as_plain_text(cell.source)
    for cell in nb.code_cells(notebook):
        cell.outputs, cell.execution_count = [], None
        cell.metadata.get("jupyter", {}).pop("outputs_hidden", None)  # running it asks to see it
