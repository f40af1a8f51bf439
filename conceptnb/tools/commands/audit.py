"""Test a table of any model's outputs for misaligned and leaking concepts."""

import argparse
import sys
import time
from pathlib import Path

from conceptnb.errors import ConceptnbError

QUIET_SECONDS = 2  # a log gets progress lines only once the audit has taken this long


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="CSV, TSV, Parquet or npz; one row per example")
    add(
        "--concepts",
        required=True,
        action="append",
        metavar="GLOB",
        help="the predicted concepts or latents: a quoted pattern such as 'pred_*', or several "
        "names or patterns with commas between",
    )
    add("--factors", action="append", metavar="GLOB", help="the true concepts, likewise")
    add("--label", metavar="COLUMN", help="the task's true label")
    add("--shifted", metavar="COLUMN", help="1, yes or true in rows from a shifted distribution")
    add("--json", action="store_true", help="print JSON instead of the summary")
    add("--report", type=Path, metavar="FILE.html", help="also write a self-contained report")
    add("--scores", metavar="NAMES", help="compute only these, with commas between")
    add("--seed", type=int, default=0, help="for the splits, samples and probes (0)")
    add("--fail-on-leak", action="store_true", help="exit with status 3 if a leak is found")
    add("--quiet", action="store_true", help="show no progress")


def main(args: argparse.Namespace) -> int:
    started = time.monotonic()
    if args.report:
        check_destination(args.report, args.file)
    from conceptnb.audit import audit

    def log(step: str) -> None:
        if time.monotonic() - started > QUIET_SECONDS:
            print(step, file=sys.stderr, flush=True)

    report = audit(
        args.concepts,
        args.factors,
        args.label,
        args.shifted,
        table=args.file,
        scores=args.scores.replace(",", " ").split() if args.scores else None,
        seed=args.seed,
        progress=False if args.quiet else sys.stderr.isatty() or log,
    )
    if args.report:
        report.save(args.report)
    text = report.to_json() if args.json else repr(report)
    if args.report and not args.json:
        text += f"\n\nThe full report is in {args.report}."
    encoding = sys.stdout.encoding or "utf-8"  # a Windows pipe may lack a column name's letters
    print(text.encode(encoding, errors="replace").decode(encoding))
    return 3 if args.fail_on_leak and report.flagged else 0


def check_destination(report: Path, source: Path) -> None:
    """Refuse before the work is done, and never write a report over somebody's data."""
    if report.exists() and not report.is_file():
        raise ConceptnbError(f"{report} is not a file. Give --report a name like audit.html.")
    is_source = report.exists() and source.exists() and report.samefile(source)
    if is_source or report.suffix.lower() in (".csv", ".tsv", ".parquet", ".npz"):
        raise ConceptnbError(f"{report} names a data file. Give --report a name like audit.html.")
