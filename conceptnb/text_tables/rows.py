"""Splitting CSV and TSV text into a header and rows, whichever program saved it."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import charset_normalizer
import numpy as np

from conceptnb.errors import ConceptnbError
from conceptnb.text_tables.values import PACKED, decimal_mark, parse_all

__all__ = ["Sheet", "TableError", "as_text", "split"]

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
HEAD = 200  # the rows that decide the delimiter, the header and the decimal mark
Rows = list[tuple[int, list[str]]]  # each with its line number


class TableError(ConceptnbError, ValueError):
    """The text is not a table. The message names the line."""


class Sheet(NamedTuple):
    header: list[str]
    start: int  # the header's line
    has_title: bool  # is there text above it?
    decimal: str  # the decimal mark, if known
    rows: Iterator[tuple[int, list[str]]]


def as_text(content: bytes) -> str:
    """Unicode or Western European text."""
    # Numbers with a few accents among them look like noise to it, so it must not reject noise.
    best = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf).best()
    return str(best or "")


def split(text: str, where: str, delimiters: str = "\t;|,") -> Sheet:
    """``where`` names the file in messages."""
    if "\0" in text:
        raise TableError(f"{where} has bytes that are not text. Save it as CSV in UTF-8.")
    delimiter, head = delimiter_of(text, where, delimiters)
    start, header = head.pop(at := header_of(head))
    if header[0] == "#" and at < len(head) and len(header) == usual_width(head[at:]) + 1:
        header = header[1:]  # numpy.savetxt writes "# " first, and a space may be the delimiter
    if is_numbers(header):
        raise TableError(
            f"{where} has no header: line {start} holds only numbers. Add a first line that "
            "names the columns."
        )
    if at < len(head) and len(header) + 1 == usual_width(head[at:]) and head[at][1][-1].strip():
        header = ["", *header]  # R gives its row names no heading
    elif is_shifted(header, [row for _, row in head[at:]]):
        raise TableError(
            f"The header in line {start} of {where} names the first column but not the last, so "
            "the names may be off by one. Give every column a name."
        )
    decimal = decimal_mark((cell for _, row in head[at:] for cell in row[:300]), delimiter)
    names = [header[0].removeprefix("# "), *header[1:]]
    return Sheet(names, start, at > 0, decimal, body(text, where, delimiter, start, header))


def is_numbers(header: list[str]) -> bool:
    """Is this a row of data? Distinct whole numbers are not, since pandas names columns so."""
    names = [name.strip() for name in header if name.strip()]
    is_numbering = all(name.isdigit() for name in names) and len(set(names)) == len(names)
    return not is_numbering and all(is_data([name]) for name in names)


def is_shifted(header: list[str], rows: list[list[str]]) -> bool:
    """Is the last column full but unnamed, while the first looks like the rows' own names?"""
    if not rows or not header[0].strip() or header[-1].strip():
        return False
    is_full = all(len(row) == len(header) and row[-1].strip() for row in rows)
    return is_full and len({row[0] for row in rows}) == len(rows) and not is_data(rows[0][:1])


def records(
    text: str, where: str, delimiter: str, width: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, with their line numbers. ``width`` is the header's, if known."""
    lines = (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    if delimiter == " ":
        lines = (line.rstrip() + "\n" for line in lines)
    reader, end = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    with suppress(csv.Error):  # it is raised for a cell that never ends
        for row in reader:
            if width and reader.line_num > end + 1 and swallows_rows(row, delimiter, width):
                break
            if "".join(row).strip(" \t\x1a"):
                yield reader.line_num, row
            end = reader.line_num
        else:
            return
    raise TableError(
        f"Line {end + 1} of {where} opens a quotation mark that it does not close, which would "
        "hide the rows below. Remove the mark, or double it inside a quoted cell."
    )


def swallows_rows(row: list[str], delimiter: str, width: int) -> bool:
    """A cell may have line breaks, but not a row's worth of delimiters for each of them."""
    for cell in row:
        breaks = len([line for line in cell.splitlines() if line.strip()]) - 1
        if 0 < breaks * (width - 1) <= cell.count(delimiter) and not PACKED.fullmatch(cell):
            return True
    return False


def usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for _, row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def delimiter_of(text: str, where: str, delimiters: str) -> tuple[str, Rows]:
    """Of those that split most rows, the first to split the header too. Spaces are a last resort.

    A comma may be decimal, so it comes late.
    """
    sample = [line[0] for line in islice(re.finditer(r"\S[^\r\n]*", text), HEAD)]
    found: dict[str, Rows] = {}
    for delimiter in delimiters + " ":
        if delimiter == " " and found:
            break
        if sum(delimiter in line for line in sample) > len(sample) / 2:
            head = list(islice(records(text, where, delimiter), HEAD))
            if head and usual_width(head) > 1:
                found[delimiter] = head

    def last_misfit(delimiter: str) -> int:
        least = max(2, usual_width(found[delimiter]) - 1)
        return max((line for line, row in found[delimiter][:10] if len(row) < least), default=0)

    delimiter = min(found, key=last_misfit, default=delimiters[-1])
    if head := found.get(delimiter) or list(islice(records(text, where, delimiter), HEAD)):
        return delimiter, head
    raise TableError(f"{where} is empty, or is not a CSV file with a header and rows.")


def header_of(head: Rows) -> int:
    """The first row with a name for nearly every column in use. A title fills fewer."""
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in head]
    usual, width = np.median(filled), usual_width(head)
    for at, (_, row) in enumerate(head):
        is_full = filled[at] >= usual - 1 and filled[at] > usual / 2
        if is_full and (len(row) >= width or at + 1 == len(head) or is_data(head[at + 1][1])):
            return at
    return 0


def is_data(row: list[str]) -> bool:
    return any(isinstance(value, float) and value == value for value in parse_all(row))


def body(
    text: str, where: str, delimiter: str, start: int, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header. Comments and repeats of the header are passed over."""
    width = len(header)
    named = max(at for at, name in enumerate(header) if name.strip()) + 1
    names = set() if all(name.isdigit() for name in header) else set(header)
    for line, row in records(text, where, delimiter, width):
        if line <= start or row == header or (len(row) < named and row[0].startswith("#")):
            continue
        if row[0] in names and set(row) == names:
            raise TableError(
                f"Line {line} of {where} repeats the header with the columns in another order. "
                "Join the tables by their columns' names, and save the result."
            )
        if len(row) < named or "".join(row[width:]).strip():
            raise TableError(
                f"Line {line} of {where} has {len(row)} fields, but the header in line {start} "
                f"has {width}. Correct or remove that line. (Decimal commas need quotation marks, "
                "or semicolons between the fields.)"
            )
        yield line, row if len(row) == width else (row + [""] * width)[:width]
