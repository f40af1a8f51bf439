import json
import os
import shutil
import site
import sys
import venv
from pathlib import Path

import pytest

from conceptnb.tools.doctor import jupyter


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path.parent


@pytest.fixture
def first(tmp_path, monkeypatch):
    """A folder that Jupyter searches before this environment's."""
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(tmp_path))
    return tmp_path


def plant_kernel(folder, *argv):
    spec = {"argv": [*argv, "-f", "{connection_file}"], "display_name": "x", "language": "python"}
    return write(folder / "kernels" / "python3" / "kernel.json", spec)


def test_the_kernel_of_another_environment(only, first):
    builder = venv.EnvBuilder(symlinks=os.name != "nt")
    builder.create(first / "other")
    python = builder.ensure_directories(first / "other").env_exe
    program = (  # it borrows our ipykernel, but not conceptnb
        f"import sys; sys.path += {site.getsitepackages()}; sys.modules['conceptnb'] = None; "
        "from ipykernel.kernelapp import launch_new_instance as launch; launch()"
    )
    spec = plant_kernel(first, python, "-c", program)
    finding = only(jupyter.check_kernel, "fail")
    assert f"another Python, {first / 'other'}, which cannot import conceptnb" in finding.message
    assert str(spec) in finding.fix


@pytest.mark.parametrize(
    ("argv", "words"),
    [(["deleted-python"], "FileNotFoundError"), ([sys.executable, "-c", "exit('oh')"], ": oh")],
)
def test_a_kernel_that_does_not_start(only, first, capfd, argv, words):
    spec = plant_kernel(first, *argv)
    finding = only(jupyter.check_kernel, "fail")
    assert words in finding.message
    assert str(spec) in finding.fix
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("prefix", "version", "status", "remedy"),
    [(sys.prefix, None, "fail", "pip install"), ("/other", "0.1", "warn", "ipykernel install")],
)
def test_other_answers_of_a_kernel(only, monkeypatch, prefix, version, status, remedy):
    monkeypatch.setattr(jupyter, "_ask", lambda **_: {"prefix": prefix, "own": version})
    assert remedy in only(jupyter.check_kernel, status).fix


def test_the_jupyter_command(only, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda name: str(Path(sys.executable).with_name(name)))
    assert only(jupyter.check_launcher, "ok").message.endswith("jupyter lab")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shutil, "which", lambda name: str(tmp_path / name))
    assert f"{sys.executable} -m jupyterlab" in only(jupyter.check_launcher, "warn").fix
    monkeypatch.setitem(sys.modules, "jupyterlab_server", None)
    assert "uninstall -y jupyterlab_server" in only(jupyter.check_launcher, "warn").fix


@pytest.mark.parametrize(
    ("version", "lab", "status"),
    [("5.0.9", "^3.0.0 || ^4.0.0", "ok"), ("3.1.4", "^4.0.0", "warn"), ("5.0.0", "^3.0.0", "warn")],
)
def test_the_extension_must_match_ipywidgets_and_jupyterlab(only, first, version, lab, status):
    needs = {"@jupyterlab/application": lab}
    package = {"name": jupyter.EXTENSION, "version": version, "dependencies": needs}
    place = write(first / "labextensions" / jupyter.EXTENSION / "package.json", package)
    finding = only(jupyter.check_widgets, status)
    assert version in finding.message
    assert status == "ok" or str(place) in finding.fix


def test_a_disabled_extension(only, first):
    write(first / "labconfig/page_config.json", {"disabledExtensions": {jupyter.EXTENSION: True}})
    assert f"enable {jupyter.EXTENSION}" in only(jupyter.check_widgets, "warn").fix


def test_a_missing_extension(only, monkeypatch):
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda *_: [])
    assert "uninstall -y jupyterlab_widgets" in only(jupyter.check_widgets, "warn").fix
