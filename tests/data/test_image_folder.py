import numpy as np
import pandas as pd
import pytest
from PIL import Image

from conceptnb.data import image_folder, read_folder
from conceptnb.errors import ConceptnbError

pytestmark = pytest.mark.filterwarnings("error")

CSV = """file,wing,size,flies,species
a/0.png,café,-1,true,wren
a/1.png,None,2.5,FALSE,auk
a/2.png,,NA,,wren
a/3.png,café,0.125,true,tit
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "a").mkdir()
    for row in range(4):
        Image.new("L", (12, 9), 10 * row).save(tmp_path / "a" / f"{row}.png")

    def read(table=CSV, **options):
        if not isinstance(table, pd.DataFrame):
            content, table = table, tmp_path / "birds.csv"
            table.write_bytes(content.encode() if isinstance(content, str) else content)
        concepts = ["wing", "size", "flies"]
        return read_folder(
            tmp_path, table, concepts, "species", size=4, continuous=["size"], **options
        )

    return read


@pytest.mark.parametrize(
    "table",
    [
        CSV,
        CSV.encode("utf-8-sig"),
        CSV.encode("cp1252"),
        CSV.replace("2.5", '"2,5"'),
        CSV.replace("é", "e\u0301", 1),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.replace(",", ";").replace("2.5", "2,5").replace("0.125", "0,125"),
        CSV.replace("\n", ",\r\n").replace("/", "\\").replace("-1", "−1"),
        "My birds\n\n" + CSV.replace("file,wing", " File , WING").replace(",a", ", a") + ",,,,\n",
    ],
)
def test_a_table_however_it_was_saved(read, table):
    data = read(table)
    assert data.images()[:, 0, 0, 0].tolist() == [0, 10, 20, 30]
    assert data.value_names == (("None", "café"), (), ("False", "True"))
    expected = [[1, 0, -1, 1], [-1, 2.5, np.nan, 0.125], [1, 0, -1, 1]]
    np.testing.assert_array_equal(data.concepts.T, expected)
    assert (data.labels.tolist(), data.label_names) == ([2, 0, 2, 1], ("auk", "tit", "wren"))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CSV.replace("file", "path"), "no columns called 'file'.*file="),
        (CSV.replace("wing", "tail"), "no columns called 'wing'"),
        (CSV.replace("flies", "Wing"), "2 columns called 'wing'"),
        (CSV.replace("2.5", "2,5"), "Line 3 .* 6 fields"),
        (CSV.replace("2.5", "2.5cm"), "Line 3 .* among numbers"),
        (CSV.replace("auk", '"auk'), "Line 3 .* quotation mark"),
        (CSV.replace("2.5", '"2,500"').replace("0.125", "7"), "decimals or thousands"),
        (CSV.replace(",", ";").replace("2.5", "2.500").replace("0.125", "7"), "or thousands"),
        (CSV.replace("3.png", "9.png"), "lacks 1 of the 4 files.*9.png' in line 5"),
        (CSV[: CSV.index("a/")], "no rows"),
        (b"", "not a CSV"),
    ],
)
def test_a_wrong_table(read, table, message):
    with pytest.raises(ConceptnbError, match=message):
        read(table)


def test_two_spellings_are_pointed_out(read):
    with pytest.warns(UserWarning, match="look alike") as said:
        read(CSV.replace("auk", "Wren"))
    assert said[0].filename == __file__


def test_a_data_frame_numbered_like_the_first_table(read):
    row = {"file": "a/3.png", "wing": "café", "size": 1, "flies": 0, "species": "wren"}
    test = read(pd.DataFrame([row]), like=read())
    assert (test.concepts.tolist(), test.labels.tolist()) == ([[1, 1, 0]], [2])


def test_a_large_folder_is_read_only_when_asked(read, tmp_path, monkeypatch):
    small = read()
    monkeypatch.setattr(image_folder, "MOST_BYTES", 100)
    np.testing.assert_array_equal(read().images(), small.images())
    assert [len(part) for part in read().split(0.5, 0.5, seed=0)] == [2, 2]
    (tmp_path / "a" / "2.png").write_bytes(b"damaged")
    large = read()
    assert large.images([3, 1])[:, 0, 0, 0].tolist() == [30, 10]
    with pytest.raises(ConceptnbError, match=r"2\.png"):
        large.images()
