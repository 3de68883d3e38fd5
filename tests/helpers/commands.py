"""Runs regulp and pytest as a user would, in a folder of their own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from regulp.harness.cli import main

ROOT = Path(__file__).parents[2]
REGULP = [sys.executable, "-c", "from regulp.harness.cli import main; main()"]


@dataclass
class Ran:
    status: int
    output: str
    folder: Path

    @property
    def record(self):
        return json.loads((self.folder / "results.json").read_text(encoding="utf-8"))

    @property
    def claims(self):
        return {claim["id"]: claim for claim in self.record["claims"]}

    @property
    def verdicts(self):
        return {name: claim["verdict"] for name, claim in self.claims.items()}

    def tally(self, name):
        claim = self.claims[name]
        return claim["evidence"]["tallies"][claim["reading"]]


def environment(**extra):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    paths = [str(ROOT / "tests" / "helpers"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return inherited | {"PYTHONPATH": os.pathsep.join(paths)} | extra


def execute(command, cwd, out="regulp-report", **variables):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    return Ran(done.returncode, done.stdout, Path(cwd, out))


def regulp(cwd, *arguments, **variables):
    out = arguments[arguments.index("--out") + 1] if "--out" in arguments else "regulp-report"
    return execute([*REGULP, *arguments], cwd, out, **variables)


def in_this_process(monkeypatch, capsys, *arguments):
    """The exit status and output of a command that needs no pytest of its own."""
    monkeypatch.setattr(sys, "argv", ["regulp", *map(str, arguments)])
    with pytest.raises(SystemExit) as exited:
        main()
    return exited.value.code, "".join(capsys.readouterr())


def pytest_suites(cwd, *arguments):
    return execute([sys.executable, "-m", "pytest", ROOT / "suites", "-pno:cacheprovider", *arguments], cwd)
