"""The options of `pytest suites`, which are those of `regulp run`.

PYTEST_DONT_REWRITE: the plugin imports this module before pytest registers it.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from regulp.harness.run.settings import DEFAULT_OUT, HELP, Shard, parse_target_options, refuse_repeated_files

if TYPE_CHECKING:
    from regulp.harness.run.settings import Settings

_OPTIONS: dict[str, dict[str, Any]] = {
    "select": {"action": "append"},
    "target": {},
    "option": {"action": "append", "metavar": "NAME=VALUE"},
    "profile": {"type": str.lower, "choices": ("smoke", "standard", "exhaustive")},
    "seed": {"type": int},
    "out": {"type": Path, "metavar": "DIR", "default": DEFAULT_OUT},
    "spec": {"type": Path, "metavar": "FILE"},
    "deviations": {"type": Path, "metavar": "FILE"},
    "allow-unsupported": {"action": "append", "metavar": "SELECT"},
    "shard": {"metavar": "I/N"},
    "range": {"metavar": "FIRST:LAST"},
    "resume": {"action": "store_true"},
    "first-failure": {"action": "store_true"},
    "call-timeout": {"type": float, "metavar": "SECONDS"},
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("regulp")
    for name, details in _OPTIONS.items():
        defaults = {"metavar": name.upper()} if details.get("action") != "store_true" else {}
        group.addoption(f"--{name}", dest=_destination(name), help=HELP[name], **defaults | details)


def out_folder(config: pytest.Config) -> Path:
    return Path(config.getoption(_destination("out")))


def settings_from(config: pytest.Config) -> "Settings":
    from regulp.harness.run.settings import Settings
    from regulp.spec.batches import InputRange

    refuse_repeated_files(config.invocation_params.args)
    given = {name.replace("-", "_"): config.getoption(_destination(name)) for name in _OPTIONS}
    given["options"] = parse_target_options(given.pop("option"))
    for name, parse in (("shard", Shard.parse), ("range", InputRange.parse)):
        given[name] = None if given[name] is None else parse(given[name])
    return Settings(**{name: value for name, value in given.items() if value is not None})


def _destination(name: str) -> str:
    return "regulp_" + name.replace("-", "_")
