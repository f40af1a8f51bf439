"""A cache that is full, read-only, damaged, interrupted or filled by two processes at once."""

import errno
import os
import pickle
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pooch
import pytest

from conceptnb.data import load
from conceptnb.data.downloads import convert
from conceptnb.data.downloads.cache import folder
from conceptnb.data.downloads.official import download_official, import_official
from conceptnb.data.downloads.sources import SOURCES
from conceptnb.errors import ConceptnbError

CHILD = """
import os, pickle, sys
from conceptnb.data.downloads import convert
from conceptnb.data.downloads import official
from conceptnb.data.downloads import sources
sources.SOURCES["shapes3d"] = pickle.loads(bytes.fromhex(sys.argv[1]))
"""


@pytest.fixture
def files(miniature, server):
    files = miniature("shapes3d")
    server.replies["/3dshapes.h5"] = files.path.read_bytes()
    return files


def child(code):
    """Another process that knows the miniature."""
    command = [sys.executable, "-c", CHILD + code, pickle.dumps(SOURCES["shapes3d"]).hex()]
    return subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", errors="replace")


def intact(files):
    return (load("shapes3d", "official").dataset().images() == files.images).all()


def test_the_default_is_the_users_cache_folder(monkeypatch):
    monkeypatch.delenv("CONCEPTNB_DATA")
    assert folder() == pooch.os_cache("conceptnb") / "v1"


def test_free_space_is_checked_first(files, server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000_000))
    message = r"needs 0\.05 GB.*0\.02 GB free.*CONCEPTNB_DATA"
    with pytest.raises(ConceptnbError, match=message):
        download_official("shapes3d")
    assert server.asked == []
    with pytest.raises(ConceptnbError, match=message):
        import_official("shapes3d", files.path)


@pytest.mark.parametrize("downloading", [False, True])
def test_a_disk_that_fills_up_half_way(files, cache, downloading):
    resource = pytest.importorskip("resource", reason="needs a limit on file sizes")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    try:
        with pytest.raises(ConceptnbError, match=r"Cannot write shapes3d.*Make room"):
            download_official("shapes3d") if downloading else import_official(
                "shapes3d", files.path
            )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"] == []


def test_a_cache_that_cannot_be_created(files, cache):
    cache.parent.write_text("a file in the folder's place", encoding="utf-8")
    with pytest.raises(ConceptnbError, match=r"Cannot write.*CONCEPTNB_DATA"):
        download_official("shapes3d")


def test_a_read_only_cache_can_be_read_but_not_filled(files, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    download_official("shapes3d")
    monkeypatch.setattr(Path, "mkdir", refuse)  # file modes would not stop an administrator
    monkeypatch.setattr(os, "open", refuse)
    download_official("shapes3d")
    assert intact(files)
    with pytest.raises(ConceptnbError, match=r"Read-only file system.*CONCEPTNB_DATA"):
        import_official("shapes3d", files.path)


def test_an_interrupted_import_keeps_the_earlier_entry(files, monkeypatch, leftovers):
    def interrupted(*_):
        yield files.images[:9] // 2
        raise KeyboardInterrupt

    import_official("shapes3d", files.path)
    monkeypatch.setattr(convert, "_channels_first", interrupted)
    with pytest.raises(KeyboardInterrupt):
        import_official("shapes3d", files.path)
    assert leftovers() == ["shapes3d"]
    assert intact(files)


def test_a_killed_conversion_is_not_trusted_and_is_cleared_away(files, leftovers):
    with child("""
whole = convert._channels_first
def killed(*arguments):
    yield next(whole(*arguments))[:9]
    os._exit(9)
convert._channels_first = killed
official.download_official("shapes3d")
""") as process:
        process.communicate()
    assert process.returncode == 9
    assert ".shapes3d.partial" in leftovers()
    with pytest.raises(ConceptnbError, match="is not in the cache"):
        load("shapes3d", "official")
    download_official("shapes3d")
    assert leftovers() == ["shapes3d"]
    assert intact(files)


def test_two_processes_download_once(files, server, leftovers):
    first_asked, second_waits = threading.Event(), threading.Event()
    content = files.path.read_bytes()

    def held_back(handler):
        first_asked.set()
        second_waits.wait(120)
        handler.send(content, len(content))

    server.replies["/3dshapes.h5"] = held_back
    with child("official.download_official('shapes3d')") as first:
        assert first_asked.wait(120)
        with child("official.download_official('shapes3d')") as second:
            notice = second.stderr.readline()
            second_waits.set()
            first.communicate(), second.communicate()
    assert "Waiting for another process" in notice
    assert (first.returncode, second.returncode, len(server.asked)) == (0, 0, 1)
    assert leftovers() == ["shapes3d"]
    assert intact(files)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("images.npy", lambda content: content[:-1]),
        ("manifest.json", lambda content: content[:20]),
        ("manifest.json", lambda content: content.replace(b'"format": 1', b'"format": 2')),
    ],
)
def test_a_damaged_entry_is_reported_and_can_be_rebuilt(files, cache, name, spoil):
    download_official("shapes3d")
    path = cache / "shapes3d" / name
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ConceptnbError, match=r"is damaged.*conceptnb data download shapes3d"):
        load("shapes3d", "official")
    download_official("shapes3d")
    assert intact(files)
