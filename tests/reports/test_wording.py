"""What reports say of real failures, from the judge's own evidence."""

import pytest
from judging_tools import judged
from report_samples import SPEC, record, result

from regulp.reports import wording
from regulp.reports.drafting import draft_deviations
from regulp.reports.examples import case_title, telling_cases
from regulp.reports.summary import headline
from regulp.reports.vocabulary import explain_variants, translate_cell
from regulp.results.evidence import Diagnosis, Kind, Verdict
from regulp.results.phrases import failure_count
from regulp.results.record import TargetInfo
from regulp.results.verdicts import concluded, unstarted


def outcome(name, *rows):
    claim = SPEC.claim(name)
    return concluded(unstarted(claim, [0], 1, complete=False), judged(claim, *rows))


def test_the_first_case_shown_is_the_one_in_the_headline():
    # Each sum is three steps too large. Only the last is inexact, so it has the largest real error.
    rows = [[0x3C00 + n, 0x1400, 0x3C04 + n] for n in range(9)] + [[0x3C00, 0x8C00, 0x3C03]]
    failing = outcome("Add.half.hw", *rows)
    assert failing.max_error == 6.5
    assert all(case.error == 3 for case in failing.tally.failures)
    assert wording.worst_error(failing) == "3 steps, real error 6.5 ulp"
    assert [case.error for _, case in telling_cases(failing, 2)] == [6.5, 3]


def test_the_largest_error_is_shown_even_where_that_case_passes():
    # Rounded down, 1 + 7/1024 is rightly 1. And 1 + 6/1024 wrongly goes up, to a nearer value.
    failing = outcome("Cast.half-bfloat16.floor", [0x3C07, 0x3F80], [0x3C06, 0x3F81])
    assert wording.worst_error(failing) == "1 step, real error 0.875 ulp"
    assert [case.error for _, case in telling_cases(failing, 2)] == [0.25, 0.875]


def test_one_failure_is_enough_to_diagnose_a_claim_with_few_inputs():
    found = Diagnosis(compared=256, failures=1, models={"m": "a defect"})
    claims = [result(name, Verdict.FAIL) for name in ("Cast.fp8_e8m0-bfloat16", "Exp.half.hw")]
    for claim in claims:
        claim.evidence.diagnosis = found
    assert ["matches a defect" in wording.diagnosis(claim) for claim in claims] == [True, False]


@pytest.mark.parametrize(
    ("name", "row", "words"),
    [
        ("Add.half.hw", [0x0000, 0x0000, 0x8000], "-0.0 in place of 0.0"),
        ("Add.half.hw", [0x3C00, 0x3C00, 0x7E00], "nan in place of 2"),
        ("Cast.float-int32.rint.sat", [0x7FC00000, 0x80000000], "-2147483648 in place of 0"),
        ("Exp.half.hw.sat", [0x7E00, 0x3C00], "1 in place of 0.0"),
        ("Ln.float.sw-1ulp", [0x007FFFFF, 0xFF800000], "-inf in place of -87.3365479"),
        ("Add.complex32.sw-0ulp", [0x3C00, 0, 0, 0, 0x3C00, 0x8000], "(1, -0.0) in place of (1, 0.0)"),
    ],
)
def test_a_failure_that_steps_cannot_measure_is_quoted(name, row, words):
    failing = outcome(name, row)
    assert wording.worst_error(failing) == words
    assert "step" not in case_title(telling_cases(failing, 1)[0][1])


def test_an_integer_is_off_by_steps_alone():
    assert wording.worst_error(outcome("Add.int8.hw", [1, 1, 5])) == "3 steps"


def test_one_input_sent_many_times_is_called_one():
    failing = outcome("Ln.float.sw-1ulp", *[[0x007FFFFF, 0xFF800000]] * 50, [0x3F800000, 0])
    assert failure_count(failing) == "50 of 51 cases failed (1 distinct input)"
    assert wording.failing_inputs(failing) == "1 distinct input; src only 007FFFFF (1.17549421e-38)"


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        ([0xBC00, 0xC200], "2 distinct inputs; src from BC00 (-1) to C200 (-3)"),
        ([0xBC00, 0x4200], "2 distinct inputs; |src| from 3C00 (1) to 4200 (3)"),
        (range(0x3C00, 0x4001), "more than 100 distinct inputs; src from 3C00 (1) to 4000 (2)"),
    ],
)
def test_the_extent_is_exact(sources, words):
    assert wording.failing_inputs(outcome("Neg.half.hw", *([code, code] for code in sources))) == words


@pytest.mark.parametrize(
    ("identity", "allowed", "verdict", "limit"),
    [
        ({"CANN": "9.1.0"}, True, Verdict.PASS, "this toolkit cannot build 1"),
        ({}, False, Verdict.UNSUPPORTED, "this target cannot run 1"),
    ],
)
def test_a_sound_target_that_declines_some_claims_is_not_called_broken(identity, allowed, verdict, limit):
    claims = [result("Exp.half.hw"), result("Add.half.hw"), result("Muls.int8.hw", Verdict.UNSUPPORTED)]
    claims[2].unsupported_allowed = allowed
    top = headline(record(claims, full=True, target=TargetInfo(name="t", identity=identity)))
    assert (top.verdict, top.title) == (verdict, f"2 claims hold, and {limit}")


def test_a_draft_has_one_entry_where_one_serves():
    failing = result("Exp.half.hw", Verdict.FAIL, kinds=[Kind.OVER_BOUND, Kind.SPECIAL_VALUE])
    failing.evidence.diagnosis = Diagnosis(compared=4096, models={"one": "a", "two": "b", "three": "c"})
    text = draft_deviations(record([failing]))
    assert (text.count("- claims:"), "model: one" in text, "two, three" in text) == (1, True, True)
    failing.evidence.diagnosis = None
    assert draft_deviations(record([failing])).count("- claims:") == 1
    failing.tally.extents[Kind.OVER_BOUND].max_steps = 2
    assert draft_deviations(record([failing])).count("- claims:") == 2


def test_every_chinese_cell_has_a_translation_and_no_other_does():
    cells = {claim.cell for claim in SPEC.claims.values() if claim.cell}
    assert {cell for cell in cells if translate_cell(cell)} == {cell for cell in cells if not cell.isascii()}
    assert translate_cell("hifloat8_t: Duplicate（软仿）") == "hifloat8_t: Duplicate (software emulation)"


def test_only_the_words_that_appear_are_explained():
    assert list(explain_variants(["odd.sat", "sw-1ulp"])) == ["sw", "1ulp", "odd", "sat"]
