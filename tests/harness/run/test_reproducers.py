"""Every printed reproducer shows the failure that it stands under."""

import re
import shlex
from xml.etree import ElementTree

import pytest
from commands import pytest_suites, regulp


def assert_all_fail(folder, text, most=3):
    lines = list(dict.fromkeys(re.findall(r"regulp (?:explain|run) .*", text)))
    assert lines
    for line in lines[:most]:
        again = regulp(folder, *shlex.split(line)[1:])
        assert (again.status, "FAIL" in again.output) == (1, True), line
    return lines


def test_those_of_pytest_and_its_junit_file(tmp_path):
    ran = pytest_suites(tmp_path, "--select=Add.half.hw", "--target=fault:ties-away", "--junitxml=own.xml")
    failures = ElementTree.parse(tmp_path / "own.xml").iter("failure")
    assert_all_fail(tmp_path, ran.output, 1)
    assert_all_fail(tmp_path, "\n".join(failure.get("message") for failure in failures), 1)


@pytest.mark.parametrize(
    ("name", "line"),
    [("Exp.half.hw", "3C00 4172"), ("Add.complex32.sw-0ulp", "3C00 4000 3C00 4200 4000 4501")],
)
def test_those_of_check(tmp_path, name, line):
    (tmp_path / "cases.hex").write_text(line + "\n")
    assert_all_fail(tmp_path, regulp(tmp_path, "check", "--claim", name, "cases.hex").output)


def test_one_that_another_reading_would_accept(tmp_path):
    (tmp_path / "mixed.hex").write_text("7F7FFFFF 7BFF\n7F7FFFFE 7BFF\nFF7FFFFF FC00\n")
    ran = regulp(tmp_path, "check", "--claim", "Cast.float-half.trunc.nosat", "mixed.hex")
    (line,) = assert_all_fail(tmp_path, ran.output)
    assert "--reading overflow-by-mode" in line


def test_one_that_depends_on_the_lanes_beside_it(tmp_path):
    ran = regulp(tmp_path, "run", "Neg.half.hw.masked", "--target=fault:shifted-mask", "--profile=smoke")
    failures = ran.tally("Neg.half.hw.masked")["failures"]
    assert {case["repeats"] for case in failures} == {"repeatable"}
    assert_all_fail(tmp_path, "\n".join(case["reproducer"] for case in failures))


def test_a_failure_that_does_not_come_back_is_labelled_and_stays(tmp_path):
    (tmp_path / "board.py").write_text(
        "from sample_targets import plain_function\ncalls = []\ndef run(claim, operands):\n"
        "    calls.append(claim)\n"
        "    return [plain_function(claim, operands)[0] ^ (len(calls) == 1)]\n"
    )
    ran = regulp(tmp_path, "run", "Neg.int8.hw", "--target=board:run")
    assert (ran.status, {case["repeats"] for case in ran.tally("Neg.int8.hw")["failures"]}) == (
        1,
        {"intermittent"},
    )
    assert_all_fail(tmp_path, ran.output)
