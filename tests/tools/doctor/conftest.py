import json

import pytest


@pytest.fixture
def only():
    """Runs a check that must give exactly one finding, of this status, and returns it."""

    def run(check, status):
        (finding,) = check()
        assert finding.status == status, finding
        assert bool(finding.fix) == (status in ("warn", "fail"))
        assert str(finding).isascii()
        return finding

    return run


@pytest.fixture
def add_chapter(tmp_path, monkeypatch):
    """Moves into an empty book. The function adds a chapter with this record of its run."""
    root = tmp_path / "course"
    (root / "book").mkdir(parents=True)
    (root / "notebooks").mkdir()
    (root / "book" / "_config.yml").write_text("title: conceptnb", encoding="utf-8")
    monkeypatch.chdir(root)

    def add(number, code="", **record):
        run = {"profile": "laptop", "seconds": 600, "peak_bytes": 1e9, "hardware": "an abacus"}
        cells = [{"cell_type": "code", "source": [code]}]
        path = root / "notebooks" / f"{number:02}_chapter.ipynb"
        notebook = {"cells": cells, "metadata": {"conceptnb": run | record}}
        path.write_text(json.dumps(notebook), encoding="utf-8")
        return path

    return add
