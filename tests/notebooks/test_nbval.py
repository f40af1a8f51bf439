"""Every chapter runs at the smoke profile, and its checked outputs are the stored ones.

It runs as a student gets it, with every blank left blank, and then come the cells that the student
does not get. The checked outputs include each exercise's verdicts. So one run shows that skipping
exercises stops nothing, that every blank fails its check, and that every solution passes it.
"""

import os
import subprocess
import sys

import pytest
from nbformat.v4 import new_code_cell

from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.student import without_solutions


def nbval(path):
    """Run one notebook in its own pytest, so that parallel tests cannot split up its cells."""
    options = "--nbval-lax --nbval-current-env --nbval-cell-timeout=300 -q -p no:cacheprovider"
    return subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "pytest", *options.split(), path.name],
        cwd=path.parent,
        env=os.environ | {"CONCEPTNB_PROFILE": "smoke", "PYTEST_ADDOPTS": ""},
        capture_output=True,
        encoding="utf-8",
    )


def test_chapter_runs_without_its_solutions_and_with_them(chapter, tmp_path):
    whole = nb.read(chapter)
    notebook = without_solutions(whole, chapter.stem)
    given = {(cell.id, cell.source) for cell in notebook.cells}
    withheld = [cell for cell in nb.code_cells(whole) if (cell.id, cell.source) not in given]
    withheld = [cell for cell in withheld if not nb.is_bookkeeping(cell)]
    assert sum("solution" in nb.tags(cell) for cell in withheld) >= 2
    for cell in withheld:
        cell.id += "-book"
    notebook.cells += withheld
    nb.write(notebook, tmp_path / chapter.name)  # alone in a folder, as if it had been downloaded
    result = nbval(tmp_path / chapter.name)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.xdist_group("sample")
def test_planted_faults_are_caught_and_nothing_else_is(sample_chapter, tmp_path):
    notebook = nb.read(sample_chapter)

    def plant(old, new):
        ((number, cell),) = [
            (n, c) for n, c in enumerate(nb.code_cells(notebook)) if old in c.source
        ]
        cell.source = cell.source.replace(old, new)
        return number

    notebook.cells.append(new_code_cell("pass  # last"))
    planted = {
        plant("print(grid.factor_names)", "print(grid.factor_names[1:])"),  # a changed output
        plant("check_factor(2**2)", "check_factor(2)"),  # a wrong solution
        plant("factor = ...", "factor = 4"),  # a stub that passes
        plant("pass  # last", "raise RuntimeError('planted')"),
    }
    nb.write(notebook, tmp_path / "planted.ipynb")
    result = nbval(tmp_path / "planted.ipynb")
    failed = [line for line in result.stdout.splitlines() if line.startswith("FAILED")]
    assert result.returncode == 1
    assert {int(line.split("::Cell ")[1].split()[0]) for line in failed} == planted, result.stdout
