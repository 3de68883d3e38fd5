"""Files that a release stored open whole in every later one. They are never made again."""

import json
import shutil
from pathlib import Path

import pytest
from commands import regulp

from regulp.harness.run.recovery import load_run


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(Path(__file__).parent / "0.1.0", tmp_path / "0.1.0")


def test_a_killed_runs_checkpoint_is_shown(released):
    stored = [
        json.loads(line) for line in (released / "killed/checkpoint.jsonl").read_text().splitlines()[1:]
    ]
    command = ("Exp.half.hw", "--profile=smoke", "--target=fault:vendor", "--resume", "--out", "killed")
    assert "cannot resume: the regulp version was 0.1.0" in regulp(released, "run", *command).output
    ran = regulp(released, "report", "killed", "--out", "shown")
    assert (ran.status, list(ran.verdicts.values())) == (2, ["PASS", "FAIL", "NOT_RUN"])
    for part in stored:
        assert ran.claims[part["claim"]]["checked"] == part["evidence"]["checked"]
    assert ran.tally(stored[1]["claim"])["failures"][0]["reproducer"].endswith("--target fault:vendor")
    regulp(released, "report", "killed")
    assert json.loads((released / "killed/results.json").read_text())["claims"] == ran.record["claims"]


def test_so_is_a_checkpoint_with_no_record_beside_it(released):
    (released / "killed/results.json").unlink()
    assert [claim.verdict for claim in load_run(released / "killed").claims] == ["PASS", "FAIL"]


def test_a_spec_file_and_a_drafted_deviations_file(released):
    files = ("--spec=spec.yaml", "--deviations=deviations.yaml")
    ran = regulp(released, "run", "Sqrt.half.sw-1ulp", "Sqrt.bfloat16", "--target=fault:vendor", *files)
    assert (ran.status, ran.verdicts) == (0, {"Sqrt.half.sw-1ulp": "KNOWN", "Sqrt.bfloat16.hw": "PASS"})


def test_a_success_with_nothing_judged_opens_as_no_success(released):
    assert json.loads((released / "nothing-judged.json").read_text())["exit_status"] == 0
    assert load_run(released / "nothing-judged.json").exit_status == 2
