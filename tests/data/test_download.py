import errno
import threading

import pytest

from conceptnb.data import load
from conceptnb.data.downloads import download
from conceptnb.data.downloads.official import download_official
from conceptnb.errors import ConceptnbError

QUOTA = b"<!DOCTYPE html><html><title>Quota exceeded</title></html>"


def test_download_once_then_read_the_cache(miniature, server, leftovers, capsys):
    files = miniature("shapes3d")
    server.replies["/3dshapes.h5"] = files.path.read_bytes()
    for _ in range(2):
        assert (
            load("shapes3d", "official", download=True).dataset().images() == files.images
        ).all()
    assert server.asked == ["/3dshapes.h5"]
    assert leftovers() == ["shapes3d"]
    assert "Converting shapes3d: 100%" in capsys.readouterr().err


def test_mirrors_and_then_other_forms_are_tried_in_turn(miniature, server, monkeypatch):
    files = miniature("dsprites")
    hdf5, npz = (path.name for path in files.paths)
    monkeypatch.delenv("CONCEPTNB_MIRROR")  # the listed addresses are on loopback too
    server.replies.update({f"/first/{npz}": QUOTA, f"/second/{npz}": files.paths[1].read_bytes()})
    assert (load("dsprites", "official", download=True).dataset().images() == files.images).all()
    assert server.asked == [f"/first/{hdf5}", f"/second/{hdf5}", f"/first/{npz}", f"/second/{npz}"]


@pytest.mark.parametrize("name", ["shapes3d", "mpi3d-toy"])  # with and without a checksum
@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda good: QUOTA, "web page"),
        (lambda good: None, "HTTP 404"),
        (lambda good: b"", "empty"),
        (lambda good: good[:-5000], "truncated"),
        (lambda good: lambda handler: handler.send(good[:5000], len(good)), "connection broke"),
        (lambda good: lambda handler: None, "no answer"),
    ],
)
def test_a_bad_reply_leaves_nothing_and_a_retry_works(
    miniature, server, leftovers, name, reply, message
):
    files = miniature(name)
    good, at = files.path.read_bytes(), f"/{files.path.name}"
    server.replies[at] = reply(good)
    with pytest.raises(ConceptnbError, match=rf"(?s)Could not download.*{message}.*data import"):
        download_official(name)
    assert leftovers() == []
    server.replies[at] = good
    assert (load(name, "official", download=True).dataset().images() == files.images).all()


def test_a_silent_server_times_out(miniature, server, monkeypatch):
    miniature("shapes3d")
    monkeypatch.setattr(download, "TIMEOUT", 0.1)
    over = threading.Event()
    server.replies["/3dshapes.h5"] = lambda handler: over.wait()
    try:
        with pytest.raises(ConceptnbError, match="no answer"):
            download_official("shapes3d")
    finally:
        over.set()


def test_a_finished_download_survives_a_failed_conversion(
    miniature, server, monkeypatch, leftovers
):
    files = miniature("shapes3d")
    server.replies["/3dshapes.h5"] = files.path.read_bytes()

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("conceptnb.data.downloads.cache.write_array", full)
        with pytest.raises(ConceptnbError, match="No space left"):
            download_official("shapes3d")
    assert (load("shapes3d", "official", download=True).dataset().images() == files.images).all()
    assert len(server.asked) == 1
    assert leftovers() == ["shapes3d"]


def test_celeba_is_never_downloaded(server):
    with pytest.raises(ConceptnbError, match="conceptnb data import celeba"):
        download_official("celeba")
    assert server.asked == []
