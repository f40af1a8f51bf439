"""The first code cell of every chapter, in real kernels."""

import contextlib

import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_notebook

import conceptnb
from conceptnb.installation import own_book
from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.project import find_chapters

pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(scope="module")
def cell():
    """The source of the cell, which all chapters must share."""
    firsts = {path.stem: nb.code_cells(nb.read(path))[0] for path in find_chapters(own_book())}
    for name, first in firsts.items():
        assert {"version", "hide-input"} <= set(nb.tags(first)), f"{name} has no version cell"
    sources = {first.source.strip() for first in firsts.values()}
    assert len(sources) == 1, "The chapters' version cells differ."
    return sources.pop()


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


def test_the_chapters_name_this_version(cell, capsys):
    assert f'chapter_problem("{conceptnb.__version__}")' in cell
    assert f"conceptnb {conceptnb.__version__}." in cell
    exec(cell, {})
    assert capsys.readouterr() == ("", "")


def test_a_missing_package(cell, new_environment, tmp_path):
    (tmp_path / "conceptnb").mkdir()  # a clone beside the notebook imports as an empty package
    line = stops_with(new_environment(), tmp_path, cell)
    assert "lacks conceptnb" in line
    assert "%pip install" in line


def test_another_version(cell, from_wheel, tmp_path):
    line = stops_with(from_wheel, tmp_path, cell.replace(conceptnb.__version__, "0.0.1"))
    assert f"needs conceptnb 0.0.1, but this kernel has {conceptnb.__version__}" in line
    assert "conceptnb init" in line


def test_the_library_without_its_notebook_extra(cell, from_wheel, wheel, tmp_path):
    hide = "import sys; sys.modules['ipywidgets'] = None"  # as if it were not installed
    line = stops_with(from_wheel, tmp_path, cell, before=hide)
    assert "lacks ipywidgets" in line
    assert line.endswith(f'%pip install "{wheel}[notebooks]"')
