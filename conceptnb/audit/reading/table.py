"""A table of named columns: making one from what is in memory, and choosing its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from conceptnb.audit.limits import AuditError, check_size

__all__ = ["Log", "Table", "as_table", "choose", "listed"]

Patterns = str | Sequence[str]
INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")  # pandas' names for its index


@dataclass
class Table:
    columns: dict[str, np.ndarray]
    notes: list[str] = field(default_factory=list)
    lines: np.ndarray | None = None  # each row's line in a text file
    decimal: str = ""  # its decimal mark, if known

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def place(self, row: int) -> str:
        """A row, as a message should name it."""
        if self.lines is None:
            return f"row {row} (counting from 0)"
        return f"line {self.lines[row]} (data row {row + 1})"


@dataclass
class Log:
    """What the reader should know about how the table was read."""

    notes: list[str]
    warnings: list[str] = field(default_factory=list)
    missing: dict[str, int] = field(default_factory=dict)

    def count_gaps(self, columns: Iterable[pd.Series]) -> None:
        for column in columns:
            if gaps := int(column.isna().sum()):
                self.missing[str(column.name)] = self.missing.get(str(column.name), 0) + gaps


def listed(names: Iterable[str], most: int = 8) -> str:
    quoted = [f"`{name}`" for name in names]
    return ", ".join(quoted[:most]) + f" and {len(quoted) - most:,} more" * (len(quoted) > most)


def as_table(values: Any, name: str) -> Table:
    """From a data frame, a mapping of names to arrays, or one array or tensor called ``name``."""
    if isinstance(values, Mapping | pd.DataFrame):
        return from_items(values.items(), name)
    if hasattr(values, "columns") and hasattr(values, "to_numpy"):  # such as a Polars frame
        return from_items(((key, values[key]) for key in values.columns), name)
    own_name = getattr(values, "name", None)
    return from_items([(own_name if isinstance(own_name, str) else name, values)], name)


def from_items(items: Iterable[tuple[Any, Any]], where: str) -> Table:
    """A matrix ``z`` becomes the columns ``z[0]``, ``z[1]``, … An index column is left out."""
    named: list[tuple[str, np.ndarray]] = []
    for key, values in items:
        name = " ".join(str(key).split())
        if INDEX.fullmatch(name):
            continue
        array = as_array(values, name)
        check_size(f"`{name}`", rows=len(array), columns=array.shape[1])
        parts = [f"{name}[{at}]" for at in range(array.shape[1])]
        named += zip(parts if len(parts) != 1 else [name], array.T, strict=True)
    if not named:
        raise AuditError(f"There are no named columns in {where}.")
    if twice := [name for name, count in Counter(name for name, _ in named).items() if count > 1]:
        raise AuditError(f"Duplicate column names in {where}: {listed(twice)}. Rename them.")
    check_lengths(dict(named))
    check_size(where, rows=len(named[0][1]), columns=len(named))
    return Table(dict(named))


def as_array(values: Any, name: str) -> np.ndarray:
    """(rows, columns)."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().double()
    try:
        array = np.asarray(values)
        if array.dtype == object and array.ndim == 1 and len(array) and np.ndim(array[0]) == 1:
            array = np.stack(list(array))  # a list in every cell
    except (ValueError, RuntimeError) as error:
        raise AuditError(f"`{name}` is not one array with rows of equal length: {error}") from None
    if array.ndim not in (1, 2):
        raise AuditError(
            f"`{name}` must have shape (rows,) or (rows, columns), but has {array.shape}. Give a "
            "concept that has several columns its own matrix, as in {'shape': probabilities}."
        )
    return array[:, None] if array.ndim == 1 else array


def check_lengths(columns: Mapping[str, np.ndarray]) -> None:
    lengths = {len(column): name for name, column in columns.items()}
    if len(lengths) > 1:
        found = " and ".join(f"`{name}` has {length:,}" for length, name in lengths.items())
        raise AuditError(f"Every column needs the same number of rows, but {found}.")


def matching(table: Table, patterns: Patterns, role: str, *, fold: bool = True) -> list[str]:
    """The columns that ``patterns`` names: whole names or globs, several with commas between."""

    def spelt(name: str) -> str:
        return re.sub(r"[\s_]+", "_", name.casefold()) if fold else name

    found = []
    for text in [patterns] if isinstance(patterns, str) else patterns:
        if not isinstance(text, str):
            raise AuditError(f"With a table, give column names or patterns for {role}, not values.")
        for part in [text] if text in table.columns else text.split(","):
            pattern = " ".join(part.split())
            hits = [name for name in table.columns if pattern in (name, matrix_of(name))] or [
                name
                for name in table.columns
                if any(fnmatchcase(spelt(own), spelt(pattern)) for own in (name, matrix_of(name)))
            ]
            if not hits:
                raise AuditError(
                    f"No column matches `{pattern}`, given for {role}. The columns are "
                    + " ".join([f"{listed(table.columns, 20)}.", *table.notes])
                )
            found += hits
    return list(dict.fromkeys(found))


def matrix_of(name: str) -> str:
    return re.sub(r"\[\d+\]$", "", name)


def choose(table: Table, patterns: Mapping[str, Patterns]) -> dict[str, Table]:
    """The columns for each role. One that two patterns match belongs to the narrower."""
    names = {role: matching(table, given, role) for role, given in patterns.items()}
    if set(names["concepts"]) == set(names.get("factors", ())):  # "c*" and "C*" may differ
        for role in ("concepts", "factors"):
            names[role] = matching(table, patterns[role], role, fold=False)
    notes, chosen = [], {}
    for role, own in names.items():
        kept = own
        for other, theirs in names.items():
            shared = [name for name in own if name in theirs]
            if other == role or not shared or set(own) < set(theirs):
                continue
            if not set(theirs) < set(own):
                raise AuditError(
                    f"The patterns for {role} and {other} both match {listed(shared)}. A column "
                    "can have only one role, so narrow one of them."
                )
            kept = [name for name in kept if name not in shared]
            notes.append(f"{listed(shared)}: matched for {role} too, but used only as {other}.")
        if not kept:
            raise AuditError(f"Every column given for {role} has another role: {listed(own)}.")
        chosen[role] = replace(table, columns={name: table.columns[name] for name in kept})
    chosen["concepts"].notes = table.notes + notes
    return chosen
