"""Sweeps: parts, ranges, shards, checkpoints and other machines."""

import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from commands import environment, pytest_suites, regulp

from regulp.spec import load_spec
from regulp.spec.batches import InputRange
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import Profile
from regulp.stimuli.sweeps import sweep

SPEC = load_spec()
# The end of one part, two whole ones, and the start of a fourth.
SWEEP = ("run", "Exp.float.hw", "--profile", "exhaustive", "--range", "27FF0000:3800FFFF")
KILLER = ("--target", "sample_targets:KillsTheRun")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    ran = regulp(tmp_path_factory.mktemp("unbroken"), *SWEEP, *KILLER)
    assert ran.claims["Exp.float.hw"]["checked"] == 0x3800FFFF - 0x27FF0000 + 1
    assert ran.claims["Exp.float.hw"]["failed"] == 0x3800 - 0x27FF + 1
    return ran


@pytest.mark.parametrize(
    "name", ["Add.half.hw", "Muls.half.hw", "PairReduceElem.half.sum", "Cast.int32-float.rint"]
)
def test_a_sweep_numbers_each_input_once(name):
    claim = SPEC.claim(name)
    plan = Plan(claim, Profile.EXHAUSTIVE)
    assert (plan.complete, plan.parts) == (True, 33)
    first = 0xABCD0000 - 77
    found = []
    for batch in sweep(claim, first, first + 70_000, 4096):
        columns = np.column_stack(batch.operands[:: -1 if claim.scalar else 1]).astype(np.int64)
        numbers = columns[:, 0] if columns.shape[1] == 1 else columns[:, 0] << 16 | columns[:, 1]
        assert len(batch) % claim.cases_per_register == 0
        found += (numbers if batch.wanted is None else numbers[batch.wanted]).tolist()
    assert found == list(range(first, first + 70_000))


def test_the_parts_of_a_range_meet_end_to_end():
    plan = Plan(SPEC.claim("Neg.float.hw"), Profile.EXHAUSTIVE, ranges=(InputRange(0x07FFFF01, 0x08000101),))
    batches = [batch for part in range(plan.parts) for batch in plan.batches(part, 4096)]
    inputs = np.concatenate([batch.operands[0][batch.wanted] for batch in batches])
    assert (plan.parts, plan.complete) == (2, False)
    assert inputs.tolist() == list(range(0x07FFFF01, 0x08000102))


def test_a_whole_sweep_also_finds_a_fault_that_its_own_lanes_hide(tmp_path):
    target = ("--target", "sample_targets:StuckLane", "--profile", "exhaustive")
    assert regulp(tmp_path, "run", "Neg.float.hw", *target, "--range", "3F800000:3F8FFFFF").status == 0
    whole = regulp(tmp_path, "run", "Neg.float.hw", *target, "--first-failure")
    assert (whole.status, {case["lane"] for case in whole.tally("Neg.float.hw")["failures"]}) == (1, {4})


def test_the_long_parts_of_a_whole_sweep_cover_every_input():
    plan = Plan(SPEC.claim("Neg.float.hw"), Profile.EXHAUSTIVE)
    firsts = [next(plan.batches(part, 4096)).operands[0][0] for part in range(1, plan.parts)]
    assert firsts == list(range(0, 1 << 32, 1 << 27))
    assert sum(map(plan.long_part_cases, range(plan.parts))) == 1 << 32


def test_resuming_after_a_kill_gives_the_record_of_an_unbroken_run(tmp_path, unbroken):
    killed = regulp(tmp_path, *SWEEP, *KILLER, SAMPLE_KILL="30000000")
    assert killed.status == 2
    assert killed.verdicts == {"Exp.float.hw": "NOT_RUN"}
    checkpoint = killed.folder / "checkpoint.jsonl"
    *lines, last = checkpoint.read_bytes().splitlines(keepends=True)
    # As a full disk would leave it.
    checkpoint.write_bytes(b"".join(lines) + last[:500])

    for change, cause in (((*KILLER, "--seed", "1"), "seed"), (("--target", "emulator"), "target")):
        refused = regulp(tmp_path, *SWEEP, "--resume", *change)
        assert (refused.status, f"cannot resume: the {cause} was" in refused.output) == (2, True)
    rebuilt = regulp(tmp_path, *SWEEP, *KILLER, "--resume", SAMPLE_BUILD="2")
    assert (rebuilt.status, "the build was 1, and is now 2" in rebuilt.output) == (2, True)

    assert regulp(tmp_path, *SWEEP, *KILLER, "--resume").claims == unbroken.claims
    # Now nothing is left to run, so the target is never in a position to kill.
    assert regulp(tmp_path, *SWEEP, *KILLER, "--resume", SAMPLE_KILL="0").claims == unbroken.claims


def test_shards_merge_into_the_whole(tmp_path, unbroken):
    shards = [regulp(tmp_path, *SWEEP, *KILLER, "--shard", f"{i}/2", "--out", f"s{i}") for i in (1, 2)]
    assert "shard 1/2" in shards[0].output
    assert regulp(tmp_path, "merge", "s2", "s1", "s2", "--out", "all").claims == unbroken.claims


def test_a_missing_shard_is_not_run(tmp_path):
    pytest_suites(tmp_path, "-k", "Neg.half", "--shard", "1/2")
    merged = regulp(tmp_path, "merge", "regulp-report", "--out", "all")
    assert (merged.status, sorted(merged.verdicts.values())) == (2, ["NOT_RUN", "PASS", "PASS"])


def test_first_failure_stops_its_claim(tmp_path):
    ran = regulp(tmp_path, *SWEEP, *KILLER, "--first-failure")
    assert (ran.status, ran.claims["Exp.float.hw"]["checked"]) == (1, 0x10000)


def test_one_reading_must_fit_every_part(tmp_path):
    name = "Cast.float-half.trunc.nosat"
    scope = ("--profile", "exhaustive", "--target", "sample_targets:TwoMinds")
    for out, inputs in (("plus", "47800000:4780FFFF"), ("minus", "C7800000:C780FFFF")):
        assert regulp(tmp_path, "run", name, *scope, "--range", inputs, "--out", out, "-n0").status == 0
    both = pytest_suites(tmp_path, "--select", name, *scope, "--range", "7F7F0000:C780FFFF")
    assert (both.status, both.claims[name]["failed"]) == (1, 0x10000)
    assert "no one reading fits them all" in both.output


def test_a_machine_that_does_not_answer_leaves_a_report(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        ran = regulp(tmp_path, "run", "Neg.half.hw", "--tx", f"socket=127.0.0.1:{deaf.getsockname()[1]}")
    assert (ran.status, ran.verdicts) == (2, {"Neg.half.hw": "NOT_RUN"})
    assert "a worker could not be started: ConnectionRefusedError" in ran.record["problem"]
    assert "Traceback" not in ran.output
    assert (ran.folder / "report.html").exists()


def test_workers_on_other_machines(tmp_path, unbroken):
    with ExitStack() as stack:
        places = []
        for number in range(2):
            with socket.create_server(("127.0.0.1", 0)) as free:
                address = f"127.0.0.1:{free.getsockname()[1]}"
            (home := tmp_path / f"machine{number}").mkdir()
            command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
            server = stack.enter_context(
                subprocess.Popen(command, cwd=home, env=environment(), stdout=subprocess.PIPE)
            )
            stack.callback(server.kill)
            assert any(b"Entering Accept loop" in line for line in server.stdout)
            places += ["--tx", f"socket={address}"]
        assert regulp(tmp_path, *SWEEP, *KILLER, *places).claims == unbroken.claims
