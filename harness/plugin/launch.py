"""Runs the suites through pytest, untouched by any pytest configuration of the user's."""

import os
from collections.abc import Sequence

import pytest

from regulp.harness.plugin.controller import Controller
from regulp.harness.run.job import Job
from regulp.harness.run.progress import Progress
from regulp.harness.run.settings import Settings
from regulp.results.record import Record
from regulp.spec import InputError

_UNUSED = (
    "cacheprovider doctest faulthandler junitxml legacypath pastebin stepwise terminal threadexception "
    "unittest unraisableexception"
)


def run_suites(
    settings: Settings, workers: str | None, remote: Sequence[str] = (), *, verbose: bool = False
) -> Record:
    controller = Controller(Job(settings), Progress(verbose=verbose))
    # xdist would try to copy an argument that is a path by itself to a remote worker.
    arguments = ["--pyargs", "regulp.suites", f"-c{os.devnull}", "--noconftest", "--disable-plugin-autoload"]
    arguments += ["--import-mode=importlib", "--assert=plain", "--capture=no"]
    arguments += ["-pxdist", "-pregulp.harness.plugin", *(f"-pno:{name}" for name in _UNUSED.split())]
    if remote:
        arguments += [f"--tx={place}" for place in remote]
    elif workers is not None:
        arguments.append(f"-n{workers}")
    for name in [name for name in os.environ if name.startswith("PYTEST_")]:
        del os.environ[name]
    status = pytest.main(arguments, plugins=[controller])
    if controller.record is None:
        raise InputError(f"pytest ended with status {status} before the suites ran")
    return controller.record
