"""How much the audit takes on, and the error that it raises for input it cannot use."""

from conceptnb.errors import ConceptnbError

__all__ = ["AuditError"]

MIN_ROWS = 30
MIN_GROUPS = 10
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000  # in the file
MAX_CELLS = 40_000_000
MAX_BYTES = 1_000_000_000  # unpacked
MAX_CONCEPTS = 512  # predicted columns, and true ones
MAX_CLASSES = 1_000  # of the label, and of all the categorical concepts of one side together
SAMPLE = 10_000  # rows beyond this many are used for concept accuracy alone
MARKED = 20_000_000  # and for that, at most this many rows × classes
SMALL_SAMPLE, TINY_SAMPLE = 2_000, 1_000  # for the slowest scores


class AuditError(ConceptnbError, ValueError):
    """The table or the options cannot be audited. The message says why."""


def check_size(where: str, *, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table that is beyond a limit. Call this before unpacking it."""
    for count, limit, what in [
        (size, MAX_BYTES, "bytes when unpacked"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise AuditError(
                f"{where} has {count:,} {what}, and the limit is {limit:,}. Keep only the columns "
                f"to audit and a random sample of the rows; {SAMPLE:,} are enough."
            )
