"""Sets pytest up for a checkout, and says in one line what is missing where it cannot run."""

import re
import tomllib
from importlib import metadata, util
from pathlib import Path

import pytest

ROOT = Path(__file__).parent

# Declared before pytest reads the command line, so that regulp's options may come before `suites`.
pytest_plugins = ["regulp.harness.plugin.options"] if util.find_spec("regulp") else []


def pytest_configure(config: pytest.Config) -> None:
    if not pytest_plugins:
        raise pytest.UsageError("regulp is not installed here: run pip install -e '.[test]'")
    if not config.option.help and _names_own_tests(config) and (missing := _missing_for_tests()):
        raise pytest.UsageError(
            f"regulp's own tests need {', '.join(missing)}: run pip install -e '.[test]'. "
            "To judge a target, run `regulp run` or `pytest suites`"
        )


def _names_own_tests(config: pytest.Config) -> bool:
    tests = (ROOT / "tests").resolve()
    paths = ((config.invocation_params.dir / each.partition("::")[0]).resolve() for each in config.args)
    return any(path.is_relative_to(tests) or tests.is_relative_to(path) for path in paths)


def _missing_for_tests() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    names = (re.split(r"[^\w.-]", line)[0] for line in project["optional-dependencies"]["test"])
    return [name for name in names if not any(metadata.distributions(name=name))]
