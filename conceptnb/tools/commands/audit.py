"""Test a table of any model's outputs for misaligned and leaking concepts."""

import argparse
import io
import sys
import time
from pathlib import Path

from conceptnb.errors import ConceptnbError

QUIET_SECONDS = 2  # a log gets progress lines only once the audit has taken this long
EXAMPLES = {"report": "audit.html", "csv": "scores.csv", "latex": "scores.tex"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="CSV, TSV, JSON Lines, xlsx, Parquet or npz, with one row per example; several files "
        "are compared with the first",
    )
    add(
        "--concepts",
        required=True,
        action="append",
        metavar="GLOB",
        help="the predicted concepts or latents: a quoted pattern such as 'pred_*', or several "
        "names or patterns with commas between",
    )
    add("--factors", action="append", metavar="GLOB", help="the true concepts, likewise")
    add("--label", metavar="COLUMN", help="the task's true label, in one column or one-hot")
    add(
        "--prediction", metavar="COLUMN", help="the model's own answer, or its score for each class"
    )
    add("--group", metavar="COLUMN", help="the patient or object, whose rows stay together")
    add("--missing", action="append", metavar="CODE", help="marks a gap; repeat it for several")
    add("--shifted", metavar="COLUMN", help="1, yes or true in rows from a shifted distribution")
    add("--json", action="store_true", help="print JSON instead of the summary")
    add("--report", type=Path, metavar="FILE.html", help="also write a self-contained report")
    add("--csv", type=Path, metavar="FILE.csv", help="also write the table of scores")
    add("--latex", type=Path, metavar="FILE.tex", help="also write it as a LaTeX tabular")
    add("--scores", metavar="NAMES", help="compute only these, with commas between")
    add("--seed", type=int, default=0, help="for the splits, samples and probes (0)")
    add("--fail-on-leak", action="store_true", help="exit with 3 on a leak; warn if untested")
    add("--quiet", action="store_true", help="show no progress")


def main(args: argparse.Namespace) -> int:
    started = time.monotonic()
    outputs = {flag: path for flag in EXAMPLES if (path := getattr(args, flag))}
    check_destinations(outputs, args.files)
    from conceptnb.audit import AuditError, audit, compare
    from conceptnb.audit.reporting.report import write
    from conceptnb.audit.reporting.text import wrapped

    def log(step: str) -> None:
        if time.monotonic() - started > QUIET_SECONDS:
            print(step, file=sys.stderr, flush=True)

    reports = {}
    for name, file in zip(short_names(args.files), args.files, strict=True):
        try:
            reports[name] = audit(
                args.concepts,
                args.factors,
                args.label,
                args.shifted,
                table=file,
                group=args.group,
                prediction=args.prediction,
                missing=args.missing and ",".join(args.missing).split(","),
                scores=args.scores.replace(",", " ").split() if args.scores else None,
                seed=args.seed,
                progress=False if args.quiet else sys.stderr.isatty() or log,
            )
        except AuditError as error:
            raise AuditError(f"In {file}: " * (len(args.files) > 1) + str(error)) from None
    result = compare(reports) if len(reports) > 1 else reports[name]
    forms = {"report": result.to_html, "csv": result.to_csv, "latex": result.to_latex}
    for flag, path in outputs.items():
        write(path, forms[flag]())
    text = result.to_json() if args.json else repr(result)
    if args.report and not args.json:
        text += f"\n\nThe full report is in {args.report}."
    encoding = sys.stdout.encoding or "utf-8"  # a Windows pipe may lack a column name's letters
    print(text.encode(encoding, errors="replace").decode(encoding))
    for name, report in reports.items():
        if args.fail_on_leak and report.verdict == "Leakage not tested":
            warning = f"--fail-on-leak does not clear {name}. {report.headline}"
            print(wrapped("warning:", warning), file=sys.stderr)
    return 3 if args.fail_on_leak and result.flagged else 0


def short_names(files: list[Path]) -> list[str]:
    """The files' names, with their folders if those are what tells them apart."""
    for names in ([file.name for file in files], [str(file) for file in files]):
        if len(set(names)) == len(files):
            return names
    raise ConceptnbError("A file is given twice. Name each once.")


def check_destinations(outputs: dict[str, Path], sources: list[Path]) -> None:
    """Refuse before the work is done, and never write over somebody's data."""
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise ConceptnbError("--report, --csv and --latex each need a file of their own.")
    for flag, path in outputs.items():
        advice = f"Give --{flag} a name like {EXAMPLES[flag]}."
        if path.exists() and not path.is_file():
            raise ConceptnbError(f"{path} is not a file. {advice}")
        is_data = path.suffix.lower() in (".csv", ".tsv", ".jsonl", ".xlsx", ".parquet", ".npz")
        if flag == "csv" and path.suffix.lower() == ".csv":  # only our own may be replaced
            with path.open("rb") if path.exists() else io.BytesIO() as file:
                start = file.read(30)
            is_data = bool(start) and not start.startswith((b"score,concept,", b"model,score,"))
        if is_data or (path.exists() and any(s.exists() and path.samefile(s) for s in sources)):
            raise ConceptnbError(f"{path} names a data file. {advice}")
