"""A run ends by probing each claim after all the others, on any target."""

import pytest
from commands import pytest_suites, regulp

LEAKY = """
from dataclasses import replace
from sample_targets import plain_function
left_on = []
def run(claim, operands):
    if claim.id == "%s":
        left_on.append(True)
    spoiled = left_on and claim.id == "Add.half.hw"
    return plain_function(replace(claim, saturating=True) if spoiled else claim, operands)
"""
CLAIMS = ("Exp.half.hw", "Add.half.hw", "Neg.half.hw", "Cast.float-half.rint.sat")


@pytest.mark.parametrize("culprit", [CLAIMS[0], CLAIMS[-1]])
def test_the_claim_that_left_the_state_is_named_whether_it_ran_first_or_last(tmp_path, culprit):
    (tmp_path / "board.py").write_text(LEAKY % culprit)
    ran = regulp(tmp_path, "run", *CLAIMS, "--target=board:run")
    assert (ran.status, [name for name, verdict in ran.verdicts.items() if verdict != "PASS"]) == (
        1,
        [CLAIMS[1]],
    )
    assert f"where: only after {culprit} has run" in ran.output
    line = ran.tally("Add.half.hw")["failures"][0]["reproducer"].split()
    assert line[:4] == ["regulp", "run", culprit, "Add.half.hw"]
    assert regulp(tmp_path, *line[1:]).status == 1


def test_so_it_is_in_smoke_and_across_shards(tmp_path):
    (tmp_path / "board.py").write_text(LEAKY % CLAIMS[0])
    smoke = regulp(tmp_path, "run", *CLAIMS[:2], "--target=board:run", "--profile=smoke")
    shard = regulp(tmp_path, "run", *CLAIMS[:2], "--target=board:run", "--shard=2/2", "--out=shard")
    for ran in (smoke, shard):
        assert (ran.status, f"only after {CLAIMS[0]} has run" in ran.output) == (1, True)


def test_runs_of_different_selections_do_not_add_up_to_an_order_probe(tmp_path):
    for name in ("Neg.int8.hw", "Abs.int8.hw"):
        regulp(tmp_path, "run", name, "--out", name)
    ran = regulp(tmp_path, "merge", "Neg.int8.hw", "Abs.int8.hw", "--out", "both")
    assert (ran.status, ran.record["scope"]["lacks_order_probe"]) == (0, True)


@pytest.mark.parametrize("wrong", ["len(calls) > 1", "len(calls) == 2"])
def test_the_probe_itself_is_judged(tmp_path, wrong):
    (tmp_path / "board.py").write_text(
        "from sample_targets import plain_function\ncalls = []\ndef run(claim, operands):\n"
        f"    calls.append(claim)\n    return [plain_function(claim, operands)[0] * (not {wrong})]\n"
    )
    ran = regulp(tmp_path, "run", "Sqrt.half.hw", "--target=board:run")
    assert (ran.status, ran.verdicts) == (1, {"Sqrt.half.hw": "FAIL"})


def test_a_claim_that_fails_by_itself_blames_no_other(tmp_path):
    ran = regulp(tmp_path, "run", *CLAIMS, "--target=sample_targets:WrongOn", "--option=inputs=3C00")
    assert (ran.claims["Neg.half.hw"]["failed"], ran.record["failed_tests"]) == (1, {})
    assert "only after" not in ran.output


def test_a_run_without_the_probe_is_partial(tmp_path):
    ran = pytest_suites(tmp_path, "--select=Neg.int8.hw", "-k", "not test_order")
    assert (ran.status, "no order probe" in ran.output) == (0, True)


def test_a_soak_tries_fresh_inputs_on_any_target(tmp_path):
    ran = regulp(tmp_path, "run", "Add.float.hw", "Neg.half.hw", "--profile=smoke", "--soak", "0.5")
    (soak,) = ran.record["soaks"]
    assert (ran.status, soak["results"]) == (0, sum(claim["checked"] - 4096 for claim in ran.claims.values()))
    assert soak["rounds"] >= 1
    assert "--soak takes a duration" in regulp(tmp_path, "run", "--soak", "soon").output
