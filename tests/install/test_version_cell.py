"""The first code cell of every chapter, in real kernels."""

import contextlib
import re
import sys

import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_notebook

import conceptnb
from conceptnb.installation import chapter_problem, own_book
from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.project import find_chapters

pytestmark = pytest.mark.xdist_group("install")
VERSION = r"\d+\.\d+\.\d+"


@pytest.fixture(scope="module")
def cells():
    """The source of each chapter's cell. They may differ only in the version."""
    firsts = {path.stem: nb.code_cells(nb.read(path))[0] for path in find_chapters(own_book())}
    for name, first in firsts.items():
        assert {"version", "hide-input"} <= set(nb.tags(first)), f"{name} has no version cell"
    sources = {first.source.strip() for first in firsts.values()}
    shapes = {re.sub(VERSION, "", source) for source in sources}
    assert len(shapes) == 1, "The chapters' version cells differ."
    return sources


@pytest.fixture(scope="module")
def cell(cells):
    return max(cells)


def stops_with(environment, folder, source, before="pass"):
    """Run all cells of a lone notebook. The last must not run, and one line must say why."""
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.kernel_spec.argv[0] = environment.python
    notebook = new_notebook(cells=[new_code_cell(text) for text in (before, source, "1")])
    client = NotebookClient(notebook, manager, resources={"metadata": {"path": folder}})
    with contextlib.suppress(CellExecutionError):
        client.execute(cleanup_kc=True)
    assert notebook.cells[-1].execution_count is None
    (output,) = notebook.cells[1].outputs
    (line,) = "\n".join(output.traceback).splitlines()
    return line


def test_each_chapter_names_a_version_that_this_package_satisfies(cells, capsys):
    for cell in cells:
        (version,) = set(re.findall(VERSION, cell))
        assert f'chapter_problem("{version}")' in cell
        exec(cell, {})
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("version", "runs"), [("0.1.0", True), ("0.9.0", True), ("0.10.0", True), ("0.10.1", False)]
)
def test_a_newer_package_satisfies_an_older_chapter(monkeypatch, version, runs):
    monkeypatch.setattr(conceptnb, "__version__", "0.10.0")
    assert (chapter_problem(version) is None) == runs


def test_colab_is_told_to_install_its_own_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", object())
    monkeypatch.setitem(sys.modules, "latex2mathml", None)
    assert chapter_problem("0.1.0").endswith('[colab]"')


def test_a_missing_package(cell, new_environment, tmp_path):
    (tmp_path / "conceptnb").mkdir()  # a clone beside the notebook imports as an empty package
    line = stops_with(new_environment(), tmp_path, cell)
    assert "lacks conceptnb" in line
    assert "%pip install" in line


def test_a_chapter_that_is_newer_than_the_package(cell, from_wheel, tmp_path):
    line = stops_with(from_wheel, tmp_path, re.sub(VERSION, "99.0.0", cell))
    assert f"needs conceptnb 99.0.0 or later, but this kernel has {conceptnb.__version__}" in line
    assert "conceptnb init" in line


def test_the_library_without_its_notebook_extra(cell, from_wheel, wheel, tmp_path):
    hide = "import sys; sys.modules['ipywidgets'] = None"  # as if it were not installed
    line = stops_with(from_wheel, tmp_path, cell, before=hide)
    assert "lacks ipywidgets" in line
    assert line.endswith(f'%pip install "{wheel}[notebooks]"')
