"""The API page is read from the source; these tests hold it against the imported package."""

import ast
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import conceptnb
from conceptnb.errors import ConceptnbError
from conceptnb.tools.publish import api


@pytest.fixture(scope="module")
def page():
    return api.listing(Path())


def entry(page, name):
    return re.search(rf"^\({re.escape(name)}\)=\n(.*?)^Source: ", page, re.DOTALL | re.MULTILINE)[1]


def callables(name, thing):
    """What must have a signature on the page: a function, or a class and its public methods."""
    yield name, thing
    if inspect.isclass(thing):
        for key, member in vars(thing).items():
            if key[0] != "_" and isinstance(member, property):
                yield f"{name}.{key}", member
            elif key[0] != "_" and inspect.isfunction(getattr(member, "__func__", member)):
                yield f"{name}.{key}", getattr(thing, key)


@pytest.mark.parametrize("part", conceptnb.__all__)
def test_every_public_name_has_its_signature_and_a_docstring(page, part):
    module = importlib.import_module(f"conceptnb.{part}")
    for name in module.__all__:
        text, thing = entry(page, f"conceptnb.{part}.{name}"), getattr(module, name)
        if not callable(thing):
            assert text.partition("\n")[2].strip()  # a constant's comment, or else its value
            continue
        # A dataclass without a docstring is given its signature as one.
        assert not (thing.__doc__ or f"{name}(").startswith(f"{name}("), f"{name} needs a docstring"
        for title, member in callables(name, thing):
            assert api._prose(inspect.cleandoc(member.__doc__ or "")) in text
            if isinstance(member, property):
                assert f"\n{title}: " in text
            elif not (inspect.isclass(member) and issubclass(member, Exception)):
                shown = re.search(rf"```python\n{title}(\(.*?)\n```", text, re.DOTALL)[1]
                assert written(shown) == outline(member), title


def written(signature):
    """The outline of a signature on the page, which must be valid Python."""
    tree = ast.parse(f"from __future__ import annotations\ndef shown{signature}: ...")
    args = tree.body[1].args
    for defaults in (args.defaults, args.kw_defaults):
        defaults[:] = [each and ast.Constant(0) for each in defaults]
    exec(ast.unparse(tree), scope := {})
    return outline(scope["shown"])


def outline(function):
    return [
        (p.name, p.kind, p.default is p.empty)
        for p in inspect.signature(function).parameters.values()
        if p.name != "self" and p.name[0] != "_"
    ]


def test_the_page_is_the_same_on_every_machine(page):
    assert not re.search(r"0x[0-9a-f]{6}|<(function|class|factory)|site-packages", page)
    assert str(api.HOME) not in page
    assert "Source: `conceptnb/models/cbm.py`" in page


def test_long_signatures_are_folded_and_fields_lose_their_wrapping(page):
    assert "mig(\n    z: ArrayLike,\n" in entry(page, "conceptnb.metrics.mig")
    data = entry(page, "conceptnb.data.ConceptData")
    assert "    concepts: np.ndarray,\n" in data
    assert "    labels: np.ndarray | None = None,\n" in data
    assert "- `concept_sizes`: how many values each concept takes" in data


def test_a_docstring_is_not_taken_for_markup():
    text = api._prose("_a_ *b* <i> [c](d) and\n- ``*_x_*``.\n\nNext.")
    assert MarkdownIt().render(text) == (
        "<p>_a_ <em>b</em> &lt;i&gt; [c](d) and - <code>*_x_*</code>.</p>\n<p>Next.</p>\n"
    )


def test_a_name_that_is_nowhere_is_an_error():
    with pytest.raises(ConceptnbError, match=r"cannot find missing in conceptnb\.data"):
        api._find("conceptnb.data", "missing")


def test_listing_does_not_import_torch():
    program = "import sys, conceptnb.tools.publish.api as a; a.listing(None); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "conceptnb.tools.publish.api" in loaded.stdout.split()
    assert "torch" not in loaded.stdout.split()
