import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from regulp.harness.cli import main


@dataclass
class Outcome:
    status: int
    printed: str

    @property
    def record(self):
        return json.loads(Path("regulp-report/results.json").read_text(encoding="utf-8"))

    @property
    def claims(self):
        return {claim["id"]: claim for claim in self.record["claims"]}

    @property
    def verdicts(self):
        return {name: claim["verdict"] for name, claim in self.claims.items()}

    def problem(self, name):
        return self.claims[name]["evidence"]["problem"]["message"]

    def failures(self, name):
        claim = self.claims[name]
        return claim["evidence"]["tallies"][claim["reading"]]["failures"]


@pytest.fixture
def regulp(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["regulp", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        return Outcome(exited.value.code, "".join(capsys.readouterr()))

    return run
