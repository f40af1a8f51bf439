"""One cell's text as a number, a gap or a word."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

__all__ = ["EITHER", "GAPS", "PACKED", "decimal_mark", "parse", "parse_all"]

GAPS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-", "--", "–", "—", ".", "\\n"}
EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand and more, or one and a bit?
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([ '’.,])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")
PACKED = re.compile(r"\[.*\]|(tensor|array|(np|numpy)\.\w+)\(.*\)", re.DOTALL)


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """A file's decimal mark, or "" if none of these cells settles it."""
    numbers = [cell.strip() for cell in cells if re.fullmatch(r"[-+−\d.,eE% ]+", cell)]
    plain = [cell for cell in numbers if not EITHER.fullmatch(cell)]
    commas, points = (
        sum(bool(re.fullmatch(rf"[^{mark}]*[{mark}]\d[^.,]*", cell)) for cell in plain)
        for mark in ",."
    )
    if commas or points:
        return "," if commas > points else "."
    return "," if delimiter == ";" else ""


def parse(cell: object, decimal: str = "") -> float | str:
    """One value as a number, NaN for an empty cell, or else as text without stray spaces."""
    if isinstance(cell, int | float | np.integer | np.floating | np.bool_):
        return float(cell)
    raw = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    text = " ".join(unicodedata.normalize("NFKC", raw).split()).replace("−", "-")
    number = text.removesuffix("%").strip().replace("∞", "inf")
    if EITHER.fullmatch(number):
        if number[-4] != (decimal or "."):
            return text  # ambiguous, which matters only if this column is used
    elif grouped := GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    with suppress(ValueError):
        if "_" not in number:
            return float(number.replace(",", ".")) / (100 if text.endswith("%") else 1)
    return text or np.nan


def parse_all(cells: Sequence[str] | np.ndarray, decimal: str = "") -> np.ndarray:
    """Floats, or objects if any cell is text. Among numbers, a word like "NA" becomes NaN."""
    with suppress(TypeError, ValueError):  # most columns hold nothing but plain numbers
        joined = "\0".join(cells)
        if "_" not in joined and not (decimal == "," and "." in joined):
            plain = joined.replace(",", ".").split("\0") if decimal == "," else cells
            return np.array(list(map(float, plain))).reshape(len(cells))
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))  # a gap gets the code -1
    values = [*(parse(cell, decimal) for cell in distinct), np.nan]
    words = [value for value in values if isinstance(value, str)]
    has_numbers = any(isinstance(value, float) and value == value for value in values)
    if words and not (has_numbers and all(word.casefold() in GAPS for word in words)):
        return np.array(values, object)[codes]
    return np.array([np.nan if isinstance(value, str) else value for value in values])[codes]
