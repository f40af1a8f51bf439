import sys
from importlib import metadata

import pytest

import conceptnb
from conceptnb.installation import CHAPTERS_IMPORT
from conceptnb.tools.doctor import versions
from conceptnb.tools.doctor.book import check_book


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [("maxsize", 2**31 - 1, "64-bit"), ("version_info", (3, 10, 9), "3.11 or later")],
)
def test_python(only, monkeypatch, name, value, remedy):
    only(versions.check_python, "ok")
    with monkeypatch.context() as patch:
        patch.setattr(sys, name, value)
        assert remedy in only(versions.check_python, "fail").fix


@pytest.mark.parametrize(
    ("package", "version", "status", "words"),
    [
        ("torch", "2.12.0.dev1+cpu", "ok", "has all"),
        ("torch", "1.13.1", "warn", "torch is 1.13.1 but should be"),
        ("ipywidgets", None, "fail", "Missing: ipywidgets."),
        ("papermill", None, "warn", "papermill (for conceptnb run)"),
        ("jupyter-book", None, "ok", "has all"),
    ],
)
def test_packages(only, monkeypatch, package, version, status, words):
    real = versions._version
    monkeypatch.setattr(versions, "_version", lambda n: version if n == package else real(n))
    finding = only(versions.check_packages, status)
    assert words in finding.message
    assert status == "ok" or ("-m pip install" in finding.fix and "[notebooks]" in finding.fix)


def test_requirements_follow_nested_extras_and_markers(only, monkeypatch):
    declared = [
        "conceptnb[data]; extra == 'notebooks'",
        "absent-a; extra == 'data'",
        "absent-b; sys_platform == 'nowhere'",
    ]
    monkeypatch.setattr(metadata, "requires", lambda _: declared)
    assert only(versions.check_packages, "fail").message == "Missing: absent-a."


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("raise OSError('Error loading c10.dll')", "Visual C++"),
        ("raise ValueError('dtype size changed')", "pip uninstall -y numpy"),
        ("import its_own_missing_part", "pip uninstall -y numpy"),
    ],
)
def test_a_library_that_does_not_load(only, monkeypatch, tmp_path, code, remedy):
    (tmp_path / "planted.py").write_text(code, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(versions, "LIBRARIES", {"json": "json", "planted": "numpy"})
    finding = only(versions.check_imports, "fail")
    assert finding.message.startswith("numpy does not load")
    assert remedy in finding.fix


@pytest.mark.parametrize(("value", "status"), [("laptop", "ok"), ("smoke", "warn"), ("x", "fail")])
def test_profile(only, monkeypatch, value, status):
    monkeypatch.setenv("CONCEPTNB_PROFILE", value)
    finding = only(versions.check_profile, status)
    assert status == "ok" or "Unset the environment variable CONCEPTNB_PROFILE" in finding.fix


def test_an_empty_a_sound_and_a_damaged_book(only, add_chapter):
    assert "book's folder" in only(check_book, "warn").fix
    path = add_chapter(1)
    assert "1 chapters" in only(check_book, "ok").message
    path.write_bytes(path.read_bytes()[:40])
    finding = only(check_book, "fail")
    assert path.name in finding.message
    assert "conceptnb init" in finding.fix


def test_a_book_of_another_version(only, add_chapter):
    add_chapter(1, f'chapter_problem("{conceptnb.__version__}")')
    add_chapter(2, 'chapter_problem("0.1.0")')  # a newer package runs an older chapter
    only(check_book, "ok")
    add_chapter(3, 'chapter_problem("99.0.0")')
    finding = only(check_book, "fail")
    assert f"for conceptnb 99.0.0, but {conceptnb.__version__} is installed" in finding.message
    assert "conceptnb init" in finding.fix


def test_nothing_that_stops_a_chapters_first_cell_is_called_optional():
    assert not versions.OPTIONAL.keys() & CHAPTERS_IMPORT
