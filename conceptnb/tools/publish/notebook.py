"""Reading and writing a chapter, and what it records about the run that filled it."""

import ast
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from conceptnb.errors import ConceptnbError
from conceptnb.files import replacing

RECORD_VERSION = 1  # of metadata["conceptnb"]
BOOKKEEPING = {"glue", "confirm", "text_checks"}  # calls that tie the text to the results


def read(path: Path) -> NotebookNode:
    try:
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
        cause = str(error).partition("\n")[0]
        raise ConceptnbError(
            f"{path.name} is not a valid notebook ({cause}). Restore it."
        ) from None
    return notebook


def write(notebook: NotebookNode, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def add_tag(cell: NotebookNode, tag: str) -> None:
    cell.metadata["tags"] = list(dict.fromkeys([*tags(cell), tag]))


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]


def only_calls(cell: NotebookNode, names: set[str]) -> bool:
    """Whether a code cell only calls functions of these ``names``, or opens their blocks."""
    try:
        statements = ast.parse(cell.source).body
    except SyntaxError:  # IPython's own syntax
        return False
    for statement in statements:
        match statement:
            case ast.Expr(ast.Call(ast.Name(name))) if name in names:
                continue
            case ast.With([ast.withitem(ast.Call(ast.Name(name)))]) if name in names:
                continue
        return False
    return bool(statements)


def is_bookkeeping(cell: NotebookNode) -> bool:
    """Whether a cell only ties the text to the results, so that no reader needs it."""
    return cell.cell_type == "code" and only_calls(cell, BOOKKEEPING)


def kind_of(output: NotebookNode) -> str | None:
    """Which ``conceptnb.teaching`` call made this output, if any did: "figure", "glue", …"""
    return output.get("metadata", {}).get("conceptnb", {}).get("kind")


def facts(cells: list[NotebookNode], kind: str) -> Iterator[dict[str, Any]]:
    """What each output of this ``kind`` records about itself."""
    for cell in cells:
        for output in cell.get("outputs", []):
            if kind_of(output) == kind:
                yield output.metadata["conceptnb"]


def code_digest(notebook: NotebookNode) -> str:
    """A fingerprint of the code, to tell whether the stored outputs came from it."""
    sources = [cell.source.strip() for cell in code_cells(notebook)]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]


def record(notebook: NotebookNode) -> dict[str, Any]:
    """What ``conceptnb run`` noted: profile, parameters, seconds, memory, hardware and code."""
    found = notebook.metadata.get("conceptnb", {})
    if found and found.get("version") != RECORD_VERSION:
        raise ConceptnbError("This chapter was run by another version of conceptnb. Run it again.")
    return found


def require_outputs(notebook: NotebookNode, name: str) -> None:
    """Raise unless the stored outputs come from a whole run of the code as it is now."""
    if not record(notebook) or any(c.execution_count is None for c in code_cells(notebook)):
        raise ConceptnbError(f"{name} has no stored run. Make one: conceptnb run {name}")
    if record(notebook)["code"] != code_digest(notebook):
        raise ConceptnbError(
            f"The code of {name} has changed since its outputs were stored. "
            f"Run it again: conceptnb run {name}"
        )
