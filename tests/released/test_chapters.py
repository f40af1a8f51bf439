"""The chapters of each release run on this package, at the smoke profile.

VERSION-chapters.zip has a JSON file for each: its code ``cells``, and the ``record`` of its run.
They share one process, and their figures are built but not painted, which saves minutes.
"""

import io
import json
import os
import subprocess
import sys
import traceback
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from conceptnb.tools.publish import notebook as nb

RELEASES = sorted(Path(__file__).parent.glob("*-chapters.zip"))


def chapters(release):
    with zipfile.ZipFile(release) as archive:
        return {Path(name).stem: json.loads(archive.read(name)) for name in archive.namelist()}


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_released_chapters_run(release, tmp_path):
    settings = {"CONCEPTNB_PROFILE": "smoke", "MPLBACKEND": "agg", "IPYTHONDIR": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-X", "utf8", __file__, release],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        encoding="utf-8",
    )
    expected = [f"{name} ran" for name in chapters(release)]
    assert result.stdout.splitlines() == expected, result.stdout + result.stderr


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_the_records_of_their_runs_still_open(release):
    for name, chapter in chapters(release).items():
        cells = [new_code_cell(source, execution_count=1) for source in chapter["cells"]]
        notebook = new_notebook(cells=cells, metadata={"conceptnb": chapter["record"]})
        nb.require_outputs(notebook, name)
        assert nb.record(notebook) == chapter["record"]


def run(release, only):
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    sys.path.append(str(Path(__file__).parents[1] / "notebooks"))
    import rehearsal

    rehearsal.stop_painting()
    for name, chapter in chapters(release).items():
        if only and name[:2] not in only:
            continue
        shell.reset()
        for number, source in enumerate(chapter["cells"]):
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                result = shell.run_cell(source)
            if error := result.error_before_exec or result.error_in_exec:
                print(f"{name}, code cell {number}:", *traceback.format_exception(error))
                break
        else:
            print(name, "ran", flush=True)


if __name__ == "__main__":
    run(sys.argv[1], only=sys.argv[2:])
