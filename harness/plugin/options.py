"""Gives `pytest suites` the options of `regulp run`.

PYTEST_DONT_REWRITE: the plugin imports this module before pytest registers it.
"""

import pytest

from regulp.harness.run.settings import OPTIONS, Settings


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("regulp")
    for name, option in OPTIONS.items():
        kind = {"action": "append", "metavar": option.metavar} if option.metavar else {"action": "store_true"}
        group.addoption(option.flag, dest=f"regulp_{name}", help=option.help, **kind)


def settings_from(config: pytest.Config) -> Settings:
    return Settings.parse(**{name: config.getoption(f"regulp_{name}") for name in OPTIONS})
