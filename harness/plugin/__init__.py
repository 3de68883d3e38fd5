"""The pytest plugin behind both `pytest suites` and `regulp run`: sets up the controller and the workers.

PYTEST_DONT_REWRITE: this package is imported before pytest registers it.
"""

import os
import pickle
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest

from regulp.harness.plugin.controller import Controller
from regulp.harness.plugin.options import settings_from
from regulp.harness.plugin.suite_runner import SuiteRunner
from regulp.harness.run.folder import claimed, withdraw_reports
from regulp.harness.run.job import Job
from regulp.harness.run.process import supervise, tune_process
from regulp.harness.run.scratch import Scratch
from regulp.harness.run.secrets import Secrets
from regulp.harness.run.worker import Worker
from regulp.results.phrases import printable
from regulp.spec import InputError
from regulp.targets import SetupError
from regulp.targets.registry import runs_foreign_code

pytest_plugins = ["regulp.harness.plugin.options"]

_PARSED = pytest.StashKey[bool]()


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Arrange that a bad command line leaves no old report in view. No later hook runs for one."""
    config: Any = pluginmanager.get_plugin("pytestconfig")

    def withdraw() -> None:
        if _PARSED not in config.stash:
            withdraw_reports(config.invocation_params.args)

    config.add_cleanup(withdraw)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    """Choose the number of workers before xdist reads -n, as the target may allow fewer."""
    config.stash[_PARSED] = True
    option = config.option
    if not (hasattr(config, "workerinput") or option.help or option.version or option.collectonly):
        _controller(config).choose_workers(config)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_PARSED] = True
    if config.option.help or config.option.version:
        return
    tune_process()
    if not hasattr(config.option, "tbstyle"):
        # `regulp run` prints no tracebacks, and pytest's own kind are slow to make.
        config.option.tbstyle = "native"
    if hasattr(config, "workerinput"):
        worker = _remote_worker(config.workerinput)
        # A worker reads --dist from the command line, and misses the controller's choice.
        config.option.loadgroup = True
    elif config.option.collectonly:
        # Nothing runs, so there is no record to keep and no note to leave.
        with _as_usage_error(config):
            worker = Worker(Job(settings_from(config)), [], Scratch(Path(os.devnull)))
    else:
        controller = _controller(config)
        worker = Worker(controller.job, controller.recorder.stored, controller.scratch)
    config.pluginmanager.register(SuiteRunner(worker), "regulp-suite-runner")


def _controller(config: pytest.Config) -> Controller:
    """Return the session's controller, creating it unless `regulp run` already has."""
    for plugin in config.pluginmanager.get_plugins():
        if isinstance(plugin, Controller):
            return plugin
    held = ExitStack()
    config.add_cleanup(held.close)
    with _as_usage_error(config):
        settings = settings_from(config)
        if runs_foreign_code(settings.target):
            supervise()
        held.enter_context(claimed(settings.out, for_run=True))
        controller = Controller(Job(settings))
    config.pluginmanager.register(controller, "regulp-controller")
    return controller


@contextmanager
def _as_usage_error(config: pytest.Config) -> Iterator[None]:
    """Turn a bad setting or file into pytest's own error, and leave no old report of a run in view."""
    arguments = config.invocation_params.args
    try:
        yield
    except (InputError, SetupError, OSError) as error:
        if not config.option.collectonly:
            withdraw_reports(arguments)
        raise pytest.UsageError(printable(Secrets(arguments).hide(str(error)))) from None


def _remote_worker(workerinput: dict[str, Any]) -> Worker:
    if "regulp" not in workerinput:
        raise pytest.UsageError("with -n, name the suites folder, or add: -p regulp.harness.plugin")
    settings, stored, scratch, slot, fingerprint = pickle.loads(workerinput["regulp"])
    return Worker(Job(settings), stored, scratch, slot, fingerprint)
