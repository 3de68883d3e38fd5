"""The pytest plugin behind both `pytest suites` and `regulp run`: sets up the controller and the workers.

PYTEST_DONT_REWRITE: this package is imported before pytest registers it.
"""

import pickle
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

import pytest

from regulp.harness.plugin.controller import Controller
from regulp.harness.plugin.options import settings_from
from regulp.harness.plugin.suite_runner import SuiteRunner
from regulp.harness.run.folder import claimed
from regulp.harness.run.job import Job
from regulp.harness.run.process import tune_process
from regulp.harness.run.recorder import Recorder
from regulp.harness.run.work import Finished
from regulp.harness.run.worker import Worker
from regulp.spec import InputError
from regulp.targets import SetupError

pytest_plugins = ["regulp.harness.plugin.options"]


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    """Choose the number of workers before xdist reads -n, as the target may allow fewer."""
    tune_process()
    if not (hasattr(config, "workerinput") or config.option.help or config.option.version):
        _controller(config).choose_workers(config)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    if config.option.help or config.option.version:
        return
    if not hasattr(config.option, "tbstyle"):
        # `regulp run` prints no tracebacks, and they are slow to make.
        config.option.tbstyle = "native"
    if hasattr(config, "workerinput"):
        worker = _remote_worker(config.workerinput)
        # A worker reads --dist from the command line, and misses the controller's choice.
        config.option.loadgroup = True
    else:
        controller = _controller(config)
        worker = Worker(
            controller.job, controller.recorder.stored if controller.recorder else [], controller.scratch
        )
    config.pluginmanager.register(SuiteRunner(worker), "regulp-suite-runner")


def _controller(config: pytest.Config) -> Controller:
    """Return the session's controller, creating it unless `regulp run` already has."""
    for plugin in config.pluginmanager.get_plugins():
        if isinstance(plugin, Controller):
            return plugin
    held = ExitStack()
    config.add_cleanup(held.close)
    runs = not config.option.collectonly
    try:
        if runs:
            held.enter_context(claimed(settings_from(config, "out").out))
        job = Job(settings_from(config))
        controller = Controller(job, Recorder(job) if runs else None)
    except (InputError, SetupError, OSError) as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(controller, "regulp-controller")
    return controller


def _remote_worker(workerinput: dict[str, Any]) -> Worker:
    if "regulp" not in workerinput:
        raise pytest.UsageError("with -n, name the suites folder, or add: -p regulp.harness.plugin")
    sent = workerinput["regulp"]
    job = Job.unpacked(sent["settings"], sent["files"])
    stored = map(Finished.model_validate_json, sent["stored"])
    return Worker(job, stored, pickle.loads(sent["scratch"]), sent["slot"], sent["fingerprint"])
