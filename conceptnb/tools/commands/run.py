"""Execute chapters and store their outputs."""

import argparse
import ast
import json
import sys
from pathlib import Path
from typing import Any

from conceptnb.errors import ConceptnbError
from conceptnb.installation import is_bundled
from conceptnb.profiles import PROFILES, check_profile, default_profile
from conceptnb.tools.publish.project import (
    find_chapters,
    find_root,
    require,
    working_folder,
    writable,
)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("chapters", nargs="*", metavar="CHAPTER", help="a number, name or path (default: all)")
    add("--profile", metavar="P", help=f"{', '.join(PROFILES)} (default: laptop)")
    add("--device", metavar="D", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    add(
        "-p",
        "--parameter",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set another of the chapter's parameters, such as seed=1; may be repeated",
    )
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="where executed notebooks go (default: in place at the laptop profile with the "
        "default parameters, otherwise _build/runs/PROFILE)",
    )
    add("--timeout", type=int, metavar="SECONDS", help="the limit for one cell (default: none)")
    add(
        "--text-only",
        action="store_true",
        help="execute nothing; write the stored run's numbers into text that you have edited",
    )


def main(args: argparse.Namespace) -> None:
    require("notebooks", "papermill", "ipykernel", "ipywidgets", "mdit_py_plugins")
    parameters = _parameters(args)
    root = find_root(bundled=True)
    chapters = find_chapters(root, args.chapters)
    if not chapters:
        raise ConceptnbError(f"There are no chapters in {root / 'notebooks'}. Name a notebook.")
    if args.text_only and (args.out or args.parameter or args.profile):
        raise ConceptnbError("--text-only executes nothing. Drop --out, --profile and --parameter.")
    if args.text_only and any(map(is_bundled, chapters)):
        raise ConceptnbError(
            "The chapters inside the package cannot be edited. Copy them out: conceptnb init DIR"
        )
    if args.timeout is not None and args.timeout < 1:
        raise ConceptnbError(f"--timeout must be at least 1 second; got {args.timeout}.")

    from conceptnb.devices import pick_device
    from conceptnb.tools.publish import execute, needs, notebook, prose

    if args.text_only:
        for path in chapters:
            _report(path, execute.refill(path), "text updated")
        return
    pick_device(parameters["device"])
    for path in list(chapters):
        if line := needs.unmet_need(path):
            if args.chapters:
                raise ConceptnbError(line)
            print(f"Skipped: {line}", flush=True)
            chapters.remove(path)
    folder, out = writable(working_folder(root)), args.out and writable(args.out)
    false = []
    for run in [execute.plan(path, parameters, folder, out) for path in chapters]:
        print(f"{run.source.stem}: running at the {parameters['profile']} profile", flush=True)
        notes = execute.execute(run, timeout=args.timeout, progress=sys.stderr.isatty())
        executed = notebook.read(run.target)
        cost = prose.describe_run(notebook.record(executed))
        _report(run.source, notes, f"{cost}; saved as {run.target}")
        doubts = notebook.facts(executed.cells, "unconfirmed")
        if run.target == run.source and any(d.get("stored") or d.get("broken") for d in doubts):
            false.append(run.source.stem)  # whatever the seed or the machine
    if false:
        raise ConceptnbError(
            f"The text of {', '.join(false)} fails its checks, as the warnings above say. "
            "The run is saved. Mend the text or its check, and run it again."
        )


def _parameters(args: argparse.Namespace) -> dict[str, Any]:
    profile = default_profile() if args.profile is None else check_profile(args.profile)
    parameters = {"profile": profile, "device": args.device}
    for assignment in args.parameter:
        name, equals, text = assignment.partition("=")
        if not equals or not name.isidentifier():
            raise ConceptnbError(f"Expected NAME=VALUE, such as seed=1; got {assignment!r}.")
        if name in ("profile", "device"):
            raise ConceptnbError(f"Set the {name} with --{name} {text}.")
        try:
            parameters[name] = ast.literal_eval(text)
            json.dumps(parameters[name])  # the notebook records it
        except (ValueError, TypeError, SyntaxError):
            parameters[name] = text
    return parameters


def _report(path: Path, notes: list[str], outcome: str) -> None:
    for note in notes:
        print(f"{path.stem}: warning: {note}", file=sys.stderr)
    print(f"{path.stem}: {outcome}", flush=True)
