from pathlib import Path

import pytest
from commands import Ran, in_this_process


class Outcome(Ran):
    @property
    def printed(self):
        return self.output

    def problem(self, name):
        return self.claims[name]["evidence"]["problem"]["message"]

    def failures(self, name):
        return self.tally(name)["failures"]


@pytest.fixture
def regulp(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    return lambda *arguments: Outcome(
        *in_this_process(monkeypatch, capsys, *arguments), Path("regulp-report")
    )
