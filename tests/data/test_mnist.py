import gzip
import struct

import numpy as np
import pytest

from conceptnb.data import load_mnist
from conceptnb.data.downloads.cache import entry
from conceptnb.data.downloads.official import import_official
from conceptnb.errors import ConceptnbError

IMAGES = struct.pack(">4I", 2051, 10_000, 28, 28) + bytes(range(112)) * 70_000
LABELS = struct.pack(">2I", 2049, 10_000) + bytes(range(10)) * 1_000


def class_means(data):
    return np.stack([data.images(data.labels == digit).mean(axis=0).ravel() for digit in range(10)])


def test_the_bundled_parts_are_balanced_disjoint_and_shuffled():
    train, test = load_mnist(), load_mnist("test", "rendered")
    assert (test.source, test.image_shape) == ("bundled", (1, 28, 28))
    assert np.bincount(train.labels).tolist() == [400] * 10
    assert np.bincount(test.labels).tolist() == [100] * 10
    assert not set(train.pictures()) & set(test.pictures())
    assert len(set(train.labels[:100])) == 10


def test_the_real_test_files_download_and_look_like_the_bundled_digits(reference, server):
    server.replies.update(
        {f"/{p.name}": p.read_bytes() for p in (reference / "mnist").glob("*.gz")}
    )
    test = load_mnist("test", "official", download=True)
    assert entry("mnist-test").verified
    assert (len(test), test.source) == (10_000, "official")
    assert test.labels[:10].tolist() == [7, 2, 1, 0, 4, 1, 4, 9, 5, 9]
    likeness = np.corrcoef(class_means(test), class_means(load_mnist()))[:10, 10:]
    assert np.diag(likeness).min() > 0.95


@pytest.mark.parametrize(
    ("ending", "pack"),
    [("-idx{}-ubyte", bytes), (".idx{}-ubyte", bytes), ("-idx{}-ubyte.gz", gzip.compress)],
)
def test_a_look_alike_is_not_mnist_gzipped_or_not(tmp_path, capsys, ending, pack):
    folder = tmp_path / "MNIST" / "raw"
    folder.mkdir(parents=True)
    (folder / f"t10k-images{ending.format(3)}").write_bytes(pack(IMAGES))
    (folder / f"t10k-labels{ending.format(1)}").write_bytes(pack(LABELS))
    with pytest.raises(ConceptnbError, match=r"not MNIST\. Fashion-MNIST"):
        import_official("mnist-test", tmp_path)
    import_official("mnist-test", tmp_path, verify=False)
    assert "not MNIST" in capsys.readouterr().err
    test = load_mnist("test", "official")
    assert test.images().tobytes() == IMAGES[16:]
    assert test.labels.tolist() == list(LABELS[8:])
    assert not entry("mnist-test").verified


def test_unpacked_mnist_is_found_beside_a_look_alike_and_verified(reference, tmp_path):
    for kind in ("FashionMNIST", "MNIST"):
        (tmp_path / kind / "raw").mkdir(parents=True)
    for real, fake in zip(sorted(reference.glob("mnist/*.gz")), (IMAGES, LABELS), strict=True):
        (tmp_path / "MNIST" / "raw" / real.stem).write_bytes(gzip.decompress(real.read_bytes()))
        (tmp_path / "FashionMNIST" / "raw" / real.stem).write_bytes(fake)
    import_official("mnist-test", tmp_path)
    assert entry("mnist-test").verified


BAD = {
    "truncated": (IMAGES[:-1], LABELS),
    "truncated, damaged": (IMAGES, gzip.compress(LABELS)[:-9]),
    "damaged": (IMAGES[:9], LABELS),
    r"holds \(10000,\)": (LABELS, IMAGES),
    "not a digit": (IMAGES, LABELS[:-1] + b"\x0a"),
    "not an idx file": (b"label,pixel0\n", LABELS),
    "web page": (b"<html>403 Forbidden</html>", LABELS),
    "has no t10k-labels": (IMAGES, None),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_files(tmp_path, leftovers, message):
    for name, content in zip(["images-idx3", "labels-idx1"], BAD[message], strict=True):
        if content:
            (tmp_path / f"t10k-{name}-ubyte").write_bytes(content)
    with pytest.raises(ConceptnbError, match=message):
        import_official("mnist-test", tmp_path)
    assert leftovers() == []


def test_official_digits_never_fall_back_to_the_bundled_ones(server):
    with pytest.raises(ConceptnbError, match="conceptnb data download mnist-train"):
        load_mnist(source="official")
    assert server.asked == []
