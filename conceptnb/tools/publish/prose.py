"""Writing computed values into a chapter's Markdown cells.

An author writes ``{{ accuracy }}``. It becomes ``<span data-glue="accuracy">97.1%</span>``, which
reads as plain text in any notebook viewer and is rewritten after every run. In the same way,
``{{ fig_map }}`` becomes "Figure 3" if the third figure's cell is tagged ``name:map``.
"""

import re
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from conceptnb.errors import ConceptnbError
from conceptnb.tools.publish.exhibits import PICTURES, find_exhibits, tagged
from conceptnb.tools.publish.notebook import facts, read, record, require_outputs

# Code and maths come first, so that whatever lies inside them is passed over.
VERBATIM = r"(?P<ticks>`+).+?(?P=ticks)|\\\$|\$\$.+?\$\$|\$[^$]+\$"
SLOT = r'\{\{ *(?P<new>\w+) *\}\}|<span data-glue="(?P<old>\w+)">.*?</span>'


def substitute(pattern: str, replace: Callable[[re.Match[str]], str], markdown: str) -> str:
    """Like ``re.sub``, but leaving code and maths alone."""
    return re.sub(
        f"(?P<verbatim>{VERBATIM})|{pattern}",
        lambda match: match["verbatim"] or replace(match),
        markdown,
        flags=re.DOTALL,
    )


def fill(notebook: NotebookNode) -> list[str]:
    """Write the stored run's values into the prose, and return a sentence for each fault."""
    values, faults = computed_values(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source, missing = fill_text(cell.source, values)
            faults += missing
    return faults


def computed_values(notebook: NotebookNode) -> tuple[dict[str, str], list[str]]:
    """The text for each name that the prose may use, and a sentence for each fault."""
    values = {"run_time": describe_run(record(notebook))} if record(notebook) else {}
    names = [name for cell in notebook.cells for name in tagged(cell, "name")]
    twice = sorted({name for name in names if names.count(name) > 1})
    faults = [f"Two cells are tagged name:{name}." for name in twice]
    for exhibit in find_exhibits(notebook):
        if exhibit.name and exhibit.kind in PICTURES:
            values[f"fig_{exhibit.name}"] = exhibit.label
    for glued in facts(notebook.cells, "glue"):
        for name, value in glued["values"].items():
            if values.setdefault(name, value) != value:
                faults.append(f"'{name}' is glued twice, with different values.")
    return values, faults


def fill_text(markdown: str, values: dict[str, str]) -> tuple[str, list[str]]:
    """``markdown`` with ``values`` written in, and a sentence for each that is missing."""
    faults = []

    def replace(match: re.Match[str]) -> str:
        name = match["new"] or match["old"]
        if name not in values:
            cause = f"no cell calls glue({name}=…)"
            if name.startswith("fig_"):
                cause = f"no figure's cell is tagged name:{name.removeprefix('fig_')}"
            faults.append(f"The text uses {{{{ {name} }}}}, but {cause}.")
            return f"{{{{ {name} }}}}"
        text = re.sub(
            r"[$*_`|\[\]]", lambda sign: f"&#{ord(sign[0])};", escape(values[name], False)
        )
        return f'<span data-glue="{name}">{text}</span>'

    return substitute(SLOT, replace, markdown), faults


def read_filled(path: Path, *, draft: bool = False) -> NotebookNode:
    """A chapter to publish, with its run's values in the text. A ``draft`` needs no current run."""
    notebook = read(path)
    if not draft:
        require_outputs(notebook, path.stem)
    if record(notebook) and (faults := fill(notebook)):
        raise ConceptnbError(f"{path.stem}: {' '.join(faults)}")
    return notebook


def as_plain_text(markdown: str) -> str:
    """Keep the values that ``fill`` wrote, but not the marks by which it finds them again."""
    return re.sub(r'<span data-glue="\w+">(.*?)</span>', r"\1", markdown)


def describe_run(run: dict[str, Any]) -> str:
    """For example, "2 min 5 s and 1.2 GB of memory (laptop profile; 2 cores of Apple M2)"."""
    time, memory = describe_time(run["seconds"]), f"{run['peak_bytes'] / 1e9:.1f} GB of memory"
    return f"{time} and {memory} ({run['profile']} profile; {run['hardware']})"


def describe_time(seconds: float) -> str:
    minutes, seconds = divmod(max(1, round(seconds)), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
