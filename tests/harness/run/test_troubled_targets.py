"""Whatever a target does wrong, the claim is never green and the others go on."""

from dataclasses import replace

import pytest
from commands import pytest_suites, regulp
from sample_targets import Troubled, plain_function

from regulp.harness.run.calls import Caller
from regulp.harness.run.deviations_file import load_deviations
from regulp.harness.run.parts import PartRunner
from regulp.harness.run.work import Work
from regulp.results.evidence import Suite
from regulp.spec import load_spec
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.targets import SetupError
from regulp.targets.registry import create_target

CLAIMS = ("Exp.half.hw", "Sqrt.half.hw", "Neg.half.hw")


def troubled(trouble):
    return ("--target", "sample_targets:Troubled", "--option", f"trouble={trouble}")


def evidence_of(target):
    spec = load_spec()
    runner = PartRunner(Caller(target), spec, load_deviations(None, spec))
    return runner.run(Work(Plan(spec.claim("Sqrt.half.hw"), Profile.SMOKE), 0), list(Suite))[0]


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("raises", "the bus is on fire"),
        ("exits", "SystemExit"),
        ("skips", "not today"),
        ("short", "uint16 of shape (4095,)"),
        ("floats", "must be bit patterns"),
    ],
)
def test_a_bad_answer_is_an_error(trouble, message):
    evidence = evidence_of(Troubled(trouble))
    assert (evidence.problem.verdict, evidence.parts) == ("ERROR", [])
    assert message in evidence.problem.message


def test_overwriting_the_operands_does_not_make_a_wrong_result_right():
    assert evidence_of(Troubled("scribbles")).tallies[""].failed


def test_a_function_is_a_target():
    target = create_target(f"sample_targets:{plain_function.__name__}")
    evidence = evidence_of(target)
    assert (evidence.checked, evidence.tallies[""].failed) == (4096, 0)
    assert target.identity()["source"]


@pytest.mark.parametrize(
    ("trouble", "message"), [("segfault", "Segmentation fault"), ("hang", "no answer in 12 s")]
)
def test_a_crash_or_hang_costs_only_its_claim(tmp_path, trouble, message):
    ran = regulp(tmp_path, "run", *CLAIMS, *troubled(trouble), "--call-timeout", "12")
    assert (ran.status, list(ran.verdicts.values())) == (2, ["PASS", "ERROR", "PASS"])
    logged = ran.claims["Sqrt.half.hw"]["evidence"]["problem"]["message"]
    assert message in logged
    assert f"in {trouble}" in logged


def test_plain_pytest_survives_a_crash_too(tmp_path):
    ran = pytest_suites(tmp_path, *(f"--select={name}" for name in CLAIMS), *troubled("segfault"))
    assert (ran.status, list(ran.verdicts.values())) == (2, ["PASS", "ERROR", "PASS"])


@pytest.mark.parametrize(("allowed", "status"), [("Exp", 1), ("sqrt.*", 0)])
def test_unsupported_is_red_unless_allowed(tmp_path, allowed, status):
    ran = regulp(tmp_path, "run", *CLAIMS, *troubled("declines"), "--allow-unsupported", allowed, "-n", "0")
    assert (ran.status, ran.verdicts["Sqrt.half.hw"]) == (status, "UNSUPPORTED")
    assert not ran.record["conformant"]


def test_a_target_that_cannot_start_still_gets_reports(tmp_path):
    ran = regulp(tmp_path, "run", *CLAIMS, *troubled("missing"))
    assert (ran.status, set(ran.verdicts.values())) == (2, {"NOT_RUN"})
    assert "install the driver" in ran.output
    assert "install the driver" in (ran.folder / "report.md").read_text()


def test_a_cancelled_run_keeps_what_it_finished(tmp_path):
    ran = regulp(tmp_path, "run", *CLAIMS, *troubled("terminates"))
    assert (ran.status, ran.verdicts["Neg.half.hw"]) == (2, "NOT_RUN")
    assert ran.verdicts["Exp.half.hw"] == "PASS"
    assert (ran.folder / "junit.xml").exists()


@pytest.mark.parametrize(
    ("trouble", "workers", "message"),
    [
        ("raises_late", "-n0", "ECC errors"),
        ("raises_late", "-n1", "ECC errors"),
        ("dies_late", "-n1", "died"),
    ],
)
def test_trouble_at_the_close_is_reported(tmp_path, trouble, workers, message):
    ran = regulp(tmp_path, "run", "Neg.half.hw", *troubled(trouble), workers)
    assert (ran.status, ran.verdicts) == (2, {"Neg.half.hw": "PASS"})
    assert message in ran.record["problem"]


def test_failed_starts_leave_a_report_and_displace_no_results(tmp_path):
    finished = regulp(tmp_path, "run", "Neg.half.hw").claims
    for target, cause in (
        (troubled("uncountable"), "install the driver"),
        (("--target=code:run",), "code.py"),
    ):
        ran = regulp(tmp_path, "run", "Neg.half.hw", *target)
        assert (ran.status, ran.verdicts) == (2, {"Neg.half.hw": "NOT_RUN"})
        assert cause in ran.record["problem"]
        assert (ran.folder / "report.md").exists()
        assert replace(ran, folder=ran.folder / "previous").claims == finished
        assert len((ran.folder / "previous/checkpoint.jsonl").read_text().splitlines()) == 2


def test_giving_up_between_parts_is_an_error(tmp_path):
    scope = ("--profile=exhaustive", "--range=07FFF000:08000FFF", "--allow-unsupported=Neg")
    ran = regulp(tmp_path, "run", "Neg.float.hw", "--target=sample_targets:GivesUp", *scope)
    assert (ran.status, ran.verdicts) == (2, {"Neg.float.hw": "ERROR"})


def test_nothing_survives_a_disagreement_of_the_oracles(tmp_path):
    ran = regulp(tmp_path, "run", *CLAIMS, "--target=sample_targets:BreaksTheOracle")
    assert (ran.status, set(ran.verdicts.values())) == (2, {"NOT_RUN"})
    assert "the oracles disagree" in ran.record["problem"]
    assert not (ran.folder / "checkpoint.jsonl").exists()


def test_a_batch_must_hold_whole_registers():
    target = Troubled("none")
    target.batch_cases = 5000
    with pytest.raises(SetupError, match="power of two"):
        Caller(target).start([], 0)


def test_a_target_may_use_the_names_that_only_a_chip_needs():
    class Farm(Troubled):
        devices, routes = "0,1", None

        def submit(self, job):
            raise AssertionError("that is for the farm's queue")

        def sound(self, operands, results):
            return results

    assert evidence_of(Farm("sound")).parts == [0]
