"""The suites' assertions decide, and each of them can fail."""

import re
import shutil
import sys
from dataclasses import replace

import pytest
from commands import ROOT, execute

from regulp.reports.writing import RENDERINGS
from regulp.results.store import RESULTS

TURNED_RED_BY = {
    "test_accuracy": ("truncation", "Add.half.hw"),
    "test_real_error": ("truncation", "Mul.half.real"),
    "test_overflow": ("truncation", "Mul.half.hw"),
    "test_saturation": ("saturation-keeps-nan", "Add.half.hw.sat"),
    "test_inactive_lanes": ("ignored-mask", "Neg.half.hw.masked"),
    "test_special_values": ("saturation-left-on", "Exp.half.hw"),
    "test_sign_of_zero": ("neg-as-subtraction", "Neg.half.hw"),
    "test_subnormal_inputs_are_kept": ("flushed-inputs", "Sub.half.hw"),
    "test_subnormal_results_are_kept": ("flushed-results", "Mul.float.hw"),
    "test_subnormal_inputs_are_flushed": ("kept-subnormals", "Sqrt.float.hw"),
    "test_subnormal_results_are_flushed": ("kept-subnormals", "Exp.float.hw"),
}
REAL_BOUND = "{interface: Mul, dtypes: half, variant: real, real_ulp: 0.5, page: in-house}"


def faulty(claim, operands):
    from regulp.targets.faults import model_named

    model = next(model for model, name in TURNED_RED_BY.values() if name == claim.id)
    return model_named(model).run(replace(claim, real_ulp=None), operands)


@pytest.fixture
def suites(tmp_path):
    return shutil.copytree(ROOT / "suites", tmp_path / "suites")


def run(suites, *arguments, **variables):
    command = [sys.executable, "-m", "pytest", "--import-mode=importlib", suites, "--profile=smoke"]
    return execute([*command, *arguments], suites.parent, **variables)


def edit_assertions(suites, replacement):
    for path in suites.glob("test_*.py"):
        path.write_text(re.sub(r"(?m)^    assert .*", f"    {replacement}", path.read_text()))


def test_each_test_is_turned_red_by_a_fault_model(suites):
    rules = [ROOT / f"suites/test_{name}.py" for name in ("accuracy", "special_values", "subnormals")]
    assert {name for path in rules for name in re.findall(r"def (test_\w+)", path.read_text())} == {
        *TURNED_RED_BY
    }
    shutil.copy(__file__, suites.parent / "models.py")
    (suites.parent / "spec.yaml").write_text(f"format_version: 1\nclaims: [{REAL_BOUND}]")
    selection = [f"--select={name}" for _, name in TURNED_RED_BY.values()]
    ran = run(suites, "--target=models:faulty", "--spec=spec.yaml", "-n0", *selection)
    assert ran.status == 1, ran.output
    for test, (_, name) in TURNED_RED_BY.items():
        assert test in ran.claims[name]["evidence"].get("failed_tests", ()), name
    assert list(ran.claims["Neg.half.hw.masked"]["evidence"]["failed_tests"]) == [
        "test_accuracy",
        "test_inactive_lanes",
    ]


def test_a_false_assertion_fails_a_faultless_target(suites):
    edit_assertions(suites, "assert False")
    ran = run(suites, "--select=Neg.half.hw", "--select=Neg.int8.hw")
    assert (ran.status, set(ran.verdicts.values())) == (1, {"FAIL"})


def test_a_failure_that_no_test_asserts_on_still_fails(suites):
    edit_assertions(suites, "pass")
    ran = run(suites, "--select=Add.half.hw", "--target=fault:truncation")
    assert (ran.status, ran.verdicts) == (1, {"Add.half.hw": "FAIL"})
    assert "cases failed, but no test did" in ran.output
    assert "1 failed" in ran.output


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_the_owners_own_tests_count_and_are_in_every_report(suites, workers):
    (suites / "test_house.py").write_text(
        "def test_house_limit(measured):\n    assert measured.max_steps == 0, 'we want exact'\n"
        "def test_house_rule():\n    raise OSError('no sign-off sheet')\n"
    )
    ran = run(suites, "--select=Exp.half.hw", "--select=Neg.half.hw", workers)
    assert (ran.status, ran.verdicts) == (1, {"Exp.half.hw": "FAIL", "Neg.half.hw": "PASS"})
    assert ran.record["failed_tests"] == {"test_house_rule": "OSError: no sign-off sheet"}
    for name in (RESULTS, *RENDERINGS):
        text = (ran.folder / name).read_text()
        assert "test_house_limit" in text
        assert "test_house_rule" in text
    alone = run(suites, "--select=Neg.half.hw", workers)
    assert (alone.status, alone.record["exit_status"]) == (1, 1)
    assert "FAIL Fails a test of the suites" in alone.output


def test_a_test_that_kills_its_worker_is_an_error(suites):
    (suites / "test_zz.py").write_text("import os\ndef test_dies(measured):\n    os._exit(0)\n")
    ran = run(suites, "--select=Neg.int8.hw", "-n1")
    assert (ran.status, ran.verdicts) == (2, {"Neg.int8.hw": "ERROR"})
