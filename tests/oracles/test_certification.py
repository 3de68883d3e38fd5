"""The fast path's error bounds hold, its doubts go to mpmath, and its faults stop a run."""

import ctypes
import ctypes.util
import platform
import sys
from contextlib import contextmanager
from pathlib import Path

import mpmath
import numpy as np
import pytest
from gmpy2 import mpq
from judging_tools import CLAIMS, arrays, case_at, claim, coded, computations, new_judgement
from mpfr_reference import truths
from oracle_checks import assert_oracles_equal_mpfr
from target_cases import planned

from regulp import stimuli
from regulp.formats import FLOAT
from regulp.judge.audit import OracleDisagreementError, audit
from regulp.judge.grading import grade
from regulp.oracles import fast, kernels, scalar
from regulp.spec.batches import Batch
from regulp.targets.emulator import Emulator

LN2 = float(np.log(2))
RANDOM = np.random.default_rng(5)


def around(values):
    codes = np.array(values, np.float32).view(np.uint32)
    return np.concatenate([codes - 1, codes, codes + 1])


# The series are cut worst at the ends of the reduced range.
EXP_INPUTS = around([*((np.arange(-300, 300) + 0.5) * LN2), *RANDOM.uniform(-599, 599, 300), 1e-30, -1e-9])
LOG_INPUTS = around([*2 ** (np.arange(-148, 127) + 0.5), *RANDOM.uniform(0.6, 1.6, 400), 1.0000002, 1000])


@pytest.mark.parametrize(
    ("name", "function", "codes"),
    [
        ("Exp", mpmath.exp, EXP_INPUTS),
        ("Ln", mpmath.ln, LOG_INPUTS),
        ("Log2", lambda x: mpmath.log(x, 2), LOG_INPUTS),
        ("Log10", mpmath.log10, LOG_INPUTS),
    ],
)
def test_approximations_keep_well_inside_their_stated_error(name, function, codes):
    approximate = fast.answer(claim(f"{name}.float.sw-1ulp"), [codes], ()).fields[0].exact.tolist()
    with mpmath.workprec(120):
        exact = [function(x) for x in FLOAT.decode(codes).tolist()]
        worst = max(abs(near / right - 1) for near, right in zip(approximate, exact, strict=True) if right)
    assert 0 < worst < kernels.APPROXIMATION_ERROR / 4


def test_complex_quotients_keep_inside_their_stated_error():
    one = claim("Div.complex64.sw-0ulp-ftz")
    operands = planned(one)
    approximate, errors = fast.answer(one, operands, ()).fields[0].exact.reshape(-1, 2).tolist(), []
    for index in range(0, len(approximate), 3):
        for near, truth in zip(
            approximate[index], truths(one, case_at(operands, index), ()) or [], strict=False
        ):
            errors.append(abs(mpq(near) / truth.exact - 1) if truth.exact else abs(near))
    assert len(errors) > 1000
    assert 0 < max(errors) < fast.COMPLEX_QUOTIENT_ERROR


def hardest_floats():
    text = (Path(stimuli.__file__).parent / "data" / "hardest-floats.txt").read_text()
    words = [word for line in text.splitlines() for word in line.partition("#")[0].split()]
    return np.array([int(word, 16) for word in words if len(word) == 8], np.uint32)


@pytest.mark.parametrize("name", ["Exp", "Ln", "Log2", "Log10"])
def test_results_closest_to_a_tie_go_to_mpmath(name, monkeypatch):
    one, codes = claim(f"{name}.float.sw-1ulp"), hardest_floats()
    assert_oracles_equal_mpfr(one, (), [codes], range(len(codes)))
    monkeypatch.setattr(scalar, "answer", lambda *_: [scalar.Element(12345.0, 12345.0)])
    answer = fast.answer(one, [codes], ())
    assert (answer.fields[0].want == 12345).sum() == answer.escalated > 0


def test_an_ordinary_case_is_not_escalated():
    assert fast.answer(claim("Exp.float.hw"), [FLOAT.encode([0.5, 1, -3])], ()).escalated == 0


def test_complex_quotients_that_float64_puts_on_a_tie_go_to_mpmath():
    """The real parts are 1 + 2^-24, and 1 + 3 * 2^-24 less 2^-200, which ties-to-even would round up."""
    one = claim("Div.complex64.sw-0ulp-ftz")
    on_a_tie = [coded(FLOAT, 2, 2.0**-23), coded(FLOAT, 1, 1)]
    below_a_tie = [coded(FLOAT, 1, 3 * 2.0**76), coded(FLOAT, 1, 2.0**-100)]
    operands = arrays(one.operands, [on_a_tie, below_a_tie])
    answer = fast.answer(one, operands, ())
    assert answer.escalated == 2
    assert answer.fields[0].want[::2].tolist() == [1, 1 + 2.0**-23]
    assert_oracles_equal_mpfr(one, (), operands, range(2))


def corrupted(monkeypatch, change):
    honest = fast.answer

    def answer(*arguments, **options):
        result = honest(*arguments, **options)
        change(result.fields[0])
        return result

    monkeypatch.setattr(fast, "answer", answer)


def one_step_up(field):
    field.want[:] = (
        field.want + 1
        if field.exact is None
        else np.nan_to_num(field.want, posinf=0, neginf=0) * (1 + 2.0**-10) + 2.0**-20
    )


@pytest.mark.parametrize(
    "name",
    [
        "Exp.float.hw",
        "Add.half.hw",
        "Reduce.float.sum",
        "Div.complex64.sw-0ulp-ftz",
        "Cast.half-int8.rint.sat",
    ],
)
def test_a_corrupted_fast_path_stops_the_run(name, monkeypatch):
    one = claim(name)
    operands = planned(one)
    results = Emulator().run(one, operands)
    corrupted(monkeypatch, one_step_up)
    with pytest.raises(OracleDisagreementError, match=name):
        new_judgement(one).add(Batch(operands, 0), results)


def test_one_corrupted_answer_is_never_shown_as_the_targets_failure(monkeypatch):
    one, codes = claim("Sqrt.float.sw-0ulp"), np.arange(0x3F800000, 0x3F801000, dtype=np.uint32)
    results = Emulator().run(one, [codes])
    corrupted(monkeypatch, lambda field: field.want.put(3001, 1.5))
    judgement = new_judgement(one)
    judgement.add(Batch((codes,), 0), results)
    monkeypatch.undo()
    with pytest.raises(OracleDisagreementError, match=f"{codes[3001]:X}"):
        judgement.evidence(0)


@pytest.mark.parametrize(
    "change",
    [
        lambda field: field.want.put(0, 0.0),
        lambda field: field.want.put(1, np.nan),
        lambda field: field.exact.put(1, field.exact[1] * (1 + 2.0**-30)),
    ],
    ids=["sign of zero", "NaN", "exact value"],
)
def test_the_audit_compares_more_than_magnitudes(change):
    one, operands = claim("Sqrt.float.sw-0ulp"), [FLOAT.encode([-0.0, 2])]
    answer = fast.answer(one, operands, ())
    verdicts = {0: ([[0x80000000]], True), 1: ([[0]], False)}
    audit(one, operands, (), answer, verdicts)
    change(answer.fields[0])
    with pytest.raises(OracleDisagreementError):
        audit(one, operands, (), answer, verdicts)


@contextmanager
def processor_flushing():
    """Sets the bits of glibc's fenv_t that a library built with -ffast-math leaves set."""
    places = {"x86_64": (7, 0x8040), "aarch64": (0, 1 << 24)}
    if sys.platform != "linux" or platform.machine() not in places:
        pytest.skip("the layout of the floating-point environment is not known here")
    word, bits = places[platform.machine()]
    libm, saved = ctypes.CDLL(ctypes.util.find_library("m")), (ctypes.c_uint32 * 16)()
    libm.fegetenv(saved)
    flushing = (ctypes.c_uint32 * 16)(*saved)
    flushing[word] |= bits
    libm.fesetenv(flushing)
    try:
        assert (np.array([1], np.uint32).view(np.float32) * np.float32(2)).view(np.uint32)[0] == 0
        yield
    finally:
        libm.fesetenv(saved)


def test_a_processor_left_in_flush_mode_changes_nothing():
    wide = ("float", "bfloat16", "fp8_e8m0")
    chosen = [one for one in CLAIMS if {one.source.name, one.destination.name} & set(wide) and not one.masked]
    for one, reading in computations(chosen):
        operands = planned(one)
        results = Emulator().run(one, operands)
        # Subnormal results where they are wrong, too.
        results[0].reshape(-1)[::7] = 1

        def outcome(one=one, reading=reading, operands=operands, results=results):
            answer = fast.answer(one, operands, reading)
            grades = grade(one, reading, answer, results)
            cases = range(0, len(operands[0]), 401)
            audit(
                one,
                operands,
                reading,
                answer,
                {i: (case_at(results, i), not grades.violations[i]) for i in cases},
            )
            return answer.fields[0].want.copy(), grades.steps.copy(), grades.violations.copy()

        with processor_flushing():
            flushed = outcome()
        np.testing.assert_equal(flushed, outcome(), one.id)
