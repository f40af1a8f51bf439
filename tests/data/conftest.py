"""Every test here has its own cache, and a loopback server as the only place to download from."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

from conceptnb.data.downloads import cache as cache_module
from conceptnb.data.downloads.sources import SOURCES


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        reply = self.server.replies.get(self.path)
        if reply is None:
            return self.send_error(404)
        if callable(reply):
            return reply(self)
        self.send(reply, len(reply))

    def send(self, body, length):
        self.send_response(200)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def loopback():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def server(loopback, monkeypatch):
    """Put bytes, or a function of the handler, in ``replies``; ``asked`` lists the requests."""
    loopback.replies, loopback.asked = {}, []
    monkeypatch.setenv("CONCEPTNB_MIRROR", loopback.url)
    monkeypatch.setenv("no_proxy", "*")
    for name, source in list(SOURCES.items()):
        mirrors = (f"{loopback.url}/first/", f"{loopback.url}/second/")
        files = tuple(replace(f, mirrors=mirrors if f.mirrors else ()) for f in source.files)
        monkeypatch.setitem(SOURCES, name, replace(source, files=files))
    return loopback


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CONCEPTNB_DATA", str(tmp_path / "cache"))
    return cache_module.folder()


@pytest.fixture
def leftovers(cache):
    """Lists all that is in the cache, apart from locks."""
    return lambda: sorted(p.name for p in cache.glob("*") if p.suffix != ".lock")


@pytest.fixture
def miniature(tmp_path, monkeypatch):
    """Writes a grid's files in the official layout, and declares them the official ones.

    Each factor has at most two values, and the pixels are random.
    """

    def write(name):
        source, folder = SOURCES[name], tmp_path / name
        folder.mkdir()
        factors = dict.fromkeys(source.factors, 2)
        classes = np.array(list(np.ndindex(*factors.values())))
        shape = (len(classes), *source.image)
        pixels = np.random.default_rng(0).integers(
            2 if source.binary else 256, size=shape, dtype="u1"
        )
        paths = [folder / file.name for file in source.files]
        if name == "dsprites":
            table = np.pad(classes, ((0, 0), (1, 0)))  # the constant colour comes first
            with h5py.File(paths[0], "w") as file:
                file.create_dataset("imgs", data=pixels, chunks=(5, 32, 4), compression="gzip")
                file["latents/classes"], file["latents/values"] = table, table / 2
            metadata = np.array({"title": "pickled"}, dtype=object)
            np.savez_compressed(paths[1], imgs=pixels, latents_classes=table, metadata=metadata)
        elif name == "shapes3d":
            with h5py.File(paths[0], "w") as file:
                file.create_dataset(
                    "images", data=pixels, chunks=(15, 16, 16, 1), compression="gzip"
                )
                file["labels"] = classes * 0.1 - [0, 0, 0, -0.75, 0, 30]
        else:
            np.savez(paths[0], images=pixels)
        files = tuple(
            replace(
                file,
                size=path.stat().st_size,
                checksum=file.checksum
                and f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}",
            )
            for file, path in zip(source.files, paths, strict=True)
        )
        small = replace(source, rows=len(classes), factors=factors, files=files)
        monkeypatch.setitem(SOURCES, name, small)
        images = pixels[:, None] * 255 if source.binary else pixels.transpose(0, 3, 1, 2)
        return SimpleNamespace(
            paths=paths, path=paths[0], pixels=pixels, images=images, classes=classes
        )

    return write
