import importlib

import pytest

from conceptnb._moved import MOVED


@pytest.mark.parametrize(("old", "new"), [*MOVED.items(), ("publish.site", "tools.publish.site")])
def test_an_old_path_gives_the_module_that_took_its_place(old, new):
    assert importlib.import_module(f"conceptnb.{old}").__name__ == f"conceptnb.{new}"


def test_a_module_that_never_existed_is_not_found_under_an_old_path():
    with pytest.raises(ModuleNotFoundError, match="nothing"):
        importlib.import_module("conceptnb.publish.nothing")


@pytest.mark.parametrize(
    ("old", "name"),
    [
        ("audit.findings", "Diagnosis"),
        ("doctor", "Diagnosis"),
        ("experiments.claims.verdicts", "PartResult"),
    ],
)
def test_each_class_that_was_called_finding_still_answers_to_it(old, name):
    module = importlib.import_module(f"conceptnb.{old}")
    assert module.Finding is getattr(module, name)
