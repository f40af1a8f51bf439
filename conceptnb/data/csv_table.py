"""Some named columns of a CSV file, as numbers, booleans or text."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from conceptnb.data.downloads.optional import need
from conceptnb.errors import ConceptnbError

__all__ = ["as_text", "read_columns"]

GAPS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?", "-", "–", "—")
NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?"
THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # or a little more than one?
BY_HAND = "Correct it, or read the file with pandas and pass the data frame."


def as_text(content: bytes) -> str:
    """Unicode or Western European text, whichever it is; "" if it is neither."""
    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
    best = need("charset_normalizer").from_bytes(content, cp_isolation=encodings).best()
    return str(best or "")


def read_columns(path: Path, key: str, others: Sequence[str]) -> pd.DataFrame:
    """The column ``key`` as text, and the ``others`` as what they hold, indexed by line number."""
    try:
        text = as_text(path.read_bytes()).rstrip("\x1a")
        header, rows, delimiter = _rows(text, key, path.name)
    except (OSError, csv.Error) as error:
        raise ConceptnbError(f"Cannot read {path} as a CSV file ({error}).") from error
    if not rows:
        raise ConceptnbError(f"{path.name} has no rows below its header.")
    cells, keys = pd.DataFrame(list(rows.values()), index=list(rows)), [*map(_key, header)]
    table = pd.DataFrame(index=cells.index)
    for name in (key, *others):
        if (count := keys.count(_key(name))) != 1:
            raise ConceptnbError(
                f"{path.name} has {count or 'no'} columns called {name!r}. "
                f"Its header is: {', '.join(header)}."
            )
        column = cells[keys.index(_key(name))].str.strip()
        table[name] = column if name == key else _values(column, name, path.name, delimiter)
    return table


def _rows(text: str, key: str, file: str) -> tuple[list[str], dict[int, list[str]], str]:
    """The header is the first row that names ``key``, and that also settles the delimiter."""
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        if header := next((row for row in reader if _key(key) in map(_key, row)), None):
            break
    else:
        raise ConceptnbError(
            f"{file} is not a CSV file with a column called {key!r}. Save it as CSV in UTF-8 "
            "with a header, and name the column of image files with file=."
        )
    width = max(at for at, name in enumerate(header) if name.strip()) + 1
    rows = {}
    for row in reader:
        is_comment = len(row) < width and "".join(row).startswith("#")
        if row == header or is_comment or not "".join(row).strip():
            continue
        if len(row) < width or "".join(row[len(header) :]).strip():
            raise ConceptnbError(
                f"Line {reader.line_num} of {file} has {len(row)} fields, but its header has "
                f"{width}. {BY_HAND}"
            )
        rows[reader.line_num] = row[:width]
    return header, rows, delimiter


def _values(column: pd.Series, name: str, file: str, delimiter: str) -> pd.Series:
    def refuse(lines: pd.Series, problem: str) -> None:
        if lines.any():
            line = lines.idxmax()
            raise ConceptnbError(
                f"Line {line} of {file} has {column[line]!r} for {name!r}, {problem}. {BY_HAND}"
            )

    plain = column.str.normalize("NFKC").str.lower().str.replace("−", "-")
    given = plain[~plain.isin(GAPS)]
    if len(given) and given.isin(["true", "false"]).all():
        return (given == "true").astype("boolean")
    if (is_number := given.str.fullmatch(NUMBER)).mean() < 0.5:
        return column[given.index].str.normalize("NFC").str.replace("\xa0", " ")
    refuse(~is_number, "among numbers")
    commas, points = given.str.contains(","), given.str.contains(".", regex=False)
    refuse(commas & points.any(), "though other lines have a decimal point")
    marked = commas | (points & (delimiter == ";"))  # semicolons go with points for thousands
    if given[marked].str.fullmatch(THOUSANDS).all():
        refuse(marked, "where the mark could be for decimals or thousands")
    return given.str.replace(",", ".").astype(float)


def _key(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", heading).strip().casefold()
