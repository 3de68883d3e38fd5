import os
import shutil
from functools import partial

import pytest
from commands import in_this_process
from filelock import FileLock
from standins import install

from regulp.targets.ascend import kernels


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def toolkit(tmp_path_factory):
    """One install of the stand-ins, with one kernel cache, for all tests and all xdist workers."""
    base = tmp_path_factory.getbasetemp()
    home = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "standins"
    with FileLock(home.with_suffix(".lock")):
        if not (home / "set_env.sh").exists():
            install.install(home)
    return home


@pytest.fixture
def standins(toolkit, monkeypatch):
    for name, value in {**install.environment(toolkit), "XDG_CACHE_HOME": str(toolkit / "cache")}.items():
        monkeypatch.setenv(name, value)
    return toolkit


@pytest.fixture
def edit_template(tmp_path, monkeypatch):
    """Generates kernels from a copy of the templates with one text replaced."""

    def edit(name, old, new):
        copy = shutil.copytree(kernels.TEMPLATES, tmp_path / "templates")
        text = (copy / name).read_text()
        assert old in text
        (copy / name).write_text(text.replace(old, new))
        monkeypatch.setattr(kernels, "TEMPLATES", copy)
        return copy

    return edit


@pytest.fixture
def regulp(monkeypatch, capsys):

    return partial(in_this_process, monkeypatch, capsys)
