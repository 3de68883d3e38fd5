import itertools

import pytest
from report_samples import DEVIATION, VERDICTS, record, result

from regulp.reports.diff import describe_comparison
from regulp.results.comparing import compare_records
from regulp.results.evidence import Kind, Verdict
from regulp.results.verdicts import concluded

NAME = "Exp.half.hw"
JUDGED = (Verdict.PASS, Verdict.KNOWN, Verdict.FAIL)


def run(verdict=Verdict.PASS, *, tally=None, scope=None, **how):
    claim = result(NAME, verdict, **how)
    for name, value in (tally or {}).items():
        setattr(claim.tally, name, value)
    return record([concluded(claim, claim.evidence)], deviations=[DEVIATION], scope=scope)


def text(before, after):
    return describe_comparison(before, after, compare_records(before, after))


@pytest.mark.parametrize(("was", "now"), [*itertools.product(VERDICTS, repeat=2)])
def test_which_changes_of_verdict_are_regressions(was, now):
    order = list(Verdict)
    worse = order.index(now) > order.index(was)
    went_unjudged = was in JUDGED and now not in JUDGED
    newly_fails = now is Verdict.FAIL and was is not Verdict.FAIL
    found = compare_records(run(was), run(now))
    assert (NAME in found.regressions) == (worse or went_unjudged or newly_fails)
    assert ("the run" in found.regressions) == (now not in JUDGED)
    assert (NAME in found.regressions | found.changes) == (was is not now)


def test_a_missing_claim_and_a_new_failing_one_are_regressions():
    before = record([result(NAME)])
    after = record([result("Ln.half.hw"), result("Add.half.hw", Verdict.FAIL)])
    found = compare_records(before, after)
    assert found.regressions == {NAME: "PASS -> missing", "Add.half.hw": "missing -> FAIL"}
    assert found.changes == {"Ln.half.hw": "missing -> PASS"}


def test_a_run_that_broke_off_is_a_regression():
    assert compare_records(run(), record([result(NAME)], problem="interrupted")).regressions


@pytest.mark.parametrize(
    ("tally", "words"),
    [
        ({"failed": 1281}, "failed 1,280 -> 1,281; more failures"),
        ({"max_steps": 10}, "max steps 9 -> 10; larger failures"),
        ({"failed": 11, "failed_by_bin": {0: 11}}, "failures on other inputs"),
        ({"by_kind": {Kind.SIGN_OF_ZERO: 1280}}, "new failures: sign of zero"),
    ],
)
def test_gained_failures_are_a_regression_though_the_verdict_stays(tally, words):
    assert words in compare_records(run(Verdict.FAIL), run(Verdict.FAIL, tally=tally)).regressions[NAME]


def test_known_failures_that_grow_are_a_regression():
    grown = run(Verdict.KNOWN, tally={"failed": 1300, "known": 1300})
    assert compare_records(run(Verdict.KNOWN), grown).regressions
    assert not compare_records(grown, run(Verdict.KNOWN)).regressions


def test_a_longer_search_over_equal_outputs_is_no_regression():
    searched = run(Verdict.KNOWN, tally={"failed": 1300, "known": 1300})
    searched.claims[0].evidence.searched = 100
    searched.claims[0].evidence.checked += 100
    assert not compare_records(run(Verdict.FAIL), searched).regressions
    searched.claims[0].evidence.digests[0] = "0" * 16
    assert compare_records(run(Verdict.FAIL), searched).regressions


def test_over_more_inputs_the_same_share_of_failures_is_no_regression():
    larger = run(Verdict.FAIL, parts=[0, 1], total=2, scope={"inputs": "other"})
    assert not compare_records(run(Verdict.FAIL), larger).regressions
    assert compare_records(run(Verdict.FAIL, tally={"failed": 1000}), larger).regressions


def test_a_larger_error_or_another_reading_within_the_promise_is_only_a_change():
    after = run(tally={"max_steps": 1, "max_error": 0.9})
    after.claims[0].evidence.tallies = {"other": after.claims[0].tally}
    after.claims[0].reading = "other"
    found = compare_records(run(), after)
    assert not found.regressions
    assert found.changes[NAME].startswith("PASS; max steps 0 -> 1; real error 0.5 -> 0.9; reading ")
    assert found.changes[NAME].endswith("-> other")


def test_outputs_that_differ_are_placed_though_both_pass():
    after = run()
    assert "Bits differ in 0 of 1" in text(run(), after)
    after.claims[0].evidence.digests |= dict.fromkeys((30, 31), "0" * 16)
    assert f"{NAME}: both PASS; src within 1 to 2 (3C00:3FFF)" in text(run(), after)
    assert text(run(), after).endswith(
        "Bits differ in 1 of 1 comparable claims.\nNo regression, 0 other changes."
    )


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ({}, {"scope": {"inputs": "other"}}, "planned different inputs"),
        ({"scope": {"inputs": ""}}, {"scope": {"inputs": ""}}, "came from a file"),
        ({"total": 2}, {"parts": [1], "total": 2}, "different parts"),
        ({}, {"verdict": Verdict.ERROR}, "not judged"),
    ],
)
def test_digests_of_other_inputs_are_not_compared(before, after, reason):
    words = text(run(**before), run(**after))
    assert f"Bits are not comparable for {NAME}" in words
    assert reason in words
    assert "Bits differ" not in words
