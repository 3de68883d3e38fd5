"""A resumed run asks the target before it trusts a checkpoint, and forgets no trouble."""

import pytest
from commands import regulp

RUN = ("run", "Neg.int8.hw", "Abs.int8.hw", "--target=board:run")
SOUND = "from sample_targets import plain_function as compute\n"
BROKEN = {
    "raises": "def compute(claim, operands): raise OSError('unplugged')\n",
    "is wrong": "def compute(claim, operands): return operands\n",
}


@pytest.fixture
def chip(tmp_path):
    (tmp_path / "board.py").write_text("import functools, chip\nrun = functools.partial(chip.compute)\n")
    (tmp_path / "chip.py").write_text("import core\ndef compute(*given): return core.compute(*given)\n")
    return (tmp_path / "core.py").write_text


@pytest.mark.parametrize("change", BROKEN)
def test_a_target_that_changed_out_of_sight_is_not_resumed(tmp_path, chip, change):
    chip(SOUND)
    assert regulp(tmp_path, *RUN).status == 0
    chip(BROKEN[change])
    ran = regulp(tmp_path, *RUN, "--resume")
    assert (ran.status, set(ran.verdicts.values())) == (2, {"NOT_RUN"})
    assert "cannot resume on another target: a probe of" in ran.output


def test_the_reports_say_what_was_resumed_and_from_when(tmp_path, chip):
    chip(SOUND)
    started = regulp(tmp_path, *RUN[:2], RUN[-1]).record["timing"]["started"]
    ran = regulp(tmp_path, *RUN, "--resume")
    (resumed,) = ran.record["resumed"]
    assert (ran.status, resumed["parts"], started <= resumed["earliest"]) == (0, 1, True)
    for name in ("report.html", "report.md", "junit.xml", "report.csv"):
        assert "1 part of 1 claim came from a checkpoint" in (ran.folder / name).read_text()


def test_a_partial_is_identified_by_the_users_files(tmp_path, chip):
    chip(SOUND)
    before = regulp(tmp_path, *RUN, "--profile=smoke").record["target"]["identity"]
    (tmp_path / "chip.py").write_text("import core\ndef compute(*both): return core.compute(*both)\n")
    assert regulp(tmp_path, *RUN, "--profile=smoke").record["target"]["identity"] != before


def test_a_crash_that_is_made_good_stays_in_the_record(tmp_path, chip):
    chip("import os\ndef compute(claim, operands): os.abort()\n")
    assert regulp(tmp_path, *RUN).status == 2
    chip(SOUND)
    for _ in range(2):
        ran = regulp(tmp_path, *RUN, "--resume")
        (attempt,) = ran.claims["Neg.int8.hw"]["evidence"]["earlier"]
        assert (ran.status, "Aborted" in attempt["error"]) == (0, True)
        assert "Neg.int8.hw had an ERROR" in (ran.folder / "report.md").read_text()


def test_a_failure_under_first_failure_stays_whatever_the_resumed_run_finds(tmp_path, chip):
    sweep = ("run", "Neg.float.hw", RUN[-1], "--profile=exhaustive", "--range=0:FFFFF")
    chip(BROKEN["is wrong"])
    assert regulp(tmp_path, *sweep, "--first-failure").status == 1
    chip(SOUND)
    ran = regulp(tmp_path, *sweep, "--resume")
    assert (ran.status, ran.claims["Neg.float.hw"]["checked"]) == (1, 1 << 20)
    assert "failed before the run was resumed" in ran.output
    assert regulp(tmp_path, "report", "regulp-report").status == 1


ERRS_AND_ENDS = """
import os, signal, time
from sample_targets import plain_function
calls = []
def compute(claim, operands):
    calls.append(claim)
    if len(calls) > 1:
        {}
    return [plain_function(claim, operands)[0] ^ 1]
"""


@pytest.mark.parametrize(
    "ending",
    [
        "os.abort()",
        "os.kill(os.getppid(), signal.SIGINT); time.sleep(60)",
        "time.sleep(1); os.kill(os.getppid(), signal.SIGKILL); os._exit(1)",
    ],
    ids=["crash", "interrupt", "kill"],
)
def test_failures_outlive_the_part_that_they_were_found_in(tmp_path, chip, ending):
    run = ("run", "Neg.int8.hw", RUN[-1])
    chip(ERRS_AND_ENDS.format(ending))
    regulp(tmp_path, *run)
    assert regulp(tmp_path, "report", "regulp-report").tally("Neg.int8.hw")["failures"]
    chip(SOUND)
    ran = regulp(tmp_path, *run, "--resume")
    earlier = ran.claims["Neg.int8.hw"]["evidence"]["earlier"]
    assert (ran.status, sum(attempt.get("failed", 0) for attempt in earlier)) == (1, 65536)


def test_failures_that_were_handed_in_early_count_once(tmp_path, chip):
    chip(BROKEN["is wrong"])
    first, again = regulp(tmp_path, *RUN).claims, regulp(tmp_path, *RUN, "--resume").claims
    assert first["Neg.int8.hw"]["failed"] == again["Neg.int8.hw"]["failed"] > 0
    assert "earlier" not in again["Neg.int8.hw"]["evidence"]
