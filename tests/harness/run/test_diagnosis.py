"""A diagnosis names a model, a near match or a pattern, and says no more than the cases show."""

from dataclasses import replace
from functools import reduce
from itertools import permutations

import numpy as np
import pytest
from commands import in_this_process
from report_samples import record, result

from regulp.harness.run.deviations_file import load_deviations
from regulp.harness.run.diagnosis import diagnosed_evidence
from regulp.judge.judgement import Judgement
from regulp.reports import summary, wording
from regulp.results.combining import combine
from regulp.results.evidence import Verdict
from regulp.spec import load_spec
from regulp.spec.batches import Batch
from regulp.stimuli.profiles import Profile
from regulp.stimuli.sampling import planned_cases
from regulp.targets.emulator import Emulator
from regulp.targets.faults import CATALOGUE, FaultTarget

SPEC = load_spec()


def evidence(claim, batch, results, part=0):
    judgement = Judgement(claim, load_deviations(None, SPEC), 1)
    judgement.add(batch, results)
    return diagnosed_evidence(judgement, part)


def diagnosed(name, spoil, model=None, profile=Profile.SMOKE):
    """Return the claim's result, for a target that gives `spoil(operands, right, modelled)`."""
    claim = SPEC.claim(name)
    operands = planned_cases(claim, profile, 1)
    (right,) = Emulator().run(replace(claim, ulp=0), operands)
    modelled = FaultTarget(model).run(claim, operands)[0] if model else None
    codes = spoil(operands, right, modelled).astype(right.dtype)
    found = result(name, Verdict.FAIL)
    found.evidence.diagnosis = evidence(claim, Batch(operands, 0), [codes]).diagnosis
    return found


def overflowing_truncation(operands, right, modelled):
    return np.where(right & 0x7FFF == 0x7C00, right, modelled)


def any_nan(operands):
    return np.any([codes & 0x7FFFFFFF > 0x7F800000 for codes in operands], axis=0)


@pytest.mark.parametrize(
    ("name", "model", "spoil", "where"),
    [
        ("Mul.half.hw", "truncation", overflowing_truncation, "overflow"),
        ("Cast.float-half.rint.nosat", "truncation", overflowing_truncation, "overflow"),
        (
            "Add.half.hw",
            "saturation-left-on",
            lambda operands, right, modelled: np.where(right & 0x7FFF > 0x7C00, right, modelled),
            "have no numeric result",
        ),
        (
            "Cast.float-half.rint.nosat",
            "lost-carry",
            lambda operands, right, modelled: np.where(right & 0x7FFF == 0x7C00, right, modelled),
            "overflow",
        ),
    ],
)
def test_a_near_match_is_named_with_its_share_and_where_it_differs(name, model, spoil, where):
    found = diagnosed(name, spoil, model)
    diagnosis, words = found.evidence.diagnosis, wording.diagnosis(found)
    assert diagnosis.models == {}
    assert words.startswith(f"resembles {CATALOGUE[model].phrase}, which gives ")
    assert (
        f"{diagnosis.likeness[model].reproduced:,} of the {diagnosis.failures:,} failures compared" in words
    )
    assert words.endswith(f"they differ only on cases that {where}")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda x, right, _: np.where(any_nan(x), 0x7F7FFFFF, right), "have a NaN operand and give 7F7FFFFF"),
        (
            lambda x, right, _: right - ((right >> 28 == 4) & (x[0] % 5 == 0)),
            "all have a positive correct result and are 1 step low",
        ),
        (
            lambda x, right, _: right ^ 2 * ((right >> 28 == 4) & (x[0] % 5 == 0)),
            "all have a positive correct result and are 2 steps off",
        ),
        (lambda x, right, _: right ^ ((right >> 28 & 7 == 4) & (x[0] % 5 == 0)), "all are 1 step off"),
        (
            lambda x, right, _: np.where(right << 1 == 0xFF000000, right ^ 1 << 31, right),
            "only the wrong sign",
        ),
    ],
)
def test_without_a_near_model_the_failures_are_described(spoil, words):
    said = wording.diagnosis(diagnosed("Mul.float.hw", spoil))
    assert said.startswith("the ")
    assert said.endswith(words)


def test_unrelated_failures_get_no_diagnosis():
    noise = np.random.default_rng(1).integers(0, 1 << 32, 4096)
    assert (
        wording.diagnosis(diagnosed("Mul.float.hw", lambda x, right, _: right ^ noise * (noise % 9 == 0)))
        == ""
    )


def test_one_stray_among_many_failures_spoils_an_exact_match():
    def spoil(operands, right, modelled):
        modelled[123_457] = 0x7FC00000
        return modelled

    found = diagnosed("Mul.float.hw", spoil, "truncation", Profile.STANDARD)
    assert wording.diagnosis(found).startswith("resembles rounding towards zero")


def test_claims_that_fail_alike_share_a_finding():
    claims = [
        diagnosed(name, lambda x, right, _: np.where(any_nan(x), 0x7F7FFFFF, right))
        for name in ("Add.float.hw", "Mul.float.hw", "Sqrt.float.hw")
    ]
    claims += [diagnosed("Mul.half.hw", overflowing_truncation, "truncation")]
    assert [(finding.cause, len(finding.claims)) for finding in summary.findings(record(claims))] == [
        ("resembles rounding towards zero", 1),
        ("the failures compared have a NaN operand and give 7F7FFFFF", 3),
    ]


@pytest.mark.parametrize("copies", [1, 2000])
def test_one_wrong_line_names_no_cause(copies, tmp_path, monkeypatch, capsys):
    (tmp_path / "one.hex").write_text("43FE 443B 48B9\n" * copies)
    arguments = "check", "--claim", "Mul.bfloat16.hw", tmp_path / "one.hex", "--out", tmp_path / "out"
    status, output = in_this_process(monkeypatch, capsys, *arguments)
    assert status == 1
    assert "matches" not in output
    assert "compared" not in output


def test_x86_results_for_invalid_conversions_are_traced_to_testfloats_invalid_lines():
    def as_x86(operands, right, _):
        return np.where(operands[0] & 0x7FFFFFFF >= 0x4F000000, 0x80000000, right)

    assert "lines that TestFloat flags invalid" in wording.diagnosis(
        diagnosed("Cast.float-int32.rint.sat", as_x86)
    )


def test_cases_that_only_fill_a_register_are_not_compared():
    claim = SPEC.claim("Mul.float.hw")
    operands = planned_cases(claim, Profile.SMOKE, 1)
    batch = Batch(operands, 0, wanted=np.arange(3000, 3064, 3))
    found = evidence(claim, batch, FaultTarget("truncation").run(claim, operands))
    assert (found.diagnosis.compared, found.diagnosis.failures) == (found.checked, found.tallies[""].failed)


def test_diagnoses_add_up_in_any_order():
    claim = SPEC.claim("Mul.half.hw")
    parts = []
    for part, model in enumerate(["truncation", "lost-carry", "truncation", "flushed-inputs"]):
        operands = planned_cases(claim, Profile.SMOKE, part)
        parts.append(
            evidence(claim, Batch(operands, part << 32), FaultTarget(model).run(claim, operands), part)
        )
    assert len({reduce(combine, order).diagnosis.model_dump_json() for order in permutations(parts)}) == 1
    total = reduce(combine, parts).diagnosis
    assert total.models == {}
    assert total.failures == sum(part.diagnosis.failures for part in parts)


def test_each_model_is_recognised_on_claims_of_every_shape():
    for name, model in CATALOGUE.items():
        affected = [claim for claim in SPEC.claims.values() if model.affects(claim)]
        for claim in {affected[0], affected[len(affected) // 2], affected[-1]}:
            operands = planned_cases(claim, Profile.SMOKE, 1)
            found = evidence(claim, Batch(operands, 0), model.run(claim, operands))
            assert name in found.diagnosis.models, (name, claim.id)
