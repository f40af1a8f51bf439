"""The API page, as directives for Sphinx's autodoc, and its links to and from the chapters."""

import ast
import importlib
import inspect
import pkgutil
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

import conceptnb
from conceptnb.tools.publish import notebook as nb
from conceptnb.tools.publish.exhibits import Exhibit, find_exhibits
from conceptnb.tools.publish.project import find_chapters

__all__ = ["link_listings", "page"]

FIRST = ("data", "models", "training", "metrics", "experiments", "audit")
PARTS = [f"conceptnb.{part}" for part in dict.fromkeys([*FIRST, *conceptnb.__all__])]
INDEX = ".. automodule:: {}\n   :no-index:\n\n.. autosummary::\n   :nosignatures:\n\n"


def page(root: Path) -> str:
    """MyST for every public name of the installed package, and all else that a chapter lists."""
    listed: dict[str, list[str]] = defaultdict(list)  # an entry -> links to its listings
    used: dict[str, list[str]] = defaultdict(list)  # an entry -> links to chapters that use it
    for path in find_chapters(root):
        notebook, chapter = nb.read(path), f"chapter {int(path.stem[:2])}"
        for label, _, shown in _listings(notebook, path.stem):
            for entry, member in shown:
                link = f":ref:`{chapter} <{label}>`" + (f" (``{member}``)" if member else "")
                listed[entry].append(link)
        for entry in _names_used(notebook):
            used[entry].append(f":doc:`{chapter} </{path.stem}>`")

    def entries(names: list[str]) -> str:
        return _rst("".join(_entry(name, listed[name], used[name]) for name in names))

    blocks = []
    for part in PARTS:
        names = [f"{part}.{name}" for name in sorted(_find(part).__all__, key=str.lower)]
        summary = "".join(f"   {n.rpartition('.')[2]}\n" for n in names if callable(_find(n)))
        blocks += [f"({part})=\n## {part}", _rst(INDEX.format(part) + summary), entries(names)]
    public = {f"{part}.{name}" for part in PARTS for name in _find(part).__all__}
    if others := sorted(name for name in listed if name not in public):
        blocks += ["## Other code that the chapters show", "These may change.", entries(others)]
    return "\n\n".join(blocks)


def link_listings(notebook: NotebookNode, stem: str) -> None:
    """Give each source listing of a chapter's page a label, and links to its API entries."""
    for label, exhibit, shown in _listings(notebook, stem):
        names = [f"{entry}.{member}" if member else entry for entry, member in shown]
        links = ", ".join(f"{{py:obj}}`~{name}`" for name in names)
        source = exhibit.output.data["text/markdown"]
        line = f"```{{rst-class}} cnb-api\n```\nIn the API: {links}"
        exhibit.output.data["text/markdown"] = f"({label})=\n{source}\n\n{line}"


def _listings(
    notebook: NotebookNode, stem: str
) -> Iterator[tuple[str, Exhibit, list[tuple[str, str]]]]:
    """Each listing's label, and for each object in it, its entry and which member of that it is."""
    sources = [each for each in find_exhibits(notebook) if each.kind == "source"]
    for number, exhibit in enumerate(sources, start=1):
        shown = []
        for path in exhibit.output.metadata["conceptnb"].get("objects", []):
            owner, _, member = path.rpartition(":")[2].partition(".")
            home = f"{path.partition(':')[0]}.{owner}"
            if home.startswith("conceptnb.") and (thing := _find(home)):
                member = "" if member.startswith("_") else member
                shown.append((_public_names().get(id(thing), home), member))
        if shown and "remove-cell" not in nb.tags(exhibit.cell):
            yield f"listing-{stem[:2]}-{number}", exhibit, shown


def _names_used(notebook: NotebookNode) -> set[str]:
    names = set()
    for cell in nb.code_cells(notebook):
        try:
            nodes = list(ast.walk(ast.parse(cell.source)))
        except SyntaxError:  # IPython's own syntax
            continue
        for node in nodes:
            match node:
                case ast.ImportFrom(module=str(module)):
                    names |= {f"{module}.{alias.name}" for alias in node.names}
                case ast.Attribute(ast.Name(part), name):
                    names.add(f"conceptnb.{part}.{name}")
    return names


def _entry(name: str, listings: list[str], chapters: list[str]) -> str:
    thing = _find(name)
    kind = "class" if inspect.isclass(thing) else "function" if callable(thing) else "data"
    options = {"class": ["members", "undoc-members", "show-inheritance"], "data": ["no-value"]}
    lines = [f":{option}:" for option in options.get(kind, [])] + [""]
    if listings:
        lines += [f"Explained in {', '.join(listings)}.", ""]
    elif chapters:
        lines += [f"First used in {chapters[0]}.", ""]
    module, _, short = name.rpartition(".")
    body = "".join(f"   {line}\n" for line in lines)
    return f".. currentmodule:: {module}\n.. auto{kind}:: {short}\n{body}"


def _rst(text: str) -> str:
    return f"```{{eval-rst}}\n{text}\n```"


@cache
def _public_names() -> dict[int, str]:
    """By the identity of each public object, its own name if it has that one, or else an alias."""
    names = [f"{p}.{n}" for p in reversed(PARTS) for n in importlib.import_module(p).__all__]
    names.sort(key=lambda name: name.endswith(f".{getattr(_find(name), '__name__', '')}"))
    return {id(_find(name)): name for name in names}


def _find(name: str) -> Any:
    """A module or what it holds; None if an older run listed something that has since gone."""
    module, _, short = name.rpartition(".")
    try:
        return pkgutil.resolve_name(name if name in PARTS else f"{module}:{short}")
    except (ImportError, AttributeError):
        return None
