"""Some named columns of a CSV file, as numbers, booleans or text."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from conceptnb.errors import ConceptnbError
from conceptnb.text_tables.rows import as_text, split
from conceptnb.text_tables.values import EITHER, GAPS, parse

__all__ = ["read_columns"]


def read_columns(path: Path, key: str, others: Sequence[str]) -> pd.DataFrame:
    """The column ``key`` as text, and the ``others`` as what they hold, indexed by line number."""
    try:
        sheet = split(as_text(path.read_bytes()), path.name)
    except OSError as error:
        raise ConceptnbError(f"Cannot read {path} as a CSV file ({error}).") from error
    if not (rows := dict(sheet.rows)):
        raise ConceptnbError(f"{path.name} has no rows below its header.")
    cells, keys = pd.DataFrame(list(rows.values()), index=list(rows)), [*map(_key, sheet.header)]
    table = pd.DataFrame(index=cells.index)
    for name in (key, *others):
        if (count := keys.count(_key(name))) != 1:
            advice = " Name the column of image files with file=." * (name == key)
            raise ConceptnbError(
                f"{path.name} has {count or 'no'} columns called {name!r}. "
                f"Its header is: {', '.join(sheet.header)}.{advice}"
            )
        column = cells[keys.index(_key(name))].str.strip()
        table[name] = column if name == key else _values(column, name, path.name, sheet.decimal)
    return table


def _values(column: pd.Series, name: str, file: str, decimal: str) -> pd.Series:
    given = column[~column.str.casefold().isin(GAPS)]
    if len(given) and given.str.lower().isin(["true", "false"]).all():
        return (given.str.lower() == "true").astype("boolean")
    values = given.map({cell: parse(cell, decimal) for cell in given.unique()})
    is_word, is_unclear = values.map(type).eq(str), given.str.fullmatch(EITHER.pattern)
    if (is_word & ~is_unclear).mean() > 0.5:
        return given.str.normalize("NFC").str.replace("\xa0", " ")
    if is_word.any():
        line = is_word.idxmax()
        problem = "where the mark could be for decimals or thousands"
        raise ConceptnbError(
            f"Line {line} of {file} has {column[line]!r} for {name!r}, "
            f"{problem if is_unclear[line] else 'among numbers'}. "
            "Correct it, or read the file with pandas and pass the data frame."
        )
    return values.astype(float)


def _key(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", heading).strip().casefold()
