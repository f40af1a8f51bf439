"""Scores as CSV and LaTeX, in which no name can act as a formula or a command."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from conceptnb.audit.results import Results

__all__ = ["as_csv", "as_latex", "score_rows"]

ESCAPES = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": "",
    "[": "{[}",  # at the start of a row, these two would belong to the line break before it
    "*": "{*}",
    "²": r"\textsuperscript{2}",
    "−": "$-$",
}
NUMBERS = "value", "low", "high", "baseline", "rows"


def score_rows(report: Results) -> Iterator[dict[str, Any]]:
    """One row for each score, and one for each concept's accuracy."""
    for name, score in report.scores.items():
        numbers = {key: getattr(score, key) for key in NUMBERS}
        words = {"caveat": score.caveat, "estimator": score.estimator}
        yield {"score": name, "concept": "", **numbers, **words}
        if name == "concept_accuracy":
            for concept, one in score.details["per_concept"].items():
                caveat = "refitted read-out" * ("fitted" in one["read_as"])
                words = {"caveat": caveat, "estimator": f"{one['measure']} of {one['read_as']}"}
                yield {"score": name, "concept": concept, **{k: one[k] for k in NUMBERS}, **words}


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    """A spreadsheet would run text that starts with = + - or @, so that gets an apostrophe."""
    keys = list(dict.fromkeys(key for row in rows for key in row)) or ["score", "concept", "value"]
    writer = csv.DictWriter(text := io.StringIO(), keys, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        risky = [
            k for k, v in row.items() if isinstance(v, str) and v.startswith(tuple("=+-@\t\r"))
        ]
        writer.writerow(row | {key: f"'{row[key]}" for key in risky})
    return text.getvalue()


def latex(text: str) -> str:
    text = re.sub(r"(?<![\w-])-(?=\d\.\d)", "−", text)
    return "".join(ESCAPES.get(letter, letter if letter.isprintable() else " ") for letter in text)


def as_latex(heads: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str]) -> str:
    """A ``tabular`` that needs no package, with the notes below its last rule."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(latex, cells)) + r" \\"

    below = [
        rf"\multicolumn{{{len(heads)}}}{{p{{0.9\linewidth}}}}{{\small {latex(n)}}} \\"
        for n in notes
    ]
    start = rf"\begin{{tabular}}{{l{'r' * (len(heads) - 1)}}}"
    parts = [start, r"\hline", line(heads), r"\hline", *map(line, rows), r"\hline", *below]
    return "\n".join([*parts, r"\end{tabular}", ""])
