import io
import sys
from pathlib import Path

import numpy as np
import pytest

from regulp.judge.audit import OracleDisagreementError
from regulp.judge.judgement import Judgement

ADD = "Add.float.hw"
GOOD = "3F800000 40000000 40400000\n"


def ieee_cases(function, operands, dtype, cases=70_000):
    """Rows of bit patterns, with the host's own IEEE result last. More than one batch."""
    storage = f"u{np.dtype(dtype).itemsize}"
    codes = np.random.default_rng(2).integers(0, np.iinfo(storage).max, (operands, cases), storage)
    codes[:, -1] = np.array(3, dtype).view(storage)
    with np.errstate(all="ignore"):
        return np.vstack([codes, function(*codes.view(dtype)).view(storage)]).T


def write_as_testfloat(rows):
    line = f"%0{2 * rows.itemsize}X " * rows.shape[1] + "01\n"
    Path("cases.txt").write_text(line * len(rows) % tuple(rows.ravel().tolist()))


@pytest.mark.parametrize(
    ("claim", "function", "operands", "dtype", "bound"),
    [
        (ADD, np.add, 2, np.float32, 0),
        ("Mul.half.hw", np.multiply, 2, np.float16, 0),
        ("Div.half.sw-1ulp", np.divide, 2, np.float16, 1),
        ("Sqrt.float.sw-0ulp", np.sqrt, 1, np.float32, 0),
    ],
)
def test_ieee_results_pass_until_one_moves_past_the_bound(regulp, claim, function, operands, dtype, bound):
    rows = ieee_cases(function, operands, dtype)
    rows[-1, -1] += bound
    write_as_testfloat(rows)
    passed = regulp("check", "--claim", claim.lower(), "cases.txt")
    assert (passed.status, passed.verdicts, passed.claims[claim]["checked"]) == (
        0,
        {claim: "PASS"},
        len(rows),
    )
    assert (passed.record["scope"]["profile"], passed.record["conformant"]) == ("file", False)
    assert 0 < passed.record["timing"]["judge_seconds"] <= passed.record["timing"]["seconds"]

    rows[-1, -1] += 1
    write_as_testfloat(rows)
    failed = regulp("check", "--claim", claim, "cases.txt")
    assert (failed.status, failed.claims[claim]["failed"]) == (1, 1)
    [failure] = failed.failures(claim)
    assert (failure["place"], failure.get("lane")) == ({"file": "cases.txt", "line": str(len(rows))}, None)


def test_a_dash_is_standard_input_and_a_skipped_title_is_said(regulp, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"Adder results\n{GOOD}1 1 3\n".encode())))
    outcome = regulp("check", "--claim", ADD, "-")
    assert outcome.failures(ADD)[0]["place"] == {"file": "<stdin>", "line": "3"}
    assert "<stdin>:1: read as a title" in outcome.printed


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no cases"),
        ("Results\n# none\n\n", "has no cases"),
        (GOOD + "3F800000 40000000 xxxxxxxx\n", "cases.txt:2: 'xxxxxxxx' in field 3 has an X or Z"),
        (None, "cases.txt: No such file"),
    ],
)
def test_a_bad_file_is_an_error_that_replaces_the_old_report(regulp, content, cause):
    Path("good.txt").write_text(GOOD)
    assert regulp("check", "--claim", ADD, "good.txt").status == 0
    if content is not None:
        Path("cases.txt").write_text(content)
    outcome = regulp("check", "--claim", ADD, "cases.txt")
    assert (outcome.status, outcome.verdicts) == (2, {ADD: "ERROR"})
    assert cause in outcome.problem(ADD)
    assert cause in outcome.printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--claim", "Add.flaot.hw", "good.txt"], "did you mean Add.float.hw"),
        (["--claim", ADD, "good.txt", "--deviations", "absent.yaml"], "absent.yaml"),
        (["--claim", ADD, "good.txt", "--spec", "absent.yaml"], "absent.yaml"),
        (["good.txt"], "needs --claim"),
        (["absent"], "no such folder"),
        (["."], "no manifest.json"),
    ],
)
def test_bad_usage_leaves_no_old_report(regulp, arguments, cause):
    Path("good.txt").write_text(GOOD)
    assert regulp("check", "--claim", ADD, "good.txt").status == 0
    outcome = regulp("check", *arguments)
    assert outcome.status == 2
    assert cause in outcome.printed
    assert {path.name for path in Path("regulp-report").iterdir()} == {".regulp-lock", "previous"}
    assert Path("regulp-report/previous/results.json").exists()


def test_a_file_of_cases_without_a_promise_is_no_pass(regulp):
    Path("cases.txt").write_text("3F800000 0 0 0 0 0\n")
    outcome = regulp("check", "--claim", "Div.complex64.sw-0ulp-ftz", "cases.txt")
    assert outcome.status == 2
    assert "promises nothing" in outcome.printed


def test_deviations_apply(regulp):
    Path("cases.txt").write_text("3F800000 40000000 40400001\n")
    Path("known.yaml").write_text(
        f"format_version: 1\ndeviations: [{{claims: {ADD}, reason: r, max_steps: 1}}]"
    )
    outcome = regulp("check", "--claim", ADD, "cases.txt", "--deviations", "known.yaml")
    assert (outcome.status, outcome.verdicts) == (0, {ADD: "KNOWN"})


@pytest.mark.parametrize(
    ("trouble", "problem"),
    [(KeyboardInterrupt(), "interrupted"), (OracleDisagreementError("they differ"), "they differ")],
)
def test_a_check_that_stops_says_why(regulp, monkeypatch, trouble, problem):
    def stop(*_, **__):
        raise trouble

    monkeypatch.setattr(Judgement, "add", stop)
    Path("cases.txt").write_text(GOOD)
    outcome = regulp("check", "--claim", ADD, "cases.txt")
    assert (outcome.status, outcome.verdicts) == (2, {ADD: "NOT_RUN"})
    assert problem in outcome.record["problem"]
