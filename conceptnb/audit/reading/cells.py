"""A column as numbers or classes: yes and no, gap codes, letter case and printed lists."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from conceptnb.audit.limits import AuditError, check_size
from conceptnb.audit.reading.table import Log, Table, from_items, listed
from conceptnb.text_tables.values import EITHER, GAPS, PACKED, parse, parse_all

__all__ = ["clean", "identifiers", "unpacked"]

GAPS_AMONG_NUMBERS = {"none", "missing", "unknown"}  # among words, these are classes
TRUTH = dict.fromkeys(["yes", "y", "true", "t", "on", "present", "wahr", "vrai"], 1.0)
TRUTH |= dict.fromkeys(["no", "n", "false", "f", "off", "absent", "falsch", "faux"], 0.0)


def parsed(table: Table, name: str) -> np.ndarray:
    column = table.columns[name]
    if column.dtype.kind in "cmMV":
        raise AuditError(f"Column `{name}` must hold real numbers or text, not {column.dtype}.")
    try:
        return (
            column.astype(float)
            if column.dtype.kind in "biuf"
            else parse_all(column, table.decimal)
        )
    except TypeError:
        raise AuditError(f"Column `{name}` must hold one number or word in each row.") from None


def identifiers(table: Table, name: str) -> np.ndarray:
    """A column in which only sameness matters, with NaN for a gap."""
    if (column := table.columns[name]).dtype.kind in "iumM":
        return column
    column = parsed(table, name)
    return np.where([str(cell).casefold() in GAPS for cell in column], np.nan, column)


def clean(table: Table, name: str, gap_codes: Sequence[object], log: Log) -> pd.Series:
    """A column as floats or as a categorical of text. Yes and no, and ±1, become 1 and 0."""
    column, gaps = parsed(table, name), [parse(code) for code in gap_codes]
    if column.dtype == object:
        column = settle_words(respelt(column, gaps, name, log), table, name)
    if column.dtype == object:
        return pd.Series(pd.Categorical(column), name=name)
    column = np.where(np.isin(column, [g for g in gaps if isinstance(g, float)]), np.nan, column)
    if (huge := np.abs(column) > 1e100).any():
        row = int(huge.argmax())
        raise AuditError(
            f"Column `{name}` has an infinite or enormous value ({column[row]}) in "
            f"{table.place(row)}. Correct it, or leave the cell empty."
        )
    known = column[~np.isnan(column)]
    is_sign = (np.abs(known) == 1).all()
    return pd.Series(np.maximum(column, 0) if is_sign else column, name=name)


def respelt(column: np.ndarray, gaps: list[float | str], name: str, log: Log) -> np.ndarray:
    """Words in lower case, and gaps as NaN; but not where that would cost a likely class."""
    codes, distinct = pd.factorize(column)
    words = {value for value in distinct if isinstance(value, str)}
    lower = {word: word.casefold() for word in words}
    if not set(lower.values()) - GAPS <= TRUTH.keys():  # the letters A and a are two classes
        lower |= {word: word for word in words if len(word) == 1 and word.swapcase() in words}
    absent: set[str | float] = {gap for gap in GAPS if gap != "-" or "+" not in words}
    if len(words) > 1 and all(re.fullmatch("[A-Z]{2}", word) for word in words):
        absent = absent - {"na"}  # a region among others
    absent = absent | {gap.casefold() if isinstance(gap, str) else gap for gap in gaps}
    spellings = Counter(word for word in lower.values() if word not in absent | TRUTH.keys())
    if merged := sorted(word for word in words if spellings[lower[word]] > 1):
        log.notes.append(f"Letter case is ignored in `{name}`, which has {listed(merged, 4)}.")
    if spellings and (dropped := sorted(word for word in words if lower[word] in absent)):
        log.notes.append(f"Among the classes of `{name}`, {listed(dropped, 4)} is read as a gap.")
    values = [lower.get(value, value) for value in distinct]
    return np.array([*(np.nan if v in absent else v for v in values), np.nan], object)[codes]


def settle_words(column: np.ndarray, table: Table, name: str) -> np.ndarray:
    """Decide whether a column with words in it holds numbers or classes."""
    codes, distinct = pd.factorize(column)
    words = {value for value in distinct if isinstance(value, str)} - GAPS_AMONG_NUMBERS
    numbers = {value for value in distinct if not isinstance(value, str)}
    is_word = np.array([*(value in words for value in distinct), False])[codes]
    is_number = np.array([*(value in numbers for value in distinct), False])[codes]
    if (
        (words or numbers or not len(distinct))
        and words <= TRUTH.keys()
        and (not words or numbers <= {0, 1, -1})
    ):
        values = [TRUTH.get(v, np.nan) if isinstance(v, str) else v for v in distinct]
        return np.array([*values, np.nan])[codes]
    if unclear := [word for word in distinct if word in words and EITHER.fullmatch(word)]:
        row = int((column == unclear[0]).argmax())
        raise AuditError(
            f"Column `{name}` has `{unclear[0]}` in {table.place(row)}, where the mark could be a "
            "decimal or a thousands separator. Save the numbers with points and no separators."
        )
    if numbers and (is_word.sum() < 0.1 * is_number.sum() or len(numbers) > 50):
        row = int(is_word.argmax())
        raise AuditError(
            f"Column `{name}` holds numbers, but has `{column[row][:40]}` in {table.place(row)}. "
            "Correct it, or leave the cell empty."
        )
    texts = [value if isinstance(value, str) else f"{value:g}" for value in distinct]
    return np.array([*texts, None], dtype=object)[codes]


def unpacked(table: Table) -> Table:
    """Text such as ``[0.1, 0.9]`` or ``tensor(0.97)`` becomes a column for each number in it."""
    items = []
    for name, column in table.columns.items():
        is_text = column.dtype.kind in "OU"
        first = (
            next((c for c in column if isinstance(c, str) and c.casefold() not in GAPS), "")
            if is_text
            else ""
        )
        is_packed = PACKED.fullmatch(first.strip()) and (numbers_in(first) or "..." in first)
        items.append((name, lists(table, name) if is_packed else column))
    return replace(table, columns=from_items(items, "the lists").columns)


def numbers_in(cell: object) -> list[float]:
    """The numbers in a printed list, array or tensor; none if it holds anything else."""
    text = re.sub(r",\s*\w+=[^,)]*|[\w.]+\(|[\[\](),]", " ", str(cell).casefold())
    words = {"true": "1", "false": "0", "none": "nan", "null": "nan"}
    try:
        return [float(words.get(word, word)) for word in text.split()]
    except ValueError:
        return []


def lists(table: Table, name: str) -> np.ndarray:
    """(rows, numbers), with NaN in an empty row."""
    codes, distinct = pd.factorize(table.columns[name])
    rows = [numbers_in(cell) for cell in distinct]
    width = Counter(len(row) for row in rows).most_common(1)[0][0]
    check_size(f"`{name}`", rows=len(codes), columns=width)
    for at, cell in enumerate(map(str, distinct)):
        if cell.strip().casefold() in GAPS:
            rows[at] = [np.nan] * width
        elif len(rows[at]) != width or not width:
            problem = "was shortened with `...`" if "..." in cell else f"is not {width} numbers"
            raise AuditError(
                f"Column `{name}` holds lists, but `{cell[:40]}` in "
                f"{table.place(int((codes == at).argmax()))} {problem}. Save each list whole, as "
                ".tolist() gives it."
            )
    return np.array([*rows, [np.nan] * width])[codes]
