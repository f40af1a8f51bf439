"""Every name, argument and flag of a release keeps working in all later ones.

At a release, record its interface with: python tests/released/test_interface.py > VERSION.json
"""

import argparse
import importlib
import inspect
import json
from pathlib import Path

import pytest
from conceptnb.cli import build_parser

# The modules of the API page, whole; then what the docs and the chapters import from others.
WHOLE = "data models training metrics experiments audit teaching profiles errors cli"
WHOLE += " experiments.claims experiments.aligning experiments.leaking experiments.protocol"
SINGLE = {
    "installation": "chapter_problem",
    "audit.leaks": "twins unexplained",
    "experiments.claims.cards": "MARKS",
    "experiments.claims.intervals": "interval",
    "experiments.experiment": "Experiment Settings load",
    "experiments.protocol": "named PROBE_ANNOTATIONS TEST_IMAGES",
    "experiments.store": "Table default_folder",
    "experiments.studies.disentanglement": "sharing",
    "experiments.studies.regimes": "lookup_accuracy",
    "experiments.studies.tuning": "merit",
    "metrics.importance": "concentration",
    "models.cbnm": "ConceptLayer",
}
RELEASES = [json.loads(path.read_bytes()) for path in sorted(Path(__file__).parent.glob("*.json"))]


def parameters(thing):
    """As in source: ``name``, ``name=`` if optional, ``*name=`` if it must be given by name."""
    try:
        found = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    marks = {"KEYWORD_ONLY": "*{}", "VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}
    return [
        marks.get(each.kind.name, "{}").format(each.name) + "=" * (each.default is not each.empty)
        for each in found
    ]


def flags():
    def of(parser, command):
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for name, child in action.choices.items():
                    yield from of(child, f"{command} {name}")
            yield from (f"{command} {flag}" for flag in action.option_strings)

    return sorted(of(build_parser(), "conceptnb"))


def names():
    wanted = [(m, importlib.import_module(f"conceptnb.{m}").__all__) for m in WHOLE.split()]
    found = {}
    for module, listed in wanted + [(m, each.split()) for m, each in SINGLE.items()]:
        for name in listed:
            thing = find(f"{module}:{name}")
            found[f"{module}:{name}"] = parameters(thing)
            for owner in thing.__mro__ if inspect.isclass(thing) else ():
                for member in vars(owner) if owner.__module__.startswith("conceptnb") else ():
                    if not member.startswith("_"):
                        found[f"{module}:{name}.{member}"] = parameters(getattr(thing, member))
    return found


def find(path):
    module, _, name = path.partition(":")
    thing = importlib.import_module(f"conceptnb.{module}")
    for part in name.split("."):
        thing = getattr(thing, part)
    return thing


def breaks(old, new):
    """Why a call that fitted the ``old`` parameters may not fit the ``new`` ones."""
    bare = [each.strip("*=") for each in new]
    known = {each.strip("*=") for each in old}
    faults = [f"{p} is required" for p in new if p[-1] not in "*=" and p.strip("*") not in known]
    for at, each in enumerate(old):
        name = each.strip("*=")
        if not name:
            kept = each in new
        elif name not in bare:
            kept = each.startswith("*") and "**" in new
        else:
            now = new[bare.index(name)]
            in_place = each.startswith("*") or (bare.index(name) == at and not now.startswith("*"))
            kept = in_place and (now.endswith("=") or not each.endswith("="))
        faults += [f"{each} has gone, moved or lost its default"] * (not kept)
    return faults


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release["version"])
def test_released_calls_and_flags_still_fit(release):
    faults = [f"{flag} has gone" for flag in set(release["flags"]) - set(flags())]
    for path, old in release["names"].items():
        try:
            new = parameters(find(path))
        except (ImportError, AttributeError) as error:
            faults.append(f"{path}: {error}")
        else:
            faults += [f"{path}: {fault}" for fault in breaks(old or [], new or [])]
    assert faults == []


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        (["x", "y=", "*seed"], True),
        (["x=", "y=", "z=", "*seed=", "*more="], True),
        (["y=", "x=", "*seed"], False),
        (["images", "y=", "*seed"], False),
        (["x", "y", "*seed"], False),
        (["x", "*y=", "*seed"], False),
        (["x", "y=", "*seed", "*more"], False),
        (["x", "y="], False),
    ],
)
def test_the_comparison_sees_each_kind_of_break(new, fits):
    assert (breaks(["x", "y=", "*seed"], new) == []) == fits


if __name__ == "__main__":
    from conceptnb import __version__

    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(old)}" for key, old in names().items())
    print(
        f'{{"version": "{__version__}", "flags": {json.dumps(flags())}, "names": {{\n{lines}\n}}}}'
    )
