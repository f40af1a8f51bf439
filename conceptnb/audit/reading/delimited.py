"""CSV and TSV text as a table, read in blocks so that a million rows fit in memory."""

from itertools import islice

import numpy as np

from conceptnb.audit.limits import AuditError, check_size
from conceptnb.audit.reading.table import Table, from_items
from conceptnb.text_tables.rows import TableError, split
from conceptnb.text_tables.values import parse_all

__all__ = ["read_delimited"]

SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def read_delimited(text: str, where: str, delimiters: str = "\t;|,") -> Table:
    lines, blocks = [], []
    try:
        header, start, has_title, decimal, rows = split(text, where, delimiters)
        check_size(where, rows=max(map(text.count, "\n\r")) - start, columns=len(header))
        while block := list(islice(rows, 1 + 500_000 // len(header))):
            lines += [line for line, _ in block]
            last = block[-1]
            columns = zip(*(row for _, row in block), strict=True)
            blocks.append([parse_all(column, decimal) for column in columns])
    except TableError as error:
        raise AuditError(str(error)) from None
    if not blocks:
        raise AuditError(f"{where} has a header in line {start}, but no rows below it.")
    whole = map(np.concatenate, zip(*blocks, strict=True))
    table = from_items(zip(header, whole, strict=True), where)
    table.lines, table.decimal = np.array(lines), decimal
    if is_summary(last[1], blocks[0][0]):
        table.columns = {name: column[:-1] for name, column in table.columns.items()}
        table.notes.append(f"Line {last[0]} was read as a summary row, and left out.")
    if has_title:
        table.notes.append(f"Line {start} was read as the header, and the text above it ignored.")
    return table


def is_summary(row: list[str], first_column: np.ndarray) -> bool:
    """Does the last row start with a word like "Total" that the rows above do not use?"""
    word = row[0].strip(" :").casefold()
    return word in SUMMARIES and word not in {str(cell).casefold() for cell in first_column[:-1]}
