"""Opening a file by what it holds, whatever its name. Nothing is ever unpickled."""

import csv
import io
import json
import math
import re
import warnings
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
from numpy.lib import format as npy

from conceptnb.audit.limits import AuditError, check_size
from conceptnb.audit.reading.delimited import read_delimited
from conceptnb.audit.reading.table import Table, from_items
from conceptnb.text_tables.rows import as_text

__all__ = ["read_table"]

REFUSED = {
    b"\x93NUMPY": "a single array with no names",
    b"\x1f\x8b": "compressed with gzip",
    b"\xd0\xcf\x11\xe0": "an Excel workbook in the old format, or one with a password",
    b"\x89HDF": "an HDF5 file",
    b"\x80": "a pickle, which could run code when opened",
}
FORMATS = "Save the table as CSV, TSV, JSON Lines, xlsx, Parquet or npz."


def read_table(path: str | Path) -> Table:
    path = Path(path).expanduser()
    if not path.is_file():
        problem = "is not an ordinary file" if path.exists() else "does not exist"
        raise AuditError(
            f"{path} {problem}. Give the path of a CSV, TSV, JSON Lines, xlsx, Parquet or npz file."
        )
    check_size(path.name, size=path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(8)
    for magic, what in REFUSED.items():
        if start.startswith(magic):
            raise AuditError(f"{path.name} is {what}. {FORMATS}")
    if start.startswith(b"PAR1"):
        return read_parquet(path)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return read_archive(path)
    if path.suffix.lower() in (".npz", ".parquet", ".xlsx"):
        raise AuditError(f"{path.name} is damaged, or is not a {path.suffix} file. Save it again.")
    text = as_text(path.read_bytes())
    is_json = re.match(r'\s*\[?\s*\{\s*"', text)
    return read_json_lines(text, path.name) if is_json else read_delimited(text, path.name)


def read_json_lines(text: str, where: str) -> Table:
    """One object for each example. A list of them in brackets will do too."""
    check_size(where, rows=text.count("\n{"))
    rows, lines, line, decoder, at = [], [], 1, json.JSONDecoder(), 0
    while found := re.compile(r"[^\s,\[\]]").search(text, at):
        try:
            row, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise AuditError(f"Line {error.lineno} of {where} is not JSON: {error.msg}.") from None
        lines.append(line := line + text.count("\n", at, found.start()))
        if not isinstance(row, dict):
            raise AuditError(
                f"Line {line} of {where} must be an object, with a key for each column."
            )
        rows.append({k: json.dumps(v) if isinstance(v, list) else v for k, v in row.items()})
        check_size(where, rows=len(rows), columns=len(row))
        line, at = line + text.count("\n", found.start(), end), end
    if len(rows) == 1:
        raise AuditError(f"{where} holds a single JSON object. Save one for each example.")
    table = from_items(pd.json_normalize(rows, sep="_").items(), where)
    table.lines = np.array(lines)
    return table


def read_workbook(path: Path) -> Table:
    """The first sheet that has anything in it, by the rules for text: it may have a title."""
    text = io.StringIO()
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of unknown styles
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            writer = csv.writer(text := io.StringIO(), delimiter="\t")
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = [
                [" ".join(str("" if v is None else v).split()) for v in row] for row in sheet.values
            ]
            width = max(map(len, rows), default=0)
            check_size(path.name, rows=len(rows) - 1, columns=width)
            writer.writerows(row + [""] * (width - len(row)) for row in rows)
            if text.getvalue().strip():
                break
    table = read_delimited(text.getvalue(), path.name, "\t")
    table.notes += [f"Only the sheet `{sheet.title}` was read."] * (len(sheets) > 1)
    return table


def read_parquet(path: Path) -> Table:
    try:
        about = pyarrow.parquet.read_metadata(path)
        check_size(path.name, rows=about.num_rows, columns=about.num_columns)
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        values = sum(g.column(at).num_values for g in groups for at in range(g.num_columns))
        check_size(
            path.name,
            rows=about.num_rows,
            columns=values // max(about.num_rows, 1),  # a list in a cell makes several columns
            size=sum(group.total_byte_size for group in groups),
        )
        # Read as a dictionary, a long text that repeats is unpacked only once.
        kinds = about.schema.to_arrow_schema()
        texts = [f.name for f in kinds if str(f.type).endswith(("string", "binary"))]
        with pyarrow.parquet.ParquetFile(path, read_dictionary=texts) as file:
            table = file.read()
        columns = [column.to_pandas() for column in table.columns]
    except (pyarrow.ArrowException, OSError) as error:
        raise AuditError(f"{path.name} is a damaged Parquet file: {error}") from None
    return from_items(zip(table.column_names, columns, strict=True), path.name)


def read_archive(path: Path) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path.name, size=sum(member.file_size for member in archive.infolist()))
            is_workbook = "xl/workbook.xml" in archive.namelist()
            return read_workbook(path) if is_workbook else unpack(archive, path.name)
    except AuditError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        EOFError,
        RuntimeError,
        TokenError,
        KeyError,
        OSError,
        SyntaxError,
    ) as error:
        raise AuditError(f"{path.name} is a damaged npz or xlsx file: {error}") from None


def unpack(archive: zipfile.ZipFile, where: str) -> Table:
    """The arrays that have one entry for each example. Their sizes are checked first."""
    members = archive.infolist()
    if not members or not all(member.filename.endswith(".npy") for member in members):
        raise AuditError(f"{where} is a checkpoint or another zip archive. {FORMATS}")
    check_size(where, columns=len(members))
    shapes, notes, size = {}, [], 0
    for member in members:
        name = member.filename.removesuffix(".npy")
        with archive.open(member) as file:
            is_old = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
        if dtype.hasobject:
            notes.append(
                f"`{name}` was not read, because its Python objects would have to be unpickled: "
                "save it with .astype(str) or .astype(float)."
            )
        elif len(shape) not in (1, 2):
            notes.append(f"`{name}` was not read, because its shape {shape} is not a table's.")
        else:
            shapes[name], size = shape, size + math.prod(shape) * dtype.itemsize
    if not shapes:
        raise AuditError(" ".join([f"{where} has no array to audit.", *notes]))
    rows = max(shapes.values(), key=math.prod)[0]
    for name, shape in list(shapes.items()):
        if shape[0] != rows:
            notes.append(f"`{name}` was not read, because it has {shape[0]:,} rows, not {rows:,}.")
            del shapes[name]
    check_size(where, rows=rows, columns=sum(math.prod(s[1:]) for s in shapes.values()), size=size)
    arrays: dict[str, np.ndarray] = {}
    for name in shapes:
        with archive.open(f"{name}.npy") as file:
            array: np.ndarray = npy.read_array(file, allow_pickle=False)
        fields = array.dtype.names
        arrays |= {field: array[field] for field in fields} if fields else {name: array}
    table = from_items(arrays.items(), where)
    table.notes = notes
    return table
