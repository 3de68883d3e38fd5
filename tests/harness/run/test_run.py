"""`regulp run` and `pytest suites`, from the command line to the reports."""

import shlex
import sys
from xml.etree import ElementTree

import pytest
from commands import REGULP, ROOT, execute, pytest_suites, regulp

from regulp.reports.writing import RENDERINGS
from regulp.spec import load_spec

SOME = (
    "Exp.half.hw",
    "Div.float.hw",
    "MulsCast.float-half.hw",
    "ExpSub.float.hw",
    "Reduce.half.max",
    "Add.int8.hw",
)
WRONG = ("--target", "sample_targets:WrongOn", "--option")


def test_every_claim_passes_on_the_emulator(tmp_path):
    ran = regulp(tmp_path, "run")
    assert ran.status == 0, ran.output
    assert ran.verdicts == dict.fromkeys(load_spec().claims, "PASS")
    assert ran.record["conformant"]
    assert "no evidence about silicon" in ran.output
    assert all((ran.folder / name).stat().st_size for name in RENDERINGS)
    assert all(claim["evidence"]["audited"] for claim in ran.claims.values())
    exp = ran.claims["Exp.half.hw"]
    assert (exp["checked"], exp["coverage"], exp["max_steps"]) == (65536, "complete", 1)
    assert ran.claims["Add.float.hw"]["coverage"] == "sampled"
    assert ran.claims["Add.float.hw"]["evidence"]["searched"]
    seen = {
        name: ran.claims[name]["evidence"]["observations"] for name in ("Div.float.hw", "Div.float.sw-1ulp")
    }
    for subject in ("subnormal inputs", "subnormal results"):
        assert [found[subject].split()[0] for found in seen.values()] == ["flushed", "kept"]
    composition = ran.claims["ExpSub.half-float.hw"]["evidence"]["observations"][
        "equal to its own Exp after Sub"
    ]
    assert composition.startswith("yes")


def test_any_worker_count_and_either_command_give_the_same_evidence(tmp_path):
    target = ("--target", "fault:bad-lane")
    alone = regulp(tmp_path, "run", *SOME, *target, "-n", "0", "--out", "alone")
    spread = pytest_suites(
        tmp_path, *(f"--select={name}" for name in SOME), *target, "-n2", "--junitxml=own.xml"
    )
    assert (alone.status, spread.status) == (1, 1)
    assert alone.claims == spread.claims
    tests = ElementTree.parse(tmp_path / "own.xml").iter("testcase")
    failed = {test.get("name") for test in tests if test.find("failure") is not None}
    assert "test_accuracy[Exp.half.hw]" in failed


def test_a_failure_names_its_input_and_its_line_reproduces_it(tmp_path):
    ran = regulp(tmp_path, "run", "exp.HALF.hw", *WRONG, "inputs=3C00")
    assert (ran.status, ran.claims["Exp.half.hw"]["failed"]) == (1, 1)
    (failure,) = ran.tally("Exp.half.hw")["failures"]
    assert failure["reproducer"] in ran.output
    assert failure["reproducer"].startswith("regulp explain Exp.half.hw 3C00 --target")
    again = regulp(tmp_path, *shlex.split(failure["reproducer"])[1:])
    assert again.status == 1
    assert "accepted 416F 4170 4171" in again.output
    assert "FAIL in every lane" in again.output


def test_each_suite_answers_for_its_own_cases(tmp_path):
    arguments = ("--select", "Sqrt.half.sw-1ulp", *WRONG, "inputs=0123", "-rA")
    whole = pytest_suites(tmp_path, *arguments)
    assert whole.status == 1
    assert list(whole.claims["Sqrt.half.sw-1ulp"]["evidence"]["failed_tests"]) == [
        "test_accuracy",
        "test_subnormal_inputs_are_kept",
    ]
    some = pytest_suites(tmp_path, *arguments[2:], "-k", "Sqrt.half.sw-1ulp and not .sat and not subnormals")
    assert some.status == 0, some.output
    assert some.record["scope"]["suites"] == ["accuracy", "special_values"]
    (claim,) = some.claims.values()
    assert (claim["checked"], claim["coverage"]) == (65536 - 2046, "sampled")
    assert not some.record["conformant"]


def test_the_users_pytest_configuration_has_no_say(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -k nothing --no-such-option\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit('loaded')\n")
    ran = regulp(
        tmp_path, "run", "Neg.half.hw", "-n", "1", PYTEST_ADDOPTS="-k nothing", PYTEST_PLUGINS="missing"
    )
    assert (ran.status, ran.verdicts) == (0, {"Neg.half.hw": "PASS"})
    assert {path.name for path in tmp_path.iterdir()} == {"pytest.ini", "conftest.py", "regulp-report"}


def test_a_selection_of_nothing_is_red(tmp_path):
    ran = pytest_suites(tmp_path, "-k", "nothing_has_this_name", "--select", "Neg.half")
    assert ran.status == 2
    assert set(ran.verdicts.values()) == {"NOT_RUN"}


def test_a_target_is_found_by_entry_point_and_its_secrets_stay_out_of_the_reports(tmp_path):
    package = tmp_path / "site/lab-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[regulp.targets]\nlab = sample_targets:Emulated\n")
    command = [*REGULP, "run", "Exp.half.hw", "--target", "lab", "--option", "api_token=hunter2"]
    ran = execute(command, tmp_path, PYTHONPATH=f"{package.parent}:{ROOT / 'tests/helpers'}")
    assert ran.verdicts == {"Exp.half.hw": "PASS"}
    assert not [path for path in ran.folder.iterdir() if b"hunter2" in path.read_bytes()]


def test_a_tighter_bound_is_marked_and_judged(tmp_path):
    (tmp_path / "house.yaml").write_text(
        "format_version: 1\nclaims:\n"
        "- {interface: Exp, dtypes: half, variant: hw, ulp: 0, subnormals: flushed, page: in-house}\n"
    )
    ran = regulp(tmp_path, "run", "Exp.half.hw", "--spec", "house.yaml", *WRONG, "inputs=3C00", "-n", "1")
    claim = ran.claims["Exp.half.hw"]
    assert (claim["verdict"], claim["promise"]["custom"], claim["promise"]["bound"]) == ("FAIL", True, 0)
    assert " --spec house.yaml" in ran.tally("Exp.half.hw")["failures"][0]["reproducer"]


@pytest.mark.parametrize("option", ["--spec", "--deviations", "--target", "--seed", "--shard", "--profile"])
def test_a_second_value_is_refused_rather_than_dropped(tmp_path, option):
    for ran in (
        regulp(tmp_path, "run", option, "a.yaml", f"{option}=b.yaml"),
        pytest_suites(tmp_path, option, "a.yaml", f"{option}=b.yaml"),
    ):
        assert ran.status
        assert f"{option} is given 2 times, but takes one" in ran.output


def test_pytest_finds_the_installed_suites(tmp_path):
    command = [sys.executable, "-m", "pytest", "-Werror", "--pyargs", "regulp.suites"]
    bare = execute([*command, "-k", "Neg.int8.hw.sat"], tmp_path)
    assert (bare.status, bare.verdicts) == (0, {"Neg.int8.hw.sat": "PASS"})
    named = execute([*command, "-p", "regulp.harness.plugin", "--select", "Neg.int8.hw"], tmp_path)
    assert (named.status, named.verdicts) == (0, {"Neg.int8.hw": "PASS"})


def test_pytest_can_rerun_only_what_failed(tmp_path):
    command = [
        sys.executable,
        "-m",
        "pytest",
        ROOT / "suites",
        "--select=Neg.half",
        "-ocache_dir=" + str(tmp_path),
    ]
    assert execute([*command, "--target=fault:ignored-mask"], tmp_path).status == 1
    again = execute([*command, "--lf"], tmp_path)
    assert (again.status, again.verdicts) == (0, {"Neg.half.hw.masked": "PASS"})


def test_text_that_the_terminal_cannot_show_is_escaped(tmp_path):
    entry = "{interface: Exp, dtypes: half, variant: hw, ulp: 0, page: 精度}"
    (tmp_path / "spec.yaml").write_text(f"format_version: 1\nclaims: [{entry}]", encoding="utf-8")
    ran = regulp(tmp_path, "list", "Exp.half.hw", "--spec=spec.yaml", PYTHONIOENCODING="ascii")
    assert (ran.status, "\\u7cbe" in ran.output) == (0, True)
