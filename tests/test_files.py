"""Replacing a file, also where another process has it open, as Windows forbids."""

import os

import pytest

from conceptnb import files


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "table.txt").write_text("old")
    return path


def refuse(monkeypatch, times):
    real, left = os.replace, iter(range(times))

    def replace(source, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path):
    with pytest.raises(ZeroDivisionError), files.replacing(path) as partial:
        partial.write_text(str(1 / partial.write_text("")))
    assert [(each, each.read_text()) for each in path.parent.iterdir()] == [(path, "old")]


def test_a_writer_waits_for_a_reader(path, monkeypatch):
    refuse(monkeypatch, times=3)
    with files.replacing(path) as partial:
        partial.write_text("new")
    assert [(each, each.read_text()) for each in path.parent.iterdir()] == [(path, "new")]


def test_the_new_version_is_kept_if_the_reader_stays(path, monkeypatch):
    refuse(monkeypatch, times=10**6)
    monkeypatch.setattr(files, "PATIENCE", 0.1)
    with pytest.raises(files.InUse) as raised, files.replacing(path) as partial:
        partial.write_text("new")
    (kept,) = files.unsaved(path)
    assert (path.read_text(), kept.read_text()) == ("old", "new")
    assert kept.name in str(raised.value)
