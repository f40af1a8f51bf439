import io
import itertools
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from conceptnb.data import encode, load_celeba
from conceptnb.data.downloads.celeba_tables import ATTRIBUTES, read_attributes, read_partition
from conceptnb.data.downloads.official import import_official
from conceptnb.data.downloads.sources import SOURCES
from conceptnb.errors import ConceptnbError
from conceptnb.experiments import experiment
from conceptnb.experiments.sweeps.trial import run_trial

COLUMNS = dict(zip([4, 8, 9, 11, 15, 17, 20, 24, 31, 35], ATTRIBUTES, strict=True))
HEADINGS = [COLUMNS.get(column, f"Other_{column}") for column in range(40)]
KINDS = [
    {"Bald", "Male", "Eyeglasses"},
    {"Black_Hair", "Male", "Wearing_Hat"},
    {"Blond_Hair", "No_Beard", "Smiling"},
    {"Brown_Hair", "No_Beard"},
]
ODD = [{"Smiling"}, {"Bald", "Gray_Hair"}, {"Brown_Hair", "Black_Hair", "No_Beard"}]
FACES = KINDS * 3 + ODD + KINDS + KINDS[::-1]
PARTS = [0] * 15 + [1] * 4 + [2] * 4
NAMES = [f"{number:06}.jpg" for number in range(1, len(FACES) + 1)]
SIGNS = [[1 if heading in face else -1 for heading in HEADINGS] for face in FACES]


def jpeg(row, kind="JPEG"):
    """Grey level 10 × row in the central square, and white above and below it."""
    pixels = np.full((218, 178, 3), 255, np.uint8)
    pixels[20:198] = 10 * row
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, quality=95)
    return file.getvalue()


def lines(*rows):
    return "".join(f"{row}\r\n" for row in rows).encode()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


IMAGES = {f"img_align_celeba/{name}": jpeg(row) for row, name in enumerate(NAMES)}
PNGS = {f"img_align_celeba_png/{row + 1:06}.png": jpeg(row, "PNG") for row in range(len(NAMES))}
ROWS = list(zip(NAMES, SIGNS, PARTS, strict=True))
ATTR = lines(
    len(FACES), " ".join(HEADINGS) + " ", *(n + "".join(f"{v:3}" for v in s) for n, s, _ in ROWS)
)
PART = lines(*(f"{name} {part}" for name, _, part in ROWS))
ATTR_CSV = lines(
    ",".join(["image_id", *HEADINGS]), *(",".join([n, *map(str, s)]) for n, s, _ in ROWS)
)
PART_CSV = lines("image_id,partition", *(f"{name},{part}" for name, _, part in ROWS))
TABLES = {"list_attr_celeba.txt": ATTR, "list_eval_partition.txt": PART}
KAGGLE = {"list_attr_celeba.csv": ATTR_CSV, "list_eval_partition.csv": PART_CSV} | {
    f"img_align_celeba/{name}": content for name, content in IMAGES.items()
}
DRIVE = {
    "Anno/list_attr_celeba.txt": ATTR,
    "Eval/list_eval_partition.txt": PART,
    "Img/img_align_celeba.zip": zipped(IMAGES),
    "Img/img_celeba/000001.jpg": jpeg(20),  # the unaligned namesake
}


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, content in files.items():
            (path := tmp_path / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return tmp_path / "copy"

    return write


@pytest.mark.parametrize(
    ("files", "inside"),
    [
        (TABLES | IMAGES, ""),
        (TABLES | IMAGES, "img_align_celeba"),
        (TABLES | {"img_align_celeba.zip": zipped(IMAGES)}, "img_align_celeba.zip"),
        (TABLES | PNGS, ""),
        (TABLES | PNGS, "img_align_celeba_png"),
        (DRIVE, ""),
        (DRIVE, "Img/img_align_celeba.zip"),
        (KAGGLE, ""),
        ({"archive.zip": zipped(KAGGLE)}, "archive.zip"),
    ],
)
def test_every_layout_gives_the_same_faces(write, files, inside):
    import_official("celeba", write(files) / inside, verify=False)
    train = load_celeba()
    assert train.ids.tolist() == [*range(12), 14]
    assert train.image_shape == (3, 64, 64)
    assert abs(train.images() - 10 * train.ids[:, None, None, None]).max() <= 4
    found = [set(itertools.compress(ATTRIBUTES, row)) for row in train.concepts]
    assert found == [FACES[row] for row in train.ids]


def test_the_split_the_filter_and_the_clusters(write):
    import_official("celeba", write(KAGGLE), verify=False)
    train, validation, test = map(load_celeba, ["train", "validation", "test"])
    assert (validation.ids.tolist(), test.ids.tolist()) == ([15, 16, 17, 18], [19, 20, 21, 22])
    assert sorted(validation.labels) == [0, 1, 2, 3]
    assert train.labels.tolist() == [*validation.labels] * 3 + [validation.labels[3]]
    assert test.labels.tolist() == validation.labels.tolist()[::-1]
    assert load_celeba(one_hair_colour=True).ids.tolist() == list(range(12))
    assert encode(test).names == ATTRIBUTES


def test_verification_wants_all_of_it_and_the_published_checksums(write, monkeypatch):
    with pytest.raises(ConceptnbError, match=r"23 images; CelebA has 202,599.*--no-verify"):
        import_official("celeba", write(KAGGLE))
    monkeypatch.setitem(SOURCES, "celeba", replace(SOURCES["celeba"], rows=len(FACES)))
    import_official("celeba", write(KAGGLE))
    with pytest.raises(ConceptnbError, match=r"list_attr_celeba\.txt does not match"):
        import_official("celeba", write(TABLES))


@pytest.mark.parametrize(
    ("change", "message", "lost"),
    [
        ({"list_attr_celeba.txt": ATTR[: ATTR.index(b"000023")]}, "Only one.*000023", 22),
        ({"list_eval_partition.txt": PART[14:]}, "Only one of the tables.*000001", 0),
        ({"img_align_celeba/000005.jpg": None}, "lacks 1 of 23 images", 4),
    ],
)
def test_a_part_needs_no_verify_and_stays_in_step(write, capsys, change, message, lost):
    copy = write({name: content for name, content in (TABLES | IMAGES | change).items() if content})
    with pytest.raises(ConceptnbError, match=f"{message}.*--no-verify"):
        import_official("celeba", copy)
    import_official("celeba", copy, verify=False)
    assert "only the 22 faces" in capsys.readouterr().err
    train, rows = load_celeba(), [row for row in (*range(12), 14) if row != lost]
    assert np.rint(train.images()[:, 0, 32, 32] / 10).tolist() == rows
    assert [set(itertools.compress(ATTRIBUTES, c)) for c in train.concepts] == [
        FACES[r] for r in rows
    ]


BAD = {
    "web page": {"list_attr_celeba.txt": b"<html>Quota exceeded</html>"},
    "zip is a web page": {"img_align_celeba.zip": b"<html>Quota exceeded</html>"},
    "zip: it is truncated": {"img_align_celeba.zip": zipped(IMAGES)[:9000]},
    "line 25: expected 41 cells": {"list_attr_celeba.txt": ATTR[:-30]},
    "line 3: bald is 0": {"list_attr_celeba.txt": ATTR.replace(b"  1", b"  0")},
    "names all of Bald": {"list_attr_celeba.txt": ATTR.replace(b"Male", b"Man")},
    "000001.jpg is listed twice": {"list_eval_partition.txt": PART + PART},
    "has no list_eval_partition": {"list_eval_partition.txt": None},
    "no image that both tables list": dict.fromkeys(IMAGES),
    "image 000020.jpg": {"img_align_celeba/000020.jpg": jpeg(3)[:900]},
}


@pytest.mark.parametrize("message", BAD)
def test_bad_copies(write, leftovers, message):
    files = {name: content for name, content in (TABLES | IMAGES | BAD[message]).items() if content}
    with pytest.raises(ConceptnbError, match=message):
        import_official("celeba", write(files), verify=False)
    assert leftovers() == []


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").encode("utf-8-sig"),
        lambda text: text.replace("-", "−").replace("\r", ".0\r").replace("n.0", "n").encode(),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: ('"' + text.replace(",", '","').replace("\r\n", '"\n"')[:-1]).encode(),
        lambda text: ("My copy,,\n\n" + text.upper() + ",,\n").encode(),
        lambda text: lines(*(",".join(line.split(",")[::-1]) for line in text.splitlines())),
    ],
)
def test_tables_that_went_through_a_spreadsheet(resave):
    assert read_partition(resave(PART_CSV.decode()), "p") == dict(zip(NAMES, PARTS, strict=True))
    found = read_attributes(resave(ATTR_CSV.decode()), "a")
    assert [set(itertools.compress(ATTRIBUTES, found[name])) for name in NAMES] == FACES


def test_celeba_must_be_imported_first():
    with pytest.raises(ConceptnbError, match="conceptnb data import celeba PATH"):
        load_celeba()


def test_the_celeba_experiment_runs_on_a_folder_in_the_official_layout(write):
    study = experiment.load("celeba")
    settings = [row for row in study.settings("smoke") if row["share"] == 0.5]
    assert "conceptnb data import celeba" in run_trial(study.trial, settings[0], 0, "cpu").error
    import_official("celeba", write(TABLES | IMAGES), verify=False)
    assert [row.get("opaque") for row in settings] == [None, None, 10, 30]
    for row in settings:
        outcome = run_trial(study.trial, row, 0, "cpu")
        assert not outcome.error, outcome.traceback
        assert 0 <= outcome.results["alignment"] <= 1
        assert outcome.results["annotations"] == 6
        assert {f"accuracy_{name}" for name in ATTRIBUTES} <= set(outcome.results)
